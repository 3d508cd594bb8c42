package owners

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const azureProviderID = "azure://"

// Surroundings are what can show whose load balancer something is: the load balancers of its resource group,
// the cluster's Nodes, and the group's network interfaces. Each comes with the reason why it could not be listed, if any.
type Surroundings struct {
	Group    []*model.LoadBalancer
	GroupErr error
	Nodes    []workload.Node
	NodesErr error
	// Interfaces are needed only if [Surroundings.NeedInterfaces] says so.
	Interfaces    []model.Interface
	InterfacesErr error
	// InterfacesForbidden says that the identity may not list them. Their names are then all that there is to go by.
	InterfacesForbidden bool
}

// NeedInterfaces reports whether a pool holds a lone machine. Only its interface says which machine that is.
func (s Surroundings) NeedInterfaces(lb *model.LoadBalancer) bool {
	return slices.ContainsFunc(append([]*model.LoadBalancer{lb}, s.Group...), func(other *model.LoadBalancer) bool {
		return other.ClusterName() == lb.ClusterName() && slices.ContainsFunc(MachinesOf(other), isLone)
	})
}

func isLone(m model.Member) bool { return m.ID != "" && m.ScaleSetMachine() == "" }

// interfaceOf returns the interface of a lone machine in a pool, or the zero one.
func (s Surroundings) interfaceOf(m model.Member) model.Interface {
	id := armid.Reference(&m.ID).Parent()
	if i := slices.IndexFunc(s.Interfaces, func(nic model.Interface) bool { return nic.ID.Equal(id) }); i >= 0 {
		return s.Interfaces[i]
	}
	return model.Interface{}
}

// machineOf returns the ARM ID, in lower case, of the member's machine, if that is known.
func (s Surroundings) machineOf(m model.Member) string {
	return cmp.Or(m.ScaleSetMachine(), s.interfaceOf(m).Machine)
}

// Evidence says whether the cluster is the one, and the only one, that uses the load balancer or its public
// or internal twin. An address in a Service's status shows nothing: it stays there when the address has
// moved to another cluster.
func (s Surroundings) Evidence(lb *model.LoadBalancer, census workload.Census) scope.Evidence {
	if s.NodesErr != nil {
		return scope.Evidence{Against: fmt.Errorf("the provider needs the Nodes to check that no second cluster uses load balancer %q. "+
			"Reading them failed: %w", lb.ID.Name, s.NodesErr)}
	}
	if s.InterfacesErr != nil && !s.InterfacesForbidden && s.NeedInterfaces(lb) {
		return scope.Evidence{Against: fmt.Errorf("the provider needs the network interfaces to find the machines behind load balancer %q. "+
			"Reading them failed: %w", lb.ID.Name, s.InterfacesErr)}
	}
	twins, alone := []*model.LoadBalancer{lb}, s.GroupErr == nil
	for _, other := range s.Group {
		if isTwin(lb, other) {
			twins = append(twins, other)
		} else if other.UsedByController() {
			alone = false
		}
	}
	serves := func(twin *model.LoadBalancer) bool { return HoldsLiveService(twin, census) }
	if !slices.ContainsFunc(twins, serves) && !s.nodesShow(twins, alone) {
		unidentified := fmt.Errorf("neither a Service nor a Node shows that the configured cluster uses load balancer %q", lb.ID.Name)
		if s.GroupErr != nil {
			unidentified = fmt.Errorf("%w. Reading the other load balancers in the resource group also failed: %w", unidentified, s.GroupErr)
		}
		if s.InterfacesForbidden && s.NeedInterfaces(lb) {
			unidentified = fmt.Errorf("%w. Reading the network interfaces in its pool also failed: %w", unidentified, s.InterfacesErr)
		}
		return scope.Evidence{Against: unidentified}
	}
	if member, found := s.foreignMember(MachinesOf(lb)); found {
		return scope.Evidence{Against: fmt.Errorf(
			"load balancer %q sends traffic to %s, which is none of the cluster's Nodes. So another cluster may use it too", lb.ID.Name, member.Identity())}
	}
	return scope.Evidence{Identified: true}
}

// HasUnaccountedPart reports whether a part is named after a Service that was not seen alive.
func HasUnaccountedPart(lb *model.LoadBalancer, census workload.Census) bool {
	return slices.ContainsFunc(lb.AllParts(), func(part *model.Part) bool { return part.CloudName != "" && !census.Has(part.Workload()) })
}

// MachinesOf returns the members of the cluster's pool or, if that has none, of the pools that Services' rules use.
func MachinesOf(lb *model.LoadBalancer) []model.Member {
	used := ownership.Set{}
	for _, rule := range lb.Parts(ownership.Rule) {
		if rule.CloudName != "" {
			used[rule.Used(ownership.Pool)] = true
		}
	}
	var own, others []model.Member
	for _, pool := range lb.Parts(ownership.Pool) {
		if lb.IsClusterPool(pool) {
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
func isTwin(lb *model.LoadBalancer, other *model.LoadBalancer) bool {
	if other.ClusterName() != lb.ClusterName() {
		return false
	}
	ours, theirs := map[string]bool{}, MachinesOf(other)
	for _, member := range MachinesOf(lb) {
		ours[member.Identity()] = true
	}
	oursIdle, theirsIdle := len(ours) == 0 && !lb.UsedByController(), len(theirs) == 0 && !other.UsedByController()
	return oursIdle || theirsIdle || lb.ID.Equal(other.ID) || slices.ContainsFunc(theirs, func(m model.Member) bool { return ours[m.Identity()] })
}

// HoldsLiveService reports whether a part is named after a Service that was seen alive.
func HoldsLiveService(lb *model.LoadBalancer, census workload.Census) bool {
	return slices.ContainsFunc(lb.AllParts(), func(part *model.Part) bool { return census.Has(part.Workload()) })
}

// nodesShow looks for a Node in the cluster's pool. If the pool is empty, a Node
// in the resource group will do, provided that no other cluster shows there.
func (s Surroundings) nodesShow(twins []*model.LoadBalancer, alone bool) bool {
	var members []model.Member
	for _, lb := range twins {
		members = append(members, MachinesOf(lb)...)
	}
	group := twins[0].ID.Group
	if len(members) == 0 {
		return alone && slices.ContainsFunc(s.Nodes, func(node workload.Node) bool { return RunsIn(node, group) })
	}
	return slices.ContainsFunc(members, func(m model.Member) bool {
		machine := s.machineOf(m)
		return slices.ContainsFunc(s.Nodes, func(node workload.Node) bool {
			return (node.ProviderID == "" || RunsIn(node, group)) && isNode(m, machine, node)
		})
	})
}

// HasStranger reports whether a member of the pool is plainly none of the Nodes.
func (s Surroundings) HasStranger(pool *model.Part) bool {
	_, found := s.foreignMember(pool.Members)
	return found
}

// foreignMember returns a member that is plainly none of the Nodes. That cannot be told
// of an interface whose machine is not known, since it may have any name.
func (s Surroundings) foreignMember(members []model.Member) (model.Member, bool) {
	addresses, machines := map[netip.Addr]bool{}, map[string]bool{}
	for _, node := range s.Nodes {
		machines[MachineOf(node)] = true
		for _, addr := range node.Addresses {
			addresses[addr] = true
		}
	}
	for _, member := range members {
		machine := s.machineOf(member)
		hasNodesAddress := addresses[member.IP] || slices.ContainsFunc(s.interfaceOf(member).Addresses, func(addr netip.Addr) bool { return addresses[addr] })
		known := hasNodesAddress || machine != "" && machines[machine]
		if !known && (member.IP.IsValid() || machine != "") {
			return member, true
		}
	}
	return model.Member{}, false
}

// RunsIn reports whether the Node's machine is in the resource group.
func RunsIn(node workload.Node, group armid.Group) bool {
	return strings.HasPrefix(strings.ToLower(node.ProviderID), strings.ToLower(azureProviderID+group.String()+"/"))
}

// MachineOf returns the ARM ID of the Node's machine, in lower case.
func MachineOf(node workload.Node) string {
	return strings.TrimPrefix(strings.ToLower(node.ProviderID), azureProviderID)
}

// isNode is given the member's machine, if that is known.
func isNode(m model.Member, machine string, node workload.Node) bool {
	if m.ID == "" {
		return strings.EqualFold(m.Name, node.Name) && slices.Contains(node.Addresses, m.IP)
	}
	if machine != "" {
		return machine == MachineOf(node)
	}
	// A lone machine's interface is by custom named after it.
	return node.ProviderID != "" && strings.HasPrefix(strings.ToLower(armid.Reference(&m.ID).Name), strings.ToLower(node.Name)+"-nic")
}
