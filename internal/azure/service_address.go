package azure

import (
	"context"
	"net/netip"
	"regexp"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var nodeGroup = regexp.MustCompile(`(?i)^azure:///subscriptions/([^/]+)/resourceGroups/([^/]+)/`)

// clusterIndex reads the subscription that the cluster's Nodes run in, or else the configured one.
// The group is the Nodes', if they can be listed.
func (c *Reader) clusterIndex(ctx context.Context, freshness snapshot.Freshness) (*Index, Group, error) {
	group, err := c.Group("")
	if err != nil {
		return nil, Group{}, err
	}
	nodes, _ := c.Witness.Nodes(ctx, snapshot.Shared)
	for _, node := range nodes {
		if match := nodeGroup.FindStringSubmatch(node.ProviderID); match != nil {
			group = Group{Subscription: match[1], Name: match[2]}
			break
		}
	}
	all, err := c.Subscription(ctx, group.Subscription, freshness)
	return all, group, err
}

// PublicIPWithAddress returns the ID of the public IP that has the address, or the zero ID.
func (c *Reader) PublicIPWithAddress(ctx context.Context, addr netip.Addr, freshness snapshot.Freshness) (ID, error) {
	all, _, err := c.clusterIndex(ctx, freshness)
	if err != nil || all.PublicIP(addr) == nil {
		return ID{}, err
	}
	return all.PublicIP(addr).ID, nil
}

// DeadAddresses returns the addresses in a Service's status that Azure is seen not to serve for it.
// The controller repairs nothing on a timer, so status can claim one for ever.
func (c *Reader) DeadAddresses(ctx context.Context, svc workload.Service, freshness snapshot.Freshness) ([]netip.Addr, error) {
	all, group, err := c.clusterIndex(ctx, freshness)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(svc.Addresses), func(addr netip.Addr) bool {
		return all.MayServe(svc, addr) || !c.wouldSee(ctx, all, group, addr)
	}), nil
}

// wouldSee reports whether a load balancer that served the address would be in the index.
func (c *Reader) wouldSee(ctx context.Context, all *Index, nodes Group, addr netip.Addr) bool {
	if ip := all.PublicIP(addr); ip != nil {
		return !ip.HeldBy().Is(FrontendType) || all.LoadBalancer(ip.HeldBy().Parent()) != nil
	}
	census := c.Witness.Census(ctx, snapshot.Shared)
	if slices.ContainsFunc(all.LoadBalancers, func(lb *LoadBalancer) bool { return holdsLiveService(lb, census) }) {
		return true
	}
	if nodes.Name == "" {
		return false
	}
	// Unlike the subscription's list, a group's is refused to an identity that may not read it.
	_, err := c.LoadBalancers(ctx, nodes, snapshot.Shared)
	return err == nil
}
