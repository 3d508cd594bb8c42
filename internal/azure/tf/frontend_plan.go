package tf

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func (*frontendResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config frontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Config, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	resp.Diagnostics.Append(config.validate(path.Empty())...)
	if attrs.Text(config.SubnetID) != "" && attrs.IsUnset(config.PrivateIP) && attrs.IsUnset(config.Name) {
		resp.Diagnostics.AddAttributeError(path.Root("name"), "The frontend needs a name",
			"Set name or private_ip_address. If an apply is interrupted, the next apply needs one of them to find the frontend.")
	}
}

func (r *frontendResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var config, plan frontendModel
	var prior *frontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Config, &config)...)
	resp.Diagnostics.Append(attrs.Get(ctx, req.Plan, &plan)...)
	resp.Diagnostics.Append(attrs.GetOrNil(ctx, req.State, &prior)...)
	if resp.Diagnostics.HasError() {
		return
	}

	if prior != nil {
		prior.memory = loadMemory(ctx, req.Private)
		resp.RequiresReplace = config.replacedBy(ctx, *prior, &resp.Diagnostics)
		resp.Diagnostics.Append(r.declare(config, *prior, len(resp.RequiresReplace) > 0)...)
		resp.Diagnostics.Append(firstPlan{Token: prior.token(), Checked: len(resp.RequiresReplace) > 0}.store(ctx, resp.Private)...)
	}
	replaced := len(resp.RequiresReplace) > 0
	if prior == nil || replaced {
		plan = plan.planNew(config)
	} else {
		plan = plan.planHeld(config, *prior, r.plannedIgnore(ctx, plan.Ignore, prior.Ignore), &resp.Diagnostics)
	}
	resp.Diagnostics.Append(attrs.Set(ctx, &resp.Plan, plan)...)

	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	known := config.argumentsKnown(ctx) && attrs.FullyKnown(ctx, config.LoadBalancerID, config.Name)
	switch {
	case replaced:
		r.checkReplacement(ctx, config, plan, *prior, known, &resp.Diagnostics)
	case attrs.Settle(req, resp) || !known:
	case prior == nil:
		r.checkCreate(ctx, plan, loadFirstPlan(ctx, req.Private), &resp.Diagnostics)
	default:
		if conn, ok := r.connectIfKnown(ctx, plan.Ignore, &resp.Diagnostics); ok {
			resp.Diagnostics.Append(conn.check(ctx, plan.change(config.Name, *prior, conn.ignore))...)
		}
	}
}

func (r *frontendResource) checkCreate(ctx context.Context, plan frontendModel, first firstPlan, diags *diag.Diagnostics) {
	if conn, ok := r.connectIfKnown(ctx, plan.Ignore, diags); ok && !first.Checked {
		plan.Token = types.StringValue(string(model.NewToken()))
		warnings, err := conn.CheckCreation(ctx, plan.update(plan.Name, conn.ignore), first.Token)
		diags.Append(attrs.PlanResult(cannotCheck, warnings, err)...)
	}
}

func (m frontendModel) planNew(config frontendModel) frontendModel {
	m.Name, m.Token, m.ManagedByAKS = config.Name, types.StringUnknown(), types.BoolUnknown()
	m.claimModel = m.claimModel.planNew(config.claimModel, "", m.ManagedByAKS)
	m.UnmanagedEntries = types.ListUnknown(attrs.EntryType)
	return m
}

func (m frontendModel) planHeld(config, prior frontendModel, ignore plannedIgnore, diags *diag.Diagnostics) frontendModel {
	m.Token, m.ManagedByAKS = prior.Token, prior.ManagedByAKS
	m.claimModel = m.claimModel.planHeld(config.claimModel, prior.claimModel, prior.token(), prior.ManagedByAKS)

	f := m.forecast(prior.claimModel, prior.token(), ignore)
	f.dropUnmanaged(m.Unmanaged, prior.UnmanagedEntries)
	m.Ownership = f.ownership()
	var warnings diag.Diagnostics
	m.UnmanagedEntries, warnings = f.unmanagedEntries(m.Unmanaged, prior.UnmanagedEntries)
	diags.Append(warnings...)

	// An import records the controller's name, which says nothing against the one that the configuration would create.
	_, imported := model.Reserved(ownership.Frontend, attrs.Text(prior.Name))
	m.Name = keepIfUnset(config.Name, m.Name, prior.Name)
	switch {
	case imported && !m.Name.IsUnknown():
		m.Name = prior.Name
	case attrs.Text(m.Name) != "" && !azureName.Same(m.Name, prior.Name) && !prior.FrontendName.IsNull() && !azureName.Same(m.Name, prior.FrontendName):
		diags.AddAttributeWarning(path.Root("name"), "The frontend keeps its name", fmt.Sprintf(
			"Azure cannot rename frontend %s. Terraform uses the name %s only if it must create the frontend again.", prior.FrontendName, m.Name))
	}
	return m
}
