package sweep

import (
	"iter"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// nodeRules yields each rule by which a controller lets clients in to the cluster's nodes, with the group that
// holds it. A load balancer with no security group needs such rules. A group that clusters share is skipped.
func (p *Picture) nodeRules() iter.Seq2[model.SecurityGroup, model.GroupReference] {
	return func(yield func(model.SecurityGroup, model.GroupReference) bool) {
		for _, holder := range p.securityGroups {
			for _, rule := range holder.NodeRules {
				if holder.IsOnlyFor(p.Scope.Cluster) && !yield(holder, rule) {
					return
				}
			}
		}
	}
}

// abandonedNodeRules returns the node rules that no workload needs, and adds them to gone. The cloud provider's name
// their Service by its UID. The others are shared, so they go only with a deleted cluster.
func (p *Picture) abandonedNodeRules(gone map[string]bool) []artifact {
	var rules []artifact
	for holder, rule := range p.nodeRules() {
		cloudName, named := workload.CloudNamePrefix(rule.LoadBalancerName())
		origin := model.Origin{Cluster: p.Scope.Cluster}
		if named {
			origin.Workload = workload.KindService
		}
		made := ruleArtifact(holder, rule, origin, cloudName)
		if p.Proof.Gone(made.Workload) {
			rules, gone[made.ID] = append(rules, made), true
		}
	}
	return rules
}

// claimNodeRules lets each load balancer keep the rules that it may need.
func (p *Picture) claimNodeRules(index claimIndex) {
	for holder, rule := range p.nodeRules() {
		for _, lb := range p.LoadBalancers {
			switch id := rule.ID(holder); {
			case !p.mayNeed(lb, rule):
			case p.Scope.Made(lb.Origin()):
				index.uses[lb.ID()] = append(index.uses[lb.ID()], ownership.FoldedKey(ownership.Rule, id))
			default:
				index.add(id, "load balancer %q", lb.Name)
			}
		}
	}
}

// mayNeed says whether the rule was made for the load balancer, or is shared by the cluster's load balancers.
func (p *Picture) mayNeed(lb model.LoadBalancer, rule model.GroupReference) bool {
	if name := rule.LoadBalancerName(); name != "" {
		return strings.EqualFold(lb.Name, name)
	}
	return p.Scope.Made(lb.Origin()) && lb.IsNetwork() && len(lb.SecurityGroups) == 0
}

// nodeRule finds a node rule by its ID.
func (p *Picture) nodeRule(id string) (model.SecurityGroup, model.GroupReference, bool) {
	for holder, rule := range p.nodeRules() {
		if rule.ID(holder) == id {
			return holder, rule, true
		}
	}
	return model.SecurityGroup{}, model.GroupReference{}, false
}
