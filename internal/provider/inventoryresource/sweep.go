package inventoryresource

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

const sweepTimeout = 30 * time.Minute

var (
	_ resource.ResourceWithConfigure  = (*sweepResource)(nil)
	_ resource.ResourceWithModifyPlan = (*sweepResource)(nil)
)

// sweepResource keeps the orphans of its last refresh in the state. A plan
// empties that list, and so shows all that the apply may remove.
type sweepResource struct {
	configured
}

func (*sweepResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_orphan_sweep"
}

func (r *sweepResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var plan, prior sweepModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if !req.State.Raw.IsNull() {
		resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	}
	if resp.Diagnostics.HasError() {
		return
	}
	plan.ID = plan.id(ctx)
	if !req.State.Raw.IsNull() {
		plan = plan.swept(ctx, prior)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
	if resp.Plan.Raw.Equal(req.State.Raw) {
		return
	}

	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	if err := r.checkDeleted(ctx, plan); !errors.Is(err, clients.ErrUnknown) {
		resp.Diagnostics.Append(attrs.PlanErrors("Cannot check that the cluster is deleted", err)...)
	}
}

func (r *sweepResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan sweepModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, sweepTimeout, &resp.Diagnostics)
	defer cancel()
	found, err := r.look(ctx, plan)
	if resp.Diagnostics.Append(attrs.Errors("Cannot look for orphans", err)...); err != nil {
		return
	}
	if plan.ClusterDeleted.ValueBool() {
		resp.Diagnostics.Append(recordEstate(ctx, resp.Private, found)...)
	}
	plan.ID = plan.id(ctx)
	resp.Diagnostics.Append(explain(found)...)
	resp.Diagnostics.Append(resp.State.Set(ctx, plan.showing(found))...)
}

func (r *sweepResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state sweepModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	found, err := r.look(ctx, state)
	switch refused, _ := errors.AsType[*refusal.Error](err); {
	case errors.Is(err, clients.ErrUnknown):
		return
	case errors.Is(err, errNotDeleted):
		// An error here would also stop the plan that turns cluster_deleted off.
		found.Doubts = []string{refused.Detail, refused.Cure}
	case err != nil:
		resp.Diagnostics.Append(attrs.Errors("Cannot look for orphans", err)...)
		return
	case state.ClusterDeleted.ValueBool():
		found = withinEstate(ctx, req.Private, found)
	}
	resp.Diagnostics.Append(explain(found)...)
	resp.Diagnostics.Append(resp.State.Set(ctx, state.showing(found))...)
}

// Update leaves the prior state if it fails, so the orphans stay listed.
func (r *sweepResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, prior sweepModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &prior)...); resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Update, sweepTimeout, &resp.Diagnostics)
	defer cancel()
	var left ownership.Leftovers
	scope, sweep, err := r.open(ctx, plan)
	if listed, _ := plan.partition(prior); err == nil && len(listed) > 0 {
		left, err = scope.sweep(ctx, sweep.Only(listed...))
	}
	if resp.Diagnostics.Append(attrs.Errors("Cannot remove the orphans", err)...); err != nil {
		return
	}
	if plan.ClusterDeleted.ValueBool() && !prior.ClusterDeleted.ValueBool() {
		found, err := scope.leftovers(ctx, sweep)
		if resp.Diagnostics.Append(attrs.Errors("Cannot look for orphans", err)...); err != nil {
			return
		}
		resp.Diagnostics.Append(recordEstate(ctx, resp.Private, found)...)
	}
	for _, orphan := range left.Orphans {
		left.Spared = append(left.Spared, ownership.Spared{Made: orphan, Why: "it was claimed or unproved when its turn came; the next plan lists it again"})
	}
	plan.ID = plan.id(ctx)
	resp.Diagnostics.Append(explain(left)...)
	resp.Diagnostics.Append(resp.State.Set(ctx, plan.swept(ctx, prior))...)
}

// Delete removes nothing.
func (*sweepResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

func (r *sweepResource) look(ctx context.Context, m sweepModel) (ownership.Leftovers, error) {
	scope, sweep, err := r.open(ctx, m)
	if err != nil {
		return ownership.Leftovers{}, err
	}
	return scope.leftovers(ctx, sweep)
}

// open returns the model's scope, and the terms on which to judge it.
func (r *sweepResource) open(ctx context.Context, m sweepModel) (cloud, ownership.Sweep, error) {
	scope, ignore, err := m.open(ctx, r.clients)
	if err == nil {
		err = r.checkDeleted(ctx, m)
	}
	sweep := ownership.Sweep{Ignore: ignore}
	if m.ClusterDeleted.ValueBool() {
		sweep.Deleted = fitsDeletion
	}
	return scope, sweep, err
}

// explain says why anything that may be a leftover is not swept.
func explain(found ownership.Leftovers) diag.Diagnostics {
	var diags diag.Diagnostics
	if len(found.Doubts) > 0 {
		diags.AddWarning("Not swept, for lack of proof", plainParagraphs(found.Doubts))
	}
	lines := make([]string, len(found.Spared))
	for i, spared := range found.Spared {
		lines[i] = fmt.Sprintf("%s stays, because %s", spared.Made, spared.Why)
	}
	if len(lines) > 0 {
		diags.AddWarning("Not swept, because it is still needed", "A controller made these for a Service that was found gone:\n\n"+listing(lines))
	}
	return diags
}
