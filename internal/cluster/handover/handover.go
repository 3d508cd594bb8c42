// Package handover passes addresses from one Service to another, in one cluster or between two, and gives them back if that fails.
//
// It keeps no state of its own. Two annotations on the Services say all that the next run needs after a crash:
// which Service is in the middle of leaving, and where each Service was before it got the addresses.
package handover

import (
	"net/netip"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/probe"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// The annotations. They are stored in users' clusters, so every later release must read them.
const (
	// LeavingAnnotation has the addresses that a Service is handing over. It is removed when the handover has ended, either way.
	LeavingAnnotation = "lbfrontend/handing-over"
	// FormerAnnotation has the addresses that a Service had before it was last given those of a handover.
	FormerAnnotation = "lbfrontend/former-addresses"
)

// How long a controller gets for one step by default.
const (
	QuickStep = 30 * time.Second
	SlowStep  = 5 * time.Minute
)

// Spec is the wanted state: the addresses on the active candidate, and on no other.
type Spec struct {
	// Request has the addresses. It has no sharing key: each Service keeps its own.
	dialect.Request

	// Active is the key of one of the Candidates.
	Active     string
	Candidates []Candidate
	Probe      probe.Probe
	Force      bool
	// Step is how long a controller gets for one step. If it is zero, that depends on the controller.
	Step time.Duration
	// Secured are addresses that an earlier run has secured.
	Secured []netip.Addr
	// Before are the addresses of the last apply. A new handover has none.
	Before []netip.Addr
}

// Candidate is a Service or a Gateway that may have the addresses.
type Candidate struct {
	Key         string
	Workload    workload.Ref
	ClusterName workload.ClusterName
	// Cluster is nil if there is no connection. Unconnected then says why.
	Cluster     *cluster.Client
	Unconnected error
	// Dialect is nil if it is to be detected.
	Dialect dialect.Dialect
	Standby []netip.Addr
	// Dropped marks the last holder, if the configuration no longer names it. It is moved off if its cluster answers.
	Dropped bool
}

// Location tells candidates apart, whatever their keys are.
func (c Candidate) Location() workload.Location {
	return workload.Location{Cluster: c.ClusterName, Ref: c.Workload}
}

// String names the candidate in a message.
func (c Candidate) String() string { return c.Location().String() }

func (c Candidate) argument() refusal.Path {
	if c.Dropped {
		return refusal.At("candidates")
	}
	return refusal.At("candidates").Key(c.Key)
}

// Mover carries handovers out.
type Mover struct {
	Dialects dialect.Set
	Pace     assignment.Pace
	// Notes get the warnings.
	Notes *dialect.Notes
	Turns *Turns
}
