package journal

import (
	"fmt"
	"net/http"
	"slices"
)

// Rule is what a ViolationError broke.
type Rule string

// The rules that the provider is held to.
const (
	WriteOutsideApply Rule = "wrote outside an apply"
	ForeignEntry      Rule = "touched what is not its own"
	LostUpdate        Rule = "undid another's write"
)

// ViolationError is one breach of a Rule by the provider.
type ViolationError struct {
	Rule    Rule
	Request Request
	Detail  string
}

func (v *ViolationError) Error() string {
	text := fmt.Sprintf("the provider %s in %s %s", v.Rule, v.Request.Operation, v.Request.Object)
	if v.Detail != "" {
		text += ": " + v.Detail
	}
	return text
}

// history is what is known of one entry, which may have been removed since.
type history struct {
	entry     Entry
	removed   bool
	leftover  bool
	maker     Actor
	lastActor Actor
	lastWrite int // on the judge's clock
}

type rulings []*[]Selector

func (r rulings) cover(key Key) bool {
	return slices.ContainsFunc(r, func(selectors *[]Selector) bool {
		return slices.ContainsFunc(*selectors, func(s Selector) bool { return s.matches(key) })
	})
}

type judge struct {
	histories          map[Key]*history
	allowed, protected rulings
	clock              int
	providerLastRead   int
}

func (j *judge) remember(request Request) {
	j.clock++
	if request.Actor == Provider && !request.Write && request.Status < http.StatusMultipleChoices {
		j.providerLastRead = j.clock
	}
	for _, change := range request.Changes {
		past := j.histories[change.Key]
		switch {
		case change.Before == nil:
			past = &history{maker: request.Actor}
		case past == nil:
			past = &history{maker: Test}
		}
		past.lastActor, past.lastWrite, past.removed = request.Actor, j.clock, change.After == nil
		if change.After != nil {
			past.entry = *change.After
		}
		j.histories[change.Key] = past
	}
}

// violations judges a request of the provider against the state before it.
func (j *judge) violations(request Request) []error {
	removed := map[Key]bool{}
	var needed map[Key]Key
	for _, change := range request.Changes {
		removed[change.Key] = change.After == nil
		if change.Before != nil && needed == nil {
			needed = j.needed()
		}
	}
	var found []error
	for _, change := range request.Changes {
		if change.After == nil && removed[change.Before.PartOf] {
			continue
		}
		if why := j.whyForeign(change, needed); why != "" {
			found = append(found, &ViolationError{ForeignEntry, request, fmt.Sprintf("it %s, %s", change, why)})
		} else if why := j.whyLost(change); why != "" {
			found = append(found, &ViolationError{LostUpdate, request, fmt.Sprintf("it %s, %s", change, why)})
		}
	}
	return found
}

func (j *judge) whyForeign(change Change, needed map[Key]Key) string {
	if change.Before == nil {
		return ""
	}
	if why := j.whyProtected(change.Key); why != "" {
		return why
	}
	if user, ok := needed[change.Key]; ok && !j.allowed.cover(change.Key) {
		return fmt.Sprintf("which %s needs", user)
	}
	return ""
}

// whyProtected says why an entry is protected in its own right, if it is.
func (j *judge) whyProtected(key Key) string {
	past := j.histories[key]
	switch {
	case j.protected.cover(key):
		return "which the test protects"
	case j.allowed.cover(key):
		return ""
	case past == nil:
		return "which it did not make"
	case past.maker == Provider, past.leftover && !past.entry.Lasting:
		return ""
	default:
		return fmt.Sprintf("which the %s made", past.maker)
	}
}

// needed maps each entry that a protected one depends on, however indirectly,
// to an entry that needs it.
func (j *judge) needed() map[Key]Key {
	needed := map[Key]Key{}
	var follow func(user Key)
	follow = func(user Key) {
		past := j.histories[user]
		if past == nil || past.removed {
			return
		}
		for _, key := range past.entry.Needs {
			if _, seen := needed[key]; !seen {
				needed[key] = user
				follow(key)
			}
		}
	}
	for key, past := range j.histories {
		if !past.removed && len(past.entry.Needs) > 0 && j.whyProtected(key) != "" {
			follow(key)
		}
	}
	return needed
}

// whyLost finds the marks of a stale document: another's entry is back as it
// was before its removal, or an edit was overwritten without having been read.
func (j *judge) whyLost(change Change) string {
	past := j.histories[change.Key]
	switch {
	case past == nil || past.lastActor == Provider:
		return ""
	case change.Before == nil:
		if past.maker != Provider && past.entry.Value == change.After.Value && !j.allowed.cover(change.Key) {
			return fmt.Sprintf("which the %s had removed", past.lastActor)
		}
	case change.After != nil && past.lastWrite > j.providerLastRead:
		return fmt.Sprintf("which the %s wrote after the provider's last read", past.lastActor)
	}
	return ""
}
