package azure

import (
	"context"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// Retention is what a resource that follows a Service brings to a write, besides its claim.
type Retention struct {
	Prior      *Claim // nil for a new resource
	Ignore     ownership.IgnoreRules
	UntaggedAt time.Time
}

// Sighting returns the sighting of a Service on the frontend, with the claim on it.
func (f Found) Sighting(claim Claim) Sighting {
	status := f.View.Status(claim, f.View.PublicIPs.Get(claim.Address.PublicIP), nil)
	return Sighting{Current: &f, Anchor: &Anchor{View: f.View, Claim: claim, Status: status}}
}

// Regain is a fresh Follow that always has an anchor: with nothing retained, it waits for the Service.
func (c *Reader) Regain(ctx context.Context, trail Trail) (Sighting, error) {
	sighting, err := c.Follow(ctx, trail, snapshot.Fresh)
	if err != nil || sighting.Anchor != nil {
		return sighting, err
	}
	found, err := c.Await(ctx, trail.Query)
	if err != nil {
		return Sighting{}, err
	}
	trail.Claim.Address = found.Frontend.Address
	return found.Sighting(trail.Claim), nil
}

// Retain makes the anchor's claim true, and returns the sighting as it then stands.
func (c Writer) Retain(ctx context.Context, s Sighting, r Retention) (Sighting, Result) {
	anchor, claim := *s.Anchor, s.Anchor.Claim
	unchanged := r.Prior != nil && r.Prior.Retain == claim.Retain && r.Prior.PinPort == claim.PinPort
	nothingToDo := claim.Retain == RetainNone && anchor.Status.Pin == nil && (r.Prior == nil || unchanged)
	switch {
	case nothingToDo, unchanged && s.Left() && claim.Retain != RetainNone:
		return s, Result{UntaggedAt: r.UntaggedAt}
	case anchor.View == nil && claim.Retain == RetainFrontend:
		return s, Result{UntaggedAt: r.UntaggedAt, Err: &refusal.Error{
			Summary: "No frontend to pin", Detail: "The retained " + claim.Address.String() + " is on no load balancer.",
			Cure: `Bring the Service back to that address, or set retain = "address".`, Argument: claim.at("retain"),
		}}
	case anchor.View == nil:
		return s, Result{UntaggedAt: r.UntaggedAt}
	}

	u := Update{LoadBalancer: anchor.View.LoadBalancer.ID, Claims: []Claim{claim}, Ignore: r.Ignore, UntaggedAt: r.UntaggedAt}
	if r.Prior != nil {
		u.Prior = []Claim{*r.Prior}
	}
	result := c.Apply(ctx, u)
	if result.Err != nil {
		return s, result
	}
	result.Warnings = append(result.Warnings, claim.risks(result.View, anchor.Status.PublicIP)...)
	anchor.View, anchor.Status = result.View, result.View.Status(claim, anchor.Status.PublicIP, r.Ignore)
	if !s.Left() && anchor.Status.Frontend != nil {
		s.Current = &Found{View: anchor.View, Frontend: anchor.Status.Frontend}
	}
	s.Anchor = &anchor
	return s, result
}

// Unpin drops the trail's pin, wherever the controller has dragged it.
func (c Writer) Unpin(ctx context.Context, trail Trail, r Retention) Result {
	views, err := c.viewsIn(ctx, trail.Query, snapshot.Fresh)
	pinned := pinnedBy(views, trail.Claim.Token)
	if pinned == nil {
		return Result{Err: err}
	}
	trail.Claim.Address = pinned.Frontend.Address
	u := Update{LoadBalancer: pinned.View.LoadBalancer.ID, Prior: []Claim{trail.Claim}, Known: Known{}, Ignore: r.Ignore, UntaggedAt: r.UntaggedAt}
	u.Known.Add(pinned.Frontend.Name, trail.Service)
	return c.Apply(ctx, u)
}
