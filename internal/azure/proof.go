package azure

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
)

const azureProviderID = "azure://"

// doubt returns why the census proves none of this load balancer's Services gone,
// or nil if it does. A Service is missing from every cluster but its own, so the
// cluster must be shown to be the one, and the only one, that uses the load
// balancer or its public or internal twin. Group holds the resource group's load
// balancers. An address in a Service's status shows nothing: it stays there when
// the address has moved to another cluster.
func (v *View) doubt(group []*LoadBalancer, nodes []service.Node) error {
	if gap := v.Census.Gap(); gap != nil {
		return fmt.Errorf("the cluster's Services could not be listed: %w", gap)
	}
	lb := v.LoadBalancer
	twins, alone := []*LoadBalancer{lb}, group != nil
	for _, other := range group {
		if lb.isTwin(other) {
			twins = append(twins, other)
		} else if other.UsedByController() {
			alone = false
		}
	}
	if !slices.ContainsFunc(twins, v.holdsLiveService) && !nodesShow(twins, nodes, alone) {
		return fmt.Errorf("neither a Service nor a Node shows that the configured cluster is the one that uses load balancer %q", lb.ID.Name)
	}
	if member, found := stranger(lb.machines(), nodes); found {
		return fmt.Errorf("load balancer %q sends Services' traffic to %s, which is none of the cluster's Nodes, so another cluster may use it too",
			lb.ID.Name, member.identity())
	}
	return nil
}

// machines returns the members of the cluster's pool or, if that has none, of the pools that Services' rules use.
func (lb *LoadBalancer) machines() []Member {
	used := ownership.Set{}
	for _, rule := range lb.Parts(ownership.Rule) {
		if rule.CloudName != "" {
			used[rule.Used(ownership.Pool)] = true
		}
	}
	var own, others []Member
	for _, pool := range lb.Parts(ownership.Pool) {
		if lb.isClusterPool(pool) {
			own = append(own, pool.Members...)
		} else if used[pool.Key] {
			others = append(others, pool.Members...)
		}
	}
	if len(own) == 0 {
		return others
	}
	return own
}

// isTwin goes by more than the name, since clusters are called kubernetes unless told
// otherwise: two load balancers that both serve Services must have a machine in common.
func (lb *LoadBalancer) isTwin(other *LoadBalancer) bool {
	if other.ClusterName() != lb.ClusterName() {
		return false
	}
	ours, theirs := map[string]bool{}, other.machines()
	for _, member := range lb.machines() {
		ours[member.identity()] = true
	}
	idle := len(ours) == 0 && !lb.UsedByController() || len(theirs) == 0 && !other.UsedByController()
	return idle || lb.ID.Equal(other.ID) || slices.ContainsFunc(theirs, func(m Member) bool { return ours[m.identity()] })
}

func (v *View) holdsLiveService(lb *LoadBalancer) bool {
	return slices.ContainsFunc(lb.AllParts(), func(part *Part) bool {
		_, presence := v.Census.LookupCloudName(part.CloudName)
		return presence == service.Present
	})
}

// nodesShow looks for a Node in the cluster's pool. If the pool is empty, a Node
// in the resource group will do, provided that no other cluster shows there.
func nodesShow(twins []*LoadBalancer, nodes []service.Node, alone bool) bool {
	var members []Member
	for _, lb := range twins {
		members = append(members, lb.machines()...)
	}
	group := twins[0].ID.Group
	return slices.ContainsFunc(nodes, func(node service.Node) bool {
		if len(members) == 0 {
			return alone && RunsIn(node, group)
		}
		return (node.ProviderID == "" || RunsIn(node, group)) && slices.ContainsFunc(members, func(m Member) bool { return m.is(node) })
	})
}

// stranger returns a member that is plainly none of the Nodes. That cannot be told
// without Nodes, nor of a lone machine's interface, which may have any name.
func stranger(members []Member, nodes []service.Node) (Member, bool) {
	addresses, machines := map[netip.Addr]bool{}, map[string]bool{}
	for _, node := range nodes {
		machines[machineOf(node)] = true
		for _, addr := range node.Addresses {
			addresses[addr] = true
		}
	}
	for _, member := range members {
		machine := member.scaleSetMachine()
		known := addresses[member.IP] || machine != "" && machines[machine]
		if len(nodes) > 0 && !known && (member.IP.IsValid() || machine != "") {
			return member, true
		}
	}
	return Member{}, false
}

// RunsIn reports whether the Node's machine is in the resource group.
func RunsIn(node service.Node, group Group) bool {
	return strings.HasPrefix(strings.ToLower(node.ProviderID), strings.ToLower(azureProviderID+group.String()+"/"))
}

// machineOf returns the ARM ID of the Node's machine, in lower case.
func machineOf(node service.Node) string {
	return strings.TrimPrefix(strings.ToLower(node.ProviderID), azureProviderID)
}

// scaleSetMachine returns, in lower case, the machine whose child the member's interface is, if any.
func (m Member) scaleSetMachine() string {
	if machine, _, _ := strings.Cut(strings.ToLower(m.ID), "/networkinterfaces/"); strings.Contains(machine, "/virtualmachinescalesets/") {
		return machine
	}
	return ""
}

func (m Member) identity() string {
	if m.ID == "" && m.IP.IsValid() {
		return m.IP.String()
	}
	return cmp.Or(m.scaleSetMachine(), strings.ToLower(m.ID), m.Name)
}

func (m Member) is(node service.Node) bool {
	if m.ID == "" {
		return strings.EqualFold(m.Name, node.Name) && slices.Contains(node.Addresses, m.IP)
	}
	// A lone machine's interface is by custom named after it.
	return node.ProviderID != "" && (m.scaleSetMachine() == machineOf(node) ||
		strings.HasPrefix(strings.ToLower(reference(&m.ID).Name), strings.ToLower(node.Name)+"-nic"))
}
