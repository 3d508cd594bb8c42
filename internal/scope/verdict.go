package scope

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// Thing is what a cloud tells a sweep about something that a controller made.
type Thing struct {
	Made
	// Entry says what claims it, what it uses and what is deleted with it. Judge sets Abandoned.
	Entry ownership.Entry
	// Related are the entries, such as its frontend's, whose ignore rules spare it too.
	Related []ownership.Entry
	// Obstacles are the reasons to stay that name no user, as whole sentences. Each counts as a claim.
	Obstacles []string
	// FollowsOrphan says that it names no workload, and was made for an orphan. So it is an orphan too.
	FollowsOrphan bool
	// Wanted says that if it stays, that is on purpose.
	Wanted bool
}

// Entries returns every entry by whose ignore rules the thing is left alone.
func (t Thing) Entries() []ownership.Entry {
	return slices.Concat([]ownership.Entry{t.Entry}, t.Related, t.Entry.Parts)
}

func (t Thing) claims() []ownership.Claim {
	claims := slices.Clone(t.Entry.Claims)
	for _, obstacle := range t.Obstacles {
		claims = append(claims, ownership.Claim{Holder: obstacle})
	}
	return claims
}

func (t Thing) whyKept(kept ownership.Kept) string {
	users := slices.DeleteFunc(kept.HolderNames(), func(name string) bool { return slices.Contains(t.Obstacles, name) })
	sentences := slices.Clone(t.Obstacles)
	switch {
	case len(users) > 0:
		sentences = append(sentences, fmt.Sprintf("It is still needed by %s.", strings.Join(users, ", ")))
	case len(sentences) == 0:
		return fmt.Sprintf("Its owner is not the controller (%s).", kept.Reason)
	}
	return strings.Join(sentences, " ")
}

// Verdict is what a sweep does with some things, and what the guard needs to check each write.
type Verdict struct {
	Leftovers
	// Remove are the entries of the orphans.
	Remove []ownership.Entry
	// Entries describe all that was judged.
	Entries []ownership.Entry
	Intent  ownership.Intent
}

// Removes reports whether the thing with that ID is among the orphans.
func (v Verdict) Removes(id string) bool {
	return slices.ContainsFunc(v.Orphans, func(made Made) bool { return strings.EqualFold(made.ID, id) })
}

// Judge is the one verdict of a sweep. A thing goes if the proof shows that its workload is gone, the terms
// cover it, no ignore rule matches it and nothing that stays needs it. Others are further entries that may use the things.
func Judge(proof Proof, terms Terms, things []Thing, others []ownership.Entry) Verdict {
	verdict := Verdict{Intent: ownership.Intent{Orphans: ownership.Set{}, Ignore: terms.Ignore}}
	if !proof.Holds() {
		return verdict
	}
	candidates := map[ownership.Key]Thing{}
	for _, thing := range things {
		thing.Entry.Abandoned = thing.FollowsOrphan || proof.Gone(thing.Workload)
		thing.Entry.Claims = thing.claims()
		verdict.Entries = append(verdict.Entries, thing.Entry)
		spared, ignored := terms.Ignores(thing.Made, thing.Entries()...)
		switch {
		case !terms.Covers(thing.ID):
		case !thing.Entry.Abandoned && terms.listed != nil && proof.census.Has(thing.Workload):
			verdict.Spared = append(verdict.Spared, Spared{Made: thing.Made, Why: fmt.Sprintf("%s exists.", thing.For), Wanted: true})
		case !thing.Entry.Abandoned:
		case ignored:
			verdict.Spared = append(verdict.Spared, spared)
		default:
			candidates[thing.Entry.Key], verdict.Intent.Orphans[thing.Entry.Key] = thing, true
		}
	}
	verdict.Entries = append(verdict.Entries, others...)

	decision := ownership.Decide(verdict.Entries, verdict.Intent)
	going := ownership.KeysOf(decision.Remove)
	stays := func(key ownership.Key) bool { return !going[key] }
	for _, entry := range decision.Remove {
		thing := candidates[entry.Key]
		// What is secondary goes only to free what it uses.
		if !thing.Secondary || !slices.ContainsFunc(entry.Uses, stays) {
			verdict.Orphans, verdict.Remove = append(verdict.Orphans, thing.Made), append(verdict.Remove, entry)
		}
	}
	for _, kept := range decision.Kept {
		thing := candidates[kept.Key]
		inUse := slices.ContainsFunc(kept.Claims, func(claim ownership.Claim) bool { return !claim.Workload.IsZero() })
		verdict.Spared = append(verdict.Spared, Spared{Made: thing.Made, Why: thing.whyKept(kept), Wanted: inUse || thing.Wanted})
	}
	return verdict
}
