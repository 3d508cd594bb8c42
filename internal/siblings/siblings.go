// Package siblings is what the resources of one Terraform run know of each other. Terraform tells a provider
// of one resource at a time, in no fixed order, and starts the provider anew for the apply. So this knowledge
// has gaps. It makes a resource wait or refuse, and it never lets one remove anything.
package siblings

import (
	"sync"
	"time"
)

// Run lasts as long as the provider's process. The zero Run is ready for use, and waits for nothing that has not begun.
type Run struct {
	Roster    Roster
	Claims    Claims
	Vacancies Vacancies
}

// NewRun returns the Run for a real CLI, which starts the resources that are ready within a moment of each other.
func NewRun() *Run {
	return &Run{Vacancies: Vacancies{grace: 2 * time.Second}}
}

// Roster lists the resources of the state that the run has met so far.
type Roster struct {
	stored, refreshed sync.Map
}

// NoteStored records that the state has a resource with that ID.
func (r *Roster) NoteStored(id string) { r.stored.Store(id, true) }

// Stored reports whether the state is known to have a resource with that ID.
func (r *Roster) Stored(id string) bool {
	_, found := r.stored.Load(id)
	return found
}

// NoteRefreshed records that the run has refreshed a resource.
func (r *Roster) NoteRefreshed(id string) {
	r.NoteStored(id)
	r.refreshed.Store(id, true)
}

// Refreshed is true only in a plan: an apply refreshes nothing. With -refresh=false it is never true.
func (r *Roster) Refreshed(id string) bool {
	_, found := r.refreshed.Load(id)
	return found
}
