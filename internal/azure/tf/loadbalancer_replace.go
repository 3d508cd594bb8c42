package tf

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// replacedBy returns the arguments by which the configuration m names another load balancer than prior.
// A location or a SKU that is not known yet is most likely the same.
func (m loadBalancerModel) replacedBy(prior loadBalancerModel) path.Paths {
	same := map[string]bool{
		"name":                azureName.Same(m.Name, prior.Name),
		"resource_group_name": groupName.Same(m.Group, prior.Group),
		"location":            m.Location.IsUnknown() || location.Same(m.Location, prior.Location),
		"sku":                 m.SKU.IsUnknown() || m.sku() == prior.sku(),
	}
	var paths path.Paths
	for _, argument := range slices.Sorted(maps.Keys(same)) {
		if !same[argument] {
			paths.Append(path.Root(argument))
		}
	}
	return paths
}

// declare tells the run which addresses and names an existing load balancer's frontends ask for, and which it removes.
func (r *loadBalancerResource) declare(ctx context.Context, plan, prior loadBalancerModel) diag.Diagnostics {
	id, claims := plan.id(), &r.clients.Siblings.Claims
	var held, removed []string
	for _, frontend := range claimObjects.decodeMap(ctx, plan.Frontends) {
		held = append(held, claimsOf(id, frontend.address(), attrs.Text(frontend.FrontendName))...)
	}
	for key := range attrs.Listed(plan.Unmanaged, prior.UnmanagedEntries, ownership.FoldedKey) {
		if key.Kind == ownership.Frontend {
			removed = append(removed, claimsOf(id, model.Address{}, key.ID)...)
		}
	}
	return attrs.Errors(cannotCheck, errors.Join(claims.Declare(id.Key(), siblings.Holds, held...), claims.Declare(id.Key(), siblings.Removes, removed...)))
}

// checkReplacement runs in the first of the two plans of a replacement, since Terraform drops the second's warnings.
func (r *loadBalancerResource) checkReplacement(ctx context.Context, config, plan, prior loadBalancerModel, diags *diag.Diagnostics) {
	if azureName.Same(config.Name, prior.Name) && groupName.Same(config.Group, prior.Group) {
		diags.Append(attrs.Errors(cannotCheck, r.clients.Siblings.Roster.CheckNotLate(string(edit.LoadBalancerToken(prior.id())), nil))...)
	}
	warnings, err := siblings.Replacement{Unchecked: true}.Judge()
	known := attrs.FullyKnown(ctx, config.Name, config.Group, config.Location, config.SKU, config.Pools, config.Frontends)
	if conn, ok := r.connectIfKnown(ctx, plan.Ignore, diags); ok && known {
		var create edit.Request
		if create, err = conn.creation(ctx, plan.planned(ctx, config, nil, diags)); err == nil {
			warnings, err = conn.CheckWholeReplacement(ctx, prior.removal(ctx, conn.ignore), create)
			warnings = append(warnings, conn.Exposure(ctx, create)...)
		}
	}
	diags.Append(attrs.PlanResult(cannotCheck, warnings, err)...)
}
