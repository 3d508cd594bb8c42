package azure

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// prove returns the proof for one load balancer, which need not exist.
func (h *Holdings) prove(lb *LoadBalancer) scope.Proof {
	proof := h.terms.Prove(h.Census, func() scope.Evidence {
		evidence := h.around.Evidence(lb, h.Census)
		evidence.Against = cmp.Or(evidence.Against, h.outsider)
		return evidence
	})
	if !proof.ClusterDeleted() || h.Scope.Cluster != "" {
		return proof
	}
	if clusters := h.clusters(); len(clusters) > 1 {
		return scope.Unproved(fmt.Errorf("the resource group is used by the clusters %q, and no cluster_name says which one was deleted", clusters))
	}
	return proof
}

// findOutsider returns why a second cluster may live in the resource group, given its network interfaces.
func (h *Holdings) findOutsider(interfaces []Interface, unlisted error) error {
	if unlisted != nil {
		return fmt.Errorf("a second cluster would show among the group's network interfaces, and they could not be listed: %w", unlisted)
	}
	for _, nic := range h.around.Outsiders(interfaces) {
		if _, ignored := h.terms.Ignore.Match(nic.Entry()); !ignored {
			return fmt.Errorf("%s in the resource group is none of the cluster's Nodes, so a second cluster may use the load balancer too "+
				`(if it is no cluster's machine, add { kind = "network_interface", name = %q } to ignore)`, nic.Entry(), nic.ID.Name)
		}
	}
	return nil
}

// clusters names the clusters that have left something in the scope.
func (h *Holdings) clusters() []string {
	clusters := map[string]bool{}
	for _, view := range h.Views {
		if view.LoadBalancer.UsedByController() {
			clusters[view.LoadBalancer.ClusterName()] = true
		}
	}
	for _, ip := range h.allocated() {
		if ip.Holder == "" {
			clusters[clusterOf(ip)] = true
		}
	}
	return slices.Sorted(maps.Keys(clusters))
}

// Proof returns a proof that holds if the census is of the scope's cluster.
func (h *Holdings) Proof() scope.Proof {
	if view := first(h.Views, func(v *View) bool { return v.Proof.Holds() }); view != nil {
		return view.Proof
	}
	return h.clusterProof(cmp.Or(h.Scope.Cluster, defaultClusterName))
}

// clusterProof is for a cluster that may have no load balancer left.
func (h *Holdings) clusterProof(cluster string) scope.Proof {
	id := h.Scope.Group.ID(LoadBalancerType, cluster)
	if view := h.View(id); view != nil {
		return view.Proof
	}
	return h.prove(&LoadBalancer{ID: id})
}

// addressProofs gives each public IP the proof of the load balancer that it is on, or else of the cluster that it is named after.
func (h *Holdings) addressProofs() func(*PublicIP) scope.Proof {
	byCluster := map[string]scope.Proof{}
	return func(ip *PublicIP) scope.Proof {
		if view := h.View(ip.HeldBy().Parent()); view != nil {
			return view.Proof
		}
		cluster := clusterOf(ip)
		if _, judged := byCluster[cluster]; !judged {
			byCluster[cluster] = h.nameProof(cluster)
		}
		return byCluster[cluster]
	}
}

// nameProof holds if the configured cluster is the only one of that name. Nodes
// in the group show that the cluster lives there, but not what it is called.
func (h *Holdings) nameProof(cluster string) scope.Proof {
	addresses := slices.DeleteFunc(h.allocated(), func(ip *PublicIP) bool { return clusterOf(ip) != cluster })
	if second := h.secondOfThatName(cluster, addresses); second != nil {
		return scope.Unproved(second)
	}
	for _, ip := range addresses {
		if view := h.View(ip.HeldBy().Parent()); view != nil && h.Census.Has(madeAddress(ip).Workload) {
			return view.Proof
		}
	}
	proof := h.clusterProof(cluster)
	given := strings.EqualFold(cluster, cmp.Or(h.Scope.Cluster, defaultClusterName))
	shown := slices.ContainsFunc(h.around.Group, func(lb *LoadBalancer) bool { return lb.ClusterName() == cluster })
	if !proof.Holds() || proof.ClusterDeleted() || given || shown {
		return proof
	}
	return scope.Unproved(fmt.Errorf("nothing shows that the configured cluster is called %q; if it is, set cluster_name", cluster))
}

// secondOfThatName looks for a second cluster of that name, given the addresses that are named after it.
// On AKS all clusters have the same name, and a Service can have its address made in any group.
func (h *Holdings) secondOfThatName(cluster string, addresses []*PublicIP) error {
	for _, view := range h.Views {
		if lb := view.LoadBalancer; !view.Proof.Holds() && lb.ClusterName() == cluster && lb.UsedByController() {
			return view.Proof.Doubt()
		}
	}
	for _, ip := range addresses {
		_, forService := workload.CloudNamePrefix(ip.HeldBy().ChildName)
		elsewhere := h.View(ip.HeldBy().Parent()) == nil
		if forService && elsewhere && !h.Census.Has(madeAddress(ip).Workload) {
			return fmt.Errorf("another cluster called %q may keep addresses in the group: %s is on a load balancer in resource group %q",
				cluster, ip, ip.HeldBy().Group.Name)
		}
	}
	return nil
}

// clusterOf returns, in lower case, the cluster that an address of the controller's is named after.
func clusterOf(ip *PublicIP) string {
	cluster, _, _ := ip.MadeByController()
	return strings.ToLower(cluster)
}
