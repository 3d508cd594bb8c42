package ownership

import (
	"slices"
	"strings"
)

// Decision is the fate of the entries that an Intent drops.
type Decision struct {
	Remove []Entry
	Kept   []Kept
}

// Keeps returns why the entry with that key stays, if it was dropped and does.
func (d Decision) Keeps(key Key) (Kept, bool) {
	if i := slices.IndexFunc(d.Kept, func(kept Kept) bool { return kept.Key == key }); i >= 0 {
		return d.Kept[i], true
	}
	return Kept{}, false
}

// Kept is a dropped entry that stays, because of its owner or of claims on it.
type Kept struct {
	Owned
	Holders []Claim
}

// Why says what keeps the entry, in words that follow "because".
func (k Kept) Why() string {
	if len(k.Holders) == 0 {
		return "it belongs to " + k.Owner.noun() + " (" + k.Reason + ")"
	}
	return "it is still needed by " + strings.Join(k.HolderNames(), ", ")
}

// HolderNames lists what needs the entry.
func (k Kept) HolderNames() []string {
	names := make([]string, len(k.Holders))
	for i, claim := range k.Holders {
		names[i] = claim.Holder
	}
	return names
}

// Decide returns which of the dropped entries go. An entry that stays keeps
// everything it uses, and so on down the chain.
func Decide(live []Entry, in Intent) Decision {
	going := Set{}
	for _, entry := range live {
		if in.mayRemove(entry) && len(in.claimsOn(entry)) == 0 {
			going[entry.Key] = true
		}
	}
	for settled := len(going) == 0; !settled; {
		settled = true
		for _, entry := range live {
			for _, used := range entry.Uses {
				if going[used] && !going[entry.Key] {
					delete(going, used)
					settled = false
				}
			}
		}
	}

	var decision Decision
	for _, entry := range live {
		switch {
		case going[entry.Key]:
			decision.Remove = append(decision.Remove, entry)
		case in.drops(entry):
			decision.Kept = append(decision.Kept, Kept{
				Owned:   Owned{Entry: entry, Attribution: in.Attribute(entry)},
				Holders: append(in.claimsOn(entry), usersOf(entry, live, going)...),
			})
		}
	}
	return decision
}

// Removable returns those of the candidates that are unmanaged and that nothing
// else claims: what the Remove policy would take away.
func Removable(live []Entry, in Intent, candidates Set) []Entry {
	listed := Set{}
	for _, entry := range live {
		if candidates[entry.Key] && entry.Key.Kind != Field && in.Attribute(entry).Owner == Unmanaged {
			listed[entry.Key] = true
		}
	}
	return Decide(live, Intent{Listed: listed, Remembered: in.Remembered, Ignore: in.Ignore}).Remove
}

// usersOf returns the claims of the entries that stay and that use this one.
func usersOf(entry Entry, live []Entry, going Set) []Claim {
	var claims []Claim
	for _, user := range live {
		if going[user.Key] || !slices.Contains(user.Uses, entry.Key) {
			continue
		}
		claim := Claim{Holder: user.String(), Workload: user.Builtin.Workload}
		if !claim.Workload.IsZero() {
			claim.Holder += " of " + claim.Workload.String()
		}
		claims = append(claims, claim)
	}
	return claims
}
