package handover

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// scene is every candidate at one moment.
type scene struct {
	Spec
	active *side
	idle   []*side
}

// look reads every candidate. One that cannot be read may have the addresses, so that is an error.
func (m Mover) look(ctx context.Context, spec Spec, freshness snapshot.Freshness) (scene, error) {
	seen := scene{Spec: spec}
	for _, c := range spec.Candidates {
		s := m.sideOf(c, freshness)
		switch err := s.read(ctx); {
		case err != nil && c.Dropped && ctx.Err() == nil:
			m.Notes.WarnOnce(droppedUnread(c, spec.Addresses, err))
		case err != nil:
			return scene{}, unread(c, err)
		case c.Key == spec.Active && !c.Dropped:
			seen.active = s
		default:
			seen.idle = append(seen.idle, s)
		}
	}
	// A candidate may only have another name now: a Gateway in place of its Service, or a second name of its cluster.
	seen.idle = slices.DeleteFunc(seen.idle, func(s *side) bool { return s.Dropped && seen.sameAs(s) != nil })
	m.detect(ctx, seen.all())
	for _, s := range seen.all() {
		if err := s.observe(ctx); err != nil {
			return scene{}, unread(s.Candidate, err)
		}
	}
	return seen, nil
}

func (m Mover) sideOf(c Candidate, freshness snapshot.Freshness) *side {
	return &side{Candidate: c, freshness: freshness, assigner: assignment.Assigner{Cluster: c.Cluster, Dialects: m.Dialects, Pace: m.Pace, Notes: m.Notes}}
}

func (sc scene) all() []*side { return append([]*side{sc.active}, sc.idle...) }

// sameAs returns another candidate that is the same Service, if there is one.
func (sc scene) sameAs(s *side) *side {
	for _, other := range sc.all() {
		if other != s && other.is(s.svc) {
			return other
		}
	}
	return nil
}

// detect gives a Service that shows no sign of its controller that of another candidate in its cluster.
func (m Mover) detect(ctx context.Context, sides []*side) {
	for _, s := range sides {
		if s.Dialect == nil && s.svc != nil {
			s.Dialect, _ = m.Dialects.Detect(ctx, s.Cluster, s.svc) // The checks ask again, for the reason.
		}
	}
	for _, s := range sides {
		for _, other := range sides {
			showsNoSign := s.Dialect == nil && s.svc != nil && len(s.svc.Addresses) == 0
			if showsNoSign && other.svc != nil && other.Cluster == s.Cluster && other.svc.Class == s.svc.Class {
				s.Dialect = other.Dialect
			}
		}
	}
}

// claimants returns the idle candidates that have one of the addresses, or ask for one.
func (sc scene) claimants() []*side {
	return slices.DeleteFunc(slices.Clone(sc.idle), func(s *side) bool { return !s.claims(sc.Addresses) })
}

// holder returns the candidate that gets the addresses back if the active one fails. That is the one whose handover
// has not ended, or else the one that has them. There is none if the active one had them before this handover.
func (sc scene) holder() *side {
	hasThem := func(s *side) bool { return address.Overlap(s.served, sc.Addresses) && !sc.active.serves(sc.Addresses) }
	for _, fits := range []func(*side) bool{hasThem, func(s *side) bool { return s.isLeaving(sc.Addresses) }} {
		if i := slices.IndexFunc(sc.idle, fits); i >= 0 {
			return sc.idle[i]
		}
	}
	return nil
}

// usedAddresses returns all that any Service has or asks for, in any candidate's cluster. Their pools may overlap.
func (sc scene) usedAddresses(ctx context.Context, except ...*side) (map[netip.Addr]bool, error) {
	used := map[netip.Addr]bool{}
	for _, s := range sc.all() {
		services, err := s.Cluster.Visible(ctx, s.Workload.Name.Namespace, s.freshness)
		if err != nil {
			return nil, unread(s.Candidate, err)
		}
		for _, svc := range services {
			if includes(except, svc) {
				continue
			}
			addresses := slices.Concat(svc.Addresses, svc.ExternalIPs)
			if s.Dialect != nil {
				addresses = append(addresses, s.Dialect.Asked(svc)...)
			}
			for _, addr := range addresses {
				used[addr] = true
			}
		}
	}
	return used, nil
}

// checkIdle refuses an idle candidate that may ask for the addresses, and that the provider cannot move.
func (sc scene) checkIdle(s *side) error {
	if same := sc.sameAs(s); same != nil {
		return &refusal.Error{
			Summary: "Two candidates are the same Service",
			Detail:  fmt.Sprintf("The candidates %q and %q are both Service %s of one cluster.", same.Key, s.Key, s.svc.Name),
			Cure:    "Check their names. If they are in different clusters, check that the provider's connections lead to different clusters.", Argument: s.argument(),
		}
	}
	if s.svc != nil && address.Overlap(s.svc.ExternalIPs, sc.Addresses) {
		return &refusal.Error{
			Summary: "An idle candidate keeps the address",
			Detail: fmt.Sprintf("%s has %s in spec.externalIPs. The nodes would still send it traffic after the handover, and the provider cannot change that field.",
				s.svc.Title(), address.Phrase(s.svc.ExternalIPs)),
			Unless: "Unless this run removes that setting first, the apply fails.",
			Cure:   "Remove the address from spec.externalIPs of the Service. For a Gateway, remove it from spec.addresses.", Argument: s.argument(), Live: true,
		}
	}
	if s.noService == nil {
		return nil
	}
	for _, value := range s.noService.Annotations {
		if slices.ContainsFunc(address.Strings(sc.Addresses), func(addr string) bool { return slices.Contains(strings.Split(value, ","), addr) }) {
			return place(s.Candidate, assignment.NoService(s.Workload.Name, "The Gateway still asks for "+value+"."))
		}
	}
	return nil
}

// UnreadError is the cause of a refusal because a candidate could not be read.
type UnreadError struct{ Cause error }

func (e *UnreadError) Error() string { return e.Cause.Error() }
func (e *UnreadError) Unwrap() error { return e.Cause }

func unread(c Candidate, err error) error {
	if _, refused := errors.AsType[*refusal.Error](err); refused {
		return place(c, refusal.Map(err, func(refused *refusal.Error) {
			refused.Cause = &UnreadError{Cause: errors.New(strings.TrimSuffix(refused.Detail, "."))}
		}))
	}
	return &refusal.Error{
		Summary: "Cannot read a candidate",
		Detail:  fmt.Sprintf("The provider could not read %s: %v. That candidate may have the address, so the provider moves nothing.", c, err),
		Unless:  "Unless this run makes that cluster answer first, the apply fails.",
		Cure: "Fix the connection or the permissions, and apply again. " +
			"If you are sure that the cluster is deleted or serves nothing, remove the candidate from candidates.",
		Argument: c.argument(), Live: true, Cause: &UnreadError{Cause: err},
	}
}

func droppedUnread(c Candidate, addresses []netip.Addr, err error) refusal.Warning {
	return refusal.Warning{
		Summary: "The last holder cannot be moved",
		Detail: fmt.Sprintf("%s had %s last, and is no longer a candidate. The provider could not read it: %v. So it stays as it is.",
			c, address.Phrase(addresses), err),
		Cure: "Make sure that it does not use the address again. If its cluster comes back, change or delete it there first.", Argument: c.argument(),
	}
}

// place puts the refusals of one Service on its candidate.
func place(c Candidate, err error) error {
	return refusal.Map(err, func(refused *refusal.Error) {
		switch {
		case len(refused.Argument) == 0:
			refused.Argument = c.argument()
		case slices.Contains([]string{"service", "gateway", "cluster", "controller"}, refused.Argument[0].Attribute):
			refused.Argument = c.argument()
		}
	})
}
