package read

import (
	"context"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// DeletionRisk warns a load balancer resource's plan if, after the Request, nothing
// would keep the controller from deleting the load balancer with its last Service.
func (r *Reader) DeletionRisk(ctx context.Context, request edit.Request) []refusal.Warning {
	if slices.ContainsFunc(request.Frontends, holdsInPlace) {
		return nil
	}
	// It is advice, so a read that fails for any reason but absence gives none.
	if view, err := r.View(ctx, request.LoadBalancer, snapshot.Shared); !api.NotFound(err) && (err != nil || heldByOthers(request, view.LoadBalancer)) {
		return nil
	}
	return []refusal.Warning{{
		Summary: "The controller may delete this load balancer",
		Detail: fmt.Sprintf("Load balancer %q has no pinned frontend. "+
			"If a cluster uses it, the controller deletes it when the last Service and its frontend are gone.", request.LoadBalancer.Name),
		Cure:     `Declare a frontend with retain = "frontend", here or as an lbfrontend_azure_frontend.`,
		Argument: refusal.At("frontends"),
	}}
}

// holdsInPlace reports whether the spec puts something on its frontend that the controller will not remove.
func holdsInPlace(spec edit.FrontendSpec) bool {
	return spec.Retain == "" || spec.Retain == model.RetainFrontend || len(spec.Rules) > 0 || spec.Address.IsPrefix()
}

func heldByOthers(request edit.Request, lb *model.LoadBalancer) bool {
	return slices.ContainsFunc(lb.Parts(ownership.Rule, ownership.NATRule, ownership.NATPool, ownership.OutboundRule), func(part *model.Part) bool {
		return part.CloudName == "" && !request.Owns(part.Token)
	})
}
