package read

import (
	"context"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// Status reads how a spec stands. The public IP is read apart if it is not on the load balancer.
func (r *Reader) Status(ctx context.Context, view *owners.View, spec edit.FrontendSpec, ignore ownership.IgnoreRules) (edit.Status, error) {
	id := spec.Address.PublicIP
	ip := view.PublicIPs.Get(id)
	if ip == nil && !id.IsZero() {
		var err error
		if ip, err = r.PublicIP(ctx, id, snapshot.Shared); err != nil && !api.NotFound(err) {
			return edit.Status{}, api.Denied(err, spec.AtAddress(), "read", id)
		}
	}
	status := edit.StatusOn(view, spec, ip, ignore)
	if !status.Vanished || !spec.Address.Private.IsValid() || status.Frontend != nil || view.LoadBalancer.Part(spec.NameKey()) != nil {
		return status, nil
	}
	var err error
	status.Vanished, err = r.Taken(ctx, spec.Address.Subnet, spec.Address.Private)
	return status, err
}

// Survey returns who owns each of the entries, and which of them `unmanaged =
// "remove"` would take. Claims from outside the load balancer are looked up only
// if they could matter.
func (r *Reader) Survey(ctx context.Context, view *owners.View, request edit.Request, entries []ownership.Entry) ([]ownership.Owned, []ownership.Entry, error) {
	intent := request.Declaration(view)
	owned := ownership.Classify(entries, intent)
	if !slices.ContainsFunc(owned, func(o ownership.Owned) bool { return o.Owner == ownership.Unmanaged }) {
		return owned, nil, nil
	}
	removable := func(view *owners.View) []ownership.Entry {
		intent.Listed = ownership.KeysOf(ownership.Removable(view.Entries(), intent, view.RemovalCandidates(entries, intent)))
		decision := edit.Decide(view, intent)
		return decision.Remove
	}
	going := removable(view.Preview())
	if !slices.ContainsFunc(going, func(e ownership.Entry) bool { return e.Key.Kind == ownership.Frontend }) {
		return owned, going, nil
	}
	examined, err := r.Examine(ctx, view, snapshot.Shared, request.Known.Names()...)
	if err != nil {
		return nil, nil, err
	}
	return owned, removable(examined), nil
}
