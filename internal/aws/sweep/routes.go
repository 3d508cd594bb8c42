package sweep

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// otherKinds lists the kinds of workload besides Services that the cluster must be asked for.
func (p *Picture) otherKinds() []workload.Kind {
	var kinds []workload.Kind
	for _, made := range p.artifacts() {
		switch kind := made.Workload.Kind; kind {
		case workload.KindIngress, workload.KindIngressGroup:
			// An Ingress that joins or leaves a group may still be served by its former load balancer.
			kinds = append(kinds, workload.KindIngress, workload.KindIngressGroup)
		case workload.KindGateway:
			kinds = append(kinds, kind)
		default:
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// provable returns the workload of a controller's tags, without its name if no list of a living cluster can show that it is gone.
// It is not known how the members of a group show it on EKS Auto Mode.
func provable(origin model.Origin) workload.Ref {
	ref := origin.Ref()
	if origin.Controller == model.AutoMode && ref.Kind == workload.KindIngressGroup {
		ref.Name = workload.Name{}
	}
	return ref
}

// addUnlisted adds a doubt for each load balancer whose kind of workload could not be listed.
func (p *Picture) addUnlisted(found *scope.Leftovers) {
	for _, made := range p.artifacts() {
		gap := p.Census.GapOf(made.Workload.Kind)
		_, ignored := p.terms.Ignores(made.Made, made.Entries()...)
		matters := made.Kind == ownership.LoadBalancer && p.terms.Covers(made.ID) && !ignored && !p.Proof.ClusterDeleted()
		if matters && gap != nil && !p.Census.Has(made.Workload) {
			found.AddDoubt(fmt.Sprintf("The provider could not confirm that %s of load balancer %q is gone: %v.", made.For, made.Name, gap),
				"Fix that cause, or add an ignore rule for the load balancer. The provider needs the right to list Ingresses and Gateways.")
		}
	}
}

// readForwarders finds those of the target groups that have an Application Load Balancer as their target.
func (p *Picture) readForwarders(ctx context.Context, client *api.Client, groups []model.TargetGroup) error {
	p.forwarders = map[string][]model.TargetGroup{}
	for _, group := range groups {
		if group.TargetType != model.TargetALB {
			continue
		}
		targets, err := client.Targets(ctx, group.ARN)
		if err != nil {
			return err
		}
		for _, target := range targets.All {
			p.forwarders[target.ID] = append(p.forwarders[target.ID], group)
		}
	}
	return nil
}

// claimForwarded lets a target group keep the load balancer that it forwards to. The controller's own goes first.
func (p *Picture) claimForwarded(index claimIndex) {
	for arn, groups := range p.forwarders {
		for _, group := range groups {
			id := string(group.ARN)
			isJudged := slices.ContainsFunc(p.TargetGroups, func(other model.TargetGroup) bool { return other.ARN == group.ARN })
			if isJudged && p.Scope.Made(group.Tags.Origin()) {
				index.uses[id] = append(index.uses[id], ownership.FoldedKey(ownership.LoadBalancer, arn))
			} else {
				index.add(arn, "target group %q", group.Name)
			}
		}
	}
}

// rank puts each thing before those that it uses. A frontend NLB and its target group come before the load balancer behind them.
func (p *Picture) rank(made scope.Made) int {
	const behindAFrontend = 2
	rank := slices.Index(sweepOrder, made.Kind)
	isForwarder := func(groups []model.TargetGroup) bool {
		return slices.ContainsFunc(groups, func(group model.TargetGroup) bool { return string(group.ARN) == made.ID })
	}
	switch {
	case len(p.forwarders[made.ID]) > 0:
		return behindAFrontend
	case slices.ContainsFunc(slices.Collect(maps.Values(p.forwarders)), isForwarder):
		return behindAFrontend - 1
	case rank == 0:
		return 0
	default:
		return behindAFrontend + rank
	}
}
