package azure

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const azureProviderID = "azure://"

// Surroundings are what can show whose load balancer something is: the load balancers of its resource group,
// and the cluster's Nodes. Each comes with the reason why it could not be listed, if any.
type Surroundings struct {
	Group    []*LoadBalancer
	GroupErr error
	Nodes    []workload.Node
	NodesErr error
}

// Evidence says whether the cluster is the one, and the only one, that uses the load balancer or its public
// or internal twin. An address in a Service's status shows nothing: it stays there when the address has
// moved to another cluster.
func (s Surroundings) Evidence(lb *LoadBalancer, census workload.Census) scope.Evidence {
	if s.NodesErr != nil {
		return scope.Evidence{Against: fmt.Errorf("only the Nodes show whether a second cluster uses load balancer %q, and they could not be read: %w", lb.ID.Name, s.NodesErr)}
	}
	twins, alone := []*LoadBalancer{lb}, s.GroupErr == nil
	for _, other := range s.Group {
		if lb.isTwin(other) {
			twins = append(twins, other)
		} else if other.UsedByController() {
			alone = false
		}
	}
	serves := func(twin *LoadBalancer) bool { return holdsLiveService(twin, census) }
	if !slices.ContainsFunc(twins, serves) && !nodesShow(twins, s.Nodes, alone) {
		unidentified := fmt.Errorf("neither a Service nor a Node shows that the configured cluster is the one that uses load balancer %q", lb.ID.Name)
		if s.GroupErr != nil {
			unidentified = fmt.Errorf("%w, and the load balancers beside it could not be read: %w", unidentified, s.GroupErr)
		}
		return scope.Evidence{Against: unidentified}
	}
	if member, found := stranger(lb.machines(), s.Nodes); found {
		return scope.Evidence{Against: fmt.Errorf(
			"load balancer %q sends Services' traffic to %s, which is none of the cluster's Nodes, so another cluster may use it too", lb.ID.Name, member.identity())}
	}
	return scope.Evidence{Identified: true}
}

// Outsiders returns the interfaces that are none of the Nodes, and that no load balancer's pool accounts for. A controller
// overwrites the pool, so these are the only trace of a second cluster that shares a load balancer with the first.
func (s Surroundings) Outsiders(interfaces []Interface) []Interface {
	return slices.DeleteFunc(slices.Clone(interfaces), func(nic Interface) bool {
		isNode := func(node workload.Node) bool {
			hasAddress := slices.ContainsFunc(node.Addresses, func(addr netip.Addr) bool { return slices.Contains(nic.Addresses, addr) })
			return hasAddress || nic.Machine != "" && nic.Machine == machineOf(node)
		}
		inPool := func(lb *LoadBalancer) bool {
			return slices.ContainsFunc(lb.Parts(ownership.Pool), func(pool *Part) bool { return slices.ContainsFunc(pool.Members, nic.Is) })
		}
		return nic.PrivateLink || slices.ContainsFunc(s.Nodes, isNode) || slices.ContainsFunc(s.Group, inPool)
	})
}

// LivingMachine names a machine in the pool of the load balancer's cluster. A member that is
// only an address stays in the pool for ever, so it counts only if a virtual machine has that address.
func LivingMachine(lb *LoadBalancer, interfaces []Interface) string {
	for _, member := range lb.machines() {
		onMachine := func(nic Interface) bool { return nic.Machine != "" && nic.Is(member) }
		if member.ID != "" || slices.ContainsFunc(interfaces, onMachine) {
			return fmt.Sprintf("%s, in the pool of load balancer %q", member, lb.ID.Name)
		}
	}
	return ""
}

// hasUnaccountedPart reports whether a part is named after a Service that was not seen alive.
func hasUnaccountedPart(lb *LoadBalancer, census workload.Census) bool {
	return slices.ContainsFunc(lb.AllParts(), func(part *Part) bool { return part.CloudName != "" && !census.Has(part.Workload()) })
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
	oursIdle, theirsIdle := len(ours) == 0 && !lb.UsedByController(), len(theirs) == 0 && !other.UsedByController()
	return oursIdle || theirsIdle || lb.ID.Equal(other.ID) || slices.ContainsFunc(theirs, func(m Member) bool { return ours[m.identity()] })
}

// holdsLiveService reports whether a part is named after a Service that was seen alive.
func holdsLiveService(lb *LoadBalancer, census workload.Census) bool {
	return slices.ContainsFunc(lb.AllParts(), func(part *Part) bool { return census.Has(part.Workload()) })
}

// nodesShow looks for a Node in the cluster's pool. If the pool is empty, a Node
// in the resource group will do, provided that no other cluster shows there.
func nodesShow(twins []*LoadBalancer, nodes []workload.Node, alone bool) bool {
	var members []Member
	for _, lb := range twins {
		members = append(members, lb.machines()...)
	}
	group := twins[0].ID.Group
	return slices.ContainsFunc(nodes, func(node workload.Node) bool {
		if len(members) == 0 {
			return alone && RunsIn(node, group)
		}
		return (node.ProviderID == "" || RunsIn(node, group)) && slices.ContainsFunc(members, func(m Member) bool { return m.is(node) })
	})
}

// stranger returns a member that is plainly none of the Nodes. That cannot be told
// of a lone machine's interface, which may have any name.
func stranger(members []Member, nodes []workload.Node) (Member, bool) {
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
		if !known && (member.IP.IsValid() || machine != "") {
			return member, true
		}
	}
	return Member{}, false
}

// RunsIn reports whether the Node's machine is in the resource group.
func RunsIn(node workload.Node, group Group) bool {
	return strings.HasPrefix(strings.ToLower(node.ProviderID), strings.ToLower(azureProviderID+group.String()+"/"))
}

// machineOf returns the ARM ID of the Node's machine, in lower case.
func machineOf(node workload.Node) string {
	return strings.TrimPrefix(strings.ToLower(node.ProviderID), azureProviderID)
}

// scaleSetMachine returns, in lower case, the machine whose child the member's interface is, if any.
func (m Member) scaleSetMachine() string {
	if machine, _, _ := strings.Cut(strings.ToLower(m.ID), "/networkinterfaces/"); strings.Contains(machine, "/virtualmachinescalesets/") {
		return machine
	}
	return ""
}

// String names the member as the portal shows it.
func (m Member) String() string {
	return cmp.Or(m.scaleSetMachine(), reference(&m.ID).Name, m.Name, m.identity())
}

func (m Member) identity() string {
	if m.ID == "" && m.IP.IsValid() {
		return m.IP.String()
	}
	return cmp.Or(m.scaleSetMachine(), strings.ToLower(m.ID), m.Name)
}

func (m Member) is(node workload.Node) bool {
	if m.ID == "" {
		return strings.EqualFold(m.Name, node.Name) && slices.Contains(node.Addresses, m.IP)
	}
	// A lone machine's interface is by custom named after it.
	return node.ProviderID != "" && (m.scaleSetMachine() == machineOf(node) ||
		strings.HasPrefix(strings.ToLower(reference(&m.ID).Name), strings.ToLower(node.Name)+"-nic"))
}
