package azure

import (
	"context"
	"errors"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// ReadableView is View with a failure put in words for the user. NotFound still recognises it.
func (c *Reader) ReadableView(ctx context.Context, id ID, freshness snapshot.Freshness) (*View, error) {
	view, err := c.View(ctx, id, freshness)
	return view, explainRead(err, nil, LoadBalancerType, id)
}

// ReadableGroup is the shared GroupViews, with a refusal put in words for the user.
func (c *Reader) ReadableGroup(ctx context.Context, group Group) ([]*View, error) {
	views, err := c.GroupViews(ctx, group, snapshot.Shared)
	return views, denied(err, refusal.At("resource_group_name"), "read", group.ID(LoadBalancerType, "*"))
}

// HeldClaims returns the claims that are in effect.
func (r Result) HeldClaims() []Claim {
	var held []Claim
	for i, claim := range r.Claims {
		if r.Held[i] {
			held = append(held, claim)
		}
	}
	return held
}

// Observation is how all that one resource declares stands in a view.
type Observation struct {
	View      *View
	Statuses  []Status // by claim
	Owned     []ownership.Owned
	Unmanaged []ownership.Entry
	// Unsure says that the cluster could not be asked, or may be the wrong one. What was last known of the Services then stands.
	Unsure bool

	owners map[ownership.Key]ownership.Owned
}

// Observe looks at the Update's claims and, if it has a Shell, at the whole load
// balancer. With an error it still returns what the view alone shows.
func (c *Reader) Observe(ctx context.Context, v *View, u Update) (Observation, error) {
	if len(v.Remembered(u.Known)) > 0 {
		v = v.WithProof(c.Prove(ctx, v, snapshot.Shared, u.Known.Names()...))
	}
	o := Observation{View: v, Unsure: v.Census.Gap() != nil || len(v.Remembered(u.Known)) > 0, owners: map[ownership.Key]ownership.Owned{}}
	var entries []ownership.Entry
	var failures []error
	for _, claim := range u.Claims {
		status, err := c.Status(ctx, v, claim, u.Ignore)
		if err != nil {
			status, failures = v.Status(claim, nil, u.Ignore), append(failures, err)
		}
		o.Statuses, entries = append(o.Statuses, status), append(entries, status.Entries...)
	}
	if u.Shell != nil {
		entries = v.Entries()
	}
	var err error
	o.Owned, o.Unmanaged, err = c.Survey(ctx, v, u, entries)
	for _, owned := range o.Owned {
		o.owners[owned.Key] = owned
	}
	return o, errors.Join(append(failures, err)...)
}

// OwnedOn returns the owners of one claim's frontend and of what is on it.
func (o Observation) OwnedOn(status Status) []ownership.Owned {
	var owned []ownership.Owned
	for _, entry := range status.Entries {
		if found, ok := o.owners[entry.Key]; ok {
			owned = append(owned, found)
		}
	}
	return owned
}
