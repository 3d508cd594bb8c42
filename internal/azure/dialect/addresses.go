package dialect

import (
	"context"
	"net/netip"
	"regexp"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var nodeGroup = regexp.MustCompile(`(?i)^azure:///subscriptions/([^/]+)/resourceGroups/([^/]+)/`)

// clusterIndex reads the subscription that the cluster's Nodes run in, or else the configured one.
// The group is the Nodes', if they can be listed.
func clusterIndex(ctx context.Context, reader *read.Reader, freshness snapshot.Freshness) (*owners.Index, armid.Group, error) {
	group, err := reader.Group("")
	if err != nil {
		return nil, armid.Group{}, err
	}
	nodes, _ := reader.Witness.Nodes(ctx, snapshot.Shared)
	for _, node := range nodes {
		if match := nodeGroup.FindStringSubmatch(node.ProviderID); match != nil {
			group = armid.Group{Subscription: match[1], Name: match[2]}
			break
		}
	}
	all, err := reader.Subscription(ctx, group.Subscription, freshness)
	return all, group, err
}

// PublicIPWithAddress returns the ID of the public IP that has the address, or the zero ID.
func PublicIPWithAddress(ctx context.Context, reader *read.Reader, addr netip.Addr, freshness snapshot.Freshness) (armid.ID, error) {
	all, _, err := clusterIndex(ctx, reader, freshness)
	if err != nil || all.PublicIP(addr) == nil {
		return armid.ID{}, err
	}
	return all.PublicIP(addr).ID, nil
}

// DeadAddresses returns the addresses in a Service's status that Azure is seen not to serve for it.
// The controller repairs nothing on a timer, so status can claim one for ever.
func DeadAddresses(ctx context.Context, reader *read.Reader, svc workload.Service, freshness snapshot.Freshness) ([]netip.Addr, error) {
	all, group, err := clusterIndex(ctx, reader, freshness)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(svc.Addresses), func(addr netip.Addr) bool {
		return all.MayServe(svc, addr) || !wouldSee(ctx, reader, all, group, addr)
	}), nil
}

// wouldSee reports whether a load balancer that served the address would be in the index.
func wouldSee(ctx context.Context, reader *read.Reader, all *owners.Index, nodes armid.Group, addr netip.Addr) bool {
	if ip := all.PublicIP(addr); ip != nil {
		return !ip.HeldBy().Is(armid.FrontendType) || all.LoadBalancer(ip.HeldBy().Parent()) != nil
	}
	census := reader.Witness.Census(ctx, snapshot.Shared)
	if slices.ContainsFunc(all.LoadBalancers, func(lb *model.LoadBalancer) bool { return owners.HoldsLiveService(lb, census) }) {
		return true
	}
	if nodes.Name == "" {
		return false
	}
	// Unlike the subscription's list, a group's is refused to an identity that may not read it.
	_, err := reader.LoadBalancers(ctx, nodes, snapshot.Shared)
	return err == nil
}
