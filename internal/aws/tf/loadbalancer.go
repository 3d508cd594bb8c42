package tf

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/nlb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var (
	_ resource.ResourceWithIdentity       = (*loadBalancerResource)(nil)
	_ resource.ResourceWithImportState    = (*loadBalancerResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*loadBalancerResource)(nil)
	_ resource.ResourceWithMoveState      = (*loadBalancerResource)(nil)
	_ resource.ResourceWithValidateConfig = (*loadBalancerResource)(nil)
)

type loadBalancerResource struct {
	configured
}

func (*loadBalancerResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_aws_load_balancer"
	// An adopted load balancer is followed to the one that its re-created Service gets.
	resp.ResourceBehavior.MutableIdentity = true
}

func (*loadBalancerResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config loadBalancerModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(attrs.Errors("Invalid load balancer", config.written().Check())...)
	}
}

// request is what the configuration asks of the load balancer that the state describes.
// For a new resource the state is the zero model. The error is that the ignore rules are unknown.
func (r *loadBalancerResource) request(ctx context.Context, config, state loadBalancerModel) (edit.Request, error) {
	if config.takesDefaultTags(state) {
		config.DefaultTags = mapOrNull(r.defaultsBeside(ctx, config.Tags))
	}
	ignore, err := r.ignore(ctx, config.Ignore)
	return edit.Request{
		Desired:          config.spec(),
		Prior:            state.spec(),
		PriorAnnotations: attrs.TextMap(state.ServiceAnnotations),
		Ignore:           ignore,
		Listed:           attrs.Listed(config.Unmanaged, state.UnmanagedEntries, entryKey),
		Witness:          r.clients.Witness(ctx),
	}, err
}

func (r *loadBalancerResource) removal(ctx context.Context, state loadBalancerModel) (nlb.Removal, error) {
	request, err := r.request(ctx, state, state)
	request.Desired = edit.Spec{}
	return nlb.Removal{Request: request, Force: state.ForceDestroy.ValueBool()}, err
}

func (r *loadBalancerResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	const failed = "Cannot create the load balancer"
	var config, plan loadBalancerModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	limited, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, loadBalancerTimeout, &resp.Diagnostics)
	defer cancel()
	writer := r.account(ctx, &resp.Diagnostics).writer
	request, err := r.request(ctx, config, loadBalancerModel{})
	resp.Diagnostics.Append(attrs.Errors(failed, err)...)
	if resp.Diagnostics.HasError() {
		return
	}

	var result nlb.Result
	err = r.clients.Siblings.Take(limited, func() (err error) {
		result, err = writer.Create(limited, request)
		return err
	})
	resp.Diagnostics.Append(attrs.Warnings(result.Warnings...)...)
	resp.Diagnostics.Append(attrs.Errors(failed, err)...)
	if result.LoadBalancer.ARN == "" {
		return
	}
	if result.Adopted {
		request = request.Adopting()
	}
	// Beside an error, this state is of a load balancer that the call itself made, so tainting it is safe.
	seen := observeAfterWrite(limited, writer.Client, result.LoadBalancer, request, &resp.Diagnostics)
	state := plan.applied(request.Desired, seen, loadBalancerModel{})
	attrs.StorePrivate(ctx, resp.Private, lastReadKey, seen.LastRead, &resp.Diagnostics)
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
}

// observeAfterWrite only warns if it fails, since an error would taint what was written well.
func observeAfterWrite(ctx context.Context, client *api.Client, lb model.LoadBalancer, request edit.Request, diags *diag.Diagnostics) nlb.Observation {
	if diags.HasError() {
		return withoutFurtherReads(lb)
	}
	request.Memory = request.MemoryAfter()
	request.Prior, request.Listed = request.Desired, nil
	seen, err := nlb.Observe(ctx, client, lb, request, snapshot.Fresh)
	if err != nil {
		diags.AddWarning("Load balancer not fully read",
			fmt.Sprintf("The change was made, but the provider could not read the result: %v. The next refresh updates the state.", err))
		return withoutFurtherReads(lb)
	}
	return seen
}

func (r *loadBalancerResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var state loadBalancerModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	// OpenTofu sends no identity, and the framework demands one back on every path.
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	r.clients.Siblings.Roster.NoteRefreshed(string(state.arn()))
	client := r.clientIfKnown(ctx, &resp.Diagnostics)
	if client == nil || resp.Diagnostics.HasError() {
		return
	}

	lb, err := nlb.Refresh(ctx, client, referenceFormat.Value(state.ARN), state.spec(), state.holder())
	if errors.Is(err, api.ErrNotFound) {
		if !state.holder().IsZero() {
			resp.Diagnostics.AddWarning("The controller's load balancer is gone", fmt.Sprintf(
				"Load balancer %q is gone. This is normal when its Service was deleted. If this resource is still in your configuration, "+
					"the next apply creates a new load balancer on the same addresses. If a new Service has those addresses by then, the apply adopts its load balancer.", state.LoadBalancerName.ValueString()))
		}
		resp.State.RemoveResource(ctx)
		return
	}
	if err == nil {
		lb, err = nlb.WithAttributes(ctx, client, lb, state.spec())
	}
	memory := attrs.ReadPrivate[edit.Memory](ctx, req.Private, memoryKey, &resp.Diagnostics)
	var seen nlb.Observation
	if err == nil {
		resp.Diagnostics.Append(attrs.Warnings(lb.HealthWarnings()...)...)
		state, seen, err = r.observe(ctx, client, state.refreshed(lb), lb, memory)
	}
	resp.Diagnostics.Append(attrs.Errors("Cannot read the load balancer", err)...)
	if err == nil {
		r.clients.Siblings.Roster.NoteRefreshed(string(state.arn())) // It may be a successor's.
		attrs.StorePrivate(ctx, resp.Private, memoryKey, seen.Memory, &resp.Diagnostics)
		attrs.StorePrivate(ctx, resp.Private, lastReadKey, seen.LastRead, &resp.Diagnostics)
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	}
}

// observe sets a state's computed attributes from the shared reads.
func (r *loadBalancerResource) observe(
	ctx context.Context, client *api.Client, state loadBalancerModel, lb model.LoadBalancer, memory edit.Memory,
) (loadBalancerModel, nlb.Observation, error) {
	if lb.Origin().IsZero() || !state.LendTo.IsNull() {
		state.DefaultTags = r.refreshDefaultTags(ctx, state.DefaultTags, state.Tags, lb.Tags)
	}
	request, unknownRules := r.request(ctx, state, state)
	request.Desired, request.Memory = request.Prior, memory
	seen, err := nlb.Observe(ctx, client, lb, request, snapshot.Shared)
	if unknownRules != nil {
		seen.Unmanaged = nil // A rule that is not known yet may cover any of them.
	}
	return state.observed(seen), seen, err
}

func (r *loadBalancerResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	const failed = "Cannot update the load balancer"
	var config, plan, state loadBalancerModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	limited, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Update, loadBalancerTimeout, &resp.Diagnostics)
	defer cancel()
	writer := r.account(ctx, &resp.Diagnostics).writer
	request, err := r.request(ctx, config, state)
	resp.Diagnostics.Append(attrs.Errors(failed, err)...)
	if resp.Diagnostics.HasError() {
		return
	}

	request.Memory = attrs.ReadPrivate[edit.Memory](ctx, req.Private, memoryKey, &resp.Diagnostics)
	attrs.StorePrivate(ctx, resp.Private, memoryKey, request.MemoryAfter(), &resp.Diagnostics)

	var result nlb.Result
	err = r.clients.Siblings.Update(limited, func() (err error) {
		result, err = writer.Update(limited, state.arn(), request)
		return err
	})
	resp.Diagnostics.Append(attrs.Warnings(result.Warnings...)...)
	resp.Diagnostics.Append(attrs.Errors(failed, err)...)
	var seen nlb.Observation
	switch lb := result.LoadBalancer; {
	case err == nil:
		seen = observeAfterWrite(limited, writer.Client, lb, request, &resp.Diagnostics)
		if seen.Annotations != nil {
			attrs.StorePrivate(ctx, resp.Private, memoryKey, seen.Memory, &resp.Diagnostics)
		}
		state = plan.applied(request.Desired, seen, state)
	case lb.ARN != "":
		state = state.interrupted(plan, result.Gained(request.Desired), lb)
	}
	// After a failure there is no last read, since the earlier one is out of date.
	attrs.StorePrivate(ctx, resp.Private, lastReadKey, seen.LastRead, &resp.Diagnostics)
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}

func (r *loadBalancerResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	const failed = "Cannot destroy the load balancer"
	var state loadBalancerModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	ctx, cancel := attrs.WithTimeout(ctx, state.Timeouts.Delete, loadBalancerTimeout, &resp.Diagnostics)
	defer cancel()
	writer := r.account(ctx, &resp.Diagnostics).writer
	removal, err := r.removal(ctx, state)
	resp.Diagnostics.Append(attrs.Errors(failed, err)...)
	if resp.Diagnostics.HasError() {
		return
	}

	var warnings []refusal.Warning
	err = r.clients.Siblings.Destroy(string(state.arn()), func() (err error) {
		warnings, err = writer.Delete(ctx, state.arn(), removal)
		return err
	})
	resp.Diagnostics.Append(attrs.Warnings(warnings...)...)
	resp.Diagnostics.Append(attrs.Errors(failed, err)...)
}
