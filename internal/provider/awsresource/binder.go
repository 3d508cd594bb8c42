package awsresource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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

// binder orders a binding's steps across AWS and the cluster.
//
// The listener is made last. Until it exists,
// every step can simply be made again, so a create that was killed converges;
// once it does, a second create is refused with the import block.
type binder struct {
	clients *clients.Set
	aws     *aws.Client
	ignore  ownership.IgnoreRules
}

// connect returns the cluster and the APIs that it serves for bindings.
func (b binder) connect(ctx context.Context) (*cluster.Client, []cluster.Resource, error) {
	client, err := b.clients.Cluster(ctx)
	var apis []cluster.Resource
	if err == nil {
		apis, err = client.BindingAPIs(ctx)
	}
	if err != nil {
		return nil, nil, &refusal.Error{
			Summary: "Cannot reach the cluster",
			Detail:  fmt.Sprintf("A binding has a TargetGroupBinding in the cluster, and nothing was changed without it: %v.", err),
			Cure:    "Check the provider's kubernetes settings. To destroy the binding of a cluster that is gone, apply force_destroy = true first.",
			Cause:   err,
		}
	}
	return client, apis, nil
}

// chooseAPI picks the API that was asked for, else the one used so far, else the only one.
func chooseAPI(served []cluster.Resource, asked, used cluster.Resource) (cluster.Resource, error) {
	refused := &refusal.Error{Summary: "No controller for the binding", Argument: refusal.At("controller")}
	switch none := (cluster.Resource{}); {
	case slices.Contains(served, asked):
		return asked, nil
	case asked != none:
		refused.Detail = fmt.Sprintf("The cluster does not serve %s, the API of %s.", asked.GroupResource(), controllerOf(asked))
		refused.Cure = "Install that controller first, or leave controller out."
	case slices.Contains(served, used):
		return used, nil
	case len(served) == 1:
		return served[0], nil
	case len(served) == 0:
		refused.Detail = "The cluster has no TargetGroupBinding API. It comes with the AWS Load Balancer Controller or EKS Auto Mode; cloud-provider-aws has none."
		refused.Cure = "Install the controller first, and make this resource depend on it."
	default:
		refused.Summary = "Two controllers for the binding"
		refused.Detail = "The cluster has both the AWS Load Balancer Controller and EKS Auto Mode."
		refused.Cure = fmt.Sprintf("Set controller to %q or %q.", aws.LoadBalancerController, aws.AutoMode)
	}
	return cluster.Resource{}, refused
}

// bindOutcome is what apply leaves. Begun says that something may have been written.
type bindOutcome struct {
	state    bindingModel
	warnings []refusal.Warning
	begun    bool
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

	out := bindOutcome{state: plan.on(lb, cmp.Or(id.GroupName, spec.GroupName(lb.ARN))), begun: true}
	out.state.Controller = attrs.KeepPlanned(plan.Controller, types.StringValue(string(controllerOf(api))))
	id.LoadBalancer, id.GroupName = aws.Reference{ARN: lb.ARN}, out.state.BindingName.ValueString()
	group, err := b.aws.EnsureGroup(ctx, aws.GroupRequest{Name: id.GroupName, VPCID: lb.VPCID, Spec: spec, PriorTags: prior.spec().Tags, Ignore: b.ignore})
	if err != nil {
		return out, err
	}
	out.state.TargetGroupARN = attrs.KeepPlanned(plan.TargetGroupARN, types.StringValue(string(group.ARN)))

	want := out.state.targetGroupBinding()
	want.API, want.TargetGroupARN = api, string(group.ARN)
	if err := rebind(ctx, client, served, prior.targetGroupBinding(), want); err != nil {
		return out, err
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

// rebind applies the TargetGroupBinding. One that changes namespace or API has to go
// first, since a target group takes only one; it is put back if the new one is refused.
func rebind(ctx context.Context, client *cluster.Client, served []cluster.Resource, prior, want cluster.Binding) error {
	if prior.Name == "" {
		return client.ApplyBinding(ctx, want)
	}
	old, found, err := findBinding(ctx, client, served, prior.BindingName)
	if err != nil {
		return err
	}
	if !found || old.BindingName == want.BindingName {
		return client.ApplyBinding(ctx, want)
	}
	if err := client.DeleteBinding(ctx, old.BindingName); err != nil {
		return err
	}
	if err = client.ApplyBinding(ctx, want); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
		defer cancel()
		return errors.Join(err, client.ApplyBinding(ctx, old))
	}
	return nil
}

// findBinding looks in the name's own API, or in each that is served if that is not known.
func findBinding(ctx context.Context, client *cluster.Client, served []cluster.Resource, name cluster.BindingName) (cluster.Binding, bool, error) {
	if name.API != (cluster.Resource{}) {
		served = []cluster.Resource{name.API}
	}
	for _, name.API = range served {
		if binding, found, err := client.Binding(ctx, name); found || err != nil {
			return binding, found, err
		}
	}
	return cluster.Binding{}, false, nil
}

// read returns the TargetGroupBinding. With an error, nothing is known of it.
func (b binder) read(ctx context.Context, name cluster.BindingName) (cluster.Binding, bool, error) {
	client, err := b.clients.Cluster(ctx)
	if err != nil {
		return cluster.Binding{}, false, err
	}
	var served []cluster.Resource
	if name.API == (cluster.Resource{}) {
		if served, err = client.BindingAPIs(ctx); err != nil {
			return cluster.Binding{}, false, err
		}
	}
	return findBinding(ctx, client, served, name)
}

// undo takes down what a failed create made, and reports whether nothing is left.
func (b binder) undo(ctx context.Context, state bindingModel) bool {
	if errors.Is(ctx.Err(), context.Canceled) {
		return false
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	// Whatever refused the TargetGroupBinding may also forbid reading it.
	err := b.deleteBinding(ctx, state)
	return (err == nil || cluster.Forbidden(err)) && b.aws.Unbind(ctx, state.id()) == nil
}

// remove takes a binding down. The TargetGroupBinding goes first, so that nothing
// changes if the cluster cannot be reached.
func (b binder) remove(ctx context.Context, state bindingModel) ([]refusal.Warning, error) {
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
	if err := b.deleteBinding(inCluster, state); err != nil {
		if !force {
			return nil, err
		}
		warnings = append(warnings, refusal.Warning{
			Summary: "TargetGroupBinding not deleted",
			Detail:  fmt.Sprintf("The destroy goes on because of force_destroy. If the cluster still exists, delete %s there.\n\n%v", state.targetGroupBinding(), err),
		})
	}
	if state.MultiCluster.ValueBool() && !force && live.Group.ARN != "" {
		if others, err := b.aws.ServingTargets(ctx, live.Group.ARN); err != nil || others > 0 {
			return sharedGroupWarning(state, others), err
		}
	}
	return warnings, b.aws.Unbind(ctx, state.id())
}

func (b binder) deleteBinding(ctx context.Context, state bindingModel) error {
	client, served, err := b.connect(ctx)
	if err != nil {
		return err
	}
	live, found, err := findBinding(ctx, client, served, state.targetGroupBinding().BindingName)
	if err != nil || !found {
		return err
	}
	return client.DeleteBinding(ctx, live.BindingName)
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
