package tf

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/reservation"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func (*frontendResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config frontendModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	resp.Diagnostics.Append(config.workloads().CheckOne(path.Empty())...)
	if attrs.Text(config.AddressName) != "" && attrs.IsUnset(config.Retain) {
		resp.Diagnostics.AddAttributeWarning(path.Root("address_name"), "The address is not retained",
			"address_name is set, but retain is not. So the provider reserves nothing.\n\nSet retain = \"address\".")
	}
}

// ModifyPlan makes no live check: the Service may well be created by the same run.
func (r *frontendResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var config, plan, prior *frontendModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	if plan != nil {
		resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	}
	switch {
	case resp.Diagnostics.HasError():
		return
	case plan == nil:
		resp.Diagnostics.Append(attrs.Warnings(prior.destroyWarning()...)...)
		return
	case prior == nil || !attrs.ClusterName.Same(plan.Cluster, prior.Cluster):
		resp.Diagnostics.Append(r.checkCluster(ctx, plan.Cluster)...)
	}
	if prior == nil {
		return
	}
	// What the configuration leaves open stays, unless the resource moves to another cluster.
	if config.Project.IsNull() && attrs.ClusterName.Same(plan.Cluster, prior.Cluster) {
		plan.Project = prior.Project
	}
	if config.Region.IsNull() && attrs.ClusterName.Same(plan.Cluster, prior.Cluster) {
		plan.Region = prior.Region
	}
	plan.foundModel = plan.planFound(*prior)
	if plan.names(prior.queryModel) {
		resp.Diagnostics.Append(attrs.Errors("Cannot rename the address", plan.checkRename(*prior))...)
	}
	resp.Diagnostics.Append(attrs.Warnings(plan.dropWarning(*prior)...)...)
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
	if plan.names(prior.queryModel) {
		attrs.Settle(req, resp)
	}
}

// planFound keeps all that the update cannot change. What a new ignore rule does to `ownership` shows after the next refresh.
func (m frontendModel) planFound(prior frontendModel) foundModel {
	found, unknown := prior.foundModel, unknownFrontend()
	wasRetained := !prior.RetainedID.IsNull()
	switch {
	case !m.names(prior.queryModel), m.retains() && !wasRetained && prior.Rule.IsNull():
		return unknown
	case m.Retain.IsUnknown() && prior.Rule.IsNull():
		return unknown
	case m.Retain.IsUnknown() || m.retains() != wasRetained:
		found.RetainedID, found.RetainedIP = unknown.RetainedID, unknown.RetainedIP
		found.LoadBalancerIP, found.Annotations, found.Ownership = unknown.LoadBalancerIP, unknown.Annotations, unknown.Ownership
	}
	if !m.Retain.IsUnknown() && !m.retains() {
		found.RetainedID, found.RetainedIP = types.StringNull(), types.StringNull()
	}
	return found
}

// checkRename refuses a new name for the retained address.
func (m frontendModel) checkRename(prior frontendModel) error {
	name, last := addressName.Value(m.AddressName), prior.retained()
	if name == "" || !m.retains() || last.ID.IsZero() || name == last.ID.Name || addressName.Same(m.AddressName, prior.AddressName) {
		return nil
	}
	return &refusal.Error{
		Summary: "An address cannot be renamed", Detail: fmt.Sprintf("%s is reserved as %q, and Google cannot give it the name %q.", last.IP, last.ID.Name, name),
		Cure: "Keep the old name, or remove address_name.", Argument: refusal.At("address_name"),
	}
}

// isOwn reports whether the provider reserved the retained address.
func (m frontendModel) isOwn() bool {
	return !m.RetainedID.IsNull() && attrs.HasOwner(m.Ownership, ownership.Terraform)
}

// dropWarning tells of a retained address that the update leaves behind.
func (m frontendModel) dropWarning(prior frontendModel) []refusal.Warning {
	isOther := m.workloads().Known() && !m.workloads().Same(prior.workloads())
	if !prior.isOwn() || m.Retain.IsUnknown() || m.retains() && !isOther {
		return nil
	}
	return []refusal.Warning{reservation.StaysReserved(prior.retained().ID, prior.retained().IP, "only a destroy with release_on_destroy releases an address")}
}

func (m frontendModel) destroyWarning() []refusal.Warning {
	switch last := m.retained(); {
	case !m.isOwn():
		return nil
	case !m.ReleaseOnDestroy.ValueBool():
		return []refusal.Warning{reservation.StaysReserved(last.ID, last.IP, "release_on_destroy is not set")}
	default:
		return []refusal.Warning{{
			Summary: "The destroy may release the address",
			Detail:  fmt.Sprintf("release_on_destroy is set. If no Service has %s by then, the provider releases it. You cannot get an external address back.", last.IP),
			Cure:    "To keep the address, first apply release_on_destroy = false.",
		}}
	}
}
