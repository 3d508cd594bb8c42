package dialect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/private"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// CheckServiceMove refuses to have a Service ask for an address that is in use elsewhere, or for one
// that would make the controller move something that is not the Service's.
func CheckServiceMove(ctx context.Context, reader *read.Reader, svc workload.Service, addresses []netip.Addr, freshness snapshot.Freshness) error {
	seen, err := takeSurvey(ctx, reader, freshness)
	if err != nil {
		return err
	}
	move := serviceMove{survey: seen, svc: svc, census: reader.Witness.Census(ctx, freshness)}
	gap := seen.gap
	for _, addr := range addresses {
		err := checkMoveTo(ctx, reader, move, addr, freshness)
		if errors.Is(err, ErrNoCloudAccess) {
			gap = cmp.Or(gap, err)
			continue
		}
		if refused, ok := errors.AsType[*refusal.Error](err); ok {
			refused.Argument, refused.Live = refusal.At("addresses"), true
		}
		if err != nil {
			return err
		}
	}
	_, hidden := seen.unserved(ctx, reader, svc)
	return noAccess(cmp.Or(gap, hidden))
}

func checkMoveTo(ctx context.Context, reader *read.Reader, move serviceMove, addr netip.Addr, freshness snapshot.Freshness) error {
	lb, destination, err := move.destination(addr)
	if err != nil {
		return err
	}
	if err := move.checkOwnFrontend(addr, destination); err != nil {
		return err
	}
	if destination != nil {
		return move.checkPorts(lb, destination, addr)
	}
	return checkPrivateMove(ctx, reader, move, addr, freshness)
}

// checkPrivateMove checks an address against the subnet of the Service's present private frontend.
// For a Service that has none, only the controller's configuration says which subnet it will use.
func checkPrivateMove(ctx context.Context, reader *read.Reader, move serviceMove, addr netip.Addr, freshness snapshot.Freshness) error {
	present, isOwn := move.privateFrontend(addr)
	if present.Frontend == nil {
		return nil
	}
	found, err := reader.Subnet(ctx, present.Frontend.Address.Subnet, freshness)
	if api.OutOfReach(err) {
		return noAccess(fmt.Errorf("only the subnet shows whether %s is free: %w", addr, err))
	}
	if err != nil {
		return err
	}
	// A frontend that the Service only shares may be in another subnet than its next one.
	if _, inSubnet := found.RangeOf(addr); !inSubnet && !isOwn {
		return nil
	}
	spec := edit.FrontendSpec{Address: model.Address{Subnet: found.ID, Private: addr, Family: address.FamilyOf(addr)}}
	_, err = private.Placement{Client: reader.Client, View: present.View, Spec: spec, Subnet: found}.Check(ctx)
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		refused.Cure = "Choose a free address in that subnet. The highest ones are the safest from dynamic allocation."
	}
	return err
}

// privateFrontend returns the private frontend that a move to addr would leave, if there is one. IsOwn says that it is named after the Service.
func (m serviceMove) privateFrontend(addr netip.Addr) (found owners.Found, isOwn bool) {
	for lb, own := range m.ownFrontends(addr) {
		if own.Address.IsPrivate() {
			return owners.Found{View: owners.NewView(lb, m.PublicIPs, m.census), Frontend: own}, true
		}
	}
	for _, shared := range m.Serving(m.svc) {
		if shared.Frontend.Address.IsPrivate() && m.PublicIP(addr) == nil {
			return shared, false
		}
	}
	return owners.Found{}, false
}

// PerishableAddresses returns the public IPs in a Service's status whose ownership tags name it alone.
// The controller deletes such an address as soon as the Service leaves it.
func PerishableAddresses(ctx context.Context, reader *read.Reader, svc workload.Service, freshness snapshot.Freshness) ([]netip.Addr, error) {
	seen, err := takeSurvey(ctx, reader, freshness)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(svc.Addresses), func(addr netip.Addr) bool {
		return !slices.Equal(seen.PublicIP(addr).TaggedServices(), []workload.Name{svc.Name})
	}), noAccess(seen.gap)
}

type serviceMove struct {
	survey
	svc    workload.Service
	census workload.Census
}

// clustersOwn reports whether the cluster's controller is known to use the load balancer, or the other one of its public and internal pair, or to have it standing by.
func (m serviceMove) clustersOwn(lb *model.LoadBalancer) bool {
	return slices.ContainsFunc(m.LoadBalancers, func(other *model.LoadBalancer) bool {
		inPair := other.ID.Group.Equal(lb.ID.Group) && other.ClusterName() == lb.ClusterName()
		return inPair && (slices.ContainsFunc(other.AllParts(), m.liveOwner) || m.standsBy(other))
	})
}

// mayBeClustersGroup goes by the name alone, since a controller can keep its load balancers in another subscription than the Nodes'.
func (m serviceMove) mayBeClustersGroup(group armid.Group) bool {
	return len(m.nodeGroups) == 0 || slices.ContainsFunc(m.nodeGroups, func(nodes armid.Group) bool { return strings.EqualFold(nodes.Name, group.Name) })
}

func (m serviceMove) liveOwner(part *model.Part) bool {
	_, presence := m.census.LookupCloudName(part.CloudName)
	return presence == workload.Present || part.CloudName == m.svc.CloudName()
}

// destination returns the cluster's frontend that has the address already, if any.
func (m serviceMove) destination(addr netip.Addr) (*model.LoadBalancer, *model.Part, error) {
	ip := m.PublicIP(addr)
	if ip == nil {
		for _, lb := range m.LoadBalancers {
			if frontend := model.First(lb.Parts(ownership.Frontend), func(part *model.Part) bool { return part.Address.Private == addr }); frontend != nil && m.clustersOwn(lb) {
				return lb, frontend, nil
			}
		}
	}
	if ip == nil || ip.Holder == "" {
		return nil, nil, nil
	}
	if holder := ip.HeldBy(); holder.Is(armid.FrontendType) {
		lb := m.LoadBalancer(holder.Parent())
		if lb != nil && m.clustersOwn(lb) {
			return lb, lb.FrontendAt(model.Address{PublicIP: ip.ID}), nil
		}
		// Before its first Service, nothing shows which load balancer a cluster will use.
		if !slices.ContainsFunc(m.LoadBalancers, m.clustersOwn) && m.mayBeClustersGroup(holder.Group) {
			return nil, nil, nil
		}
	}
	return nil, nil, &refusal.Error{
		Summary: "Public IP is in use",
		Detail:  fmt.Sprintf("The %s is used by %s. So the cluster's load balancer cannot use it.", ip, edit.DescribeHolder(ip.Holder)),
		Unless:  "Unless this run detaches the public IP first, the apply fails.",
		Cure:    "Choose a public IP that is free, or detach this one first." + m.howToStandBy(m.LoadBalancer(ip.HeldBy().Parent())),
	}
}

// checkPorts passes the rules of live Services, which the caller can name better and can wait for.
func (m serviceMove) checkPorts(lb *model.LoadBalancer, frontend *model.Part, addr netip.Addr) error {
	for _, rule := range lb.Parts(ownership.Rule, ownership.NATRule, ownership.NATPool) {
		if rule.Used(ownership.Frontend) != frontend.Key || m.liveOwner(rule) {
			continue
		}
		if port, collides := rule.CollidingPort(m.svc); collides {
			return &refusal.Error{
				Summary: "Port is taken",
				Detail:  fmt.Sprintf("Service %s needs port %d/%s at %s. But %s of load balancer %q uses that port.", m.svc.Name, port.Number, port.Protocol, addr, rule, lb.ID.Name),
				Unless:  "Unless this run removes that rule first, the apply fails.",
				Cure:    "Choose another address or port, or remove that rule. If a deleted Service left the rule behind, lbfrontend_orphan_sweep removes it.",
			}
		}
	}
	return nil
}

// ownFrontends yields the frontend, named after the Service, that a move to addr would replace. One
// of the other family, or on the other side of public and private, is left as it is.
func (m serviceMove) ownFrontends(addr netip.Addr) iter.Seq2[*model.LoadBalancer, *model.Part] {
	return func(yield func(*model.LoadBalancer, *model.Part) bool) {
		name, private := m.svc.CloudName(), m.PublicIP(addr) == nil
		for _, lb := range m.LoadBalancers {
			for _, own := range lb.Parts(ownership.Frontend) {
				present := m.PublicIPs.IP(own.Address)
				replaced := own.CloudName == name && own.Address.IsPrivate() == private && present != addr && (!present.IsValid() || present.Is4() == addr.Is4())
				if replaced && !yield(lb, own) {
					return
				}
			}
		}
	}
}

// checkOwnFrontend guards the frontend that is named after the Service. The controller repoints it,
// or drops it for one that exists, with no regard for what else refers to it.
func (m serviceMove) checkOwnFrontend(addr netip.Addr, destination *model.Part) error {
	for lb, own := range m.ownFrontends(addr) {
		other := model.First(lb.AllParts(), func(part *model.Part) bool {
			return part.CloudName != own.CloudName && slices.Contains(part.Uses, own.Key)
		})
		switch {
		case other == nil:
		case destination == nil:
			return m.refuseMove(lb, own, other, fmt.Sprintf("The controller would change the address of the frontend to %s, and everything on the frontend would move too.", addr))
		default:
			return m.refuseMove(lb, own, other, "The controller would try to remove the frontend, and Azure would refuse. Then no later change of the Service would work.")
		}
	}
	return nil
}

func (m serviceMove) refuseMove(lb *model.LoadBalancer, own, other *model.Part, harm string) error {
	summary, user := "The Service's frontend is shared", other.String()
	if svc, presence := m.census.LookupCloudName(other.CloudName); presence == workload.Present {
		user += " of Service " + svc.Name.String()
	}
	cure := "First move or remove what else uses the frontend."
	if other.IsPin() {
		summary, user = "The Service's frontend is pinned", fmt.Sprintf("the pin %q", other.Name)
		cure = `First apply retain = "address" to the resource that pins the frontend.`
	}
	return &refusal.Error{
		Summary: summary,
		Detail: fmt.Sprintf("Frontend %q of load balancer %q has %s, and is named after Service %s. It is also used by %s. %s",
			own.Name, lb.ID.Name, m.PublicIPs.IP(own.Address), m.svc.Name, user, harm),
		Unless: "Unless this run frees the frontend first, the apply fails.",
		Cure:   cure + " Or re-create the Service with the new address. A new Service does not touch this frontend.",
	}
}
