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
	_ resource.ResourceWithIdentity    = (*serviceFrontendResource)(nil)
	_ resource.ResourceWithImportState = (*serviceFrontendResource)(nil)
	_ resource.ResourceWithModifyPlan  = (*serviceFrontendResource)(nil)
)

type serviceFrontendResource struct {
	configured
}

func (*serviceFrontendResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_azure_service_frontend"
}

func (r *serviceFrontendResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	const failed = "Cannot take on the Service's frontend"
	var plan serviceFrontendModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	conn, ok := r.connect(ctx, plan.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}

	plan.Token = types.StringValue(string(model.NewToken()))
	query, err := plan.query(), error(nil)
	var found owners.Found
	if query.Group, err = conn.group(plan.Group); err == nil {
		found, err = find.Await(ctx, conn.Reader, query)
	}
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
	resp.Diagnostics.Append(resp.State.Set(ctx, plan.applied(position, current, serviceFrontendModel{}))...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.identity())...)
}

func (r *serviceFrontendResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var state serviceFrontendModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	conn, ok := r.connectIfKnown(ctx, state.Ignore, &resp.Diagnostics)
	if !ok {
		return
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
		resp.State.RemoveResource(ctx)
	default:
		resp.Diagnostics.Append(attrs.Warnings(position.LeftWarning(last.Service)...)...)
		resp.Diagnostics.Append(resp.State.Set(ctx, state.refreshed(position, current))...)
	}
}

func (r *serviceFrontendResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	const failed = "Cannot update the Service's frontend"
	var plan, prior serviceFrontendModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, prior.identity())...)
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Update, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	conn, ok := r.connect(ctx, plan.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}
	position, err := find.Again(ctx, conn.Reader, prior.lastSeen(conn.ignore))
	resp.Diagnostics.Append(attrs.Errors(failed, err)...)
	if err != nil {
		return
	}

	before := position.Held.Spec
	position.Held.Spec = plan.claimOn(before.Address)
	position, result := conn.Retain(ctx, position, frontend.Retention{Prior: &before, Ignore: conn.ignore, UntaggedAt: loadUntagged(ctx, req.Private)})
	resp.Diagnostics.Append(attrs.Warnings(result.Warnings...)...)
	resp.Diagnostics.Append(storeUntagged(ctx, resp.Private, result.UntaggedAt)...)
	resp.Diagnostics.Append(attrs.Errors(failed, errors.Join(result.Err, result.Unfinished))...)
	if resp.Diagnostics.HasError() {
		return
	}
	current, err := conn.observePosition(ctx, position)
	resp.Diagnostics.Append(afterWrite(err)...)
	resp.Diagnostics.Append(resp.State.Set(ctx, plan.applied(position, current, prior))...)
}

func (r *serviceFrontendResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state serviceFrontendModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	ctx, cancel := attrs.WithTimeout(ctx, state.Timeouts.Delete, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	if conn, ok := r.connect(ctx, state.Ignore, &resp.Diagnostics); ok {
		result := conn.Unpin(ctx, state.lastSeen(conn.ignore), frontend.Retention{Ignore: conn.ignore, UntaggedAt: loadUntagged(ctx, req.Private)})
		resp.Diagnostics.Append(attrs.Warnings(result.Warnings...)...)
		resp.Diagnostics.Append(attrs.Errors("Cannot let go of the Service's frontend", result.Err)...)
	}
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
