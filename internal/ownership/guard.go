package ownership

import "fmt"

// TrespassError reports a write that would touch what is not Terraform's.
// It means a fault in the provider: the write is never sent.
type TrespassError struct {
	Entry  Entry
	Action string
	Why    string
}

func (e *TrespassError) Error() string {
	return fmt.Sprintf("the write was stopped because it would %s %s, which %s; nothing was changed, and this is a bug in the provider",
		e.Action, e.Entry, e.Why)
}

// Guard compares an object about to be written with the one that was read. It
// refuses every difference but these: a Declared entry is added or changed, or
// an entry that the intent drops, that its owner lets go and that nothing claims
// is removed. It takes no Decision on trust.
func Guard(before, after []Entry, in Intent) error {
	written := make(map[Key]string, len(after))
	used := Set{}
	existed := KeysOf(before)
	for _, entry := range after {
		if !existed[entry.Key] && !in.Declared[entry.Key] {
			return &TrespassError{Entry: entry, Action: "add", Why: "is not declared"}
		}
		written[entry.Key] = entry.Value
		for _, key := range entry.Uses {
			used[key] = true
		}
	}

	for _, entry := range before {
		value, stays := written[entry.Key]
		switch {
		case stays && value != entry.Value && (!in.Declared[entry.Key] || in.Adopted[entry.Key]):
			return &TrespassError{Entry: entry, Action: "change", Why: "is not Terraform's to change"}
		case !stays && !in.mayRemove(entry):
			return &TrespassError{Entry: entry, Action: "remove", Why: "is not Terraform's to remove"}
		case !stays && (len(entry.Claims) > 0 || used[entry.Key]):
			return &TrespassError{Entry: entry, Action: "remove", Why: "is still claimed"}
		}
	}
	return nil
}
