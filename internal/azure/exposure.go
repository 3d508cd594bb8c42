package azure

import (
	"context"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// Exposure warns a load balancer resource's plan if, after the Update, nothing
// would keep the controller from deleting the load balancer with its last Service.
func (c *Reader) Exposure(ctx context.Context, u Update) []refusal.Warning {
	if slices.ContainsFunc(u.Claims, Claim.anchors) {
		return nil
	}
	// It is advice, so a read that fails for any reason but absence gives none.
	if view, err := c.View(ctx, u.LoadBalancer, snapshot.Shared); !NotFound(err) && (err != nil || u.anchoredByOthers(view.LoadBalancer)) {
		return nil
	}
	return []refusal.Warning{{
		Summary: "The controller may delete this load balancer",
		Detail: fmt.Sprintf("Load balancer %q has no pinned frontend. If a cluster uses it, the controller deletes it "+
			"when the last frontend goes with its Service.", u.LoadBalancer.Name),
		Cure:     `Declare a frontend with retain = "frontend", here or as an lbfrontend_azure_frontend.`,
		Argument: refusal.At("frontends"),
	}}
}

// anchors reports whether the claim puts something on its frontend that the controller will not remove.
func (c Claim) anchors() bool {
	return c.Retain == "" || c.Retain == RetainFrontend || len(c.Rules) > 0
}

func (u Update) anchoredByOthers(lb *LoadBalancer) bool {
	return slices.ContainsFunc(lb.Parts(ownership.Rule, ownership.NATRule, ownership.NATPool, ownership.OutboundRule), func(part *Part) bool {
		return part.CloudName == "" && !u.owns(part.Token)
	})
}
