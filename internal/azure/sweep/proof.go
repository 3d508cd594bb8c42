package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Outsiders returns the interfaces that belong to no Node and are in no load balancer's pool. A controller
// overwrites the pool, so these are the only trace of a second cluster that shares a load balancer with the first.
func Outsiders(s owners.Surroundings, interfaces []model.Interface) []model.Interface {
	return slices.DeleteFunc(slices.Clone(interfaces), func(nic model.Interface) bool {
		isNode := func(node workload.Node) bool {
			hasAddress := slices.ContainsFunc(node.Addresses, func(addr netip.Addr) bool { return slices.Contains(nic.Addresses, addr) })
			return hasAddress || nic.Machine != "" && nic.Machine == owners.MachineOf(node)
		}
		inPool := func(lb *model.LoadBalancer) bool {
			return slices.ContainsFunc(lb.Parts(ownership.Pool), func(pool *model.Part) bool { return slices.ContainsFunc(pool.Members, nic.Is) })
		}
		return nic.PrivateLink || slices.ContainsFunc(s.Nodes, isNode) || slices.ContainsFunc(s.Group, inPool)
	})
}

// prove returns the proof for one load balancer, which need not exist.
func (p *Picture) prove(lb *model.LoadBalancer) scope.Proof {
	proof := p.terms.Prove(p.Census, func() scope.Evidence {
		evidence := p.around.Evidence(lb, p.Census)
		evidence.Against = cmp.Or(evidence.Against, p.outsider)
		return evidence
	})
	if !proof.ClusterDeleted() || p.Scope.Cluster != "" {
		return proof
	}
	if clusters := p.clusters(); len(clusters) > 1 {
		return scope.Unproved(fmt.Errorf("the clusters %q share the resource group. Set cluster_name to the one that is deleted", clusters))
	}
	return proof
}

// findOutsider returns why a second cluster may live in the resource group, given its network interfaces.
func (p *Picture) findOutsider(interfaces []model.Interface, unlisted error) error {
	if unlisted != nil {
		return fmt.Errorf("a second cluster may use the resource group, and the network interfaces that would show it could not be listed: %w", unlisted)
	}
	for _, nic := range Outsiders(p.around, interfaces) {
		if _, ignored := p.terms.Ignore.Match(nic.Entry()); !ignored {
			return fmt.Errorf("%s in the resource group belongs to no Node of the cluster. A second cluster may use the same load balancer. "+
				`If this machine is in no cluster, add { kind = "network_interface", name = %q } to ignore`, nic.Entry(), nic.ID.Name)
		}
	}
	return nil
}

// clusters names the clusters that have left something in the scope.
func (p *Picture) clusters() []string {
	clusters := map[string]bool{}
	for _, view := range p.Views {
		if view.LoadBalancer.UsedByController() {
			clusters[view.LoadBalancer.ClusterName()] = true
		}
	}
	for _, ip := range p.allocated() {
		if ip.Holder == "" {
			clusters[clusterOf(ip)] = true
		}
	}
	return slices.Sorted(maps.Keys(clusters))
}

// Proof returns a proof that holds if the census is of the scope's cluster.
func (p *Picture) Proof() scope.Proof {
	if view := model.First(p.Views, func(v *owners.View) bool { return v.Proof.Holds() }); view != nil {
		return view.Proof
	}
	return p.clusterProof(cmp.Or(p.Scope.Cluster, model.DefaultClusterName))
}

// clusterProof is for a cluster that may have no load balancer left.
func (p *Picture) clusterProof(cluster string) scope.Proof {
	id := p.Scope.Group.ID(armid.LoadBalancerType, cluster)
	if view := p.View(id); view != nil {
		return view.Proof
	}
	return p.prove(&model.LoadBalancer{ID: id})
}

// addressProofs gives each public IP the proof of the load balancer that it is on, or else of the cluster that it is named after.
func (p *Picture) addressProofs() func(*model.PublicIP) scope.Proof {
	byCluster := map[string]scope.Proof{}
	return func(ip *model.PublicIP) scope.Proof {
		if view := p.View(ip.HeldBy().Parent()); view != nil {
			return view.Proof
		}
		cluster := clusterOf(ip)
		if _, judged := byCluster[cluster]; !judged {
			byCluster[cluster] = p.nameProof(cluster)
		}
		return byCluster[cluster]
	}
}

// nameProof holds if the configured cluster is the only one of that name. Nodes
// in the group show that the cluster lives there, but not what it is called.
func (p *Picture) nameProof(cluster string) scope.Proof {
	addresses := slices.DeleteFunc(p.allocated(), func(ip *model.PublicIP) bool { return clusterOf(ip) != cluster })
	if second := p.secondOfThatName(cluster, addresses); second != nil {
		return scope.Unproved(second)
	}
	for _, ip := range addresses {
		if view := p.View(ip.HeldBy().Parent()); view != nil && p.Census.Has(madeAddress(ip).Workload) {
			return view.Proof
		}
	}
	proof := p.clusterProof(cluster)
	given := strings.EqualFold(cluster, cmp.Or(p.Scope.Cluster, model.DefaultClusterName))
	shown := slices.ContainsFunc(p.around.Group, func(lb *model.LoadBalancer) bool { return lb.ClusterName() == cluster })
	if !proof.Holds() || proof.ClusterDeleted() || given || shown {
		return proof
	}
	return scope.Unproved(fmt.Errorf("nothing shows that the configured cluster is called %q. If that is its name, set cluster_name", cluster))
}

// secondOfThatName looks for a second cluster of that name, given the addresses that are named after it.
// On AKS all clusters have the same name, and a Service can have its address made in any group.
func (p *Picture) secondOfThatName(cluster string, addresses []*model.PublicIP) error {
	for _, view := range p.Views {
		if lb := view.LoadBalancer; !view.Proof.Holds() && lb.ClusterName() == cluster && lb.UsedByController() {
			return view.Proof.Doubt()
		}
	}
	for _, ip := range addresses {
		_, forService := workload.CloudNamePrefix(ip.HeldBy().ChildName)
		elsewhere := p.View(ip.HeldBy().Parent()) == nil
		if forService && elsewhere && !p.Census.Has(madeAddress(ip).Workload) {
			return fmt.Errorf("a second cluster called %q may have public IPs in this resource group. The %s is on a load balancer in resource group %q",
				cluster, ip, ip.HeldBy().Group.Name)
		}
	}
	return nil
}

// clusterOf returns, in lower case, the cluster that an address of the controller's is named after.
func clusterOf(ip *model.PublicIP) string {
	cluster, _, _ := ip.MadeByController()
	return strings.ToLower(cluster)
}
