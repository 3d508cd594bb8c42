package tf

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// ModifyPlan makes no live check: the Service may well be created by the same run.
func (*serviceFrontendResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || req.State.Raw.IsNull() {
		return
	}
	var plan, prior serviceFrontendModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	if resp.Diagnostics.HasError() {
		return
	}
	if !groupName.Same(plan.Group, prior.Group) {
		resp.RequiresReplace.Append(path.Root("resource_group_name"))
	}
	if !attrs.ServiceName.Same(plan.Service, prior.Service) {
		resp.RequiresReplace.Append(path.Root("service"))
	}
	if !attrs.Family.Same(plan.Family, prior.Family) {
		resp.RequiresReplace.Append(path.Root("ip_family"))
	}
	if len(resp.RequiresReplace) == 0 {
		resp.Diagnostics.Append(resp.Plan.Set(ctx, plan.planHeld(prior))...)
		attrs.Settle(req, resp)
	}
}
