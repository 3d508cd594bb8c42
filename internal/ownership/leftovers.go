package ownership

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
)

// Made is one thing that a controller made for a Service or another workload.
type Made struct {
	Kind Kind
	Name string
	// ID is the cloud's, and unique in its scope whatever the letter case.
	ID string
	// Parent names the load balancer or security group that it is part of, if any.
	Parent    string
	Addresses []netip.Addr
	// Service is zero where neither the cluster nor a tag names one.
	Service service.Name
	// For is the workload as it reads in a sentence.
	For string
	// Incidental says that it is no Service's own, and goes only along with other leftovers.
	Incidental bool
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

// Spared is a leftover that a sweep leaves in place.
type Spared struct {
	Made
	// Why follows "because".
	Why string
	// Wanted says that it stays by design: it is pinned, ignored, or in use by a live Service.
	Wanted bool
}

// Leftovers is what is left in a scope of Services that no longer exist.
type Leftovers struct {
	// Orphans may all be removed together. Each comes before those that it uses.
	Orphans []Made
	Spared  []Spared
	// Doubts say in sentences what could not be judged, and why.
	Doubts []string
}

// All returns the orphans, and then what is spared.
func (l Leftovers) All() []Made {
	all := slices.Clone(l.Orphans)
	for _, spared := range l.Spared {
		all = append(all, spared.Made)
	}
	return all
}

// Sweep is the terms on which leftovers are judged.
type Sweep struct {
	Ignore IgnoreRules
	// Deleted is set on the word that the cluster is deleted. It reports whether a
	// failure to list the Services fits that word, which then takes them all for gone.
	Deleted func(gap error) bool

	listed map[string]bool
}

// Only returns the sweep confined to the things with these IDs.
func (s Sweep) Only(ids ...string) Sweep {
	s.listed = make(map[string]bool, len(ids))
	for _, id := range ids {
		s.listed[strings.ToLower(id)] = true
	}
	return s
}

// Covers reports whether the sweep may consider the thing with that ID.
func (s Sweep) Covers(id string) bool { return s.listed == nil || s.listed[strings.ToLower(id)] }

// Confined reports whether the sweep comes from Only.
func (s Sweep) Confined() bool { return s.listed != nil }

// Assumes reports whether the word that the cluster is deleted stands in for the census.
func (s Sweep) Assumes(census service.Census) bool {
	return s.Deleted != nil && census.Gap() != nil && s.Deleted(census.Gap())
}

// Census returns the census by which the sweep judges, given the one that was read.
func (s Sweep) Census(read service.Census) service.Census {
	if s.Assumes(read) {
		return service.Complete(read.Services())
	}
	return read
}

// Spare explains an abandoned entry that a decision keeps.
func (s Sweep) Spare(made Made, kept Kept) Spared {
	if spared, ignored := s.Ignores(made, kept.Entry); ignored {
		return spared
	}
	inUse := slices.ContainsFunc(kept.Claims, func(claim Claim) bool { return !claim.Service.IsZero() })
	return Spared{Made: made, Why: kept.Why(), Wanted: inUse}
}

// Ignores spares a thing if an ignore rule matches any of the entries: its own,
// or those of what it is a part of or would take along.
func (s Sweep) Ignores(made Made, entries ...Entry) (Spared, bool) {
	for _, entry := range entries {
		rule, ignored := s.Ignore.Match(entry)
		if !ignored {
			continue
		}
		subject := "it"
		if entry.Key.Kind != made.Kind {
			subject = "its " + entry.String()
		}
		return Spared{Made: made, Why: subject + " matches " + rule.String(), Wanted: true}, true
	}
	return Spared{}, false
}

// Blocker is something that must be gone before its controller and its network are.
type Blocker struct {
	Made
	// CloudName is the name derived from its Service's UID, if it bears one.
	CloudName string
}

// Lookup finds the blocker's Service, by UID where it can.
func (b Blocker) Lookup(census service.Census) (service.Service, service.Presence) {
	switch {
	case b.CloudName != "":
		return census.LookupCloudName(b.CloudName)
	case b.Service.IsZero():
		return service.Service{}, service.Unknown
	default:
		return census.Lookup(b.Service)
	}
}

// ServicePhrase names a Service in a sentence, by the start of its UID where nothing else is known.
func ServicePhrase(name service.Name, cloudName string) string {
	const firstGroup = len("a01234567")
	switch {
	case len(cloudName) < firstGroup && name.IsZero():
		return "a Service"
	case len(cloudName) < firstGroup:
		return "Service " + name.String()
	case name.IsZero():
		return "the Service with UID " + cloudName[1:firstGroup] + "-..."
	default:
		return "Service " + name.String() + " (UID " + cloudName[1:firstGroup] + "-...)"
	}
}
