package azure

import (
	"context"
	"encoding/json"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// OutsideClaims reads what needs the group's frontends from outside their load balancers.
func (c *Client) OutsideClaims(ctx context.Context, group Group, freshness snapshot.Freshness) (outsideClaims, error) {
	return c.snapshots.outsideClaims.get(ctx, group, freshness)
}

func (c *Client) readOutsideClaims(ctx context.Context, group Group) (outsideClaims, error) {
	links, errLinks := listWidely(ctx, c, group, PrivateLinkType, parsePrivateLink)
	if errLinks != nil && !Forbidden(errLinks) {
		return outsideClaims{}, errLinks
	}
	// A cross-region pool may be in any subscription, so Azure's own refusal is the last word on one that cannot be listed.
	lbs, errPools := listWidely(ctx, c, group, LoadBalancerType, parseLoadBalancer)
	if errPools != nil && !Forbidden(errPools) {
		return outsideClaims{}, errPools
	}
	return newOutsideClaims(links, errLinks, lbs), nil
}

// listWidely lists a type in the group's whole subscription or, where that is forbidden, in the group.
func listWidely[T any](ctx context.Context, c *Client, group Group, kind ResourceType, parse func(json.RawMessage) (T, error)) ([]T, error) {
	all, err := list(ctx, c, "/subscriptions/"+group.Subscription+"/providers/Microsoft.Network/"+kind.Parent, parse)
	if Forbidden(err) {
		return list(ctx, c, group.collection(kind.Parent), parse)
	}
	return all, err
}
