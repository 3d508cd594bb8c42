package azure

import (
	"context"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Reader reads Azure together with one cluster. Its shared reads last as long as it does.
type Reader struct {
	*Client
	Witness workload.Witness

	views *reads[ID, *View]
}

// NewReader sends no request.
func NewReader(client *Client, witness workload.Witness) *Reader {
	r := &Reader{Client: client, Witness: witness}
	r.views = newReads(func(ctx context.Context, id ID) (*View, error) { return r.readView(ctx, id, snapshot.Shared) })
	return r
}

// View reads a load balancer, then its public IPs, then the cluster. In that
// order, a Service that has anything on the load balancer is in a complete
// census unless it is gone.
func (r *Reader) View(ctx context.Context, id ID, freshness snapshot.Freshness) (*View, error) {
	if freshness == snapshot.Shared {
		return r.views.get(ctx, id, freshness)
	}
	defer r.views.forget(id)
	return r.readView(ctx, id, freshness)
}

func (r *Reader) readView(ctx context.Context, id ID, freshness snapshot.Freshness) (*View, error) {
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
func (r *Reader) GroupViews(ctx context.Context, group Group, freshness snapshot.Freshness) ([]*View, error) {
	lbs, err := r.LoadBalancers(ctx, group, freshness)
	if err != nil {
		return nil, err
	}
	return r.viewsOf(ctx, freshness, lbs...)
}

func (r *Reader) viewsOf(ctx context.Context, freshness snapshot.Freshness, lbs ...*LoadBalancer) ([]*View, error) {
	ips, err := r.publicIPsByID(ctx, PublicIPIDs(lbs), freshness)
	if err != nil {
		return nil, err
	}
	return NewViews(lbs, ips, r.Witness.Census(ctx, freshness)), nil
}

// Examine returns the view with what a removal needs besides: the claims from outside the load balancer, and
// the proof of which Services are gone. That costs further requests, so plans make them only when something
// could go. Known are the Services that the caller remembers.
func (r *Reader) Examine(ctx context.Context, view *View, freshness snapshot.Freshness, known ...workload.Name) (*View, error) {
	outside, err := r.OutsideClaims(ctx, view.LoadBalancer.ID.Group, freshness)
	if err != nil {
		return nil, err
	}
	return view.Examined(outside, r.Prove(ctx, view, freshness, known...)), nil
}

// Prove asks for evidence only if the cluster lacks a Service that is known, or that a part is named after.
func (r *Reader) Prove(ctx context.Context, view *View, freshness snapshot.Freshness, known ...workload.Name) scope.Proof {
	lb, census := view.LoadBalancer, view.Census
	return scope.Prove(census, func() scope.Evidence {
		lacks := func(name workload.Name) bool { return !census.Has(workload.ServiceRef(name)) }
		if !hasUnaccountedPart(lb, census) && !slices.ContainsFunc(known, lacks) {
			return scope.Evidence{}
		}
		var around Surroundings
		around.Group, around.GroupErr = r.LoadBalancers(ctx, lb.ID.Group, freshness)
		around.Nodes, around.NodesErr = r.Witness.Nodes(ctx, freshness)
		return around.Evidence(lb, census)
	})
}
