package tf

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var (
	_ resource.ResourceWithIdentity       = (*serviceFrontendResource)(nil)
	_ resource.ResourceWithImportState    = (*serviceFrontendResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*serviceFrontendResource)(nil)
	_ resource.ResourceWithValidateConfig = (*serviceFrontendResource)(nil)
	_ resource.ResourceWithMoveState      = (*serviceFrontendResource)(nil)
)

type serviceFrontendResource struct {
	configured
}

func (*serviceFrontendResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_azure_service_frontend"
	resp.ResourceBehavior.MutableIdentity = true // An update can name another Service.
}

func (r *serviceFrontendResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	const failed = "Cannot manage the Service's frontend"
	var plan serviceFrontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Plan, &plan)...)
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	conn, ok := r.connect(ctx, plan.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}

	plan.Token = types.StringValue(string(model.NewToken()))
	found, err := conn.await(ctx, plan)
	resp.Diagnostics.Append(attrs.Errors(failed, err)...)
	if err != nil {
		return
	}

	position, result := conn.Retain(ctx, find.PositionOf(found, plan.claimOn(found.Frontend.Address)), frontend.Retention{Ignore: conn.ignore})
	reportCreation(ctx, result, failed, resp)
	if result.Err != nil {
		return
	}
	current, err := conn.observePosition(ctx, position)
	resp.Diagnostics.Append(afterWrite(err)...)
	resp.Diagnostics.Append(attrs.Set(ctx, &resp.State, plan.applied(position, current, serviceFrontendModel{}))...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.identity())...)
}

func (r *serviceFrontendResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var state serviceFrontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	conn, ok := r.connectIfKnown(ctx, state.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}

	if state.workloads().Ref().IsZero() {
		state.Service = conn.serviceOn(ctx, state)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	}
	if state.workloads().Ref().IsZero() {
		return // The update that gives it a Service reads the rest.
	}
	var current observation
	last := state.lastSeen(conn.ignore)
	position, err := find.Follow(ctx, conn.Reader, last, snapshot.Shared)
	if err == nil && position.Held != nil {
		current, err = conn.observePosition(ctx, position)
	}
	switch {
	case err != nil:
		resp.Diagnostics.Append(attrs.Errors("Cannot read the Service's frontend", err)...)
	case position.Held == nil:
		resp.Diagnostics.Append(attrs.Warnings(state.drift(position)...)...)
		resp.State.RemoveResource(ctx)
	default:
		resp.Diagnostics.Append(attrs.Warnings(append(state.drift(position), position.LeftWarning(last.Workload)...)...)...)
		resp.Diagnostics.Append(attrs.Set(ctx, &resp.State, state.refreshed(position, current))...)
	}
}

func (r *serviceFrontendResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	const failed = "Cannot update the Service's frontend"
	var plan, prior serviceFrontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Plan, &plan)...)
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &prior)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, prior.identity())...)
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Update, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	conn, ok := r.connect(ctx, plan.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}
	retention := frontend.Retention{Ignore: conn.ignore, UntaggedAt: loadUntagged(ctx, req.Private)}
	var position find.Position
	var result frontend.Result
	if plan.follows(prior) {
		position, result = conn.RetainAgain(ctx, prior.lastSeen(conn.ignore), plan.claimOn(model.Address{}), retention)
	} else if found, err := conn.await(ctx, plan); err != nil {
		result.Err = err
	} else {
		position, result = conn.Switch(ctx, prior.lastSeen(conn.ignore), found, plan.claimOn(found.Frontend.Address), retention)
	}
	resp.Diagnostics.Append(attrs.Warnings(result.Warnings...)...)
	resp.Diagnostics.Append(storeUntagged(ctx, resp.Private, result.UntaggedAt)...)
	resp.Diagnostics.Append(attrs.Errors(failed, errors.Join(result.Err, result.Unfinished))...)
	// A new token is stored even beside an error, or nothing would know its pin.
	newToken := result.Err == nil && position.Held.Spec.Token != prior.token()
	if resp.Diagnostics.HasError() && !newToken {
		return
	}
	plan.Token = types.StringValue(string(position.Held.Spec.Token))
	if !plan.follows(prior) {
		prior = serviceFrontendModel{Ownership: prior.Ownership}
	}
	current, err := conn.observePosition(ctx, position)
	resp.Diagnostics.Append(afterWrite(err)...)
	resp.Diagnostics.Append(attrs.Set(ctx, &resp.State, plan.applied(position, current, prior))...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.identity())...)
}

func (r *serviceFrontendResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state serviceFrontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &state)...)
	ctx, cancel := attrs.WithTimeout(ctx, state.Timeouts.Delete, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	if conn, ok := r.connect(ctx, state.Ignore, &resp.Diagnostics); ok {
		result := conn.Unpin(ctx, state.lastSeen(conn.ignore), frontend.Retention{Ignore: conn.ignore, UntaggedAt: loadUntagged(ctx, req.Private)})
		resp.Diagnostics.Append(attrs.Warnings(result.Warnings...)...)
		resp.Diagnostics.Append(attrs.Errors("Cannot remove the Service's frontend from Terraform", result.Err)...)
	}
}

// await waits for the frontend of the plan's Service.
func (c connection) await(ctx context.Context, plan serviceFrontendModel) (found owners.Found, err error) {
	query := plan.query()
	if query.Group, err = c.group(plan.Group); err != nil {
		return found, err
	}
	return find.Await(ctx, c.Reader, query)
}

// observePosition observes the Service's frontend or, with none, the load balancer of what is held.
func (c connection) observePosition(ctx context.Context, position find.Position) (observation, error) {
	view, spec := position.Held.View, position.Held.Spec
	if current := position.Current; current != nil {
		view, spec.Address = current.View, current.Frontend.Address
	}
	if view == nil {
		return observation{}, nil
	}
	return c.observe(ctx, view, edit.Request{Frontends: []edit.FrontendSpec{spec}, Ignore: c.ignore})
}
