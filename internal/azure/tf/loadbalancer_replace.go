package tf

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// replacedBy returns the arguments by which the configuration m names another load balancer than prior. A location or
// a SKU that is not known yet is most likely the same. So is a name or a group, if a Service would stop the replacement.
func (m loadBalancerModel) replacedBy(prior loadBalancerModel) path.Paths {
	same := map[string]bool{
		"name":                azureName.Same(m.Name, prior.Name) || m.Name.IsUnknown() && prior.serves(),
		"resource_group_name": groupName.Same(m.Group, prior.Group) || m.Group.IsUnknown() && prior.serves(),
		"location":            location.Same(m.Location, prior.Location) || m.Location.IsUnknown(),
		"sku":                 m.sku() == prior.sku() || m.SKU.IsUnknown(),
	}
	var paths path.Paths
	for _, argument := range slices.Sorted(maps.Keys(same)) {
		if !same[argument] {
			paths.Append(path.Root(argument))
		}
	}
	return paths
}

// serves reports whether the state shows a Service on the load balancer.
func (m loadBalancerModel) serves() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(attrs.LastServices(m.Ownership))), func(name workload.Name) bool { return !name.IsZero() })
}

// declare tells the run which addresses and names an existing load balancer's frontends ask for, and which it removes.
func (r *loadBalancerResource) declare(plan, prior loadBalancerModel) diag.Diagnostics {
	id, claims := plan.id(), &r.clients.Siblings.Claims
	var held, removed []string
	for _, frontend := range claimObjects.decodeMap(plan.Frontends) {
		held = append(held, edit.ClaimsOf(id, frontend.address(), attrs.Text(frontend.FrontendName))...)
	}
	for key := range attrs.Listed(plan.Unmanaged, prior.UnmanagedEntries, ownership.FoldedKey) {
		if key.Kind == ownership.Frontend {
			removed = append(removed, edit.ClaimsOf(id, model.Address{}, key.ID)...)
		}
	}
	return attrs.Errors(cannotCheck, errors.Join(claims.Declare(id.Key(), siblings.Holds, held...), claims.Declare(id.Key(), siblings.Removes, removed...)))
}

// checkReplacement runs in the first of the two plans of a replacement, since Terraform drops the second's warnings.
func (r *loadBalancerResource) checkReplacement(ctx context.Context, config, plan, prior loadBalancerModel, diags *diag.Diagnostics) {
	var late error
	if mayHaveBeenUnknown := prior.serves() || azureName.Same(config.Name, prior.Name) && groupName.Same(config.Group, prior.Group); mayHaveBeenUnknown {
		late = r.clients.Siblings.Roster.CheckNotLate(string(edit.LoadBalancerToken(prior.id())), nil)
	}
	warnings, err := siblings.Replacement{Unchecked: true}.Judge()
	if conn, ok := r.connectIfKnown(ctx, prior.Ignore, diags); ok {
		removal := prior.removal(conn.ignore)
		leftInPlace, refused := frontend.CheckDestroyToReplace(ctx, conn.Reader, removal)
		// If the replacement stops here anyway, what would stop it later says more than the need for a new plan.
		diags.Append(attrs.PlanResult(cannotCheck, leftInPlace, refusal.Map(refused, func(e *refusal.Error) { e.Live = e.Live && late == nil }))...)
		if !diags.HasError() && attrs.FullyKnown(ctx, config.Name, config.Group, config.Location, config.SKU, config.Pools, config.Frontends) {
			warnings, err = conn.checkSuccessor(ctx, removal, plan)
		}
	}
	if !diags.HasError() {
		diags.Append(attrs.PlanResult(cannotCheck, warnings, errors.Join(err, late))...)
	}
}

func (c connection) checkSuccessor(ctx context.Context, removal edit.Removal, plan loadBalancerModel) ([]refusal.Warning, error) {
	create, err := c.creation(plan)
	if err != nil {
		return nil, err
	}
	warnings, err := c.CheckWholeReplacement(ctx, removal, create)
	return append(warnings, c.DeletionRisk(ctx, create)...), err
}
