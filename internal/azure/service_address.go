package azure

import (
	"context"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

var nodeGroup = regexp.MustCompile(`(?i)^azure:///subscriptions/([^/]+)/resourceGroups/([^/]+)/`)

type subscriptionID string

func (s subscriptionID) String() string { return "/subscriptions/" + string(s) }

// estate is a subscription's load balancers and public IPs, for questions about a Service, which
// names no resource group. Azure silently leaves out what the identity may not read, so that
// something is missing from it proves nothing.
type estate struct {
	lbs       []*LoadBalancer
	ips       PublicIPs
	byAddress map[netip.Addr]*PublicIP
}

func (c *Client) readEstate(ctx context.Context, subscription subscriptionID) (*estate, error) {
	scope := subscription.String() + "/providers/Microsoft.Network/"
	lbs, err := list(ctx, c, scope+LoadBalancerType.Parent, parseLoadBalancer)
	if err != nil {
		return nil, fmt.Errorf("listing the subscription's load balancers: %w", err)
	}
	ips, err := list(ctx, c, scope+PublicIPType.Parent, parsePublicIP)
	if err != nil {
		return nil, fmt.Errorf("listing the subscription's public IPs: %w", err)
	}
	all := &estate{lbs: lbs, ips: PublicIPs{}, byAddress: map[netip.Addr]*PublicIP{}}
	for _, ip := range ips {
		all.ips[ip.ID.Key()], all.byAddress[ip.IP] = ip, ip
	}
	return all, nil
}

// clusterEstate reads the subscription that the cluster's Nodes run in, or else the configured one.
// The group is the Nodes', if they can be listed.
func (c *Client) clusterEstate(ctx context.Context, freshness snapshot.Freshness) (*estate, Group, error) {
	group, err := c.Group("")
	if err != nil {
		return nil, Group{}, err
	}
	nodes, _ := c.cluster.Nodes(ctx)
	for _, node := range nodes {
		if match := nodeGroup.FindStringSubmatch(node.ProviderID); match != nil {
			group = Group{Subscription: match[1], Name: match[2]}
			break
		}
	}
	all, err := c.readEstate(ctx, subscriptionID(group.Subscription))
	return all, group, err
}

// ip returns a frontend's address, which is invalid if its public IP could not be read.
func (e *estate) ip(frontend *Part) netip.Addr {
	if ip := e.ips.Get(frontend.Address.PublicIP); ip != nil {
		return ip.IP
	}
	return frontend.Address.Private
}

func (e *estate) loadBalancer(id ID) *LoadBalancer {
	return first(e.lbs, func(lb *LoadBalancer) bool { return lb.ID.Equal(id) })
}

// PublicIPWithAddress returns the ID of the public IP that has the address, or the zero ID.
func (c *Client) PublicIPWithAddress(ctx context.Context, addr netip.Addr, freshness snapshot.Freshness) (ID, error) {
	all, _, err := c.clusterEstate(ctx, freshness)
	if err != nil || all.byAddress[addr] == nil {
		return ID{}, err
	}
	return all.byAddress[addr].ID, nil
}

// DeadAddresses returns the addresses in a Service's status that Azure is seen not to serve for it.
// The controller repairs nothing on a timer, so status can claim one for ever.
func (c *Client) DeadAddresses(ctx context.Context, svc service.Service, freshness snapshot.Freshness) ([]netip.Addr, error) {
	all, group, err := c.clusterEstate(ctx, freshness)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(svc.Addresses), func(addr netip.Addr) bool {
		return all.mayServe(svc, addr) || !c.wouldSee(ctx, all, group, addr)
	}), nil
}

// mayServe looks for a rule of the Service on a frontend that has the address, or may have it.
func (e *estate) mayServe(svc service.Service, addr netip.Addr) bool {
	ruleless, name := false, svc.CloudName()
	for key := range svc.Annotations {
		ruleless = ruleless || strings.HasSuffix(key, "_no_lb_rule")
	}
	for _, lb := range e.lbs {
		if ruleless && slices.ContainsFunc(lb.Parts(ownership.Frontend), func(frontend *Part) bool { return e.ip(frontend) == addr }) {
			return true
		}
		for _, rule := range lb.Parts(ownership.Rule) {
			if rule.CloudName != name {
				continue
			}
			if frontend := lb.Part(rule.Used(ownership.Frontend)); frontend != nil && (e.ip(frontend) == addr || !e.ip(frontend).IsValid()) {
				return true
			}
		}
	}
	return false
}

// wouldSee reports whether a load balancer that served the address would be in the estate.
func (c *Client) wouldSee(ctx context.Context, all *estate, nodes Group, addr netip.Addr) bool {
	if ip := all.byAddress[addr]; ip != nil {
		return !ip.HeldBy().Is(FrontendType) || all.loadBalancer(ip.HeldBy().Parent()) != nil
	}
	if slices.ContainsFunc(all.lbs, (&View{Census: c.cluster.Census(ctx)}).holdsLiveService) {
		return true
	}
	if nodes.Name == "" {
		return false
	}
	// Unlike the subscription's list, a group's is refused to an identity that may not read it.
	_, err := c.LoadBalancers(ctx, nodes, snapshot.Shared)
	return err == nil
}

// CheckServiceMove refuses to have a Service ask for an address that is in use elsewhere, or for one
// that would make the controller take something of another's along.
func (c *Client) CheckServiceMove(ctx context.Context, svc service.Service, addresses []netip.Addr, freshness snapshot.Freshness) error {
	all, group, err := c.clusterEstate(ctx, freshness)
	if err != nil {
		return err
	}
	move := serviceMove{estate: all, svc: svc, census: c.census(ctx, freshness), nodes: group}
	for _, addr := range addresses {
		lb, destination, refused := move.destination(addr)
		if refused == nil && destination != nil {
			refused = move.checkPorts(lb, destination, addr)
		}
		if refused == nil {
			refused = move.checkOwnFrontend(addr, destination)
		}
		if refused != nil {
			refused.Argument, refused.Live = refusal.At("addresses"), true
			return refused
		}
	}
	return nil
}

type serviceMove struct {
	*estate
	svc    service.Service
	census service.Census
	nodes  Group
}

// clustersOwn reports whether the cluster's controller is known to use the load balancer or its twin.
func (m serviceMove) clustersOwn(lb *LoadBalancer) bool {
	return slices.ContainsFunc(m.lbs, func(twin *LoadBalancer) bool {
		return twin.ID.Group.Equal(lb.ID.Group) && twin.ClusterName() == lb.ClusterName() &&
			slices.ContainsFunc(twin.AllParts(), func(part *Part) bool { return m.liveOwner(part) })
	})
}

func (m serviceMove) liveOwner(part *Part) bool {
	_, presence := m.census.LookupCloudName(part.CloudName)
	return presence == service.Present || part.CloudName == m.svc.CloudName()
}

// destination returns the cluster's frontend that has the address already, if any.
func (m serviceMove) destination(addr netip.Addr) (*LoadBalancer, *Part, *refusal.Error) {
	ip := m.byAddress[addr]
	if ip == nil {
		for _, lb := range m.lbs {
			if frontend := first(lb.Parts(ownership.Frontend), func(part *Part) bool { return part.Address.Private == addr }); frontend != nil && m.clustersOwn(lb) {
				return lb, frontend, nil
			}
		}
	}
	if ip == nil || ip.Holder == "" {
		return nil, nil, nil
	}
	if holder := ip.HeldBy(); holder.Is(FrontendType) {
		lb := m.loadBalancer(holder.Parent())
		if lb != nil && m.clustersOwn(lb) {
			return lb, lb.FrontendAt(Address{PublicIP: ip.ID}), nil
		}
		// Before its first Service, nothing shows which load balancer a cluster will use.
		if !slices.ContainsFunc(m.lbs, m.clustersOwn) && (m.nodes.Name == "" || m.nodes.Equal(holder.Group)) {
			return nil, nil, nil
		}
	}
	return nil, nil, &refusal.Error{
		Summary: "Public IP is in use",
		Detail:  fmt.Sprintf("The %s is held by %s, which is not on the cluster's load balancer.", ip, ip.Holder),
		Cure:    "Choose a public IP that is free, or detach this one first.",
	}
}

// checkPorts passes the rules of live Services, which the caller can name better and can wait for.
func (m serviceMove) checkPorts(lb *LoadBalancer, frontend *Part, addr netip.Addr) *refusal.Error {
	for _, rule := range lb.Parts(ownership.Rule, ownership.NATRule, ownership.NATPool) {
		if rule.Used(ownership.Frontend) != frontend.Key || m.liveOwner(rule) {
			continue
		}
		for _, port := range m.svc.Ports {
			if strings.EqualFold(string(rule.Ports.Protocol), string(port.Protocol)) && rule.Ports.From <= port.Number && port.Number <= rule.Ports.To {
				return &refusal.Error{
					Summary: "Port is taken",
					Detail:  fmt.Sprintf("Service %s needs port %d/%s, which %s of load balancer %q has at %s.", m.svc.Name, port.Number, port.Protocol, rule, lb.ID.Name, addr),
					Cure:    "Choose another address or port, or remove that rule. lbfrontend_orphan_sweep removes one that a deleted Service left behind.",
				}
			}
		}
	}
	return nil
}

// checkOwnFrontend guards the frontend that is named after the Service. The controller repoints it,
// or drops it for one that exists, with no regard for what else refers to it.
func (m serviceMove) checkOwnFrontend(addr netip.Addr, destination *Part) *refusal.Error {
	for _, lb := range m.lbs {
		for _, own := range lb.Parts(ownership.Frontend) {
			present := m.ip(own)
			sameSide := own.Address.PublicIP.IsZero() == (m.byAddress[addr] == nil)
			if own.CloudName != m.svc.CloudName() || !sameSide || present == addr || present.IsValid() && present.Is4() != addr.Is4() {
				continue
			}
			other := first(lb.AllParts(), func(part *Part) bool { return part.CloudName != own.CloudName && slices.Contains(part.Uses, own.Key) })
			if other == nil {
				continue
			}
			harm := fmt.Sprintf("The controller would repoint the frontend to %s and drag that along.", addr)
			if destination != nil {
				harm = "The controller would try to remove the frontend, which Azure refuses, and every later change to the Service would jam."
			}
			return m.refuseMove(lb, own, other, harm)
		}
	}
	return nil
}

func (m serviceMove) refuseMove(lb *LoadBalancer, own, other *Part, harm string) *refusal.Error {
	summary, user := "The Service's frontend is shared", other.String()
	if svc, presence := m.census.LookupCloudName(other.CloudName); presence == service.Present {
		user += " of Service " + svc.Name.String()
	}
	cure := "Move or remove that first"
	if other.Token != "" && other.Key.Kind == ownership.NATRule {
		summary, user = "The Service's frontend is pinned", fmt.Sprintf("the pin %q", other.Name)
		cure = `First apply retain = "address" to the resource that pins it`
	}
	return &refusal.Error{
		Summary: summary,
		Detail:  fmt.Sprintf("Frontend %q of load balancer %q is named after Service %s, and %s holds it at %s. %s", own.Name, lb.ID.Name, m.svc.Name, user, m.ip(own), harm),
		Cure:    cure + ", or re-create the Service with the new address: a new Service leaves this frontend alone.",
	}
}
