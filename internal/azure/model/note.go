package model

import (
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// Note is a fact about the frontend on one address, kept as the name of a probe that no rule uses. A frontend
// has no tags. Unlike a pin, a note does not keep the controller from deleting the frontend.
type Note string

const (
	// Held says that a resource declares a frontend that has no pin and no rule. It keeps `unmanaged = "remove"` off it.
	Held Note = markPrefix + "held-"
	// Left says that Terraform would have removed the frontend, had it not been its load balancer's last.
	Left Note = markPrefix + "left-"
)

// Key is the key of the note for an address.
func (n Note) Key(at Address) ownership.Key {
	return ownership.FoldedKey(ownership.Probe, string(n)+digest(at.Key()))
}

// Build returns the note for an address.
func (n Note) Build(at Address) *Part {
	const anyPort = 65534
	probe := Probe{Protocol: ProbeTCP, Port: anyPort, Interval: DefaultProbeInterval, Count: DefaultProbeCount, Threshold: DefaultProbeThreshold}
	return probe.Build(n.Key(at).ID, nil)
}

// Notes reports whether the load balancer has the note for an address.
func (lb *LoadBalancer) Notes(n Note, at Address) bool { return lb.Part(n.Key(at)) != nil }

// Is reports whether the part is such a note, for whichever address.
func (n Note) Is(part *Part) bool {
	return part.Key.Kind == ownership.Probe && strings.HasPrefix(part.Key.ID, string(n))
}

// IsNote reports whether the part is a note.
func (p *Part) IsNote() bool { return Held.Is(p) || Left.Is(p) }
