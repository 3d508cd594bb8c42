package owners

import (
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
// and the cluster's Nodes. Each comes with the reason why it could not be listed, if any.
type Surroundings struct {
	Group    []*model.LoadBalancer
	GroupErr error
	Nodes    []workload.Node
	NodesErr error
}

// Evidence says whether the cluster is the one, and the only one, that uses the load balancer or its public
// or internal twin. An address in a Service's status shows nothing: it stays there when the address has
// moved to another cluster.
func (s Surroundings) Evidence(lb *model.LoadBalancer, census workload.Census) scope.Evidence {
	if s.NodesErr != nil {
		return scope.Evidence{Against: fmt.Errorf("only the Nodes show whether a second cluster uses load balancer %q, and they could not be read: %w", lb.ID.Name, s.NodesErr)}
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
	if !slices.ContainsFunc(twins, serves) && !nodesShow(twins, s.Nodes, alone) {
		unidentified := fmt.Errorf("neither a Service nor a Node shows that the configured cluster is the one that uses load balancer %q", lb.ID.Name)
		if s.GroupErr != nil {
			unidentified = fmt.Errorf("%w, and the load balancers beside it could not be read: %w", unidentified, s.GroupErr)
		}
		return scope.Evidence{Against: unidentified}
	}
	if member, found := foreignMember(MachinesOf(lb), s.Nodes); found {
		return scope.Evidence{Against: fmt.Errorf(
			"load balancer %q sends Services' traffic to %s, which is none of the cluster's Nodes, so another cluster may use it too", lb.ID.Name, member.Identity())}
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
func nodesShow(twins []*model.LoadBalancer, nodes []workload.Node, alone bool) bool {
	var members []model.Member
	for _, lb := range twins {
		members = append(members, MachinesOf(lb)...)
	}
	group := twins[0].ID.Group
	return slices.ContainsFunc(nodes, func(node workload.Node) bool {
		if len(members) == 0 {
			return alone && RunsIn(node, group)
		}
		return (node.ProviderID == "" || RunsIn(node, group)) && slices.ContainsFunc(members, func(m model.Member) bool { return isNode(m, node) })
	})
}

// foreignMember returns a member that is plainly none of the Nodes. That cannot be told
// of a lone machine's interface, which may have any name.
func foreignMember(members []model.Member, nodes []workload.Node) (model.Member, bool) {
	addresses, machines := map[netip.Addr]bool{}, map[string]bool{}
	for _, node := range nodes {
		machines[MachineOf(node)] = true
		for _, addr := range node.Addresses {
			addresses[addr] = true
		}
	}
	for _, member := range members {
		machine := member.ScaleSetMachine()
		known := addresses[member.IP] || machine != "" && machines[machine]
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

func isNode(m model.Member, node workload.Node) bool {
	if m.ID == "" {
		return strings.EqualFold(m.Name, node.Name) && slices.Contains(node.Addresses, m.IP)
	}
	// A lone machine's interface is by custom named after it.
	return node.ProviderID != "" && (m.ScaleSetMachine() == MachineOf(node) ||
		strings.HasPrefix(strings.ToLower(armid.Reference(&m.ID).Name), strings.ToLower(node.Name)+"-nic"))
}
