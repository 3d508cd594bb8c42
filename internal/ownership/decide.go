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

// Kept is a dropped entry that stays, because of its owner or of claims on it.
type Kept struct {
	Owned
	Holders []Claim
}

// Why says what keeps the entry, in words that follow "because".
func (k Kept) Why() string {
	if len(k.Holders) == 0 {
		return "its owner is " + string(k.Owner) + " (" + k.Reason + ")"
	}
	holders := make([]string, len(k.Holders))
	for i, claim := range k.Holders {
		holders[i] = claim.Holder
	}
	return "it is still needed by " + strings.Join(holders, ", ")
}

// Decide returns which of the dropped entries go. An entry that stays keeps
// everything it uses, and so on down the chain.
func Decide(live []Entry, in Intent) Decision {
	going := Set{}
	for _, entry := range live {
		if in.mayRemove(entry) && len(entry.Claims) == 0 {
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
				Holders: claimsOn(entry, live, going),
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
	return Decide(live, Intent{Listed: listed, Ignore: in.Ignore}).Remove
}

func claimsOn(entry Entry, live []Entry, going Set) []Claim {
	claims := slices.Clone(entry.Claims)
	for _, user := range live {
		if going[user.Key] || !slices.Contains(user.Uses, entry.Key) {
			continue
		}
		claim := Claim{Holder: user.String(), Service: user.Builtin.Service}
		if !claim.Service.IsZero() {
			claim.Holder += " of Service " + claim.Service.String()
		}
		claims = append(claims, claim)
	}
	return claims
}
