package tf

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/binding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var (
	_ resource.ResourceWithIdentity       = (*bindingResource)(nil)
	_ resource.ResourceWithImportState    = (*bindingResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*bindingResource)(nil)
	_ resource.ResourceWithValidateConfig = (*bindingResource)(nil)
)

type bindingResource struct {
	configured
}

func (*bindingResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_aws_binding"
}

func (*bindingResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config bindingModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	// Terraform validates again once the values are known.
	if !resp.Diagnostics.HasError() && attrs.FullyKnown(ctx, config.Protocol, config.CertificateARN, config.HealthCheck) {
		resp.Diagnostics.Append(attrs.Errors("Invalid binding", config.spec().Check())...)
	}
}

func (r *bindingResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var config, plan, state bindingModel
	exists := !req.State.Raw.IsNull()
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if exists {
		resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	}
	if resp.Diagnostics.HasError() {
		return
	}

	plan.InSync = types.BoolValue(true)
	if config.ServicePort.IsNull() {
		plan.ServicePort = types.StringUnknown()
		if !plan.Port.IsUnknown() {
			plan.ServicePort = types.StringValue(plan.defaultServicePort())
		}
	}
	if exists {
		plan = plan.withResults(config, state)
		resp.RequiresReplace = plan.replaces(state)
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, replacedKey, privateString(state.TargetGroupARN.ValueString()))...)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
	if len(resp.RequiresReplace) > 0 || attrs.Settle(req, resp) {
		return
	}

	id := state.id()
	if !exists {
		replaced, diags := readReplaced(ctx, req)
		resp.Diagnostics.Append(diags...)
		id = plan.id()
		id.GroupName = replaced.Name()
	}
	if !exists || !plan.changesOnlyBehaviour(state) {
		r.check(ctx, plan, id, &resp.Diagnostics)
	}
}

// check asks AWS alone: the cluster may not exist yet.
func (r *bindingResource) check(ctx context.Context, plan bindingModel, id binding.ID, diags *diag.Diagnostics) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	if client := r.clientIfKnown(ctx, diags); client != nil && attrs.FullyKnown(ctx, plan.LoadBalancerARN, plan.Port) {
		_, err := binding.Check(ctx, client, id, plan.spec(), snapshot.Shared)
		// Terraform makes an ordinary plan before a destroy, so an error about an
		// existing binding would keep it from being taken down.
		if refused, ok := errors.AsType[*refusal.Error](err); ok && !plan.ID.IsUnknown() {
			refused.Live = true
		}
		diags.Append(attrs.PlanErrors("Cannot check the binding", err)...)
	}
}

func (r *bindingResource) binder(ctx context.Context, diags *diag.Diagnostics) binding.Binder {
	ignore, err := r.clients.ProviderIgnore(ctx)
	diags.Append(attrs.Errors("Cannot read the ignore rules", err)...)
	return binding.Binder{AWS: r.client(ctx, diags), Turns: r.account(ctx, diags).turns, Cluster: r.clients.Cluster, Ignore: ignore}
}

func (r *bindingResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan bindingModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	limited, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Create, bindingTimeout, &resp.Diagnostics)
	defer cancel()
	b := r.binder(ctx, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}

	out, err := b.Create(limited, plan.declaration())
	resp.Diagnostics.Append(attrs.Warnings(out.Warnings...)...)
	resp.Diagnostics.Append(attrs.Errors("Cannot create the binding", err)...)
	// What a failed create cannot undo is saved, tainted, for the next apply to take down.
	if !out.Begun {
		return
	}
	state := plan.applied(out)
	state.InSync = types.BoolValue(err == nil)
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
}

func (r *bindingResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var state bindingModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	client := r.clientIfKnown(ctx, &resp.Diagnostics)
	if client == nil || resp.Diagnostics.HasError() {
		return
	}

	live, err := binding.Read(ctx, client, state.id(), snapshot.Shared)
	if err == nil && live.Group.ARN != "" && len(state.Attributes.Elements()) > 0 {
		var attributes map[string]string
		attributes, err = client.GroupAttributes(ctx, live.Group.ARN)
		state.Attributes = refreshKeys(state.Attributes, attributes)
	}
	resp.Diagnostics.Append(attrs.Errors("Cannot read the binding", err)...)
	if err != nil {
		return
	}

	wasInSync := state.InSync.ValueBool()
	state = state.refreshed(live)
	inCluster, err := binding.Binder{AWS: client, Cluster: r.clients.Cluster}.ReadInCluster(ctx, state.targetGroupBinding(), live.Group)
	found := inCluster.Name != ""
	switch {
	case err != nil:
		state.InSync = types.BoolValue(wasInSync && state.InSync.ValueBool())
		if !errors.Is(err, clients.ErrUnknown) && !errors.Is(err, workload.ErrNoCluster) {
			resp.Diagnostics.AddWarning("TargetGroupBinding not checked", fmt.Sprintf("The state keeps what it last knew of the cluster.\n\n%v", err))
		}
	case !found && live.Group.ARN == "" && live.Listener.ARN == "":
		resp.State.RemoveResource(ctx)
		return
	default:
		state = state.refreshedFromCluster(inCluster, live.Group)
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}

func (r *bindingResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, state bindingModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	limited, cancel := attrs.WithTimeout(ctx, plan.Timeouts.Update, bindingTimeout, &resp.Diagnostics)
	defer cancel()
	b := r.binder(ctx, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	if plan.changesOnlyBehaviour(state) {
		resp.Diagnostics.Append(resp.State.Set(ctx, plan.recorded(state))...)
		return
	}

	out, err := b.Update(limited, plan.declaration(), state.declaration())
	resp.Diagnostics.Append(attrs.Warnings(out.Warnings...)...)
	resp.Diagnostics.Append(attrs.Errors("Cannot update the binding", err)...)
	if err == nil {
		resp.Diagnostics.Append(resp.State.Set(ctx, plan.applied(out))...)
	}
}

func (r *bindingResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state bindingModel
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	ctx, cancel := attrs.WithTimeout(ctx, state.Timeouts.Delete, bindingTimeout, &resp.Diagnostics)
	defer cancel()
	if b := r.binder(ctx, &resp.Diagnostics); !resp.Diagnostics.HasError() {
		warnings, err := b.Remove(ctx, state.declaration())
		resp.Diagnostics.Append(attrs.Warnings(warnings...)...)
		resp.Diagnostics.Append(attrs.Errors("Cannot destroy the binding", err)...)
	}
}

func (r *bindingResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	text := req.ID
	if text == "" && req.Identity != nil {
		var identity bindingIdentity
		resp.Diagnostics.Append(req.Identity.Get(ctx, &identity)...)
		text = fmt.Sprintf("%s:%d", identity.LoadBalancerARN.ValueString(), identity.Port.ValueInt32())
	}
	id, err := binding.ParseID(text)
	resp.Diagnostics.Append(attrs.Errors("Invalid import ID", err)...)
	client := r.client(ctx, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}

	live, err := binding.Read(ctx, client, id, snapshot.Shared)
	if err == nil && live.Group.BoundService().IsZero() {
		err = fmt.Errorf("the target group behind port %d has no tag lbfrontend-service that names its Service as namespace/name", id.Port)
	}
	resp.Diagnostics.Append(attrs.Errors("Cannot import the binding", err)...)
	if err == nil {
		state := newBindingModel(ctx, live)
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	}
}
