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
	resp.Diagnostics.Append(attrs.GetOrNil(ctx, req.Config, &config)...)
	resp.Diagnostics.Append(attrs.GetOrNil(ctx, req.Plan, &plan)...)
	resp.Diagnostics.Append(attrs.GetOrNil(ctx, req.State, &prior)...)
	if resp.Diagnostics.HasError() {
		return
	}

	if prior != nil {
		prior.memory = loadMemory(ctx, req.Private)
	}
	if plan == nil {
		r.checkDestroy(ctx, *prior, &resp.Diagnostics)
		return
	}
	if prior != nil {
		resp.RequiresReplace = config.replacedBy(*prior)
	}
	if len(resp.RequiresReplace) > 0 {
		successor := plan.planNew(ctx, *config)
		resp.Diagnostics.Append(attrs.Set(ctx, &resp.Plan, successor)...)
		r.checkReplacement(ctx, *config, successor, *prior, &resp.Diagnostics)
		return
	}
	var planned loadBalancerModel
	if prior == nil {
		planned = plan.planNew(ctx, *config)
	} else {
		planned = plan.planHeld(ctx, *config, *prior, r.plannedIgnore(ctx, plan.Ignore, prior.Ignore), &resp.Diagnostics)
	}
	resp.Diagnostics.Append(attrs.Set(ctx, &resp.Plan, planned)...)
	if prior != nil {
		resp.Diagnostics.Append(r.declare(planned, *prior)...)
	}
	settled := prior != nil && attrs.Settle(req, resp)
	if !settled && attrs.FullyKnown(ctx, config.Name, config.Group, config.Location, config.SKU, config.Pools) && !config.Frontends.IsUnknown() {
		r.check(ctx, *config, planned, prior, &resp.Diagnostics)
	}
}

// checkDestroy is only an early warning: Terraform does not ask before a taint or -replace.
func (r *loadBalancerResource) checkDestroy(ctx context.Context, prior loadBalancerModel, diags *diag.Diagnostics) {
	if conn, ok := r.connectIfKnown(ctx, prior.Ignore, diags); ok {
		warnings, err := frontend.CheckDestroy(ctx, conn.Reader, prior.removal(conn.ignore))
		diags.Append(attrs.PlanResult(cannotCheck, warnings, err)...)
	}
}

func (r *loadBalancerResource) check(ctx context.Context, config, plan loadBalancerModel, prior *loadBalancerModel, diags *diag.Diagnostics) {
	conn, ok := r.connectIfKnown(ctx, plan.Ignore, diags)
	if !ok {
		return
	}
	var request edit.Request
	var err error
	if prior != nil {
		request = plan.change(*prior, conn.ignore)
	} else if request, err = conn.creation(plan); err != nil {
		diags.Append(attrs.Errors("Cannot plan the load balancer", err)...)
		return
	}
	if len(request.Frontends) == len(plan.Frontends.Elements()) {
		diags.Append(attrs.Warnings(conn.DeletionRisk(ctx, request)...)...)
	}
	frontends := claimObjects.decodeMap(config.Frontends)
	open := func(spec edit.FrontendSpec) bool { return !frontends[spec.Key].argumentsKnown(ctx) }
	request.Frontends = slices.DeleteFunc(request.Frontends, open)
	diags.Append(conn.check(ctx, request)...)
}

// planNew completes the plan m of a load balancer that is to be created.
func (m loadBalancerModel) planNew(ctx context.Context, config loadBalancerModel) loadBalancerModel {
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
	m.Frontends = m.planFrontends(ctx, config, loadBalancerModel{}, plannedIgnore{})
	return m
}

// planHeld completes the plan m of a load balancer whose state is prior.
func (m loadBalancerModel) planHeld(ctx context.Context, config, prior loadBalancerModel, ignore plannedIgnore, diags *diag.Diagnostics) loadBalancerModel {
	m.ID, m.ManagedByAKS, m.PoolIDs = prior.ID, prior.ManagedByAKS, types.MapUnknown(types.StringType)
	if attrs.FullyKnown(ctx, m.Pools) {
		m.PoolIDs = m.poolIDs()
	}
	m.Frontends = m.planFrontends(ctx, config, prior, ignore)
	f := m.forecast(ctx, prior, ignore)
	m.Ownership = f.ownership()
	var warnings diag.Diagnostics
	m.UnmanagedEntries, warnings = f.unmanagedEntries(m.Unmanaged, prior.UnmanagedEntries)
	diags.Append(warnings...)
	return m
}

// planFrontends leaves a frontend that does not change exactly as it is, so that a plan shows only those that do.
func (m loadBalancerModel) planFrontends(ctx context.Context, config, prior loadBalancerModel, ignore plannedIgnore) types.Map {
	if m.Frontends.IsNull() || m.Frontends.IsUnknown() {
		return m.Frontends
	}
	elements, configs, held := m.Frontends.Elements(), claimObjects.decodeMap(config.Frontends), prior.Frontends.Elements()
	for key, frontend := range claimObjects.decodeMap(m.Frontends) {
		token := model.InlineToken(key)
		before, exists := claimObjects.decode(held[key])
		if !exists || len(configs[key].moves(ctx, before)) > 0 {
			elements[key] = claimObjects.encode(frontend.planNew(configs[key], token, m.ManagedByAKS))
			continue
		}
		frontend = frontend.planHeld(configs[key], before, token, m.ManagedByAKS)
		f := frontend.forecast(before, token, ignore)
		f.dropUnmanaged(m.Unmanaged, prior.UnmanagedEntries)
		frontend.Ownership = f.ownership()
		elements[key] = claimObjects.encode(frontend)
		if configs[key].argumentsKnown(ctx) && (!f.unknown || len(before.Ownership.Elements()) == 0) && attrs.CouldBecome(ctx, elements[key], held[key]) {
			elements[key] = held[key]
		}
	}
	return types.MapValueMust(claimObjects.objectType, elements)
}
