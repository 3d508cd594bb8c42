package tf

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/binding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/targets"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

const cannotCheckBinding = "Cannot check the binding"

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

	plan.InSync, plan.DefaultTags = types.BoolValue(true), r.planDefaultTags(ctx, config.Tags)
	if config.ServicePort.IsNull() {
		plan.ServicePort = types.StringUnknown()
		if !plan.Port.IsUnknown() {
			plan.ServicePort = types.StringValue(plan.defaultServicePort())
		}
	}
	if exists {
		plan = plan.withResults(config, state)
		resp.RequiresReplace = plan.replaces(state)
		resp.Diagnostics.Append(r.declare(plan, state, len(resp.RequiresReplace) > 0)...)
		attrs.StorePrivate(ctx, resp.Private, replacedKey, state.TargetGroupARN.ValueString(), &resp.Diagnostics)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
	resp.Diagnostics.Append(attrs.Warnings(admissionCautions(config.AllowFrom, state.AllowFrom, exists)...)...)
	if !plan.Cluster.Equal(state.Cluster) {
		resp.Diagnostics.Append(r.checkClusterName(ctx, plan.Cluster)...)
	}
	if exists && !state.InSync.ValueBool() && len(resp.RequiresReplace) == 0 {
		drift := attrs.ReadPrivate[binding.Drift](ctx, req.Private, driftKey, &resp.Diagnostics)
		resp.Diagnostics.Append(attrs.Warnings(drift.Warning(state.declaration().Targets(), !plan.changesOnlyBehaviour(state)))...)
	}

	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	switch {
	case !exists:
		replaced := attrs.ReadPrivate[model.ARN](ctx, req.Private, replacedKey, &resp.Diagnostics)
		r.checkCreate(ctx, plan, replaced, &resp.Diagnostics)
	case len(resp.RequiresReplace) > 0:
		if plan.LoadBalancerARN.IsUnknown() {
			resp.Diagnostics.Append(resp.Private.SetKey(ctx, followsKey, []byte("true"))...)
		}
		r.checkReplacement(ctx, plan, state, &resp.Diagnostics)
	case !r.settle(req, resp, plan.DefaultTags) && !plan.changesOnlyBehaviour(state):
		r.checkUpdate(ctx, plan, state, &resp.Diagnostics)
	}
}

// admissionCautions warn of a rule that is easily forgotten, in the plan that creates a binding without it or drops it.
func admissionCautions(configured, stored types.Set, exists bool) []refusal.Warning {
	hadRule := len(stored.Elements()) > 0
	if !configured.IsNull() || exists && !hadRule {
		return nil
	}
	return []refusal.Warning{{
		Summary:  "The binding opens no security group",
		Detail:   "Traffic flows only if the security groups of the pods or nodes admit the load balancer. This binding adds no rule to them.",
		Cure:     "Set " + targets.ArgAllowFrom + " to the load balancer's security groups. If you manage such a rule yourself, set it to [].",
		Argument: refusal.At("service"),
	}}
}

// checkCreate asks the cluster only if the port is taken: it may not exist yet.
func (r *bindingResource) checkCreate(ctx context.Context, plan bindingModel, replaced model.ARN, diags *diag.Diagnostics) {
	if client := r.clientIfKnown(ctx, diags); client != nil && attrs.FullyKnown(ctx, plan.LoadBalancerARN, plan.Port) {
		id := plan.id()
		id.GroupName = replaced.Name()
		err := checkPlace(ctx, client, id, plan, bindingModel{})
		diags.Append(attrs.PlanErrors(cannotCheckBinding, err)...)
		if portIsTaken := replaced != "" || len(refusal.Obstacles(err)) > 0; portIsTaken && attrs.FullyKnown(ctx, plan.Cluster, plan.Service, plan.ServicePort, plan.TargetType) {
			refused := binding.Binder{Keeper: r.keeper(client)}.CheckTakeover(ctx, plan.declaration())
			diags.Append(attrs.PlanErrors(cannotCheckBinding, r.clients.Siblings.BeforeDestroy(refused))...)
		}
	}
}

// checkUpdate only warns of a refusal. Terraform makes an ordinary plan before a
// destroy, so an error about an existing binding would keep it from being taken down.
func (r *bindingResource) checkUpdate(ctx context.Context, plan, state bindingModel, diags *diag.Diagnostics) {
	if client := r.clientIfKnown(ctx, diags); client != nil {
		err := errors.Join(checkPlace(ctx, client, state.id(), plan, state), r.checkSuccessor(ctx, client, plan, state))
		diags.Append(attrs.PlanErrors(cannotCheckBinding, refusal.Map(err, warnAtPlan))...)
	}
}

func warnAtPlan(refused *refusal.Error) {
	if !refused.Live {
		refused.Live, refused.Unless = true, "An update of this binding fails unless this run fixes the cause first. A destroy still works."
	}
}

// checkPlace checks the plan against the load balancer and its VPC.
func checkPlace(ctx context.Context, client *api.Client, id binding.ID, plan, state bindingModel) error {
	lb, err := binding.Check(ctx, client, id, plan.spec(), snapshot.Shared)
	if err != nil {
		return err
	}
	return binding.CheckAdmitted(ctx, client, lb, plan.declaration(), state.declaration())
}

// checkSuccessor asks the cluster only if the plan knows which Service and port it is about.
func (r *bindingResource) checkSuccessor(ctx context.Context, client *api.Client, plan, state bindingModel) error {
	if !attrs.FullyKnown(ctx, plan.Cluster, plan.Service, plan.ServicePort, plan.TargetType) {
		return nil
	}
	return r.keeper(client).CheckSuccessor(ctx, plan.declaration().Targets(), state.declaration().Targets())
}

// declare tells the run which port an existing resource asks for.
func (r *bindingResource) declare(plan, state bindingModel, replaced bool) diag.Diagnostics {
	wanted := plan.successorOf(state)
	if plan.LoadBalancerARN.IsUnknown() || plan.Port.IsUnknown() {
		return nil
	}
	thing := fmt.Sprintf("port %d of %s", wanted.Port, wanted.LoadBalancer)
	return attrs.Errors(cannotCheckBinding, r.clients.Siblings.Claims.Declare(state.ID.ValueString(), siblings.AimOf(replaced), thing))
}

// successorOf finds the port that the plan m asks for, and takes the parts of state for its own.
func (m bindingModel) successorOf(state bindingModel) binding.ID {
	id := state.id()
	id.Port = m.Port.ValueInt32()
	if !state.isOn(m.LoadBalancerARN) {
		id.LoadBalancer = referenceFormat.Value(m.LoadBalancerARN)
	}
	return id
}

// checkReplacement runs in the first of the two plans of a replacement, since Terraform drops the second's warnings.
func (r *bindingResource) checkReplacement(ctx context.Context, plan, state bindingModel, diags *diag.Diagnostics) {
	replacement := siblings.Replacement{Unchecked: true}
	if client := r.clientIfKnown(ctx, diags); client != nil {
		replacement.Refused = errors.Join(
			r.checkSuccessor(ctx, client, plan, state), binding.CheckAttributes(ctx, client, plan.spec(), model.ARN(state.TargetGroupARN.ValueString())),
		)
		diags.Append(attrs.Warnings(r.keeper(client).CheckOthersRules(ctx, state.declaration().Targets())...)...)
		if attrs.FullyKnown(ctx, plan.LoadBalancerARN, plan.Port, plan.Protocol, plan.AddressType) {
			err := checkPlace(ctx, client, plan.successorOf(state), plan, state)
			replacement.Refused, replacement.Unchecked = errors.Join(replacement.Refused, err), false
		}
	}
	switch {
	case plan.LoadBalancerARN.IsUnknown():
		diags.AddAttributeWarning(path.Root("load_balancer_arn"), "The port goes down before its load balancer is replaced",
			"Terraform destroys this binding first. That is a problem if the load balancer has create_before_destroy, and keeps its name or an address. "+
				"Then the new load balancer cannot be created, and the port stays down. A resource also inherits create_before_destroy from any resource that depends on it.\n\n"+
				`Look at the load balancer in the plan. If it says "create replacement and then destroy", remove create_before_destroy.`)
	case state.isOn(plan.LoadBalancerARN) && plan.Port.Equal(state.Port):
		replacement.Shared = []siblings.Need{siblings.SamePort}
	}
	warnings, err := replacement.Judge()
	diags.Append(attrs.PlanResult(cannotCheckBinding, warnings, err)...)
}
