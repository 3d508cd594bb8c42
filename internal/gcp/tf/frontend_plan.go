package tf

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/reservation"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func (*frontendResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config frontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Config, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	resp.Diagnostics.Append(config.workloads().CheckOne(path.Empty())...)
	if attrs.Text(config.AddressName) != "" && attrs.IsUnset(config.Retain) {
		resp.Diagnostics.AddAttributeWarning(path.Root("address_name"), "The address is not retained",
			"address_name is set, but retain is not. So the provider reserves nothing.\n\nSet retain = \"address\".")
	}
}

// destroyPlannedKey marks, in private state, a delete whose plan has warned. The plan of a replacement cannot warn.
const destroyPlannedKey = "destroy_planned"

// ModifyPlan refuses nothing that it reads: the Service may well be created by the same run.
func (r *frontendResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var config, plan, prior *frontendModel
	resp.Diagnostics.Append(attrs.GetOrNil(ctx, req.Plan, &plan)...)
	resp.Diagnostics.Append(attrs.GetOrNil(ctx, req.State, &prior)...)
	if plan != nil {
		resp.Diagnostics.Append(attrs.GetOrNil(ctx, req.Config, &config)...)
	}
	switch {
	case resp.Diagnostics.HasError():
		return
	case plan == nil:
		resp.Diagnostics.Append(attrs.Warnings(prior.destroyWarning()...)...)
		attrs.StorePrivate(ctx, resp.Private, destroyPlannedKey, true, &resp.Diagnostics)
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
	if plan.retainsAnew(*prior) && !r.isServedAt(ctx, *plan, prior.retained().IP) {
		resp.Diagnostics.Append(attrs.Warnings(prior.changeWarning())...)
	}
	resp.Diagnostics.Append(attrs.Warnings(plan.dropWarning(*prior)...)...)
	resp.Diagnostics.Append(attrs.Set(ctx, &resp.Plan, *plan)...)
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

// retainsAnew reports whether a resource that has retained an address now names another frontend.
func (m frontendModel) retainsAnew(prior frontendModel) bool {
	isOther := m.workloads().Known() && !m.workloads().Same(prior.workloads())
	return m.retains() && !prior.RetainedID.IsNull() && (isOther || !m.Cluster.IsUnknown() && !attrs.ClusterName.Same(m.Cluster, prior.Cluster))
}

// isServedAt reports whether the frontend that the model names is known to have the address.
func (r *frontendResource) isServedAt(ctx context.Context, m frontendModel, ip netip.Addr) bool {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	conn, ok := r.connectIfKnown(ctx, m.Cluster, m.Ignore, new(diag.Diagnostics)) // The apply reports a failure.
	if !ok {
		return false
	}
	q, err := conn.queryOf(ctx, m.queryModel)
	if err != nil {
		return false
	}
	p, err := conn.finder().Look(ctx, q, snapshot.Shared)
	return err == nil && p.Rule != nil && p.Rule.IP == ip
}

func (m frontendModel) changeWarning() refusal.Warning {
	return refusal.Warning{
		Summary: "The retained address changes",
		Detail: fmt.Sprintf("The resource now names a Service that is not served at %[1]s, and it will retain that Service's address. "+
			"All that refers to retained_ip_address follows, such as DNS records and handovers. %[1]s stays reserved as %[2]q.", m.retained().IP, m.retained().ID.Name),
		Cure:     "To keep the address, first give it to the new Service with lbfrontend_address_handover. Change this resource in a later apply.",
		Argument: refusal.At("retain"),
	}
}

// dropWarning tells of a retained address that the resource no longer retains.
func (m frontendModel) dropWarning(prior frontendModel) []refusal.Warning {
	if !prior.isOwn() || m.Retain.IsUnknown() || m.retains() {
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
