package edits

import (
	"math/rand/v2"
	"slices"
)

// Kind is a kind of edit.
type Kind string

// The kinds of edit.
const (
	Add    Kind = "add"    // a resource, an attribute or an element
	Drop   Kind = "drop"   // the same
	Change Kind = "change" // one value
	Rename Kind = "rename" // a resource or a map's key
	Swap   Kind = "swap"   // one attribute between two elements, or two elements of a list
	Shift  Kind = "shift"  // each element gets one attribute of the next, and the last a new one
	Null   Kind = "null"   // any value

	Unknown       Kind = "unknown"                 // any value stays the same, and is not known until the apply
	UnknownChange Kind = "unknown change"          // the same, and something in it changes
	CreateFirst   Kind = "create_before_destroy"   // on a resource
	Inherit       Kind = "dependant creates first" // create_before_destroy on a dependant
	Touch         Kind = "touch"                   // nothing changes, and the edit only names a resource
)

// Edit says what an edit did.
type Edit struct {
	Kind Kind
	// Resource is the address of the resource that was edited, as it was before. It is empty if several were.
	Resource string
	Path     string
}

// Edit returns the configuration after an edit of that kind. It reports false if there is no place for one.
func (c Config) Edit(kind Kind, random *rand.Rand) (Config, Edit, bool) {
	d, e := c.draft(random), editors[kind]
	at, found := d.choose(e.fits)
	if !found {
		return c, Edit{}, false
	}
	e.apply(d, at)
	return d.Config, Edit{Kind: kind, Resource: at.resource, Path: at.path}, true
}

// editor makes one kind of edit.
type editor struct {
	fits  func(site) bool
	apply func(draft, site)
}

var editors = map[Kind]editor{
	Add:           {site.hasRoom, func(d draft, at site) { d.grow(at.node) }},
	Drop:          {mayDrop, drop},
	Change:        {mayChange, change},
	Rename:        {mayRename, func(d draft, at site) { at.key = pick(d, at.parent.freeKeys()) }},
	Swap:          {hasNeighbours, swap},
	Shift:         {hasNeighbours, shift},
	Null:          {site.isValue, func(d draft, at site) { at.null, at.unknown = true, d.oneIn(2) }},
	Unknown:       {site.isValue, func(_ draft, at site) { at.unknown = true }},
	UnknownChange: {site.isValue, changeUnknown},
	CreateFirst:   {site.isResource, func(_ draft, at site) { at.createsFirst = !at.createsFirst }},
	Inherit:       {site.isResource, func(_ draft, at site) { at.inherits = !at.inherits }},
	Touch:         {site.isResource, func(draft, site) {}},
}

func mayDrop(at site) bool {
	if at.isResource() {
		return len(at.parent.children) > 1
	}
	return at.isValue() && !at.always
}

func drop(_ draft, at site) {
	at.parent.children = slices.DeleteFunc(at.parent.children, func(child *node) bool { return child == at.node })
}

func mayChange(at site) bool { return at.kind == scalar && len(at.words) > 1 }

func change(d draft, at site) {
	at.null = false
	for was := at.word; at.word == was; {
		at.word = d.word(at.node)
	}
}

func changeUnknown(d draft, at site) {
	at.unknown, at.null, at.children = true, false, nil
	d.fill(at.node)
}

func mayRename(at site) bool { return at.parent.kind == keyed && len(at.parent.freeKeys()) > 0 }

func hasNeighbours(at site) bool { return at.isCollection() && len(at.children) > 1 }

// column returns one value of each element: the element itself, or the same attribute of each.
func column(d draft, collection *node) []*node {
	var names []string
	for _, part := range collection.parts[0].parts {
		if part.always && !part.block {
			names = append(names, part.name, part.name, part.name)
		}
		if part.kind == keyed {
			names = append(names, part.name)
		}
	}
	if len(names) == 0 || d.oneIn(5) {
		return collection.children
	}
	name := pick(d, names)
	var values []*node
	for _, element := range collection.children {
		if value := element.child(name); value != nil {
			values = append(values, value)
		}
	}
	return values
}

func exchange(a, b *node) {
	a.word, b.word = b.word, a.word
	a.children, b.children = b.children, a.children
}

func swap(d draft, at site) {
	if values := column(d, at.node); len(values) > 1 {
		order := d.random.Perm(len(values))
		exchange(values[order[0]], values[order[1]])
	}
}

func shift(d draft, at site) {
	values := column(d, at.node)
	for i, value := range values {
		if i+1 < len(values) {
			exchange(value, values[i+1])
			continue
		}
		value.children = nil
		d.fill(value)
	}
}
