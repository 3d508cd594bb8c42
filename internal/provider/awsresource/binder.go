package awsresource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// undoTimeout bounds the undoing of a step that failed, perhaps for lack of time.
const undoTimeout = time.Minute

func undoContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
}

// binder orders a binding's steps across AWS and the cluster.
//
// The listener is made last. Until it exists, every step can simply be made again,
// so a create that was killed converges; once it does, a second create is refused
// with the import block.
type binder struct {
	clients *clients.Set
	aws     *aws.Client
	ignore  ownership.IgnoreRules
}

// bindOutcome is what apply leaves. Begun says that something may have been written.
type bindOutcome struct {
	state    bindingModel
	warnings []refusal.Warning
	begun    bool
}

// create makes a binding. After an error it undoes what it can, and Begun says that something is left.
func (b binder) create(ctx context.Context, plan bindingModel) (bindOutcome, error) {
	turn, err := b.aws.AwaitTurn(ctx, plan.id())
	if err != nil {
		return bindOutcome{}, err
	}
	defer turn.End()
	out, err := b.apply(ctx, plan, bindingModel{})
	if err != nil {
		out.state = out.state.settled()
		out.begun = out.begun && !b.undo(ctx, out.state)
		return out, err
	}
	turn.Created(out.state.BindingName.ValueString())
	return out, nil
}

// apply makes every part match the plan. For a new binding, prior is the zero model.
func (b binder) apply(ctx context.Context, plan, prior bindingModel) (bindOutcome, error) {
	spec, id := plan.spec(), plan.id()
	id.Listener = prior.id().Listener
	lb, err := b.aws.CheckBinding(ctx, id, spec, snapshot.Fresh)
	if err != nil {
		return bindOutcome{}, err
	}
	client, served, err := b.connect(ctx)
	if err != nil {
		return bindOutcome{}, err
	}
	api, err := chooseAPI(served, plan.targetGroupBinding().API, prior.targetGroupBinding().API)
	if err != nil {
		return bindOutcome{}, err
	}

	out := bindOutcome{state: plan.on(lb, cmp.Or(id.GroupName, spec.GroupName(lb.ARN)))}
	out.state.Controller = attrs.KeepPlanned(plan.Controller, types.StringValue(string(controllerOf(api))))
	id.LoadBalancer, id.GroupName = aws.Reference{ARN: lb.ARN}, out.state.BindingName.ValueString()
	old, err := b.existing(ctx, client, id, out.state, prior)
	if err != nil {
		return out, err
	}

	out.begun = true
	request := aws.GroupRequest{Name: id.GroupName, VPCID: lb.VPCID, Spec: spec, PriorTags: prior.spec().Tags, Ignore: b.ignore}
	group, err := b.aws.EnsureGroup(ctx, request)
	if err != nil {
		return out, err
	}
	out.state.TargetGroupARN = attrs.KeepPlanned(plan.TargetGroupARN, types.StringValue(string(group.ARN)))

	want := out.state.targetGroupBinding()
	want.API, want.TargetGroupARN = api, string(group.ARN)
	if err := rebind(ctx, client, old, want); err != nil {
		return out, errors.Join(err, b.restoreGroup(ctx, request, prior))
	}
	listener, err := b.aws.EnsureListener(ctx, id, spec, group.ARN)
	if err != nil {
		return out, err
	}
	out.state.ListenerARN = attrs.KeepPlanned(plan.ListenerARN, types.StringValue(string(listener.ARN)))

	svc, presence, _ := client.FreshService(ctx, spec.Service) // A Service that cannot be read gives no advice.
	out.warnings = spec.Advice(controllerOf(api), svc, presence, want.ServicePort)
	return out, nil
}

// existing returns the TargetGroupBinding that an update starts from, or the zero one.
func (b binder) existing(ctx context.Context, client *cluster.Client, id aws.BindingID, plan, prior bindingModel) (cluster.Binding, error) {
	if prior.ID.IsNull() {
		return cluster.Binding{}, nil
	}
	live, err := b.aws.ReadBinding(ctx, id, snapshot.Fresh)
	if err != nil {
		return cluster.Binding{}, err
	}
	return b.find(ctx, client, prior, live.Group, plan.MultiCluster.ValueBool())
}

// restoreGroup gives the target group back the settings of the Service that it stays with.
func (b binder) restoreGroup(ctx context.Context, applied aws.GroupRequest, prior bindingModel) error {
	if prior.ID.IsNull() || ctx.Err() != nil {
		return nil // After a wait that was cut short, the tag is the only trace of where the TargetGroupBinding may be.
	}
	applied.Spec, applied.PriorTags = prior.spec(), applied.Spec.Tags
	_, err := b.aws.EnsureGroup(ctx, applied)
	return err
}

// undo takes down what a failed create made, and reports whether nothing is left.
func (b binder) undo(ctx context.Context, state bindingModel) bool {
	if errors.Is(ctx.Err(), context.Canceled) {
		return false
	}
	ctx, cancel := undoContext(ctx)
	defer cancel()
	// Whatever refused the TargetGroupBinding may also forbid reading it.
	err := b.deleteBinding(ctx, state, aws.TargetGroup{})
	return (err == nil || cluster.Forbidden(err)) && b.aws.Unbind(ctx, state.id()) == nil
}

// remove takes a binding down. The TargetGroupBinding goes first, so that nothing
// changes if the cluster cannot be reached.
func (b binder) remove(ctx context.Context, state bindingModel) ([]refusal.Warning, error) {
	turn, err := b.aws.AwaitTurn(ctx, state.id())
	if err != nil {
		return nil, err
	}
	defer turn.End()
	if turn.Succeeded(state.BindingName.ValueString()) {
		return nil, nil
	}
	live, err := b.aws.ReadBinding(ctx, state.id(), snapshot.Fresh)
	if err != nil {
		return nil, err
	}
	if ignored := live.Ignored(b.ignore); ignored != nil {
		return ignored, nil
	}
	if err := live.CheckUnbind(); err != nil {
		return nil, err
	}

	var warnings []refusal.Warning
	force := state.ForceDestroy.ValueBool()
	inCluster := ctx
	if deadline, ok := ctx.Deadline(); ok && force {
		// A finalizer that no controller removes must leave time for the rest.
		var cancel context.CancelFunc
		inCluster, cancel = context.WithTimeout(ctx, min(undoTimeout, time.Until(deadline)/2))
		defer cancel()
	}
	if err := b.deleteBinding(inCluster, state, live.Group); err != nil {
		if !force {
			return nil, err
		}
		warnings = append(warnings, refusal.Warning{
			Summary: "TargetGroupBinding not deleted",
			Detail:  fmt.Sprintf("The destroy goes on because of force_destroy. If the cluster still exists, delete %s there.\n\n%v", state.targetGroupBinding(), err),
		})
	}
	if state.MultiCluster.ValueBool() && !force && live.Group.ARN != "" {
		if others, err := b.aws.Targets(ctx, live.Group.ARN); err != nil || others.Registered > 0 {
			return sharedGroupWarning(state, others.Registered), err
		}
	}
	return warnings, b.aws.Unbind(ctx, state.id())
}

func sharedGroupWarning(state bindingModel, targets int) []refusal.Warning {
	if targets == 0 {
		return nil
	}
	return []refusal.Warning{{
		Summary: "Listener left in place",
		Detail: fmt.Sprintf("Target group %q still has %d targets that others registered, so it and its listener on port %d stay.",
			state.BindingName.ValueString(), targets, state.Port.ValueInt32()),
		Cure: fmt.Sprintf("To remove them later, import %s and destroy it again.", state.ID.ValueString()),
	}}
}
