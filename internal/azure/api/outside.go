package api

import (
	"context"
	"encoding/json"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// OutsideClaims reads what needs the group's frontends from outside their load balancers.
func (c *Client) OutsideClaims(ctx context.Context, group armid.Group, freshness snapshot.Freshness) (owners.OutsideClaims, error) {
	return c.snapshots.outsideClaims.Get(ctx, group, freshness)
}

func (c *Client) readOutsideClaims(ctx context.Context, group armid.Group) (owners.OutsideClaims, error) {
	links, errLinks := c.PrivateLinks(ctx, group)
	if errLinks != nil && !Forbidden(errLinks) {
		return owners.OutsideClaims{}, errLinks
	}
	// A cross-region pool may be in any subscription, so Azure's own refusal is the last word on one that cannot be listed.
	lbs, errPools := listWidely(ctx, c, group, armid.LoadBalancerType, model.ParseLoadBalancer)
	if errPools != nil && !Forbidden(errPools) {
		return owners.OutsideClaims{}, errPools
	}
	return owners.NewOutsideClaims(links, errLinks, lbs), nil
}

// PrivateLinks lists the private link services that may use the group's frontends.
func (c *Client) PrivateLinks(ctx context.Context, group armid.Group) ([]model.PrivateLink, error) {
	return listWidely(ctx, c, group, armid.PrivateLinkType, model.ParsePrivateLink)
}

// listWidely lists a type in the group's whole subscription or, where that is forbidden, in the group.
func listWidely[T any](ctx context.Context, client *Client, group armid.Group, kind armid.ResourceType, parse func(json.RawMessage) (T, error)) ([]T, error) {
	all, err := list(ctx, client, "/subscriptions/"+group.Subscription+"/providers/Microsoft.Network/"+kind.Parent, parse)
	if Forbidden(err) {
		return list(ctx, client, group.Collection(kind.Parent), parse)
	}
	return all, err
}
