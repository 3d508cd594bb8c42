package read

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// ReadableView is View with a failure put in words for the user. NotFound still recognises it.
func (r *Reader) ReadableView(ctx context.Context, id armid.ID, freshness snapshot.Freshness) (*owners.View, error) {
	view, err := r.View(ctx, id, freshness)
	return view, api.ExplainRead(err, nil, armid.LoadBalancerType, id)
}

// ReadableGroup is the shared GroupViews, with a refusal put in words for the user.
func (r *Reader) ReadableGroup(ctx context.Context, group armid.Group) ([]*owners.View, error) {
	views, err := r.GroupViews(ctx, group, snapshot.Shared)
	return views, api.Denied(err, refusal.At("resource_group_name"), "read", group.ID(armid.LoadBalancerType, "*"))
}

// Observation is how all that one resource declares stands in a view.
type Observation struct {
	View      *owners.View
	Statuses  []edit.Status // by spec
	Owned     []ownership.Owned
	Unmanaged []ownership.Entry
	// NeededPools are the lower-case names of the pools that others own or use. Only a load balancer resource gets them.
	NeededPools []string
	// Unsure says that the cluster could not be asked, or may be the wrong one. What was last known of the Services then stands.
	Unsure bool

	owners map[ownership.Key]ownership.Owned
}

// Observe looks at the Request's frontends and, if it owns the load balancer, at the whole load
// balancer. With an error it still returns what the view alone shows.
func (r *Reader) Observe(ctx context.Context, view *owners.View, request edit.Request) (Observation, error) {
	if len(view.Remembered(request.Known)) > 0 {
		view = view.WithProof(r.Prove(ctx, view, snapshot.Shared, request.Known.Names()...))
	}
	o := Observation{View: view, Unsure: view.Census.Gap() != nil || len(view.Remembered(request.Known)) > 0, owners: map[ownership.Key]ownership.Owned{}}
	var entries []ownership.Entry
	var failures []error
	for _, spec := range request.Frontends {
		status, err := r.Status(ctx, view, spec, request.Ignore)
		if err != nil {
			status, failures = edit.StatusOn(view, spec, nil, request.Ignore), append(failures, err)
		}
		o.Statuses, entries = append(o.Statuses, status), append(entries, status.Entries...)
	}
	if request.Own != nil {
		entries, o.NeededPools = view.Entries(), neededPools(view, request)
	}
	var err error
	o.Owned, o.Unmanaged, err = r.Survey(ctx, view, request, entries)
	for _, owned := range o.Owned {
		o.owners[owned.Key] = owned
	}
	return o, errors.Join(append(failures, err)...)
}

func neededPools(view *owners.View, request edit.Request) (names []string) {
	ofOthers := func(user *model.Part) bool { return !request.Owns(user.Token) }
	for _, pool := range view.LoadBalancer.Parts(ownership.Pool) {
		if len(pool.Members) > 0 || view.Entry(pool).Builtin.Owner != "" || slices.ContainsFunc(view.Users(pool), ofOthers) {
			names = append(names, pool.Key.ID)
		}
	}
	return names
}

// Users returns the Services that were found on each frontend, and those of earlier that are neither seen nor confirmed gone.
func (o Observation) Users(earlier owners.Known) owners.Known {
	users := owners.Known{}
	for key, claims := range o.View.Remembered(earlier) {
		if o.View.LoadBalancer.Part(key) == nil {
			continue
		}
		for _, claim := range claims {
			users.Add(key.ID, claim.Workload.Service())
		}
	}
	for _, status := range o.Statuses {
		if status.Frontend != nil {
			users.Add(status.Frontend.Name, status.Services...)
		}
	}
	for _, owned := range o.Owned {
		if owned.Key.Kind == ownership.Frontend && !owned.Workload.IsZero() {
			users.Add(owned.Name, owned.Workload.Service())
		}
	}
	return users
}

// OwnedOn returns the owners of one spec's frontend and of what is on it.
func (o Observation) OwnedOn(status edit.Status) []ownership.Owned {
	var owned []ownership.Owned
	for _, entry := range status.Entries {
		if found, ok := o.owners[entry.Key]; ok {
			owned = append(owned, found)
		}
	}
	return owned
}

// UncheckedFrontends warns of the unmanaged frontends that are left out of Unmanaged because the cluster could not be asked.
func (o Observation) UncheckedFrontends() []refusal.Warning {
	var names []string
	for _, owned := range o.Owned {
		if owned.Owner == ownership.Unmanaged && owned.Key.Kind == ownership.Frontend {
			names = append(names, owned.String())
		}
	}
	if len(names) == 0 || !o.View.Proof.MayHide(o.View.Census) {
		return nil
	}
	return []refusal.Warning{{
		Summary: "Unmanaged frontends not checked",
		Detail: fmt.Sprintf("The provider could not list the cluster's Services: %v. A Service may be waiting for one of these frontends, so they stay:\n\n%s",
			o.View.Census.Gap(), refusal.List(names)),
		Cure: "Fix the connection to the cluster or its permissions, and plan again.",
	}}
}
