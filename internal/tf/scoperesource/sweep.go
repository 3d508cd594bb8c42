package scoperesource

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
)

const sweepTimeout = 30 * time.Minute

var _ resource.ResourceWithModifyPlan = (*sweepResource)(nil)

// sweepResource keeps the orphans of its last refresh in the state. A plan
// empties that list, and so shows all that the apply may remove.
type sweepResource struct {
	scopes
}

func (*sweepResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_orphan_sweep"
}

func (r *sweepResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	plan := r.model(ctx, req.Plan, &resp.Diagnostics)
	if !req.State.Raw.IsNull() {
		prior := r.model(ctx, req.State, &resp.Diagnostics)
		plan = plan.swept(ctx, prior)
		if plan.id(ctx).Equal(prior.id(ctx)) {
			resp.Diagnostics.Append(attrs.Warnings(plan.addressWarning(prior)...)...)
		}
	}
	resp.Diagnostics.Append(plan.store(ctx, &resp.Plan)...)
	if !resp.Plan.Raw.Equal(req.State.Raw) {
		resp.Diagnostics.Append(attrs.Errors("Cannot look for orphans", r.checkCluster(ctx, plan.scopeModel))...)
	}
	if resp.Diagnostics.HasError() || resp.Plan.Raw.Equal(req.State.Raw) || !plan.ClusterDeleted.ValueBool() {
		return
	}

	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	plan.recall(ctx, req.Private, &resp.Diagnostics)
	if _, _, err := r.openSweep(ctx, plan); !errors.Is(err, clients.ErrUnknown) {
		resp.Diagnostics.Append(attrs.PlanErrors("Cannot check that the cluster is deleted", err)...)
	}
}

func (r *sweepResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	plan := r.model(ctx, req.Plan, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, sweepTimeout, &resp.Diagnostics)
	defer cancel()
	r.remember(ctx, &plan.scopeModel, resp.Private, &resp.Diagnostics)
	found, err := r.look(ctx, plan)
	resp.Diagnostics.Append(attrs.Errors("Cannot look for orphans", err)...)
	if err != nil {
		return
	}
	if plan.ClusterDeleted.ValueBool() {
		resp.Diagnostics.Append(storeLeft(ctx, resp.Private, found)...)
	}
	resp.State.Raw = req.Plan.Raw
	resp.Diagnostics.Append(lookWarnings(found)...)
	resp.Diagnostics.Append(plan.showing(found).store(ctx, &resp.State)...)
}

func (r *sweepResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := r.model(ctx, req.State, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	r.remember(ctx, &state.scopeModel, resp.Private, &resp.Diagnostics)
	found, err := r.look(ctx, state)
	switch refused, _ := errors.AsType[*refusal.Error](err); {
	case errors.Is(err, clients.ErrUnknown):
		return
	case errors.Is(err, scope.ErrNotDeleted):
		// An error here would also stop the plan that turns cluster_deleted off.
		resp.Diagnostics.Append(attrs.Warnings(refusal.Warning{Summary: refused.Summary, Detail: refused.Detail, Cure: refused.Cure})...)
	case err != nil:
		resp.Diagnostics.Append(attrs.Errors("Cannot look for orphans", err)...)
		return
	case state.ClusterDeleted.ValueBool():
		found = found.Since(loadLeft(ctx, req.Private))
	}
	resp.Diagnostics.Append(lookWarnings(found)...)
	resp.Diagnostics.Append(state.showing(found).store(ctx, &resp.State)...)
}

// Update leaves the prior state if it fails, so the orphans stay listed.
func (r *sweepResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	plan, prior := r.model(ctx, req.Plan, &resp.Diagnostics), r.model(ctx, req.State, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Update, sweepTimeout, &resp.Diagnostics)
	defer cancel()
	r.remember(ctx, &plan.scopeModel, resp.Private, &resp.Diagnostics)
	var left scope.Leftovers
	opened, terms, err := r.openSweep(ctx, plan)
	if listed, _ := plan.partition(prior); err == nil && len(listed) > 0 {
		left, err = opened.Sweep(ctx, r.witness(ctx, plan.scopeModel), terms.Only(listed...))
	}
	resp.Diagnostics.Append(attrs.Errors("Cannot remove the orphans", err)...)
	if err != nil {
		return
	}
	if plan.ClusterDeleted.ValueBool() && !prior.ClusterDeleted.ValueBool() {
		found, err := opened.Leftovers(ctx, r.witness(ctx, plan.scopeModel), terms)
		resp.Diagnostics.Append(attrs.Errors("Cannot look for orphans", err)...)
		if err != nil {
			return
		}
		resp.Diagnostics.Append(storeLeft(ctx, resp.Private, found)...)
	}
	resp.State.Raw = req.Plan.Raw
	resp.Diagnostics.Append(applyWarnings(left)...)
	resp.Diagnostics.Append(plan.swept(ctx, prior).store(ctx, &resp.State)...)
}

// Delete removes nothing.
func (*sweepResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

func (r *sweepResource) look(ctx context.Context, m sweepModel) (scope.Leftovers, error) {
	opened, terms, err := r.openSweep(ctx, m)
	if err != nil {
		return scope.Leftovers{}, err
	}
	return opened.Leftovers(ctx, r.witness(ctx, m.scopeModel), terms)
}

// openSweep returns the model's scope, and the terms on which to judge it. It checks cluster_deleted each time.
func (r *sweepResource) openSweep(ctx context.Context, m sweepModel) (scope.Scope, scope.Terms, error) {
	opened, ignore, err := r.open(ctx, m.scopeModel)
	terms := scope.Terms{Ignore: ignore}
	if err == nil && m.ClusterDeleted.ValueBool() {
		census := r.witness(ctx, m.scopeModel).Census(ctx, snapshot.Fresh)
		terms.Deleted, err = scope.ConfirmDeleted(census, func() (string, error) { return opened.LivingMachine(ctx) })
	}
	return opened, terms, err
}

func lookWarnings(found scope.Leftovers) diag.Diagnostics {
	return append(mergedWarnings(found.Doubts), attrs.Warnings(found.Blocked()...)...)
}

func applyWarnings(left scope.Leftovers) diag.Diagnostics {
	return append(mergedWarnings(slices.Concat(left.Doubts, left.ManualSteps)), attrs.Warnings(left.Skipped()...)...)
}
