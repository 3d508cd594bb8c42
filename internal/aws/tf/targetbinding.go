package tf

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/binding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var (
	_ resource.ResourceWithIdentity    = (*targetBindingResource)(nil)
	_ resource.ResourceWithImportState = (*targetBindingResource)(nil)
	_ resource.ResourceWithModifyPlan  = (*targetBindingResource)(nil)
	_ resource.ResourceWithMoveState   = (*targetBindingResource)(nil)
)

type targetBindingResource struct {
	configured
}

func (*targetBindingResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_aws_target_binding"
	resp.ResourceBehavior.MutableIdentity = true // A move makes another TargetGroupBinding.
}

func (r *targetBindingResource) binder(ctx context.Context, diags *diag.Diagnostics) binding.GroupBinder {
	return binding.GroupBinder{Keeper: r.keeper(r.client(ctx, diags)), Turns: r.account(ctx, diags).turns}
}

func (r *targetBindingResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var config, plan, state targetBindingModel
	exists := !req.State.Raw.IsNull()
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if exists {
		resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	}
	if resp.Diagnostics.HasError() {
		return
	}
	plan.InSync = types.BoolValue(true)
	stays := exists && targetGroupFormat.Same(plan.TargetGroupARN, state.TargetGroupARN)
	if stays {
		plan = plan.withResults(config, state)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
	resp.Diagnostics.Append(attrs.Warnings(admissionCautions(config.AllowFrom, state.AllowFrom, exists)...)...)
	if stays && !state.InSync.ValueBool() {
		drift := attrs.ReadPrivate[binding.Drift](ctx, req.Private, driftKey, &resp.Diagnostics)
		resp.Diagnostics.Append(attrs.Warnings(drift.Warning(state.spec(), !plan.changesOnlyBehaviour(state)))...)
	}
	if !plan.Cluster.Equal(state.Cluster) {
		resp.Diagnostics.Append(r.checkClusterName(ctx, plan.Cluster)...)
	}
	if settled := attrs.Settle(req, resp); !settled && req.Config.Raw.IsFullyKnown() && (!stays || !plan.changesOnlyBehaviour(state)) {
		r.check(ctx, plan, state, &resp.Diagnostics)
	}
}

// check only warns of what is wrong with an existing binding. An error would keep it from being destroyed.
func (r *targetBindingResource) check(ctx context.Context, plan, state targetBindingModel, diags *diag.Diagnostics) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	client := r.clientIfKnown(ctx, diags)
	if client == nil {
		return
	}
	b := binding.GroupBinder{Keeper: r.keeper(client)}
	_, err := b.CheckGroup(ctx, plan.spec())
	if targetGroupFormat.Same(plan.TargetGroupARN, state.TargetGroupARN) {
		err = refusal.Map(errors.Join(err, b.CheckSuccessor(ctx, plan.spec(), state.spec())), warnAtPlan)
	}
	diags.Append(attrs.PlanErrors(cannotCheckBinding, err)...)
}

func (r *targetBindingResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan targetBindingModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	limited, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, bindingTimeout, &resp.Diagnostics)
	defer cancel()
	b := r.binder(ctx, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	var out binding.GroupResult
	err := r.clients.Siblings.Take(limited, func() (err error) {
		out, err = b.Create(limited, plan.spec())
		return err
	})
	resp.Diagnostics.Append(attrs.Warnings(out.Warnings...)...)
	resp.Diagnostics.Append(attrs.Errors("Cannot create the binding", err)...)
	if out.Done {
		state := plan.applied(out.Spec)
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	}
}

func (r *targetBindingResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var state targetBindingModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	client := r.clientIfKnown(ctx, &resp.Diagnostics)
	if client == nil || resp.Diagnostics.HasError() {
		return
	}
	b := binding.GroupBinder{Keeper: r.keeper(client)}
	group, err := b.Group(ctx, state.spec())
	if err != nil {
		resp.Diagnostics.Append(attrs.Errors("Cannot read the target group", err)...)
		return
	}
	live, err := b.Read(ctx, state.spec(), group)
	if err != nil {
		resp.Diagnostics.Append(bindingNotChecked(err)...)
		return
	}
	if live.Name == "" && group.ARN == "" {
		resp.State.RemoveResource(ctx)
		return
	}
	drift := binding.Drift{InCluster: binding.FaultsOfTargets(live, group)}
	state = state.refreshed(live)
	state.InSync = types.BoolValue(len(drift.InCluster) == 0)
	if state.InSync.ValueBool() {
		resp.Diagnostics.Append(attrs.Warnings(b.CheckTargets(ctx, state.spec())...)...)
	}
	attrs.StorePrivate(ctx, resp.Private, driftKey, drift, &resp.Diagnostics)
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
}

func (r *targetBindingResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, state targetBindingModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	limited, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Update, bindingTimeout, &resp.Diagnostics)
	defer cancel()
	b := r.binder(ctx, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	if plan.changesOnlyBehaviour(state) {
		resp.Diagnostics.Append(resp.State.Set(ctx, plan.applied(state.spec()))...)
		return
	}
	out, err := b.Update(limited, plan.spec(), state.spec())
	resp.Diagnostics.Append(attrs.Warnings(out.Warnings...)...)
	resp.Diagnostics.Append(attrs.Errors("Cannot update the binding", err)...)
	// After a move that failed late, only the new TargetGroupBinding is sure to exist. So the state must name that one.
	if out.Done || out.Committed {
		state = plan.applied(out.Spec)
		state.InSync = types.BoolValue(out.Done)
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	}
}

func (r *targetBindingResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state targetBindingModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	ctx, cancel := attrs.WithTimeout(ctx, state.Timeouts.Delete, bindingTimeout, &resp.Diagnostics)
	defer cancel()
	b := r.binder(ctx, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	var warnings []refusal.Warning
	err := r.clients.Siblings.Destroy(state.spec().TargetGroupARN, func() (err error) {
		warnings, err = b.Remove(ctx, state.spec())
		return err
	})
	resp.Diagnostics.Append(attrs.Warnings(warnings...)...)
	resp.Diagnostics.Append(attrs.Errors("Cannot destroy the binding", err)...)
}
