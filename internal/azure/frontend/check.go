package frontend

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/private"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Check tries a Request out for a plan, and writes nothing. It works on the
// shared read, and confirms on a fresh one before it refuses.
func (w Writer) Check(ctx context.Context, request edit.Request) ([]refusal.Warning, error) {
	warnings, err := w.check(ctx, request, snapshot.Shared)
	if err != nil {
		return w.check(ctx, request, snapshot.Fresh)
	}
	return warnings, nil
}

func (w Writer) check(ctx context.Context, request edit.Request, freshness snapshot.Freshness) ([]refusal.Warning, error) {
	// Terraform plans a replacement as a creation, which would otherwise warn of its own pin.
	beingReplaced := func(err error) bool {
		pinned, ok := errors.AsType[*edit.PinnedError](err)
		return ok && w.Siblings.Roster.Refreshed(string(pinned.Token))
	}
	p, err := w.prepare(ctx, request, &private.Reservations{}, freshness) // A plan keeps no address from the apply.
	if beingReplaced(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for i, err := range p.refusals {
		if beingReplaced(err) {
			p.refusals[i] = nil
		}
	}
	return p.risks(ctx, w.Reader), errors.Join(p.refusals...)
}

// risks returns the warnings of a plan.
func (p *preparation) risks(ctx context.Context, reader *read.Reader) []refusal.Warning {
	warnings := slices.Concat(p.warnings, p.FailureRisk(p.view.LoadBalancer), p.Own.FirstRisks(p.view.LoadBalancer))
	for i, spec := range p.Frontends {
		if p.refusals[i] == nil {
			ip := p.publicIPs.Get(spec.Address.PublicIP)
			warnings = slices.Concat(warnings, spec.Risks(p.view, ip), spec.FirstRisks(p.view, ip), p.RenameRisk(spec))
		}
	}
	if i := slices.IndexFunc(p.Frontends, func(spec edit.FrontendSpec) bool { return !spec.Established }); i >= 0 && p.refusals[i] == nil {
		warnings = append(warnings, wrongLoadBalancerRisk(ctx, reader, p.view.LoadBalancer, p.Frontends[i])...)
	}
	return warnings
}

// wrongLoadBalancerRisk warns of a frontend on a load balancer that the cluster does not use,
// in the cluster's resource group. It is advice, so a failed read gives none.
func wrongLoadBalancerRisk(ctx context.Context, reader *read.Reader, lb *model.LoadBalancer, spec edit.FrontendSpec) []refusal.Warning {
	if lb.Missing() || lb.UsedByController() || lb.ClusterName() == model.DefaultClusterName {
		return nil
	}
	group, _ := reader.LoadBalancers(ctx, lb.ID.Group, snapshot.Shared)
	clusters := map[string]bool{}
	for _, other := range group {
		if other.UsedByController() {
			clusters[other.ClusterName()] = true
		}
	}
	if clusters[lb.ClusterName()] {
		return nil
	}
	if len(clusters) == 0 {
		nodes, _ := reader.Witness.Nodes(ctx, snapshot.Shared)
		if !slices.ContainsFunc(nodes, func(node workload.Node) bool { return owners.RunsIn(node, lb.ID.Group) }) {
			return nil
		}
	}

	warning := refusal.Warning{
		Summary: "The cluster may not use this load balancer",
		Detail: fmt.Sprintf("Load balancer %q is in a cluster's resource group, but it has no entry from the controller. "+
			"The controller uses the load balancer that is named after the cluster (its --cluster-name).\n\n"+
			"If that one does not exist, a Service that asks for this address is a risk. The controller then removes the frontend from %[1]q, even with a pin. "+
			"If that was the last frontend, it also deletes %[1]q.", lb.ID.Name),
		Cure:     "Put frontends for Services on the cluster's own load balancer. Put other load balancers in another resource group.",
		Argument: spec.Argument("load_balancer_id"),
	}
	if len(clusters) > 0 {
		clusterNames := slices.Sorted(maps.Keys(clusters))
		warning.Detail += fmt.Sprintf("\n\nThe controller uses these names now: \"%s\".", strings.Join(clusterNames, `", "`))
	}
	return []refusal.Warning{warning}
}
