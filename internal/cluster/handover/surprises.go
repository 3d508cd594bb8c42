package handover

import (
	"context"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// warnOfSurprises tells a plan of the moves that a change of active does not explain. Each may be a slip.
func (p plan) warnOfSurprises(ctx context.Context) {
	notes, addresses := p.active.assigner.Notes, address.Phrase(p.Addresses)
	if len(p.Before) == 0 && p.from != nil {
		notes.Warn(refusal.Warning{
			Summary: "This new handover moves the address",
			Detail:  fmt.Sprintf("%s has %s now. The apply takes it away, and gives it to %s.", p.from, addresses, p.active),
			Cure:    fmt.Sprintf("If nothing is to move yet, set active = %q.", p.from.Key), Argument: refusal.At("active"),
		})
	}
	for _, warning := range p.givenUp() {
		notes.Warn(warning)
	}
	if p.from != nil || p.active.serves(p.Addresses) {
		return
	}
	for _, svc := range p.strangersBeside(ctx, p.active) {
		notes.Warn(refusal.Warning{
			Summary: "Another Service has the address",
			Detail:  fmt.Sprintf("%s is served at %s, and is no candidate. After the apply it shares that address with %s.", svc.Title(), addresses, p.active),
			Cure:    "If you did not mean that, check addresses.", Argument: refusal.At("addresses"),
		})
	}
}

// givenUp says what becomes of each address that the configuration no longer lists, and that the active candidate has.
func (p plan) givenUp() []refusal.Warning {
	var warnings []refusal.Warning
	for _, addr := range address.Without(p.Before, p.Addresses) {
		if !slices.Contains(p.active.servedLike(p.Addresses), addr) {
			continue
		}
		fate := "Nothing may answer there after the apply."
		if at := slices.IndexFunc(p.departures, func(d departure) bool { return slices.Contains(d.rest, addr) }); at >= 0 {
			fate = fmt.Sprintf("%s gets it as its standby address, and will answer there.", p.departures[at].side)
		}
		warnings = append(warnings, refusal.Warning{
			Summary: "The active candidate leaves its address",
			Detail:  fmt.Sprintf("The list of addresses no longer has %s, so %s leaves it. %s", addr, p.active, fate),
			Cure:    "If clients still use that address, undo the change. To move it to another Service, change active and not addresses.", Argument: refusal.At("addresses"),
		})
	}
	return warnings
}

// warnOfSecondHolders tells a refresh that an idle cluster has given one of the addresses out again. A cloud never does that.
func (sc scene) warnOfSecondHolders(ctx context.Context) {
	for _, s := range sc.idle {
		_, inCloud := s.Dialect.(dialect.Custodian)
		if inCloud || s.Cluster == sc.active.Cluster {
			continue
		}
		for _, svc := range sc.strangersBeside(ctx, s) {
			if s.sharesClusterWith(ctx, sc.active) {
				break
			}
			s.assigner.Notes.WarnOnce(refusal.Warning{
				Summary: "Two clusters use the address",
				Detail: fmt.Sprintf("%s is served at %s, in the cluster of the idle candidate %q. Clients may reach it in place of %s.",
					svc.Title(), address.Phrase(svc.Addresses), s.Key, sc.active),
				Cure: "Move that Service to another address. Then keep the address in a pool that gives it only to Services that ask for it.", Argument: s.argument(),
			})
		}
	}
}

// strangersBeside returns the Services in a candidate's cluster that are served at one of the addresses, and are no candidates.
func (sc scene) strangersBeside(ctx context.Context, s *side) []*cluster.Live {
	services, _ := s.Cluster.Visible(ctx, s.Workload.Name.Namespace, s.freshness) // Without the list there is nothing to warn of.
	return slices.DeleteFunc(slices.Clone(services), func(svc *cluster.Live) bool {
		return includes(sc.all(), svc) || !address.Overlap(svc.Addresses, sc.Addresses)
	})
}
