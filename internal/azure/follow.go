package azure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Trail is what a resource that follows a Service knew of it last.
type Trail struct {
	Query

	// Claim is the resource's, on the address at which the Service was last seen.
	Claim Claim

	// Retained is the public IP that the resource retains, if any.
	Retained ID

	Ignore ownership.IgnoreRules
}

// Sighting is where a Service is now, and what is retained for it.
type Sighting struct {
	// Current is nil if no frontend serves the Service.
	Current *Found

	// Anchor is the address that the resource's claim is on: the retained one while
	// that exists, or else the current one. It is nil if there is neither.
	Anchor *Anchor
}

// Anchor is a claim and how it stands. View is nil if the address is on no load balancer.
type Anchor struct {
	View   *View
	Claim  Claim
	Status Status
}

// Follow finds a Service again.
func (c *Reader) Follow(ctx context.Context, trail Trail, freshness snapshot.Freshness) (Sighting, error) {
	views, unread := c.viewsIn(ctx, trail.Query, freshness)
	var sighting Sighting
	subject := c.subject(ctx, trail.Query, freshness)
	switch found, err := subject.choose(views); {
	case err == nil:
		sighting.Current = &found
	case unread != nil:
		return Sighting{}, unread
	case !errors.Is(err, ErrNoFrontend):
		return Sighting{}, err
	default:
		sighting.Current = c.stillServing(ctx, views, subject, trail.Claim.Address, freshness)
	}

	var retained *PublicIP
	if !trail.Retained.IsZero() {
		var err error
		if retained, err = c.PublicIP(ctx, trail.Retained, freshness); err != nil && !NotFound(err) {
			return Sighting{}, denied(err, trail.Argument, "read", trail.Retained)
		}
	}
	sighting.Anchor = trail.anchor(views, retained, sighting.Current)
	return sighting, nil
}

// stillServing returns the frontend at the address if it has rules that no other
// Service explains. The cluster has then not shown that the Service is gone. Nor
// does a namesake show that, unless the cluster is proved to be the right one.
func (c *Reader) stillServing(ctx context.Context, views []*View, s subject, at Address, freshness snapshot.Freshness) *Found {
	for _, v := range views {
		frontend := v.LoadBalancer.FrontendAt(at)
		if frontend == nil || !v.withdrawal([]*Part{frontend}).unexplained {
			continue
		}
		if s.presence == workload.Present && c.Prove(ctx, v, freshness).Holds() {
			return nil
		}
		return &Found{View: v, Frontend: frontend}
	}
	return nil
}

func (t Trail) anchor(views []*View, retained *PublicIP, current *Found) *Anchor {
	claim, at := t.Claim, current
	if pinned := pinnedBy(views, claim.Token); pinned != nil {
		at = pinned
	}
	switch {
	case retained != nil:
		claim.Address = Address{PublicIP: retained.ID}
	case at != nil:
		claim.Address = at.Frontend.Address
		retained = at.View.PublicIPs.Get(claim.Address.PublicIP)
	default:
		return nil
	}

	holder := first(views, func(v *View) bool { return v.LoadBalancer.FrontendAt(claim.Address) != nil })
	if holder == nil && at != nil {
		holder = at.View
	}
	if holder == nil {
		return &Anchor{Claim: claim, Status: NewView(&LoadBalancer{}, nil, workload.Census{}).Status(claim, retained, nil)}
	}
	return &Anchor{View: holder, Claim: claim, Status: holder.Status(claim, retained, t.Ignore)}
}

func pinnedBy(views []*View, token Token) *Found {
	for _, v := range views {
		if pin := v.LoadBalancer.Part(token.pinKey()); pin != nil {
			if frontend := v.LoadBalancer.Part(pin.Used(ownership.Frontend)); frontend != nil {
				return &Found{View: v, Frontend: frontend}
			}
		}
	}
	return nil
}

// Left reports whether the Service is no longer on the address that is retained for it.
func (s Sighting) Left() bool {
	return s.Anchor != nil && (s.Current == nil || !s.Current.Frontend.Address.Same(s.Anchor.Claim.Address))
}

// LeftWarning says that the Service has left its retained address, and how to bring it back.
func (s Sighting) LeftWarning(name workload.Name) []refusal.Warning {
	if !s.Left() {
		return nil
	}
	now := "has no frontend"
	if s.Current != nil {
		now = "is on " + s.Current.View.IP(s.Current.Frontend.Address).String()
	}
	status := s.Anchor.Status
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(status.Annotations)) {
		lines = append(lines, fmt.Sprintf("  %s: %q", key, status.Annotations[key]))
	}
	return []refusal.Warning{{
		Summary: "The Service has left its retained address",
		Detail:  fmt.Sprintf("Service %s %s, and %s is still retained for it.", name, now, status.IP),
		Cure: "These annotations bring it back:\n\n" + strings.Join(lines, "\n") +
			"\n\nTo let the address go, apply retain = \"none\".",
		Argument: refusal.At("service"),
	}}
}
