package scope

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Made is one thing that a controller made for a Service or another workload.
type Made struct {
	Kind ownership.Kind
	Name string
	// ID is the cloud's, and unique in its scope whatever the letter case.
	ID string
	// Parent names the load balancer or security group that it is part of, if any.
	Parent    string
	Addresses []netip.Addr
	// Workload is zero for what was made for no workload in particular.
	Workload workload.Ref
	// For names what it was made for, such as "Service shop/web".
	For string
	// Secondary says that it belongs to no single workload. A sweep removes it only together with other leftovers.
	Secondary bool
}

func (m Made) String() string {
	text := fmt.Sprintf("%s %q", m.Kind.Noun(), m.Name)
	if len(m.Addresses) > 0 {
		text += " (" + strings.Join(address.Strings(m.Addresses), ", ") + ")"
	}
	if m.Parent != "" {
		text += fmt.Sprintf(" on %q", m.Parent)
	}
	return text
}

// Entry describes the thing as a controller's entry, with no claim on it.
func (m Made) Entry() ownership.Entry {
	return ownership.Entry{
		Key: ownership.FoldedKey(m.Kind, m.ID), Name: m.Name, Addresses: m.Addresses,
		Builtin: ownership.Attribution{Owner: ownership.Controller, Workload: workload.Ref{Kind: m.Workload.Kind, Name: m.Workload.Name}, Reason: "made for " + m.For},
	}
}

// Spared is a leftover that a sweep leaves in place.
type Spared struct {
	Made
	// Why is one or more whole sentences.
	Why string
	// Wanted says that it stays on purpose: it is pinned, ignored, or in use by a live Service.
	Wanted bool
}

// Leftovers is what is left in a scope of workloads that no longer exist.
type Leftovers struct {
	// Orphans may all be removed together. Each comes before those that it uses.
	Orphans []Made
	Spared  []Spared
	// Doubts say what could not be confirmed, and why.
	Doubts []refusal.Warning
	// ManualSteps say what a sweep could not remove, and no later sweep can find.
	ManualSteps []refusal.Warning
}

// All returns the orphans, and then what is spared.
func (l Leftovers) All() []Made {
	all := slices.Clone(l.Orphans)
	for _, spared := range l.Spared {
		all = append(all, spared.Made)
	}
	return all
}

// IDs returns the IDs of the orphans and of what is spared.
func (l Leftovers) IDs() []string {
	ids := []string{}
	for _, made := range l.All() {
		ids = append(ids, made.ID)
	}
	return ids
}

// Add appends the leftovers of another part of the scope.
func (l *Leftovers) Add(more Leftovers) {
	l.Orphans = append(l.Orphans, more.Orphans...)
	l.Spared = append(l.Spared, more.Spared...)
	l.Doubts = append(l.Doubts, more.Doubts...)
	l.ManualSteps = append(l.ManualSteps, more.ManualSteps...)
}
