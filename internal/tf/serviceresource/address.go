package serviceresource

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var (
	_ resource.ResourceWithIdentity       = (*addressResource)(nil)
	_ resource.ResourceWithImportState    = (*addressResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*addressResource)(nil)
	_ resource.ResourceWithValidateConfig = (*addressResource)(nil)
)

type addressResource struct {
	clients  *clients.Set
	dialects dialect.Set
}

func (*addressResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_service_address"
	resp.ResourceBehavior.MutableIdentity = true // An update can name another Service.
}

func (r *addressResource) assigner(ctx context.Context, at workload.Location) (assignment.Assigner, error) {
	client, err := r.clients.ClusterNamed(ctx, at.Cluster)
	return assignment.Assigner{Cluster: client, Dialects: r.dialects, Pace: assignment.DefaultPace, Notes: &dialect.Notes{}}, err
}

func (r *addressResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config addressModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Config, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	resp.Diagnostics.Append(config.target().workloads().CheckOne(path.Empty())...)
	resp.Diagnostics.Append(validateAddresses(ctx, path.Root("addresses"), config.Addresses, controllerFormat(r.dialects).Value(config.Controller))...)
	resp.Diagnostics.Append(validateProbe(config.Probe)...)
}

func (r *addressResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var plan, prior addressModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Plan, &plan)...)
	if !req.State.Raw.IsNull() {
		resp.Diagnostics.Append(attrs.Get(ctx, req.State, &prior)...)
	}
	if resp.Diagnostics.HasError() {
		return
	}
	plan = plan.planned(ctx, prior)
	resp.Diagnostics.Append(attrs.Set(ctx, &resp.Plan, plan)...)
	resp.Diagnostics.Append(r.declare(ctx, plan)...)
	if !attrs.Settle(req, resp) && plan.target().known() {
		resp.Diagnostics.Append(r.check(ctx, plan, prior, req.Config.Raw.IsFullyKnown())...)
	}
}

// declare tells the run which Service the resource writes to. It goes by its
// addresses, so that one resource that is planned twice does not meet itself.
func (r *addressResource) declare(ctx context.Context, plan addressModel) diag.Diagnostics {
	spec := plan.spec(r.dialects)
	if !plan.target().known() || !attrs.FullyKnown(ctx, plan.Addresses, plan.Mode) || !spec.MayWrite() {
		return nil
	}
	err := r.clients.Siblings.Claims.Declare(fmt.Sprint(spec.Addresses), siblings.Sets, addressClaim(plan.location()))
	return attrs.Errors("Cannot give the Service its address", err)
}

// check is an early warning. The apply checks again, on fresh reads. What a move would cost is told
// even while its destination is unknown, as that of a new public IP is.
func (r *addressResource) check(ctx context.Context, plan, prior addressModel, fullyKnown bool) diag.Diagnostics {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	spec := plan.specAfter(prior, r.dialects)
	if !attrs.FullyKnown(ctx, plan.Addresses) {
		spec.Addresses = nil
	}
	assigner, err := r.assigner(ctx, plan.location())
	if err == nil && fullyKnown {
		err = assigner.Check(ctx, spec)
	}
	_, refused := errors.AsType[*refusal.Error](err)
	switch {
	case err == nil:
		cautions := assigner.Cautions(ctx, spec)
		return attrs.Warnings(append(cautions, assigner.Notes.Warnings()...)...)
	case errors.Is(err, clients.ErrUnknown):
		return nil
	case refused || errors.Is(err, workload.ErrNoCluster):
		return attrs.PlanResult("Cannot give the Service its address", assigner.Notes.Warnings(), err)
	}
	return attrs.Warnings(refusal.Warning{
		Summary: "Cannot check the address before the apply",
		Detail:  fmt.Sprintf("The provider could not check %s: %v. The apply checks again before it changes anything.", plan.location(), err),
	})
}

func (r *addressResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan addressModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Plan, &plan)...)
	if resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, addressTimeout, &resp.Diagnostics)
	defer cancel()
	// A failure saves no state, so the next apply starts again instead of replacing a tainted resource.
	if result, ok := r.assign(ctx, plan.location(), plan.spec(r.dialects), &resp.Diagnostics); ok {
		resp.Diagnostics.Append(attrs.Set(ctx, &resp.State, plan.applied(result))...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.identity())...)
	}
}

func (r *addressResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, prior addressModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Plan, &plan)...)
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &prior)...)
	if resp.Diagnostics.HasError() {
		return
	}
	resp.Diagnostics.Append(resp.Identity.Set(ctx, prior.identity())...)
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Update, addressTimeout, &resp.Diagnostics)
	defer cancel()
	result, ok := r.assign(ctx, plan.location(), plan.specAfter(prior, r.dialects), &resp.Diagnostics)
	if !ok {
		return
	}
	if plan.verifies() || plan.location() != prior.location() {
		resp.Diagnostics.Append(r.release(ctx, prior)...)
	}
	resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.identity())...)
	resp.Diagnostics.Append(attrs.Set(ctx, &resp.State, plan.applied(result))...)
}

func (r *addressResource) assign(ctx context.Context, at workload.Location, spec assignment.Spec, diags *diag.Diagnostics) (result assignment.Result, ok bool) {
	assigner, err := r.assigner(ctx, at)
	if err == nil {
		result, err = assigner.Assign(ctx, spec)
	}
	diags.Append(attrs.Warnings(append(result.Warnings, assigner.Notes.Warnings()...)...)...)
	diags.Append(attrs.Errors("Cannot give the Service its address", err)...)
	return result, err == nil
}

func (r *addressResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state addressModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &state)...)
	if resp.Diagnostics.HasError() {
		return
	}
	// OpenTofu sends no identity, and the framework demands one back even for a resource that is gone.
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	result, err := r.observe(ctx, state, &resp.Diagnostics)
	switch {
	case err == nil:
		resp.Diagnostics.Append(attrs.Warnings(result.Drift(state.spec(r.dialects))...)...)
		resp.Diagnostics.Append(attrs.Set(ctx, &resp.State, state.refreshed(result))...)
	case errors.Is(err, assignment.ErrAbsent):
		resp.State.RemoveResource(ctx)
	case errors.Is(err, assignment.ErrNoController):
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("addresses"), addressList(nil))...)
	case !errors.Is(err, clients.ErrUnknown):
		resp.Diagnostics.AddWarning("Cannot refresh a Service's address", fmt.Sprintf("The provider could not read %s: %v. The state keeps what was last known.", state.location(), err))
	}
}

func (r *addressResource) observe(ctx context.Context, state addressModel, diags *diag.Diagnostics) (assignment.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	assigner, err := r.assigner(ctx, state.location())
	if err != nil {
		return assignment.Result{}, err
	}
	result, err := assigner.Observe(ctx, state.spec(r.dialects))
	diags.Append(attrs.Warnings(assigner.Notes.Warnings()...)...)
	return result, err
}

func (r *addressResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state addressModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &state)...)
	if resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := attrs.WithTimeout(ctx, state.Timeouts.Delete, addressTimeout, &resp.Diagnostics)
	defer cancel()
	resp.Diagnostics.Append(r.release(ctx, state)...)
}

func (r *addressResource) release(ctx context.Context, state addressModel) diag.Diagnostics {
	if !state.spec(r.dialects).MayWrite() {
		return nil
	}
	assigner, err := r.assigner(ctx, state.location())
	if err == nil {
		err = assigner.Release(ctx, state.location().Ref)
	}
	return explainRelease(ctx, state.location(), err)
}

// explainRelease only warns of a failure: the values stay either way, and the cluster may be gone already.
// An interrupt is an error, so that the resource stays in the state and the next run finishes the job.
func explainRelease(ctx context.Context, at workload.Location, err error) diag.Diagnostics {
	const failed = "Cannot remove the Service's address from Terraform"
	if err == nil || errors.Is(ctx.Err(), context.Canceled) {
		return attrs.Errors(failed, err)
	}
	return attrs.Warnings(refusal.Warning{
		Summary: failed,
		Detail: fmt.Sprintf("The provider could not update %s: %v. If it still exists, it keeps its address. Its field manager for the address stays %s.",
			at, err, apiserver.FieldManager),
		Cure: "The next server-side apply that changes the address needs --force-conflicts.",
	})
}

func (r *addressResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id := req.ID
	if id == "" && req.Identity != nil {
		var identity addressIdentity
		resp.Diagnostics.Append(req.Identity.Get(ctx, &identity)...)
		id = identity.id()
	}
	at, err := workload.ParseLocation(id, workload.KindGateway)
	if err != nil {
		resp.Diagnostics.Append(attrs.Errors("Invalid import ID", err)...)
		return
	}
	result, err := r.adopt(ctx, at)
	if err != nil {
		resp.Diagnostics.Append(attrs.Errors("Cannot import the Service's address", err)...)
		return
	}
	state := imported(ctx, at, result)
	resp.Diagnostics.Append(attrs.Set(ctx, &resp.State, state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
}

// adopt leaves it to the refresh, which follows each import, to say what could not be checked.
func (r *addressResource) adopt(ctx context.Context, at workload.Location) (assignment.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	assigner, err := r.assigner(ctx, at)
	if err != nil {
		return assignment.Result{}, err
	}
	return assigner.Adopt(ctx, at.Ref)
}
