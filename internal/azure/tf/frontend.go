package tf

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var (
	_ resource.ResourceWithIdentity       = (*frontendResource)(nil)
	_ resource.ResourceWithImportState    = (*frontendResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*frontendResource)(nil)
	_ resource.ResourceWithMoveState      = (*frontendResource)(nil)
	_ resource.ResourceWithValidateConfig = (*frontendResource)(nil)
)

type frontendResource struct {
	configured
}

func (*frontendResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_azure_frontend"
}

func (r *frontendResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan frontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Plan, &plan)...)
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	conn, ok := r.connect(ctx, plan.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}

	plan.Token = types.StringValue(string(model.NewToken()))
	found, created := conn.create(ctx, plan.update(plan.Name, conn.ignore), "Cannot create the frontend", resp)
	if !created {
		return
	}

	state := plan.applied(found, claimModel{})
	resp.Diagnostics.Append(attrs.Set(ctx, &resp.State, state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
}

func (r *frontendResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var state frontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &state)...)
	state.memory = loadMemory(ctx, req.Private)
	// OpenTofu sends no identity, and the framework wants one back even for a resource that is gone.
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	r.clients.Siblings.Roster.NoteRefreshed(string(state.token()))
	conn, ok := r.connectIfKnown(ctx, state.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}

	var found observation
	held := state.held(conn.ignore)
	view, err := conn.ViewFor(ctx, held, snapshot.Shared)
	if err == nil {
		found, err = conn.observe(ctx, view, held)
	} else {
		err = api.ExplainRead(err, nil, armid.LoadBalancerType, held.LoadBalancer)
	}
	switch {
	case view == nil && api.NotFound(err):
		resp.Diagnostics.Append(attrs.Warnings(edit.LoadBalancerGone(held.LoadBalancer))...)
		resp.State.RemoveResource(ctx)
	case err == nil && found.Statuses[0].Vanished:
		resp.Diagnostics.Append(state.drift(found, 0)...)
		resp.State.RemoveResource(ctx)
	case err != nil:
		resp.Diagnostics.Append(attrs.Errors("Cannot read the frontend", err)...)
	default:
		refreshed := state.refreshed(found)
		resp.Diagnostics.Append(state.drift(found, 0)...)
		resp.Diagnostics.Append(state.memory.after(found, refreshed.services()).store(ctx, resp.Private)...)
		resp.Diagnostics.Append(attrs.Set(ctx, &resp.State, refreshed)...)
	}
}

func (r *frontendResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, prior frontendModel
	var name types.String
	resp.Diagnostics.Append(attrs.Get(ctx, req.Plan, &plan)...)
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &prior)...)
	prior.memory = loadMemory(ctx, req.Private)
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("name"), &name)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, prior.identity())...)
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Update, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	conn, ok := r.connect(ctx, plan.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}

	const failed = "Cannot update the frontend"
	request := plan.change(name, prior, conn.ignore)
	request.UntaggedAt = loadUntagged(ctx, req.Private)
	result := conn.Apply(ctx, request)
	resp.Diagnostics.Append(attrs.Warnings(result.Warnings...)...)
	resp.Diagnostics.Append(storeUntagged(ctx, resp.Private, result.UntaggedAt)...)
	resp.Diagnostics.Append(attrs.Errors(failed, result.Err)...)
	resp.Diagnostics.Append(attrs.Errors(failed, result.Unfinished)...)
	if resp.Diagnostics.HasError() {
		return
	}
	found, err := conn.observe(ctx, result.View, request)
	resp.Diagnostics.Append(afterWrite(err)...)
	state := plan.applied(found, prior.claimModel)
	resp.Diagnostics.Append(prior.memory.after(found, state.services()).store(ctx, resp.Private)...)
	resp.Diagnostics.Append(attrs.Set(ctx, &resp.State, state)...)
}

func (r *frontendResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state frontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &state)...)
	state.memory = loadMemory(ctx, req.Private)
	ctx, cancel := attrs.WithTimeout(ctx, state.Timeouts.Delete, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	conn, ok := r.connect(ctx, state.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}

	request := state.release(conn.ignore)
	request.UntaggedAt = loadUntagged(ctx, req.Private)
	result := conn.Apply(ctx, request)
	resp.Diagnostics.Append(attrs.Warnings(result.Warnings...)...)
	resp.Diagnostics.Append(attrs.Errors("Cannot destroy the frontend", result.Err)...)
}
