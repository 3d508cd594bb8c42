package tf

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/groups"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const cannotCheck = "Cannot check the endpoint groups"

// ModifyPlan works out the links wherever it can, so that a backend service that uses them shows its change in the same plan.
func (r *groupsResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var config, plan, prior groupsModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if !req.State.Raw.IsNull() {
		resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	}
	conn, ok := r.connectIfKnown(ctx, plan.Cluster, plan.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}
	plan = conn.planArguments(ctx, config, plan, prior, &resp.Diagnostics)
	plan = conn.planResults(ctx, plan, prior)
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
	if resp.Diagnostics.HasError() || !plan.Groups.IsUnknown() && attrs.Settle(req, resp) {
		return
	}
	resp.Diagnostics.Append(r.checkCluster(ctx, plan.Cluster)...)
	if !conn.whole || !attrs.FullyKnown(ctx, plan.Service, plan.Port, plan.Subnetwork, plan.Project, config.Zones) {
		return
	}
	spec, err := plan.spec(conn.Client.Defaults)
	if err == nil {
		err = conn.manager().Check(ctx, spec, prior.groupIDs())
	}
	if !errors.Is(err, clients.ErrUnknown) {
		resp.Diagnostics.Append(attrs.PlanErrors(cannotCheck, err)...)
	}
}

// planArguments plans those that the configuration leaves open.
func (c connection) planArguments(ctx context.Context, config, plan, prior groupsModel, diags *diag.Diagnostics) groupsModel {
	defaults := c.Client.Defaults
	if config.Zones.IsNull() {
		plan.Zones = types.SetUnknown(types.StringType)
	}
	if config.Project.IsNull() {
		plan.Project = prior.Project
		if prior.Project.IsNull() || !attrs.ClusterName.Same(plan.Cluster, prior.Cluster) {
			plan.Project = types.StringUnknown()
		}
	}
	spec, err := plan.spec(defaults)
	hasProject := err == nil && !plan.Subnetwork.IsUnknown() && !config.Project.IsUnknown()
	if hasProject {
		plan.Project = attrs.KeepPlanned(plan.Project, types.StringValue(spec.Project))
	}
	if hasProject && config.Zones.IsNull() {
		zones, err := c.manager().Zones(ctx, spec)
		diags.Append(attrs.Errors(cannotCheck, err)...)
		plan.Zones = attrs.StringSet(zones)
	}
	if config.Name.IsNull() {
		plan.Name = types.StringUnknown()
		plan = plan.named(prior, defaults)
	}
	return plan
}

// named keeps the prior name where the configuration has none, as long as the groups are for the same thing.
func (m groupsModel) named(prior groupsModel, defaults model.Region) groupsModel {
	if name := prior.lastName(); groupName.Value(m.Name) == "" && name != "" && m.isFor(prior, defaults) {
		m.Name = types.StringValue(name)
	}
	return m
}

// lastName also finds the name where the argument is blank.
func (m groupsModel) lastName() string {
	svc := workload.Service{Annotations: attrs.TextMap(m.Annotations)}
	name, _ := model.GroupAskedFor(svc, m.Port.ValueInt32())
	return name
}

// lastSpec returns the Spec of a state.
func (m groupsModel) lastSpec(defaults model.Region) (groups.Spec, error) {
	spec, err := m.spec(defaults)
	spec.Name = m.lastName()
	return spec, err
}

func (c connection) planResults(ctx context.Context, plan, prior groupsModel) groupsModel {
	plan.ID, plan.Groups, plan.Annotations = types.StringUnknown(), types.MapUnknown(types.StringType), types.MapUnknown(types.StringType)
	plan.BackendServices, plan.Ownership, plan.Unused = types.ListUnknown(types.StringType), types.ListUnknown(attrs.OwnershipType), attrs.StringList(nil)
	defaults := c.Client.Defaults
	named := plan
	if !plan.Name.IsUnknown() {
		named = plan.named(prior, defaults)
	}
	spec, err := named.spec(defaults)
	if spec.Name != "" && !plan.Port.IsUnknown() {
		plan.Annotations = attrs.StringMap(model.GroupAnnotations(spec.Port, spec.Name))
	}
	if err != nil || !attrs.FullyKnown(ctx, plan.Subnetwork, plan.Project, plan.Zones) {
		return plan
	}
	if attrs.FullyKnown(ctx, plan.Service, plan.Port, plan.Cluster) {
		plan.ID = plan.id(spec)
	}
	if spec.Name != "" {
		plan.Groups = c.links(spec.IDs())
	}
	if plan.Groups.Equal(prior.Groups) {
		plan.BackendServices, plan.Ownership = prior.BackendServices, prior.Ownership
	}
	return plan
}
