package journal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Key names one entry of one cloud object. The object itself is an entry too.
// Keys are compared exactly, so a stand-in for a cloud that ignores letter
// case gives each entry one spelling.
type Key struct {
	Object string // an ARM ID or an ARN
	Kind   string // "frontend", "rule", "listener", "tag", ...
	Name   string
}

func (k Key) String() string {
	return fmt.Sprintf("%s %q of %s", k.Kind, k.Name, k.Object)
}

// Entry is the smallest thing that one actor can own.
type Entry struct {
	// Value is a canonical form of what a client can set, without ETags, back
	// references, or the parts that are entries of their own.
	Value string
	// Needs lists the entries that this one stops working without, as a rule
	// needs its frontend. They are protected for as long as this one is.
	Needs []Key
	// PartOf names the entry that this one may vanish with, as a tag does with
	// its load balancer. Only the whole is judged then.
	PartOf Key
	// Lasting marks what stays protected after its Service is gone: an address.
	Lasting bool
}

// Entries is the state of one or more objects.
type Entries map[Key]Entry

// Change is what a write did to one entry. Before is nil for an addition, and
// After is nil for a removal.
type Change struct {
	Key           Key
	Before, After *Entry
}

func (c Change) String() string {
	switch {
	case c.Before == nil:
		return "added " + c.Key.String()
	case c.After == nil:
		return "removed " + c.Key.String()
	default:
		return fmt.Sprintf("changed %s from %s to %s", c.Key, c.Before.Value, c.After.Value)
	}
}

// Diff lists the entries that differ between two states, ordered by key.
func Diff(before, after Entries) []Change {
	var changes []Change
	for key, was := range before {
		switch is, kept := after[key]; {
		case !kept:
			changes = append(changes, Change{Key: key, Before: new(was)})
		case is.Value != was.Value:
			changes = append(changes, Change{Key: key, Before: new(was), After: new(is)})
		}
	}
	for key, is := range after {
		if _, existed := before[key]; !existed {
			changes = append(changes, Change{Key: key, After: new(is)})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Key.Object, b.Key.Object), cmp.Compare(a.Key.Kind, b.Key.Kind), cmp.Compare(a.Key.Name, b.Key.Name))
	})
	return changes
}

// Selector picks entries. An empty field matches everything, * matches any
// run of characters, and letter case is ignored.
type Selector struct {
	Object, Kind, Name string
}

func (s Selector) matches(key Key) bool {
	return matches(s.Kind, key.Kind) && matches(s.Name, key.Name) && matches(s.Object, key.Object)
}

func matches(pattern, text string) bool {
	if pattern == "" {
		return true
	}
	head, tail, wild := strings.Cut(strings.ToLower(pattern), "*")
	rest, ok := strings.CutPrefix(strings.ToLower(text), head)
	if !ok || !wild {
		return ok && rest == ""
	}
	for i := range len(rest) + 1 {
		if matches(tail, rest[i:]) {
			return true
		}
	}
	return false
}
