package azure

import (
	"context"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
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
	all, err := c.snapshots.subscription.get(ctx, subscriptionID(group.Subscription), freshness)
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
