package dialect

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// PublicIPWithAddress returns the ID of the public IP that has the address, or the zero ID.
func PublicIPWithAddress(ctx context.Context, reader *read.Reader, addr netip.Addr, freshness snapshot.Freshness) (armid.ID, error) {
	seen, err := takeSurvey(ctx, reader, freshness)
	if err != nil {
		return armid.ID{}, err
	}
	if ip := seen.PublicIP(addr); ip != nil {
		return ip.ID, nil
	}
	return armid.ID{}, noAccess(seen.gap)
}

// DeadAddresses returns the addresses in a Service's status that Azure is seen not to serve for it.
// The controller repairs nothing on a timer, so status can keep showing one.
func DeadAddresses(ctx context.Context, reader *read.Reader, svc workload.Service, freshness snapshot.Freshness) ([]netip.Addr, error) {
	seen, err := takeSurvey(ctx, reader, freshness)
	if err != nil {
		return nil, err
	}
	dead, hidden := seen.unserved(ctx, reader, svc)
	return dead, noAccess(hidden)
}

// unserved returns the addresses in a Service's status that are dead. Hidden says why another one may be served out of sight.
func (s survey) unserved(ctx context.Context, reader *read.Reader, svc workload.Service) (dead []netip.Addr, hidden error) {
	for _, addr := range svc.Addresses {
		switch {
		case s.MayServe(svc, addr):
		case s.wouldSee(ctx, reader, addr):
			dead = append(dead, addr)
		default:
			hidden = cmp.Or(s.gap, fmt.Errorf("no load balancer that the provider may read serves %s", addr))
		}
	}
	return dead, hidden
}

// wouldSee reports whether a load balancer that served the address would be in the index.
func (s survey) wouldSee(ctx context.Context, reader *read.Reader, addr netip.Addr) bool {
	if ip := s.PublicIP(addr); ip != nil {
		return !ip.HeldBy().Is(armid.FrontendType) || s.LoadBalancer(ip.HeldBy().Parent()) != nil
	}
	if servesCluster(ctx, reader, s.Index) {
		return true
	}
	// Unlike the subscription's list, a group's is refused to an identity that may not read it.
	unreadable := func(group armid.Group) bool {
		_, err := reader.LoadBalancers(ctx, group, snapshot.Shared)
		return err != nil
	}
	return s.gap == nil && len(s.nodeGroups) > 0 && !slices.ContainsFunc(s.nodeGroups, unreadable)
}
