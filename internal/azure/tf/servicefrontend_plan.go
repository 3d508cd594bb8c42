package tf

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func (*serviceFrontendResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config serviceFrontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Config, &config)...)
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(config.workloads().CheckOne(path.Empty())...)
	}
}

// ModifyPlan makes no live check: the Service may well be created by the same run.
func (r *serviceFrontendResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var plan serviceFrontendModel
	var prior *serviceFrontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Plan, &plan)...)
	resp.Diagnostics.Append(attrs.GetOrNil(ctx, req.State, &prior)...)
	if resp.Diagnostics.HasError() {
		return
	}
	follows := prior != nil && plan.follows(*prior)
	startsRetaining := plan.retain() != model.RetainNone && (!follows || plan.retain() != prior.retain())
	if group := groupName.Value(plan.Group); startsRetaining && model.IsNodeGroupName(group) {
		resp.Diagnostics.Append(attrs.Warnings(edit.Unsupported("To retain the address, Terraform changes what the controller made.", group, refusal.At("retain")))...)
	}
	if prior == nil {
		return
	}
	if follows {
		plan = plan.planHeld(*prior)
	}
	plan.Ownership = plan.planOwnership(*prior, r.plannedIgnore(ctx, plan.Ignore, prior.Ignore))
	resp.Diagnostics.Append(attrs.Set(ctx, &resp.Plan, plan)...)
	if follows {
		attrs.Settle(req, resp)
	}
}

// planOwnership adds or drops the pin. If the update changes to another Service, the
// entries of the old frontend stay in Azure. They leave the list with the next refresh.
func (m serviceFrontendModel) planOwnership(prior serviceFrontendModel, ignore plannedIgnore) types.List {
	f := newForecast(prior.Ownership, ignore)
	pinned := m.retain() == model.RetainFrontend
	onRetainedAddress := prior.RetainedIP.IsNull() || prior.RetainedIP.Equal(prior.IPAddress)
	switch {
	case m.Retain.IsUnknown(), len(f.stored) == 0:
		f.unknown = true
	case pinned && prior.PinName.IsNull() && onRetainedAddress:
		f.declare(ownership.NATRule, m.PinName)
	case !pinned && !prior.PinName.IsNull():
		f.drop(claimModel{IPAddress: prior.IPAddress}.entryOn(ownership.NATRule, prior.token().PinName(), ""), false)
	}
	return f.ownership()
}

// follows reports whether the plan m is known to be for the same frontend as prior. If it is not, the
// update retains the new Service's address before it unpins the old one, which a replacement could not do.
func (m serviceFrontendModel) follows(prior serviceFrontendModel) bool {
	return groupName.Same(m.Group, prior.Group) && m.workloads().Same(prior.workloads()) && attrs.Family.Same(m.Family, prior.Family)
}
