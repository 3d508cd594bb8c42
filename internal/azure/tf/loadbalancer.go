package tf

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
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
	resp.TypeName = req.ProviderTypeName + "_azure_load_balancer"
}

func (r *loadBalancerResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	const failed = "Cannot create the load balancer"
	var plan loadBalancerModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Plan, &plan)...)
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	conn, ok := r.connect(ctx, plan.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}
	request, err := conn.creation(plan)
	resp.Diagnostics.Append(attrs.Errors(failed, err)...)
	if err != nil {
		return
	}

	found, created := conn.create(ctx, request, failed, resp)
	if !created {
		return
	}
	resp.Diagnostics.Append(plan.applied(request.LoadBalancer, found, loadBalancerModel{}).store(ctx, found, memory{}, &resp.State, resp.Private)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, newLoadBalancerIdentity(request.LoadBalancer))...)
}

func (c connection) creation(plan loadBalancerModel) (edit.Request, error) {
	group, err := c.group(plan.Group)
	request := plan.update(group.ID(armid.LoadBalancerType, azureName.Value(plan.Name)), c.ignore)
	request.Own.Create = true
	return request, err
}

func (r *loadBalancerResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var state loadBalancerModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &state)...)
	state.memory = loadMemory(ctx, req.Private)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, newLoadBalancerIdentity(state.id()))...)
	r.clients.Siblings.Roster.NoteRefreshed(string(edit.LoadBalancerToken(state.id())))
	conn, ok := r.connectIfKnown(ctx, state.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}

	var found observation
	view, err := conn.ReadableView(ctx, state.id(), snapshot.Shared)
	if err == nil {
		found, err = conn.observe(ctx, view, state.held(conn.ignore))
	}
	switch {
	case view == nil && api.NotFound(err):
		resp.Diagnostics.Append(attrs.Warnings(edit.LoadBalancerGone(state.id()))...)
		resp.State.RemoveResource(ctx)
	case err != nil:
		resp.Diagnostics.Append(attrs.Errors("Cannot read the load balancer", err)...)
	default:
		if state.Unmanaged.ValueString() != string(ownership.Keep) {
			resp.Diagnostics.Append(attrs.Warnings(found.UncheckedFrontends()...)...)
		}
		resp.Diagnostics.Append(state.drift(found)...)
		resp.Diagnostics.Append(state.refreshed(found).store(ctx, found, state.memory, &resp.State, resp.Private)...)
	}
}

func (r *loadBalancerResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, prior loadBalancerModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Plan, &plan)...)
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &prior)...)
	prior.memory = loadMemory(ctx, req.Private)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, newLoadBalancerIdentity(prior.id()))...)
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Update, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	conn, ok := r.connect(ctx, plan.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}

	request := plan.change(prior, conn.ignore)
	request.UntaggedAt = loadUntagged(ctx, req.Private)
	result := conn.Apply(ctx, request)
	failure := errors.Join(result.Err, result.Unfinished)
	resp.Diagnostics.Append(attrs.Warnings(result.Warnings...)...)
	resp.Diagnostics.Append(storeUntagged(ctx, resp.Private, result.UntaggedAt)...)
	resp.Diagnostics.Append(attrs.Errors("Cannot update the load balancer", failure)...)
	if result.View == nil {
		return
	}

	request.Frontends = result.HeldFrontends()
	found, err := conn.observe(ctx, result.View, request)
	state := plan.applied(prior.id(), found, prior)
	if failure == nil {
		resp.Diagnostics.Append(afterWrite(err)...)
	} else {
		// A new frontend can fail alone, so the state must tell what took effect. The failure is reported already.
		state = state.stillDeclaring(prior)
		state.memory = prior.memory
		found, _ = conn.observe(ctx, result.View, state.held(conn.ignore))
		state = state.refreshed(plan.forgetRemoved(found))
	}
	resp.Diagnostics.Append(state.store(ctx, found, prior.memory, &resp.State, resp.Private)...)
}

// store saves m, and in private state what the observation adds to it.
func (m loadBalancerModel) store(ctx context.Context, o observation, before memory, state *tfsdk.State, private attrs.PrivateState) diag.Diagnostics {
	return append(before.after(o, m.addServices(owners.Known{})).store(ctx, private), attrs.Set(ctx, state, m)...)
}

func (r *loadBalancerResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state loadBalancerModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &state)...)
	state.memory = loadMemory(ctx, req.Private)
	ctx, cancel := attrs.WithTimeout(ctx, state.Timeouts.Delete, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	if conn, ok := r.connect(ctx, state.Ignore, &resp.Diagnostics); ok {
		warnings, err := conn.Destroy(ctx, state.removal(conn.ignore))
		resp.Diagnostics.Append(attrs.Warnings(warnings...)...)
		resp.Diagnostics.Append(attrs.Errors("Cannot destroy the load balancer", err)...)
	}
}
