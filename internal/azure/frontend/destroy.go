package frontend

import (
	"context"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Destroy deletes a load balancer once nothing on it is another's or claimed. It leaves in Azure one
// that is ignored, or that a new resource of this run has adopted.
func (w Writer) Destroy(ctx context.Context, removal edit.Removal) (warnings []refusal.Warning, err error) {
	id := removal.LoadBalancer
	err = w.Siblings.Destroy(id.String(), func() error {
		end, err := w.ledger.awaitTurn(ctx, id)
		if err != nil {
			return err
		}
		defer end()
		if w.ledger.created(id) {
			return nil
		}
		for _, spec := range removal.Prior {
			w.reserveForSuccessor(id, spec)
		}
		if warnings, err = w.destroy(ctx, removal); err != nil {
			w.ledger.noteKept(id)
		}
		return err
	})
	return warnings, err
}

func (w Writer) destroy(ctx context.Context, removal edit.Removal) (warnings []refusal.Warning, err error) {
	view, err := w.View(ctx, removal.LoadBalancer, snapshot.Fresh)
	if err == nil && !forced(ctx, w.Reader, removal, view).Proof.ClusterDeleted() {
		_, err = awaitWithdrawal(ctx, w.Reader, view, func(lb *model.LoadBalancer) []*model.Part { return lb.Parts(ownership.Frontend) })
	}
	if err == nil {
		warnings, err = remove(ctx, w.Reader, removal)
	}
	if api.HasCode(err, inUseByScaleSet) {
		removal.InScaleSet = true
		if !removal.KeptByNodes(view.LoadBalancer) {
			return nil, &refusal.Error{
				Summary: "The load balancer is in use",
				Detail:  fmt.Sprintf("A scale set uses load balancer %q. %v", removal.LoadBalancer.Name, err),
				Cure:    "Take the load balancer's pools out of that scale set, or delete the scale set. Then destroy again.", Cause: err,
			}
		}
		warnings, err = remove(ctx, w.Reader, removal)
	}
	return warnings, api.Denied(api.UnlessNotFound(err), refusal.At("name"), "delete", removal.LoadBalancer)
}

const inUseByScaleSet = "LoadBalancerInUseByVirtualMachineScaleSet"

func remove(ctx context.Context, reader *read.Reader, removal edit.Removal) (warnings []refusal.Warning, err error) {
	err = reader.Converge(ctx, removal.LoadBalancer, func(ctx context.Context) (next *model.Write, err error) {
		view, err := examinedForRemoval(ctx, reader, removal, snapshot.Fresh)
		if err != nil {
			return nil, api.Retry(err)
		}
		if err := api.CheckWritable(view.LoadBalancer.Document, removal.LoadBalancer); err != nil {
			return nil, err
		}
		next, warnings, err = removal.Write(view)
		return next, err
	}, nil)
	return warnings, err
}

// CheckDestroy tells a plan what would come of the removal as things stand.
func CheckDestroy(ctx context.Context, reader *read.Reader, removal edit.Removal) ([]refusal.Warning, error) {
	view, warnings, err := tryDestroy(ctx, reader, removal)
	if view == nil || err == nil {
		return warnings, err
	}
	if warning, waits := removal.WaitsForOtherResources(view); waits {
		return []refusal.Warning{warning}, nil
	}
	return warnings, err
}

// tryDestroy returns no view if the load balancer could not be read.
func tryDestroy(ctx context.Context, reader *read.Reader, removal edit.Removal) (*owners.View, []refusal.Warning, error) {
	view, err := examinedForRemoval(ctx, reader, removal, snapshot.Shared)
	if api.OutOfReach(err) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	_, warnings, err := removal.Write(view)
	return view, warnings, err
}

// CheckDestroyToReplace is CheckDestroy for a replacement. A live Service fails the plan if other resources have
// frontends on the load balancer: Terraform would destroy those, and only then be refused.
func CheckDestroyToReplace(ctx context.Context, reader *read.Reader, removal edit.Removal) ([]refusal.Warning, error) {
	_, warnings, refused := tryDestroy(ctx, reader, removal)
	view, err := reader.View(ctx, removal.LoadBalancer, snapshot.Shared)
	if refused == nil && err == nil && removal.KeptByNodes(view.LoadBalancer) {
		return nil, &refusal.Error{
			Summary: "The load balancer cannot be replaced",
			Detail:  fmt.Sprintf("A scale set of the cluster is in a pool of load balancer %q, so Azure refuses to delete it.", removal.LoadBalancer.Name),
			Cure:    "Undo the change. Or destroy this resource first, and then declare the new one with other addresses.",
		}
	}
	if refused == nil || err != nil {
		return warnings, refused
	}
	served, shared := false, false
	for _, frontend := range view.LoadBalancer.Parts(ownership.Frontend) {
		served = served || slices.ContainsFunc(view.Services(frontend), func(svc workload.Service) bool { return !svc.Terminating })
		shared = shared || view.HeldByAResource(frontend) && !edit.HolderOf(view, frontend).Inline()
	}
	return warnings, refusal.Map(refused, func(e *refusal.Error) { e.Live = e.Live && (!served || !shared) })
}

func examinedForRemoval(ctx context.Context, reader *read.Reader, removal edit.Removal, freshness snapshot.Freshness) (*owners.View, error) {
	view, err := reader.View(ctx, removal.LoadBalancer, freshness)
	if err != nil {
		return nil, err
	}
	view, err = reader.Examine(ctx, view, freshness, removal.Known.Names()...)
	if err != nil {
		return nil, err
	}
	return forced(ctx, reader, removal, view), nil
}

// forced returns the view with the proof that force_destroy gives, if it is set.
func forced(ctx context.Context, reader *read.Reader, removal edit.Removal, view *owners.View) *owners.View {
	if !removal.Force {
		return view
	}
	return view.WithProof(scope.Forced(view.Census, func() (string, error) { return read.LivingMachine(ctx, reader.Client, view.LoadBalancer) }))
}
