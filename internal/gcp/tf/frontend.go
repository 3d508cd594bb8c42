package tf

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/reservation"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var (
	_ resource.ResourceWithIdentity       = (*frontendResource)(nil)
	_ resource.ResourceWithImportState    = (*frontendResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*frontendResource)(nil)
	_ resource.ResourceWithValidateConfig = (*frontendResource)(nil)
)

type frontendResource struct {
	configured
}

func (*frontendResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_gcp_service_frontend"
	resp.ResourceBehavior.MutableIdentity = true // An update can name another Service.
}

func (r *frontendResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan frontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Plan, &plan)...)
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	if state, identity, ok := r.apply(ctx, plan, frontendModel{}, &resp.Diagnostics); ok {
		resp.Diagnostics.Append(attrs.Set(ctx, &resp.State, state)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, identity)...)
	}
}

func (r *frontendResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, prior frontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.Plan, &plan)...)
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &prior)...)
	ctx, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Update, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	if state, identity, ok := r.apply(ctx, plan, prior, &resp.Diagnostics); ok {
		resp.Diagnostics.Append(attrs.Set(ctx, &resp.State, state)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, identity)...)
	}
}

// apply is a create, with the zero prior, or an update.
func (r *frontendResource) apply(ctx context.Context, plan, prior frontendModel, diags *diag.Diagnostics) (state frontendModel, identity queryModel, ok bool) {
	conn, ok := r.connect(ctx, plan.Cluster, plan.Ignore, diags)
	if !ok {
		return state, identity, false
	}
	q, err := conn.queryOf(ctx, plan.queryModel)
	var p frontend.Position
	var retained *model.Object
	if err == nil {
		plan.queryModel = plan.in(q.Region)
		p, retained, err = conn.reach(ctx, q, plan, prior)
	}
	if diags.Append(attrs.Errors("Cannot manage the Service's frontend", err)...); err != nil {
		return state, identity, false
	}
	if name := addressName.Value(plan.AddressName); retained != nil && name != "" && name != retained.ID.Name && retained.ID != prior.retained().ID {
		diags.Append(attrs.Warnings(refusal.Warning{
			Summary: "The address is reserved under another name",
			Detail:  fmt.Sprintf("%s was reserved already, as %q. That keeps it, so the provider did not use the name %q.", retained.IP, retained.ID.Name, name),
			Cure:    "Remove address_name. Google cannot rename an address.", Argument: refusal.At("address_name"),
		})...)
	}
	found := prior.seeing(p, retained, conn.ignore)
	found.ID = plan.id(q)
	plan.foundModel = plan.applied(found)
	return plan, newQueryModel(q, attrs.ClusterName.Value(plan.Cluster)), true
}

func (c connection) queryOf(ctx context.Context, m queryModel) (q frontend.Query, err error) {
	q = m.query()
	q.Region, err = c.finder().Region(ctx, q.Region)
	return q, err
}

// reach finds the frontend, and retains its address unless one is retained already. It waits only for a Service that is new to the resource.
func (c connection) reach(ctx context.Context, q frontend.Query, plan, prior frontendModel) (p frontend.Position, retained *model.Object, err error) {
	follows, last := plan.names(prior.queryModel), prior.retained()
	if follows {
		q = prior.lastSeen(q)
	}
	switch {
	case follows && !plan.retains():
		p, err = c.finder().Look(ctx, q, snapshot.Fresh)
		return p, nil, err
	case follows && !last.ID.IsZero():
		if p, err = c.finder().Look(ctx, q, snapshot.Fresh); err != nil {
			return p, nil, err
		}
		if retained = last.Find(p); retained == nil {
			return p, nil, &refusal.Error{
				Summary: "The retained address is no longer reserved", Detail: fmt.Sprintf("Somebody deleted %s after the plan was made.", last.ID),
				Cure: "Plan again, without -refresh=false.", Argument: refusal.At("retain"),
			}
		}
		return p, retained, plan.checkRename(prior)
	case !plan.retains():
		p, err = c.finder().Await(ctx, q)
		return p, nil, err
	}
	how := frontend.Retention{Name: addressName.Value(plan.AddressName), Shown: attrs.Address.Value(plan.IP), Ignore: c.ignore}
	p, reserved, err := c.finder().AwaitAndRetain(ctx, &c.Reserver, q, how)
	return p, &reserved, err
}

func (r *frontendResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var state frontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &state)...)
	conn, ok := r.connectIfKnown(ctx, state.Cluster, state.Ignore, &resp.Diagnostics)
	if !ok || !conn.whole {
		return
	}
	q, err := conn.queryOf(ctx, state.queryModel)
	var p frontend.Position
	if err == nil {
		p, err = conn.finder().Look(ctx, state.lastSeen(q), snapshot.Shared)
	}
	if resp.Diagnostics.Append(attrs.Errors("Cannot read the Service's frontend", err)...); err != nil {
		return
	}
	last := state.retained()
	retained := last.Find(p)
	resp.Diagnostics.Append(attrs.Warnings(p.Warnings(q, last, retained)...)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, newQueryModel(q, attrs.ClusterName.Value(state.Cluster)))...)
	isGone := p.Presence == workload.Absent || errors.Is(p.Doubt, workload.ErrNoCluster)
	if p.Rule == nil && retained == nil && isGone {
		resp.State.RemoveResource(ctx)
		return
	}
	if retained == nil && state.retains() {
		state.Retain = types.StringValue(string(frontend.RetainNone))
	}
	state.foundModel = state.seeing(p, retained, conn.ignore)
	resp.Diagnostics.Append(attrs.Set(ctx, &resp.State, state)...)
}

func (r *frontendResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state frontendModel
	resp.Diagnostics.Append(attrs.Get(ctx, req.State, &state)...)
	last := state.retained()
	if !state.ReleaseOnDestroy.ValueBool() || last.ID.IsZero() {
		return
	}
	if !attrs.ReadPrivate[bool](ctx, req.Private, destroyPlannedKey, &resp.Diagnostics) {
		warning := reservation.StaysReserved(last.ID, last.IP, "a replacement releases nothing")
		warning.Cure = "If the Service still has the address, there is nothing to do. " + warning.Cure
		resp.Diagnostics.Append(attrs.Warnings(warning)...)
		return
	}
	ctx, cancel := attrs.WithTimeout(ctx, state.Timeouts.Delete, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	conn, ok := r.connect(ctx, state.Cluster, state.Ignore, &resp.Diagnostics)
	if !ok {
		return
	}
	why, err := conn.Release(ctx, last.ID, last.IP, conn.witness, conn.ignore)
	resp.Diagnostics.Append(attrs.Errors("Cannot release the address", err)...)
	if err == nil && why != "" {
		resp.Diagnostics.Append(attrs.Warnings(reservation.StaysReserved(last.ID, last.IP, why))...)
	}
}
