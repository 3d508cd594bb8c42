package edits

import (
	"math/rand/v2"
	"slices"
)

// draft is a configuration that is being changed.
type draft struct {
	Config
	random *rand.Rand
}

func (c Config) draft(random *rand.Rand) draft {
	return draft{Config: Config{root: c.root.clone(), serial: c.serial + 1}, random: random}
}

func (d draft) oneIn(n int) bool { return d.random.IntN(n) == 0 }

func pick[T any](d draft, items []T) T { return items[d.random.IntN(len(items))] }

// fill draws a node's value.
func (d draft) fill(n *node) {
	switch n.kind {
	case scalar:
		n.word = d.word(n)
	case object:
		for _, part := range n.parts {
			// Nested objects are where edits go wrong, so they are drawn more often.
			nested := part.kind == keyed && part.parts[0].kind == object
			if part.always || nested && d.oneIn(2) || d.oneIn(4) {
				d.attach(n, part, part.name)
			}
		}
	case keyed, listed:
		for range 1 + d.random.IntN(n.most) {
			d.grow(n)
		}
	}
}

// grow adds an attribute or an element, if there is room.
func (d draft) grow(n *node) {
	switch {
	case !n.hasRoom():
	case n.kind == object:
		part := pick(d, n.absent())
		d.attach(n, part, part.name)
	case n.kind == keyed:
		d.attach(n, n.parts[0], pick(d, n.freeKeys()))
	default:
		d.attach(n, n.parts[0], "")
	}
}

func (d draft) attach(parent *node, part *shape, key string) {
	child := &node{shape: part, key: key}
	parent.children = append(parent.children, child)
	d.fill(child)
}

// word mostly draws one that no argument of the same name has, since names, ports and addresses must differ.
func (d draft) word(n *node) string {
	free := slices.Clone(n.words)
	for at := range d.sites() {
		if at.name == n.name {
			free = slices.DeleteFunc(free, func(word string) bool { return word == at.word })
		}
	}
	// A choice among a few words is no name, and may well be made twice.
	const fewWords = 4
	if len(free) == 0 || len(n.words) <= fewWords || d.oneIn(12) {
		return pick(d, n.words)
	}
	return pick(d, free)
}

// choose returns a site that fits. Each path is as likely as another, but that the
// outer ones and those that every object has count more.
func (d draft) choose(fits func(site) bool) (site, bool) {
	byPath := map[string][]site{}
	var paths []string
	for at := range d.sites() {
		if !fits(at) {
			continue
		}
		if byPath[at.path] == nil {
			paths = append(paths, slices.Repeat([]string{at.path}, weightOf(at))...)
		}
		byPath[at.path] = append(byPath[at.path], at)
	}
	if len(paths) == 0 {
		return site{}, false
	}
	return pick(d, byPath[pick(d, paths)]), true
}

func weightOf(at site) int {
	const deep = 4
	switch {
	case at.block || at.parent.block || at.depth > deep:
		return 1
	case at.always || at.kind != scalar:
		return 8
	default:
		return 3
	}
}
