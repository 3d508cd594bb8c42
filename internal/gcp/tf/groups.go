package tf

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/groups"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var (
	_ resource.ResourceWithIdentity    = (*groupsResource)(nil)
	_ resource.ResourceWithImportState = (*groupsResource)(nil)
	_ resource.ResourceWithModifyPlan  = (*groupsResource)(nil)
)

// destroyPatience is for a Service that the same destroy deletes side by side with its groups.
const destroyPatience = 3 * time.Second

type groupsResource struct {
	configured
}

func (*groupsResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_gcp_endpoint_groups"
	resp.ResourceBehavior.MutableIdentity = true // An update can name another Service.
}

// prepare waits for a name that another resource of the run is giving up.
func (r *groupsResource) prepare(ctx context.Context, conn connection, plan groupsModel, prior []model.ID) (prepared groups.Prepared, err error) {
	spec, err := plan.spec(conn.Client.Defaults)
	if err != nil {
		return prepared, err
	}
	err = r.clients.Siblings.Take(ctx, func() error {
		prepared, err = conn.manager().Prepare(ctx, spec, prior)
		return err
	})
	return prepared, err
}

func (r *groupsResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	const failed = "Cannot create the endpoint groups"
	var plan groupsModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	conn, ok := r.connect(ctx, plan.Cluster, plan.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}
	prepared, err := r.prepare(ctx, conn, plan, nil)
	if resp.Diagnostics.Append(attrs.Errors(failed, err)...); err != nil {
		return
	}
	// The state is stored even beside an error, or no destroy would know the groups that were made.
	status, err := conn.ensure(ctx, prepared)
	resp.Diagnostics.Append(attrs.Errors(failed, err)...)
	resp.Diagnostics.Append(resp.State.Set(ctx, conn.applied(plan, prepared.Spec, status))...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.identity(prepared.Spec))...)
}

func (c connection) ensure(ctx context.Context, prepared groups.Prepared) (groups.Status, error) {
	if err := c.manager().Ensure(ctx, prepared); err != nil {
		return groups.Status{}, err
	}
	return c.manager().Observe(ctx, prepared.Spec, snapshot.Fresh)
}

func (r *groupsResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var state groupsModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	conn, ok := r.connectIfKnown(ctx, state.Cluster, state.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}
	spec, err := state.lastSpec(conn.Client.Defaults)
	var status groups.Status
	if err == nil {
		status, err = conn.manager().Observe(ctx, spec, snapshot.Shared)
	}
	var unused, kept []model.ID
	if former := readFormer(ctx, req.Private, &resp.Diagnostics); err == nil && conn.whole && len(former) > 0 {
		unused, kept, err = conn.manager().Sort(ctx, groups.Removal{IDs: without(former, spec.IDs()), Forced: state.ForceDestroy.ValueBool()})
		storeFormer(ctx, resp.Private, slices.Concat(unused, kept), &resp.Diagnostics)
	}
	if resp.Diagnostics.Append(attrs.Errors("Cannot read the endpoint groups", err)...); err != nil {
		return
	}
	found := conn.seeing(state, spec, status)
	found.Unused = attrs.StringList(textsOf(unused))
	if gone := without(state.groupIDs(), found.groupIDs()); len(gone) > 0 {
		status.Warnings = append(status.Warnings, refusal.Warning{
			Summary: "Some endpoint groups are gone",
			Detail: "The controller deletes the groups of a deleted Service, unless a backend service holds them. " +
				"Another resource that had them before may delete them too. These no longer exist:\n\n" + refusal.List(textsOf(gone)),
			Cure: "The next apply makes them again.",
		})
	}
	resp.Diagnostics.Append(attrs.Warnings(status.Warnings...)...)
	resp.Diagnostics.Append(resp.State.Set(ctx, found)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity(spec))...)
}

// Update makes the new groups before it deletes any. The backend service changes after it, so old groups mostly stay for a later apply.
func (r *groupsResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	const failed = "Cannot update the endpoint groups"
	var plan, prior groupsModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Update, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	conn, ok := r.connect(ctx, plan.Cluster, plan.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}
	former, had := readFormer(ctx, req.Private, &resp.Diagnostics), prior.groupIDs()
	prepared, err := r.prepare(ctx, conn, plan.named(prior, conn.Client.Defaults), had)
	var status groups.Status
	if err == nil {
		// Until the update has ended, the state has the old groups, and the new ones count as former.
		storeFormer(ctx, resp.Private, slices.Concat(former, without(prepared.IDs(), had)), &resp.Diagnostics)
		status, err = conn.ensure(ctx, prepared)
	}
	var kept []groups.Kept
	shown := without(slices.Concat(had, idsOf(attrs.Texts(prior.Unused))), prepared.IDs())
	if err == nil {
		kept, err = conn.manager().Remove(ctx, groups.Removal{IDs: shown, Forced: plan.ForceDestroy.ValueBool()})
	}
	if resp.Diagnostics.Append(attrs.Errors(failed, err)...); err != nil {
		return
	}
	former = without(former, slices.Concat(shown, prepared.IDs()))
	for _, k := range kept {
		former = append(former, k.ID)
	}
	storeFormer(ctx, resp.Private, former, &resp.Diagnostics)
	resp.Diagnostics.Append(attrs.Warnings(groups.KeptWarning(kept, true)...)...)
	resp.Diagnostics.Append(resp.State.Set(ctx, conn.applied(plan, prepared.Spec, status))...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.identity(prepared.Spec))...)
}

func (r *groupsResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state groupsModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	ctx, cancel := attrs.WithTimeout(ctx, state.Timeouts.Delete, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	conn, ok := r.connect(ctx, state.Cluster, state.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}
	ids := without(slices.Concat(state.groupIDs(), readFormer(ctx, req.Private, &resp.Diagnostics)), nil)
	var kept []groups.Kept
	err := r.clients.Siblings.Destroy(state.ID.ValueString(), func() (err error) {
		kept, err = conn.manager().Remove(ctx, groups.Removal{IDs: ids, Forced: state.ForceDestroy.ValueBool(), Patience: destroyPatience})
		return err
	})
	resp.Diagnostics.Append(attrs.Errors("Cannot delete the endpoint groups", err)...)
	resp.Diagnostics.Append(attrs.Warnings(groups.KeptWarning(kept, false)...)...)
}

func (r *groupsResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	const form = "<region>/<namespace>/<service>/<port>"
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	id := req.ID
	if id == "" && req.Identity != nil {
		var identity groupsIdentity
		resp.Diagnostics.Append(req.Identity.Get(ctx, &identity)...)
		id = importID(identity.Cluster, identity.Project, identity.Region, attrs.Text(identity.Service), identity.Port.String())
	}
	locator, err := model.ParseLocator(id, form)
	port, errPort := strconv.ParseUint(locator.Detail, 10, 16)
	if err == nil && (errPort != nil || locator.Workload.Kind != workload.KindService) {
		err = fmt.Errorf("%q does not have the form %s", id, form)
	}
	resp.Diagnostics.Append(attrs.Errors(invalidImportID, err)...)
	cluster := attrs.StringOrNull(string(locator.Cluster))
	conn, ok := r.connect(ctx, cluster, noIgnore, &resp.Diagnostics)
	if !ok {
		return
	}
	var spec groups.Spec
	var status groups.Status
	region, err := conn.finder().Region(ctx, locator.Region)
	if err == nil {
		spec, err = conn.manager().Find(ctx, region, locator.Workload.Name, int32(port))
	}
	if err == nil {
		status, err = conn.manager().Observe(ctx, spec, snapshot.Shared)
	}
	if resp.Diagnostics.Append(attrs.Errors("Cannot import the endpoint groups", err)...); err != nil {
		return
	}
	state := conn.seeing(groupsModel{
		Service: types.StringValue(spec.Service.String()), Port: types.Int32Value(spec.Port), Subnetwork: types.StringValue(spec.Subnetwork.String()),
		Name: types.StringValue(spec.Name), Zones: attrs.StringSet(spec.Zones), Project: types.StringValue(spec.Project), Cluster: cluster,
		Ignore: noIgnore, ForceDestroy: types.BoolValue(false), Timeouts: attrs.NoTimeouts(ctx), Unused: attrs.StringList(nil),
	}, spec, status)
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity(spec))...)
}
