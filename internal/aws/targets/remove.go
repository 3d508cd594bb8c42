package targets

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Removal deletes a resource's TargetGroupBinding, and the other one of a move that was cut short.
type Removal struct {
	Keeper
	Applied Spec
	Group   model.TargetGroup
	// FreeGroup, if set, runs before the deletion on EKS Auto Mode. That deletes the target group too, and cannot while a
	// listener uses it. It does not run for a shared group, since another cluster may be serving it.
	FreeGroup func(context.Context) error
}

// Run only warns of a failure if Force is set.
func (r Removal) Run(ctx context.Context) ([]refusal.Warning, error) {
	if deadline, ok := ctx.Deadline(); ok && r.Applied.Force {
		// A finalizer that no controller removes must leave time for the rest.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, min(undoTimeout, time.Until(deadline)/2))
		defer cancel()
	}
	warnings, err := r.delete(ctx)
	if err == nil || !r.Applied.Force {
		return warnings, err
	}
	return []refusal.Warning{{
		Summary: "TargetGroupBinding not deleted",
		Detail:  fmt.Sprintf("The provider could not delete %s. The destroy continues, because force_destroy is set. The cause was:\n\n%v", r.Applied.BindingName, err),
		Cure:    "If the cluster still exists, delete the TargetGroupBinding there.",
	}}, nil
}

func (r Removal) delete(ctx context.Context) ([]refusal.Warning, error) {
	conn, err := r.Connect(ctx, r.Applied.Cluster)
	if err != nil {
		return nil, err
	}
	seen, err := r.Survey(ctx, conn, r.Applied, r.Applied, r.Group)
	if err != nil {
		return nil, err
	}
	// The one that the state names goes last, since only it leads to the other.
	for _, live := range slices.Backward(seen.all) {
		if live.API == targetgroupbinding.AutoModeAPI && !live.MultiCluster && r.FreeGroup != nil {
			if err := r.FreeGroup(ctx); err != nil {
				return nil, err
			}
		}
		if err := live.in.client.Bindings.Delete(ctx, live.BindingName, r.Applied.TargetGroupARN); err != nil {
			return nil, err
		}
	}
	return seen.Warnings, nil
}
