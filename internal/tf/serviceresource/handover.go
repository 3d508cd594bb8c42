package serviceresource

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/handover"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
)

var (
	_ resource.ResourceWithModifyPlan     = (*handoverResource)(nil)
	_ resource.ResourceWithValidateConfig = (*handoverResource)(nil)
)

const cannotHandOver = "Cannot hand the address over"

type handoverResource struct {
	clients  *clients.Set
	dialects dialect.Set
	turns    *handover.Turns
}

func (*handoverResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_address_handover"
}

func (r *handoverResource) mover() handover.Mover {
	return handover.Mover{Dialects: r.dialects, Pace: assignment.DefaultPace, Notes: &dialect.Notes{}, Turns: r.turns}
}

// connect gives each candidate its cluster. It reports whether all the connections are known.
func (r *handoverResource) connect(ctx context.Context, candidates []handover.Candidate) (known bool) {
	known = true
	for i := range candidates {
		c := &candidates[i]
		c.Cluster, c.Unconnected = r.clients.ClusterNamed(ctx, c.ClusterName)
		known = known && !errors.Is(c.Unconnected, clients.ErrUnknown)
	}
	return known
}

func (r *handoverResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config handoverModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(config.validate(ctx, r.dialects)...)
	}
}

func (r *handoverResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var plan, prior handoverModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if !req.State.Raw.IsNull() {
		resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	}
	memory := attrs.ReadPrivate[handoverMemory](ctx, req.Private, handoverMemoryKey, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	plan = plan.planned(ctx, prior)
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
	if !req.Config.Raw.IsFullyKnown() {
		return
	}
	resp.Diagnostics.Append(r.declare(plan.spec(r.dialects))...)
	if memory.Drifted || !attrs.Settle(req, resp) {
		resp.Diagnostics.Append(r.check(ctx, plan.specAfter(prior, r.dialects))...)
	}
}

// declare tells the run what the resource sets. Several handovers may share a candidate, but not an address or the active one.
func (r *handoverResource) declare(spec handover.Spec) diag.Diagnostics {
	var shared, own []string
	for _, c := range spec.Candidates {
		shared = append(shared, addressClaim(c.Location()))
		if c.Key == spec.Active {
			own = append(own, "what is handed to "+c.String())
		}
	}
	for _, addr := range spec.Addresses {
		own = append(own, "the holder of "+addr.String())
	}
	claims := &r.clients.Siblings.Claims
	return attrs.Errors(cannotHandOver, errors.Join(
		claims.Declare("any handover", siblings.Sets, shared...),
		claims.Declare(fmt.Sprint(spec.Addresses, own), siblings.Sets, own...),
	))
}

// check is an early warning. The apply checks again, on fresh reads.
func (r *handoverResource) check(ctx context.Context, spec handover.Spec) diag.Diagnostics {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	known := r.connect(ctx, spec.Candidates)
	if !known {
		return nil
	}
	mover := r.mover()
	err := mover.Check(ctx, spec)
	if _, refused := errors.AsType[*refusal.Error](err); err == nil || refused {
		return attrs.PlanResult(cannotHandOver, mover.Notes.Warnings(), err)
	}
	return attrs.Warnings(refusal.Warning{
		Summary: "Cannot check the handover before the apply",
		Detail:  fmt.Sprintf("The provider could not check the handover: %v. The apply checks again before it moves anything.", err),
	})
}

// Create saves no state after a failure, so the next apply starts again instead of replacing a tainted resource.
func (r *handoverResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan handoverModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, handoverTimeout, &resp.Diagnostics)
	defer cancel()
	resp.Diagnostics.Append(r.apply(ctx, plan, plan.spec(r.dialects), &resp.State, resp.Private)...)
}

func (r *handoverResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, prior handoverModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	if resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Update, handoverTimeout, &resp.Diagnostics)
	defer cancel()
	resp.Diagnostics.Append(r.apply(ctx, plan, plan.specAfter(prior, r.dialects), &resp.State, resp.Private)...)
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(r.release(ctx, prior, plan.dropped(prior, r.dialects))...)
	}
}

func (r *handoverResource) apply(ctx context.Context, plan handoverModel, spec handover.Spec, state *tfsdk.State, private attrs.PrivateState) diag.Diagnostics {
	var diags diag.Diagnostics
	spec.Secured = attrs.ReadPrivate[handoverMemory](ctx, private, handoverMemoryKey, &diags).Secured
	r.connect(ctx, spec.Candidates)
	mover := r.mover()
	status, err := mover.Apply(ctx, spec)
	diags.Append(attrs.Warnings(mover.Notes.Warnings()...)...)
	if err != nil {
		return append(diags, attrs.Errors(cannotHandOver, err)...)
	}
	attrs.StorePrivate(ctx, private, handoverMemoryKey, handoverMemory{Secured: status.Secured}, &diags)
	return append(diags, state.Set(ctx, plan.with(status))...)
}

// Read never removes the resource. A candidate that is gone is work for the next apply.
func (r *handoverResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state handoverModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	memory := attrs.ReadPrivate[handoverMemory](ctx, req.Private, handoverMemoryKey, &resp.Diagnostics)
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	spec := state.spec(r.dialects)
	known := r.connect(ctx, spec.Candidates)
	if resp.Diagnostics.HasError() || !known {
		return
	}
	mover := r.mover()
	status, err := mover.Observe(ctx, spec)
	if err != nil {
		resp.Diagnostics.AddWarning("Cannot refresh a handover", fmt.Sprintf("The provider could not read every candidate for %s: %v. The state keeps what was last known.", state.ID.ValueString(), err))
		return
	}
	resp.Diagnostics.Append(attrs.Warnings(append(status.Drift, mover.Notes.Warnings()...)...)...)
	memory.Drifted = len(status.Drift) > 0
	attrs.StorePrivate(ctx, resp.Private, handoverMemoryKey, memory, &resp.Diagnostics)
	resp.Diagnostics.Append(resp.State.Set(ctx, state.with(status))...)
}

func (r *handoverResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state handoverModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	if resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := attrs.WithTimeout(ctx, state.Timeouts.Delete, handoverTimeout, &resp.Diagnostics)
	defer cancel()
	resp.Diagnostics.Append(r.release(ctx, state, state.spec(r.dialects).Candidates)...)
}

// release gives up the provider's fields on some candidates of a state.
func (r *handoverResource) release(ctx context.Context, state handoverModel, candidates []handover.Candidate) diag.Diagnostics {
	var diags diag.Diagnostics
	r.connect(ctx, candidates)
	mover := r.mover()
	for _, c := range candidates {
		// A cluster that has left the provider's configuration is no longer Terraform's to change.
		if !errors.Is(c.Unconnected, clients.ErrNoSuchCluster) {
			diags.Append(explainRelease(ctx, c.Location(), mover.Release(ctx, c, addressesOf(state.Addresses)))...)
		}
	}
	return append(diags, attrs.Warnings(mover.Notes.Warnings()...)...)
}
