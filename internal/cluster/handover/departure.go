package handover

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// nowhere has an address of each family that no network uses. A Service that asks for these is outside every pool.
var nowhere = []netip.Addr{netip.MustParseAddr("240.0.0.1"), netip.MustParseAddr("100::1")}

// departure is how one Service leaves the addresses.
type departure struct {
	*side
	// request takes it off them.
	request cluster.Fields
	// rest is where it ends. It is empty if the request says all. The taker may have it until the handover.
	rest []netip.Addr
	// homeless says that it ends with no address.
	homeless bool
}

// choice is a place at which a Service may rest.
type choice struct {
	addresses []netip.Addr
	// demanded says that the configuration names it, so no other will do.
	demanded bool
}

// choices returns where a Service would rest, the best first. The taker's present addresses
// come last. They need no spare, and going back then gives each Service exactly what it had.
func (s *side) choices(taker *side) []choice {
	return []choice{{s.Standby, true}, {s.noted(FormerAnnotation), false}, {taker.served, false}, {taker.noted(FormerAnnotation), false}}
}

// departure chooses where the leaver goes, and checks that.
func (sc scene) departure(ctx context.Context, leaver, taker *side, choices []choice) (departure, error) {
	kept, err := sc.keptBy(leaver)
	if err != nil {
		return departure{}, err
	}
	sameCluster := leaver.sharesClusterWith(ctx, taker)
	vacated := []*side{leaver}
	if sameCluster {
		vacated = append(vacated, taker)
	}
	used, err := sc.usedAddresses(ctx, vacated...)
	if err != nil {
		return departure{}, err
	}
	for _, addr := range sc.Addresses {
		used[addr] = true
	}
	if !sameCluster {
		for _, addr := range taker.noted(FormerAnnotation) {
			used[addr] = true // The taker needs it for the way back.
		}
	}
	spares, err := sc.spares(ctx, leaver, used)
	if err != nil {
		return departure{}, err
	}
	if len(kept) > 0 {
		choices, spares = []choice{{slices.Concat(kept, leaver.Standby), true}}, nil
	}
	for _, c := range slices.Concat(choices, spares) {
		rest := leaver.Dialect.Traits().Concerning(sc.Addresses, c.addresses)
		if len(rest) == 0 || !c.demanded && !sc.mayRest(leaver, rest, used) {
			continue
		}
		d, err := sc.departureTo(ctx, leaver, taker, rest, c.demanded)
		if _, refused := errors.AsType[*refusal.Error](err); !refused {
			return d, err
		}
		if c.demanded {
			return departure{}, onStandby(leaver, err)
		}
	}
	return sc.departureAside(ctx, leaver, taker)
}

// keptBy returns the Service's other addresses, which it must not lose.
func (sc scene) keptBy(leaver *side) ([]netip.Addr, error) {
	if !address.Overlap(leaver.served, sc.Addresses) {
		return nil, nil
	}
	kept := address.Without(leaver.served, sc.Addresses)
	if len(kept) == 0 || leaver.Dialect.Traits().Unlimited {
		return kept, nil
	}
	return nil, &refusal.Error{
		Summary: "The holder would lose its other address",
		Detail:  fmt.Sprintf("%s is also served at %s. Its controller cannot move only one of its addresses.", leaver, address.Phrase(kept)),
		Cure:    "Add that address to addresses, so that both are handed over.", Argument: refusal.At("addresses"),
	}
}

func (sc scene) spares(ctx context.Context, leaver *side, used map[netip.Addr]bool) ([]choice, error) {
	pooler, ok := leaver.Dialect.(dialect.Pooler)
	if !ok {
		return nil, nil
	}
	pools, err := pooler.Pools(ctx, leaver.sources(), leaver.svc)
	var spares []choice
	for _, addresses := range pools.Spares(sc.Addresses, used) {
		spares = append(spares, choice{addresses: addresses})
	}
	return spares, err
}

func (sc scene) mayRest(leaver *side, rest []netip.Addr, used map[netip.Addr]bool) bool {
	if custodian, ok := leaver.Dialect.(dialect.Custodian); ok && !custodian.MayRest(sc.Addresses, rest) {
		return false
	}
	return !slices.ContainsFunc(rest, func(addr netip.Addr) bool { return used[addr] })
}

// departureTo checks one place of rest. A place that nobody demanded must not need force.
func (sc scene) departureTo(ctx context.Context, leaver, taker *side, rest []netip.Addr, demanded bool) (departure, error) {
	spec, err := sc.resting(ctx, leaver, rest)
	if err != nil {
		return departure{}, err
	}
	spec.Force = true
	sameCluster := leaver.sharesClusterWith(ctx, taker)
	if sameCluster {
		spec.Leaving = append(spec.Leaving, taker.svc.Name)
	}
	quiet := leaver.assigner
	quiet.Notes = nil // What it has to say is about an address that may not be chosen.
	request, err := quiet.Prepare(ctx, leaver.svc, spec, leaver.freshness)
	if err != nil {
		return departure{}, err
	}
	if !demanded && len(assignment.Conflicts(leaver.Dialect, leaver.svc, spec.Also)) > 0 {
		return departure{}, scene{}.checkNoOtherTool(leaver, spec.Also)
	}
	// A cloud refuses a second rule for one port, so two Services cannot exchange their addresses directly.
	if _, inCloud := leaver.Dialect.(dialect.Custodian); inCloud && sameCluster && taker.claims(rest) {
		aside, err := sc.departureAside(ctx, leaver, taker)
		aside.rest = rest
		return aside, err
	}
	return departure{side: leaver, request: request, rest: rest}, nil
}

// resting returns the assignment that puts a Service at its place of rest.
func (sc scene) resting(ctx context.Context, s *side, rest []netip.Addr) (spec assignment.Spec, err error) {
	spec = s.assignment(sc.Request, rest)
	spec.Force, spec.NoWayBack = sc.Force, true
	spec.Also, err = s.marks(ctx, rest)
	return spec, err
}

// departureAside is the way off the addresses that needs no other address.
func (sc scene) departureAside(ctx context.Context, leaver, taker *side) (departure, error) {
	d, err := departure{side: leaver}, error(nil)
	custodian, inCloud := leaver.Dialect.(dialect.Custodian)
	switch {
	case inCloud:
		d.request, err = custodian.Aside(ctx, sc.passage(ctx, leaver, taker))
	case leaver.Dialect.Traits().OnlyFromPools:
		unreachable := slices.DeleteFunc(slices.Clone(nowhere), func(addr netip.Addr) bool { return !address.HasFamilyOf(sc.Addresses, addr) })
		d.request, err = leaver.Dialect.Translate(ctx, leaver.sources(), leaver.svc, leaver.assignment(sc.Request, unreachable).Request)
		d.homeless = true
	default:
		return departure{}, &refusal.Error{
			Summary: "The holder has no address to go to",
			Detail:  fmt.Sprintf("%s needs another address when it leaves %s. The provider found no free one.", leaver, address.Phrase(sc.Addresses)),
			Cure:    "Give that candidate standby_addresses.", Argument: leaver.argument(),
		}
	}
	if err == nil {
		err = assignment.CheckGateway(leaver.assigner.Notes, leaver.Dialect, leaver.svc, d.request)
	}
	d.request = leaver.svc.Writable(d.request)
	return d, err
}

func onStandby(leaver *side, err error) error {
	return refusal.Map(err, func(refused *refusal.Error) {
		refused.Argument = leaver.argument()
		if len(leaver.Standby) > 0 && !leaver.Dropped {
			refused.Argument = refused.Argument.Attribute("standby_addresses")
		}
	})
}
