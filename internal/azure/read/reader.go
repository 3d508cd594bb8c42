package read

import (
	"context"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Reader reads Azure together with one cluster. Its shared reads last as long as it does.
type Reader struct {
	*api.Client
	Witness workload.Witness

	views *api.FoldedCache[armid.ID, *owners.View]
}

// NewReader sends no request.
func NewReader(client *api.Client, witness workload.Witness) *Reader {
	reader := &Reader{Client: client, Witness: witness}
	reader.views = api.NewFoldedCache("finding the owners and users of", func(ctx context.Context, id armid.ID) (*owners.View, error) {
		return reader.readView(ctx, id, snapshot.Shared)
	})
	return reader
}

// View reads a load balancer, then its public IPs, then the cluster. In that
// order, a Service that has anything on the load balancer is in a complete
// census unless it is gone.
func (r *Reader) View(ctx context.Context, id armid.ID, freshness snapshot.Freshness) (*owners.View, error) {
	if freshness == snapshot.Shared {
		return r.views.Get(ctx, id, freshness)
	}
	defer r.views.Forget(id)
	return r.readView(ctx, id, freshness)
}

// ViewFor is View for a request. If that can wait for the controller, a load balancer that is not there is no error.
func (r *Reader) ViewFor(ctx context.Context, request edit.Request, freshness snapshot.Freshness) (*owners.View, error) {
	view, err := r.View(ctx, request.LoadBalancer, freshness)
	if missing := model.MissingLoadBalancer(request.LoadBalancer); api.NotFoundInGroup(err) && request.WaitsFor(missing) {
		return owners.NewView(missing, nil, r.Witness.Census(ctx, freshness)), nil
	}
	return view, err
}

func (r *Reader) readView(ctx context.Context, id armid.ID, freshness snapshot.Freshness) (*owners.View, error) {
	lb, err := r.LoadBalancer(ctx, id, freshness)
	if err != nil {
		return nil, err
	}
	views, err := r.viewsOf(ctx, freshness, lb)
	if err != nil {
		return nil, err
	}
	return views[0], nil
}

// GroupViews is View for every load balancer of a resource group.
func (r *Reader) GroupViews(ctx context.Context, group armid.Group, freshness snapshot.Freshness) ([]*owners.View, error) {
	lbs, err := r.LoadBalancers(ctx, group, freshness)
	if err != nil {
		return nil, err
	}
	return r.viewsOf(ctx, freshness, lbs...)
}

func (r *Reader) viewsOf(ctx context.Context, freshness snapshot.Freshness, lbs ...*model.LoadBalancer) ([]*owners.View, error) {
	ips, err := r.PublicIPsByID(ctx, model.PublicIPIDs(lbs), freshness)
	if err != nil {
		return nil, err
	}
	return owners.NewViews(lbs, ips, r.Witness.Census(ctx, freshness)), nil
}

// Examine returns the view with what a removal needs besides: the claims from outside the load balancer, and
// the proof of which Services are gone. That costs further requests, so plans make them only when something
// could go. Known are the Services that the caller remembers.
func (r *Reader) Examine(ctx context.Context, view *owners.View, freshness snapshot.Freshness, known ...workload.Name) (*owners.View, error) {
	outside, err := r.OutsideClaims(ctx, view.LoadBalancer.ID.Group, freshness)
	if err != nil {
		return nil, err
	}
	return view.Examined(outside, r.Prove(ctx, view, freshness, known...)), nil
}

// Prove asks for evidence only if the cluster lacks a Service that is known, or that a part is named after.
func (r *Reader) Prove(ctx context.Context, view *owners.View, freshness snapshot.Freshness, known ...workload.Name) scope.Proof {
	lb, census := view.LoadBalancer, view.Census
	return scope.Prove(census, func() scope.Evidence {
		lacks := func(name workload.Name) bool { return !census.Has(workload.ServiceRef(name)) }
		if !owners.HasUnaccountedPart(lb, census) && !slices.ContainsFunc(known, lacks) {
			return scope.Evidence{}
		}
		var around owners.Surroundings
		around.Group, around.GroupErr = r.LoadBalancers(ctx, lb.ID.Group, freshness)
		around.Nodes, around.NodesErr = r.Witness.Nodes(ctx, freshness)
		if around.NeedInterfaces(lb) {
			around = WithInterfaces(ctx, r.Client, around, lb.ID.Group, freshness)
		}
		return around.Evidence(lb, census)
	})
}
