package azure

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// risks returns what could still cost the claim its address. Ip is nil unless the address is a public IP.
func (c Claim) risks(v *View, ip *PublicIP) []refusal.Warning {
	lb := v.LoadBalancer
	var warnings []refusal.Warning
	warn := func(argument refusal.Path, summary, detail, cure string) {
		warnings = append(warnings, refusal.Warning{Summary: summary, Detail: detail, Cure: cure, Argument: argument})
	}
	if c.Address.IsPrivate() && c.retain(lb) == RetainAddress && len(c.Rules) == 0 {
		warn(c.at("retain"), "A private address is kept only by its frontend",
			fmt.Sprintf("With retain = \"address\" the controller deletes this frontend along with its last Service, which frees %s.", c.Address),
			`Use retain = "frontend".`)
	}
	if c.Address.IsPrivate() != lb.Internal() && lb.ClusterName() == defaultClusterName && lb.FrontendAt(c.Address) == nil {
		warn(c.at("load_balancer_id"), "The controller expects the other kind of frontend here",
			fmt.Sprintf("The controller takes a load balancer for internal only if its name ends in %q, so no Service can use %s on %q.", internalSuffix, c.Address, lb.ID.Name),
			"Use the other load balancer of the pair.")
	}
	if ip == nil {
		return warnings
	}
	if c.retain(lb) != RetainNone && ip.inNodeResourceGroup(lb) {
		warn(c.atAddress(), "The address lives in an AKS node resource group",
			fmt.Sprintf("The %s outlives its Service, but AKS deletes resource group %q, and all in it, with the cluster.", ip, ip.ID.Group.Name),
			"To keep an address beyond the cluster, create it in a resource group of your own.")
	}
	if tagged, _ := ip.Tag(legacyServiceTag); tagged != "" && !slices.Contains(ip.OwnershipTags(), legacyServiceTag) {
		warn(c.atAddress(), "The public IP has a tag named \"service\"",
			fmt.Sprintf("The controller reads the tag service = %q on %s as its own older ownership tag. It may then rewrite the tags, and delete the address with a Service.", tagged, ip),
			"Rename the tag.")
	}
	if frontend := lb.FrontendAt(c.Address); frontend != nil {
		for _, svc := range v.Services(frontend) {
			if names := RequestedPublicIPNames(svc); len(names) > 0 && !slices.Contains(names, ip.ID.Name) && len(svc.Families) < 2 {
				warn(c.atAddress(), "A Service on this frontend names another public IP",
					fmt.Sprintf("Service %s has %s = %q. That wins over %s whenever the frontend is absent.", svc.Name, AnnotationPublicIPName, names[0], ip),
					"Remove the annotation.")
			}
		}
	}
	return warnings
}

// failureRisk warns that a refresh cannot be trusted: after a failed operation, Azure shows what it was sent.
func (u Update) failureRisk(lb *LoadBalancer) []refusal.Warning {
	if !lb.state.failed() {
		return nil
	}
	return []refusal.Warning{{
		Summary:  "The load balancer is in state Failed",
		Detail:   fmt.Sprintf("The last operation on load balancer %q failed, so what Azure shows of it may not be in effect.", lb.ID.Name),
		Cure:     "Find the cause in its activity log, and write it again, such as with az network lb update.",
		Argument: u.atLoadBalancer(),
	}}
}

// strayRisk warns of a frontend on a load balancer that the cluster does not use,
// in the cluster's resource group. It is advice, so a failed read gives none.
func (c *Reader) strayRisk(ctx context.Context, lb *LoadBalancer, claim Claim) []refusal.Warning {
	if lb.UsedByController() || lb.ClusterName() == defaultClusterName {
		return nil
	}
	group, _ := c.LoadBalancers(ctx, lb.ID.Group, snapshot.Shared)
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
		nodes, _ := c.Witness.Nodes(ctx, snapshot.Shared)
		if !slices.ContainsFunc(nodes, func(node workload.Node) bool { return RunsIn(node, lb.ID.Group) }) {
			return nil
		}
	}

	names := "the one named after the cluster (its --cluster-name)"
	if len(clusters) > 0 {
		names = `"` + strings.Join(slices.Sorted(maps.Keys(clusters)), `" or "`) + `"`
	}
	return []refusal.Warning{{
		Summary: "The cluster may not use this load balancer",
		Detail: fmt.Sprintf("Load balancer %q is in a cluster's resource group, and holds nothing of its controller's. The controller uses %s. "+
			"While that one does not exist, a Service that asks for this address makes the controller take the frontend off %[1]q, pin or no pin, "+
			"and delete %[1]q if that was its last.", lb.ID.Name, names),
		Cure:     "Put frontends for Services on the cluster's own load balancer, and other load balancers in another resource group.",
		Argument: claim.at("load_balancer_id"),
	}}
}
