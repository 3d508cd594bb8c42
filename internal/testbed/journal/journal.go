// Package journal records what every actor asked of a stand-in cloud and what
// each write changed, and judges the provider by it: it may write only during
// an apply, and may not remove, change or bring back what is another's.
//
// The judgment rests on provenance, on who was seen to make an entry. It knows
// none of the naming rules by which the provider tells owners apart.
package journal

import (
	"errors"
	"slices"
	"sync"
	"testing"
)

// Actor is who sent a request. A test may name actors of its own.
type Actor string

// The usual actors. Only Provider is judged.
const (
	Provider   Actor = "provider"
	Controller Actor = "controller" // a Kubernetes cloud controller
	Platform   Actor = "platform"   // AKS, EKS or the cloud itself
	Peer       Actor = "peer"       // another Terraform provider
	Test       Actor = "test"       // seeding, and edits made by hand
)

// Request is one call to a cloud API.
type Request struct {
	Actor     Actor
	Operation string // "PUT loadBalancers", "CreateListener"
	Object    string
	Status    int
	Write     bool     // true for a refused write too
	Changes   []Change // what took effect, whatever the status
}

// Requests is a part of the record, oldest first.
type Requests []Request

// Where keeps the requests for which keep is true.
func (r Requests) Where(keep func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(r), func(request Request) bool { return !keep(request) })
}

// By keeps one actor's requests.
func (r Requests) By(actor Actor) Requests {
	return r.Where(func(request Request) bool { return request.Actor == actor })
}

// Writes keeps the writes, refused ones included.
func (r Requests) Writes() Requests {
	return r.Where(func(request Request) bool { return request.Write })
}

// Changes lists all that the requests changed.
func (r Requests) Changes() []Change {
	var changes []Change
	for _, request := range r {
		changes = append(changes, request.Changes...)
	}
	return changes
}

// CountByActor counts the requests of each actor.
func (r Requests) CountByActor() map[Actor]int {
	counts := map[Actor]int{}
	for _, request := range r {
		counts[request.Actor]++
	}
	return counts
}

// Journal is safe for concurrent use.
type Journal struct {
	mu         sync.Mutex
	requests   Requests
	applies    int
	judge      judge
	violations []error
	hooks      []*hook
}

// New returns an empty journal.
func New() *Journal {
	return &Journal{judge: judge{histories: map[Key]*history{}}}
}

// Record adds a request and judges it. A stand-in calls it under its own lock,
// so that the record has the order in which writes took effect, and reports
// seeded objects too: an entry of unknown origin counts as another's.
func (j *Journal) Record(request Request) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.requests = append(j.requests, request)
	if request.Actor == Provider {
		if request.Write && j.applies == 0 {
			j.violations = append(j.violations, &ViolationError{Rule: WriteOutsideApply, Request: request})
		}
		j.violations = append(j.violations, j.judge.violations(request)...)
	}
	j.judge.remember(request)
}

// Len is the number of requests so far, to be given to Since later.
func (j *Journal) Len() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.requests)
}

// Since returns the requests after the first n.
func (j *Journal) Since(n int) Requests {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.requests[n:])
}

// Requests returns the whole record.
func (j *Journal) Requests() Requests { return j.Since(0) }

// BeginApply lets the provider write until end is called. Applies may overlap.
func (j *Journal) BeginApply() (end func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.applies++
	return sync.OnceFunc(func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.applies--
	})
}

// Allow lets the provider change or remove the selected entries, whoever made
// or needs them, until revoke is called. It is for the exceptions that a
// configuration asks for by name.
func (j *Journal) Allow(selectors ...Selector) (revoke func()) {
	return j.addRuling(&j.judge.allowed, selectors)
}

// Protect forbids the provider to change or remove the selected entries, even
// if it made them or Allow covers them, until release is called. It is for
// what an ignore rule matches, and for another resource's entries.
func (j *Journal) Protect(selectors ...Selector) (release func()) {
	return j.addRuling(&j.judge.protected, selectors)
}

func (j *Journal) addRuling(list *rulings, selectors []Selector) (remove func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	*list = append(*list, &selectors)
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		*list = slices.DeleteFunc(*list, func(other *[]Selector) bool { return other == &selectors })
	}
}

// ServiceGone says that the selected entries, of those that a controller has
// made so far, were for a Service that no longer exists. The provider may
// remove them unless they are Lasting or something protected needs them.
func (j *Journal) ServiceGone(selectors ...Selector) {
	j.mu.Lock()
	defer j.mu.Unlock()
	gone := rulings{&selectors}
	for key, past := range j.judge.histories {
		if past.maker == Controller && gone.cover(key) {
			past.leftover = true
		}
	}
}

// Err joins every *ViolationError so far. It is nil for a clean journal.
func (j *Journal) Err() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return errors.Join(j.violations...)
}

// Check fails the test unless the journal is clean and every hook has fired.
func (j *Journal) Check(t testing.TB) {
	t.Helper()
	if err := j.Err(); err != nil {
		t.Errorf("the journal is not clean:\n%v", err)
	}
	for _, place := range j.UnfiredHooks() {
		t.Errorf("the hook that was set up at %s never fired", place)
	}
}
