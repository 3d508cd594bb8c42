package ownership

import (
	"fmt"
	"slices"
)

// TrespassError reports a write that would touch what is not Terraform's.
// It means a fault in the provider: the write is never sent.
type TrespassError struct {
	Entry  Entry
	Action string
	Why    string
}

func (e *TrespassError) Error() string {
	return fmt.Sprintf("the provider stopped a write that would %s %s, which %s. Nothing was changed. This is a bug in the provider, so please report it",
		e.Action, e.Entry, e.Why)
}

// Guard compares an object about to be written with the one that was read. Each difference must be allowed
// by one of the intents, of which there are several when resources share a write. An entry may be added or
// changed if it is declared. It may be removed if its owner lets it go and nothing claims it.
//
// Guard works from what is about to be sent, so it stops a write that differs from its Decision. It relies
// on the same description of the entries as Decide does.
func Guard(before, after []Entry, intents ...Intent) error {
	allowed := func(by func(Intent) bool) bool { return slices.ContainsFunc(intents, by) }
	written := make(map[Key]string, len(after))
	used := Set{}
	existed := KeysOf(before)
	for _, entry := range after {
		if !existed[entry.Key] && !allowed(func(in Intent) bool { return in.Declared[entry.Key] }) {
			return &TrespassError{Entry: entry, Action: "add", Why: "is not declared"}
		}
		written[entry.Key] = entry.Value
		for _, key := range entry.Uses {
			used[key] = true
		}
	}

	for _, entry := range before {
		mayChange := func(in Intent) bool { return in.mayChange(entry) }
		mayRemove := func(in Intent) bool { return in.mayTakeOut(entry) }
		unclaimed := func(in Intent) bool { return in.mayTakeOut(entry) && len(in.claimsOn(entry)) == 0 }
		value, stays := written[entry.Key]
		switch {
		case stays && value != entry.Value && !allowed(mayChange):
			return &TrespassError{Entry: entry, Action: "change", Why: "is not Terraform's to change"}
		case stays:
		case !allowed(mayRemove):
			return &TrespassError{Entry: entry, Action: "remove", Why: "is not Terraform's to remove"}
		case used[entry.Key] || !allowed(unclaimed):
			return &TrespassError{Entry: entry, Action: "remove", Why: "is still in use"}
		}
	}
	return nil
}
