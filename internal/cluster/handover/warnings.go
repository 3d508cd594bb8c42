package handover

import (
	"context"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// warnOfRisks says what may go wrong, or get lost, in a handover that has passed its checks.
func (p plan) warnOfRisks(ctx context.Context) {
	successor, notes := p.active, p.active.assigner.Notes
	if announcer, ok := successor.Dialect.(dialect.Announcer); ok {
		for _, warning := range announcer.Risks(ctx, successor.sources(), successor.svc, p.Addresses) {
			notes.Warn(warning)
		}
	}
	custodian, inCloud := successor.Dialect.(dialect.Custodian)
	former := address.Without(successor.servedLike(p.Addresses), p.Addresses)
	turnsPrivate := inCloud && len(former) > 0 && p.Addresses[0].IsPrivate() && !custodian.MayRest(p.Addresses, former)
	if turnsPrivate {
		notes.Warn(refusal.Warning{
			Summary: "The active candidate stops being public",
			Detail: fmt.Sprintf("%s leaves the public address %s for a private one. The public IP stays, but the Service does not return to it by itself.",
				successor, address.Phrase(former)),
			Cure: "If it must return there when it is idle, put that address in its standby_addresses.", Argument: successor.argument(),
		})
	}
	if p.from == nil {
		return
	}
	if lost := missingPorts(p.from.svc.Service, successor.svc.Service); len(lost) > 0 {
		notes.Warn(refusal.Warning{
			Summary: "The active candidate lacks some ports",
			Detail: fmt.Sprintf("%s has these ports, and %s does not. They stop working at %s:\n\n%s",
				p.from, successor, address.Phrase(p.Addresses), refusal.List(lost)),
			Cure: "If clients need them, add them to the active candidate first.", Argument: successor.argument(),
		})
	}
	pooler, hasPools := p.from.Dialect.(dialect.Pooler)
	if !hasPools || !p.passage.Crosses {
		return
	}
	// Pools that cannot be read give no warning. The guide has the same advice.
	if pools, _ := pooler.Pools(ctx, p.from.sources(), p.from.svc); pools.Cover(p.Addresses) {
		notes.Warn(refusal.Warning{
			Summary: "The old cluster may give the address out again",
			Detail: fmt.Sprintf("After the handover, %s is free in a pool of the cluster of %s. That cluster may give it to a new Service.",
				address.Phrase(p.Addresses), p.from),
			Cure: "In each cluster, keep the address in a pool of its own that gives it only to Services that ask for it.", Argument: p.from.argument(),
		})
	}
}

func missingPorts(holder, successor workload.Service) []string {
	var missing []string
	for _, port := range holder.Ports {
		same := func(other workload.Port) bool { return other.Number == port.Number && other.Protocol == port.Protocol }
		if !slices.ContainsFunc(successor.Ports, same) {
			missing = append(missing, fmt.Sprintf("%d/%s", port.Number, port.Protocol))
		}
	}
	return missing
}
