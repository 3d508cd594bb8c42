package azure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
)

const azureProviderID = "azure://"

// doubt returns why the census proves none of this load balancer's Services gone,
// or nil if it does. A Service is missing from every cluster but its own, so the
// cluster must be shown to be the one that uses the load balancer, or its public
// or internal twin. Group holds the resource group's load balancers.
func (v *View) doubt(group []*LoadBalancer, nodes []service.Node) error {
	if gap := v.Census.Gap(); gap != nil {
		return fmt.Errorf("the cluster's Services could not be listed: %w", gap)
	}
	lb := v.LoadBalancer
	twins, alone := []*LoadBalancer{lb}, group != nil
	for _, other := range group {
		if other.ClusterName() == lb.ClusterName() {
			twins = append(twins, other)
		} else if other.UsedByController() {
			alone = false
		}
	}
	if slices.ContainsFunc(twins, v.holdsLiveService) || v.servesPublicAddress() || nodesShow(twins, nodes, alone) {
		return nil
	}
	return fmt.Errorf("neither a Service nor a Node shows that the configured cluster is the one that uses load balancer %q", lb.ID.Name)
}

func (v *View) holdsLiveService(lb *LoadBalancer) bool {
	return slices.ContainsFunc(lb.AllParts(), func(part *Part) bool {
		_, presence := v.Census.LookupCloudName(part.CloudName)
		return presence == service.Present
	})
}

// servesPublicAddress looks for a Service that is served by one of the public
// addresses. One that only asks for it could be a second cluster's, deployed
// from the same manifests, and private addresses recur between networks.
func (v *View) servesPublicAddress() bool {
	return slices.ContainsFunc(v.LoadBalancer.Parts(ownership.Frontend), func(frontend *Part) bool {
		ip := v.PublicIPs.Get(frontend.Address.PublicIP)
		return ip != nil && slices.ContainsFunc(v.requests.byAddress[ip.IP], func(svc service.Service) bool {
			return slices.Contains(svc.Addresses, ip.IP)
		})
	})
}

// nodesShow looks for a Node in the cluster's pool. If the pool is empty, a Node
// in the resource group will do, provided that no other cluster shows there.
func nodesShow(twins []*LoadBalancer, nodes []service.Node, alone bool) bool {
	var members []Member
	for _, lb := range twins {
		for _, pool := range lb.Parts(ownership.Pool) {
			if lb.isClusterPool(pool) {
				members = append(members, pool.Members...)
			}
		}
	}
	group := twins[0].ID.Group
	return slices.ContainsFunc(nodes, func(node service.Node) bool {
		if len(members) == 0 {
			return alone && RunsIn(node, group)
		}
		return (node.ProviderID == "" || RunsIn(node, group)) && slices.ContainsFunc(members, func(m Member) bool { return m.is(node) })
	})
}

// RunsIn reports whether the Node's machine is in the resource group.
func RunsIn(node service.Node, group Group) bool {
	return strings.HasPrefix(strings.ToLower(node.ProviderID), strings.ToLower(azureProviderID+group.String()+"/"))
}

func (m Member) is(node service.Node) bool {
	if m.IP.IsValid() {
		return strings.EqualFold(m.Name, node.Name) && slices.Contains(node.Addresses, m.IP)
	}
	// A scale set's interfaces are children of its machines. A lone machine's is by custom named after it.
	machine := strings.TrimPrefix(strings.ToLower(node.ProviderID), azureProviderID)
	return machine != "" && (strings.HasPrefix(strings.ToLower(m.ID), machine+"/") ||
		strings.HasPrefix(strings.ToLower(reference(&m.ID).Name), strings.ToLower(node.Name)+"-nic"))
}
