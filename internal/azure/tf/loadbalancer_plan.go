package tf

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func (r *loadBalancerResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var config, plan, prior *loadBalancerModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	if resp.Diagnostics.HasError() {
		return
	}

	if plan == nil {
		r.checkDestroy(ctx, *prior, &resp.Diagnostics)
		return
	}
	if prior != nil {
		resp.RequiresReplace = config.replacedBy(*prior)
	}
	if len(resp.RequiresReplace) > 0 {
		successor := plan.planned(ctx, *config, nil, &resp.Diagnostics)
		resp.Diagnostics.Append(resp.Plan.Set(ctx, successor)...)
		r.checkReplacement(ctx, *config, successor, *prior, &resp.Diagnostics)
		return
	}
	planned := plan.planned(ctx, *config, prior, &resp.Diagnostics)
	resp.Diagnostics.Append(resp.Plan.Set(ctx, planned)...)
	if prior != nil {
		resp.Diagnostics.Append(r.declare(ctx, planned, *prior)...)
	}
	settled := prior != nil && attrs.Settle(req, resp)
	if attrs.FullyKnown(ctx, config.Name, config.Group, config.Location, config.SKU, config.Pools) && !config.Frontends.IsUnknown() {
		r.check(ctx, *config, planned, prior, settled, &resp.Diagnostics)
	}
}

// checkDestroy is only an early warning: Terraform does not ask before a taint or -replace.
func (r *loadBalancerResource) checkDestroy(ctx context.Context, prior loadBalancerModel, diags *diag.Diagnostics) {
	if conn, ok := r.connectIfKnown(ctx, prior.Ignore, diags); ok {
		warnings, err := frontend.CheckDestroy(ctx, conn.Reader, prior.removal(ctx, conn.ignore))
		diags.Append(attrs.PlanResult(cannotCheck, warnings, err)...)
	}
}

func (r *loadBalancerResource) check(ctx context.Context, config, plan loadBalancerModel, prior *loadBalancerModel, settled bool, diags *diag.Diagnostics) {
	conn, ok := r.connectIfKnown(ctx, plan.Ignore, diags)
	if !ok {
		return
	}
	var request edit.Request
	var err error
	if prior != nil {
		request = plan.change(ctx, *prior, conn.ignore)
	} else if request, err = conn.creation(ctx, plan); err != nil {
		diags.Append(attrs.Errors("Cannot plan the load balancer", err)...)
		return
	}
	if len(request.Frontends) == len(plan.Frontends.Elements()) {
		diags.Append(attrs.Warnings(conn.Exposure(ctx, request)...)...)
	}
	if !settled {
		frontends := claimObjects.decodeMap(ctx, config.Frontends)
		open := func(spec edit.FrontendSpec) bool { return !frontends[spec.Key].argumentsKnown(ctx) }
		request.Frontends = slices.DeleteFunc(request.Frontends, open)
		diags.Append(conn.check(ctx, request)...)
	}
}

// planned completes the plan m. Prior is nil for a load balancer that is to be created.
func (m loadBalancerModel) planned(ctx context.Context, config loadBalancerModel, prior *loadBalancerModel, diags *diag.Diagnostics) loadBalancerModel {
	m.ID, m.ManagedByAKS, m.PoolIDs = types.StringUnknown(), types.BoolUnknown(), types.MapUnknown(types.StringType)
	m.Ownership, m.UnmanagedEntries = types.ListUnknown(attrs.OwnershipType), types.ListUnknown(attrs.EntryType)
	if attrs.FullyKnown(ctx, m.Pools) {
		// The keys are known, so for_each can go over them.
		ids := map[string]attr.Value{}
		for _, name := range attrs.Texts(m.Pools) {
			ids[name] = types.StringUnknown()
		}
		m.PoolIDs = types.MapValueMust(types.StringType, ids)
	}
	held := claimObjects.nullMap()
	if prior != nil {
		m.ID, m.ManagedByAKS, held = prior.ID, prior.ManagedByAKS, prior.Frontends
		if attrs.FullyKnown(ctx, m.Pools) {
			m.PoolIDs = m.poolIDs()
		}
		var warnings diag.Diagnostics
		m.UnmanagedEntries, warnings = attrs.PlanUnmanaged(m.Unmanaged, m.UnmanagedEntries, prior.UnmanagedEntries)
		diags.Append(warnings...)
	}
	if m.Frontends.IsNull() || m.Frontends.IsUnknown() {
		return m
	}

	elements, configs, priors := m.Frontends.Elements(), claimObjects.decodeMap(ctx, config.Frontends), held.Elements()
	for key, frontend := range claimObjects.decodeMap(ctx, m.Frontends) {
		elements[key] = frontend.planInline(ctx, configs[key], priors[key], model.InlineToken(key), m.ManagedByAKS)
	}
	m.Frontends = types.MapValueMust(claimObjects.objectType, elements)
	return m
}

// planInline leaves a frontend that does not change exactly as it is, so that a plan shows only those that do.
func (m claimModel) planInline(ctx context.Context, config claimModel, held attr.Value, token model.Token, aks types.Bool) attr.Value {
	prior, ok := claimObjects.decode(ctx, held)
	if !ok || len(config.moves(ctx, prior)) > 0 {
		return claimObjects.encode(ctx, m.planNew(config, token, aks))
	}
	planned := claimObjects.encode(ctx, m.planHeld(config, prior, token, aks))
	if config.argumentsKnown(ctx) && attrs.CouldBecome(ctx, planned, held) {
		return held
	}
	return planned
}
