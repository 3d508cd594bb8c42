package azure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v12"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// outsideClaims are the claims on frontends that their load balancer's document
// does not show: private link services and cross-region pools.
type outsideClaims struct {
	byFrontend map[string][]ownership.Claim
	unknown    []ownership.Claim // stands against every frontend
}

func (o outsideClaims) on(frontend ID) []ownership.Claim {
	if o.byFrontend == nil {
		return nil
	}
	return slices.Concat(o.byFrontend[frontend.Key()], o.unknown)
}

// Examine returns the view with what a removal needs besides: the claims from
// outside the load balancer, and whether the cluster proves a Service gone. That
// costs further requests, so plans make them only when something could go.
func (c *Client) Examine(ctx context.Context, view *View, freshness snapshot.Freshness) (*View, error) {
	lb := view.LoadBalancer
	examined := view.of(lb)
	var err error
	if examined.outside, err = c.snapshots.outsideClaims.get(ctx, lb.ID.Group, freshness); err != nil {
		return nil, err
	}
	examined.Doubt = view.doubt(nil, nil)
	missing := slices.ContainsFunc(lb.AllParts(), func(part *Part) bool {
		_, presence := view.Census.LookupCloudName(part.CloudName)
		return part.CloudName != "" && presence == service.Absent
	})
	if missing {
		// Either may be forbidden, and then adds no proof.
		group, _ := c.LoadBalancers(ctx, lb.ID.Group, freshness)
		nodes, _ := c.cluster.Nodes(ctx)
		examined.Doubt = view.doubt(group, nodes)
	}
	return examined, nil
}

func (c *Client) readOutsideClaims(ctx context.Context, group Group) (outsideClaims, error) {
	claims := outsideClaims{byFrontend: map[string][]ownership.Claim{}}
	add := func(frontend ID, holder string) {
		claims.byFrontend[frontend.Key()] = append(claims.byFrontend[frontend.Key()], ownership.Claim{Holder: holder})
	}

	links, errLinks := listWidely(ctx, c, group, PrivateLinkType, func(raw json.RawMessage) (*armnetwork.PrivateLinkService, error) {
		link := &armnetwork.PrivateLinkService{}
		return link, json.Unmarshal(raw, link)
	})
	for _, link := range links {
		for _, frontend := range value(link.Properties).LoadBalancerFrontendIPConfigurations {
			add(reference(value(frontend).ID), fmt.Sprintf("private link service %q", value(link.Name)))
		}
	}
	if Forbidden(errLinks) {
		claims.unknown = []ownership.Claim{{Holder: "any private link service on it (they could not be listed: grant Microsoft.Network/privateLinkServices/read)"}}
	}

	// A cross-region pool may be in any subscription, so Azure's own refusal is the last word on it.
	lbs, errPools := listWidely(ctx, c, group, LoadBalancerType, parseLoadBalancer)
	for _, lb := range lbs {
		for _, pool := range lb.Parts(ownership.Pool) {
			for _, member := range pool.Members {
				if !member.Frontend.IsZero() {
					add(member.Frontend, fmt.Sprintf("pool %q of cross-region load balancer %q", pool.Name, lb.ID.Name))
				}
			}
		}
	}
	return claims, errors.Join(unreadable(errLinks), unreadable(errPools))
}

// listWidely lists a type in the group's whole subscription or, failing that, in the group.
func listWidely[T any](ctx context.Context, c *Client, group Group, kind ResourceType, parse func(json.RawMessage) (T, error)) ([]T, error) {
	all, err := list(ctx, c, "/subscriptions/"+group.Subscription+"/providers/Microsoft.Network/"+kind.Parent, parse)
	if _, answered := errors.AsType[*APIError](err); answered {
		if _, mayPass := passing(err); !mayPass {
			return list(ctx, c, group.collection(kind.Parent), parse)
		}
	}
	return all, err
}
