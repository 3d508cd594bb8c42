package tf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/nlb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var (
	_ resource.ResourceWithIdentity       = (*serviceFrontendResource)(nil)
	_ resource.ResourceWithImportState    = (*serviceFrontendResource)(nil)
	_ resource.ResourceWithValidateConfig = (*serviceFrontendResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*serviceFrontendResource)(nil)
)

type serviceFrontendResource struct {
	configured
}

type serviceFrontendModel struct {
	serviceFrontendIdentity
	Timeouts timeouts.Value `tfsdk:"timeouts"`

	ID   types.String `tfsdk:"id"`
	ARN  types.String `tfsdk:"arn"`
	Name types.String `tfsdk:"name"`
	frontendResults
}

type serviceFrontendIdentity struct {
	ClusterName types.String `tfsdk:"cluster_name"`
	workloadModel
}

func newServiceFrontendIdentity(query find.Query) serviceFrontendIdentity {
	return serviceFrontendIdentity{ClusterName: types.StringValue(query.Cluster), workloadModel: newWorkloadModel(query)}
}

func (i serviceFrontendIdentity) query() find.Query {
	query := i.workloadQuery()
	query.Cluster = clusterFormat.Value(i.ClusterName)
	return query
}

// canonical is the same however the arguments are spelled, as an identity must be.
func (i serviceFrontendIdentity) canonical() serviceFrontendIdentity {
	return newServiceFrontendIdentity(i.query())
}

func (i serviceFrontendIdentity) id() string { return i.query().ID() }

func (m serviceFrontendModel) observed(seen nlb.Observation) serviceFrontendModel {
	m.ID, m.ARN, m.Name = types.StringValue(m.id()), types.StringValue(string(seen.ARN)), types.StringValue(seen.Name)
	prior := m.Ownership
	m.frontendResults = newFrontendResults(seen)
	m.Ownership = attrs.InOrderOf(prior, m.Ownership, entryKey)
	return m
}

func (*serviceFrontendResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_aws_service_frontend"
}

// ModifyPlan keeps every result known through an update, which can only be one of the timeouts.
func (*serviceFrontendResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.State.Raw.IsNull() || req.Plan.Raw.IsNull() {
		return
	}
	var plan, state serviceFrontendModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	if !resp.Diagnostics.HasError() && plan.serviceFrontendIdentity == state.serviceFrontendIdentity {
		state.Timeouts = plan.Timeouts
		resp.Diagnostics.Append(resp.Plan.Set(ctx, state)...)
	}
}

func (r *serviceFrontendResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan serviceFrontendModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	limited, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, frontendTimeout, &resp.Diagnostics)
	defer cancel()
	client := r.client(ctx, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}

	lb, err := await(limited, r.clients, client, plan.query())
	var seen nlb.Observation
	if err == nil {
		seen, err = r.look(limited, client, lb, snapshot.Fresh)
	}
	resp.Diagnostics.Append(attrs.Errors("Cannot find the controller's load balancer", err)...)
	if err == nil {
		resp.Diagnostics.Append(attrs.Warnings(plan.query().WarnIfLeftOver(ctx, r.clients.Witness(ctx), lb)...)...)
		resp.Diagnostics.Append(resp.State.Set(ctx, plan.observed(seen))...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.canonical())...)
	}
}

func (r *serviceFrontendResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var state serviceFrontendModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.canonical())...)
	client := r.clientIfKnown(ctx, &resp.Diagnostics)
	if client == nil || resp.Diagnostics.HasError() {
		return
	}

	lb, err := state.find(ctx, client, r.clients.Witness(ctx), &resp.Diagnostics)
	if errors.Is(err, api.ErrNotFound) {
		resp.State.RemoveResource(ctx)
		return
	}
	var seen nlb.Observation
	if err == nil {
		seen, err = r.look(ctx, client, lb, snapshot.Shared)
	}
	resp.Diagnostics.Append(attrs.Errors("Cannot read the controller's load balancer", err)...)
	if err == nil {
		resp.Diagnostics.Append(attrs.Warnings(state.query().WarnIfLeftOver(ctx, r.clients.Witness(ctx), lb)...)...)
		resp.Diagnostics.Append(resp.State.Set(ctx, state.observed(seen))...)
	}
}

// find stays with the load balancer in the state when a second one turns up. An
// error here would stop every plan, also the one that removes the other.
func (m serviceFrontendModel) find(ctx context.Context, client *api.Client, witness workload.Witness, diags *diag.Diagnostics) (model.LoadBalancer, error) {
	arn := model.ARN(m.ARN.ValueString())
	known := model.Reference{ARN: arn, Region: arn.Region()}
	query, sure := m.query().AsTagged(ctx, witness, snapshot.Shared)
	lb, err := find.LoadBalancer(ctx, client, query, snapshot.Shared)
	if errors.Is(err, api.ErrNotFound) {
		// In another region or account it is not gone, and asking for the ARN says so.
		last, elsewhere := client.LoadBalancer(ctx, known, snapshot.Shared)
		if !sure {
			return last, elsewhere // Its tags may name a group or a generated Service.
		}
		return lb, cmp.Or(elsewhere, err)
	}
	if !errors.Is(err, find.ErrAmbiguous) {
		return lb, err
	}
	matches, _ := find.Matching(ctx, client, query, snapshot.Shared) // This is the read that Find just made.
	at := slices.IndexFunc(matches, known.Matches)
	if at < 0 {
		return lb, err
	}
	diags.AddWarning("More than one load balancer matches", fmt.Sprintf("%v\n\nThis resource keeps using load balancer %q.", err, matches[at].Name))
	return client.WithListeners(ctx, matches[at], snapshot.Shared)
}

func (*serviceFrontendResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan serviceFrontendModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.canonical())...)
}

// Delete only forgets: the load balancer is its controller's.
func (*serviceFrontendResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {
}

func (r *serviceFrontendResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	id, frontendNLB := req.ID, false
	if id == "" && req.Identity != nil {
		var identity serviceFrontendIdentity
		resp.Diagnostics.Append(req.Identity.Get(ctx, &identity)...)
		id = identity.ClusterName.ValueString() + "/" + identity.workloads().ID()
		frontendNLB = identity.FrontendNLB.ValueBool()
	}
	query, err := find.ParseID(id, otherKinds...)
	query.FrontendNLB = query.FrontendNLB || frontendNLB && query.IsForIngress()
	resp.Diagnostics.Append(attrs.Errors("Invalid import ID", err)...)
	client := r.client(ctx, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}

	tagged, _ := query.AsTagged(ctx, r.clients.Witness(ctx), snapshot.Shared)
	lb, err := find.LoadBalancer(ctx, client, tagged, snapshot.Shared)
	var state serviceFrontendModel
	if err == nil {
		state, err = r.imported(ctx, client, query, lb)
	}
	resp.Diagnostics.Append(attrs.Errors("Cannot import the controller's load balancer", err)...)
	if err == nil {
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, state.canonical())...)
	}
}

func (r *serviceFrontendResource) imported(ctx context.Context, client *api.Client, query find.Query, lb model.LoadBalancer) (serviceFrontendModel, error) {
	seen, err := r.look(ctx, client, lb, snapshot.Shared)
	state := serviceFrontendModel{
		serviceFrontendIdentity: newServiceFrontendIdentity(query),
		Timeouts:                attrs.NoTimeouts(ctx),
	}
	return state.observed(seen), err
}
