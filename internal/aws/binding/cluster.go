package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// APIOf returns the controller's API for TargetGroupBindings, or the zero one if it has none.
func APIOf(controller model.Controller) cluster.Resource {
	return map[model.Controller]cluster.Resource{model.LoadBalancerController: cluster.ControllerBindings, model.AutoMode: cluster.AutoModeBindings}[controller]
}

// ControllerOfAPI is the reverse of APIOf.
func ControllerOfAPI(api cluster.Resource) model.Controller {
	if api == cluster.AutoModeBindings {
		return model.AutoMode
	}
	return model.LoadBalancerController
}

// clusterHalf is the cluster in which a binding has its TargetGroupBinding.
type clusterHalf struct {
	client *cluster.Client
	// served are its APIs for bindings, if discovered says that it has been asked.
	served     []cluster.Resource
	discovered bool
}

// connect asks for the APIs at once, which shows that the cluster answers before anything is changed.
func (b Binder) connect(ctx context.Context) (clusterHalf, error) {
	half := clusterHalf{discovered: true}
	var err error
	if half.client, err = b.Cluster(ctx); err == nil {
		half.served, err = half.client.BindingAPIs(ctx)
	}
	if err != nil {
		return clusterHalf{}, &refusal.Error{
			Summary: "Cannot reach the cluster",
			Detail:  fmt.Sprintf("A binding needs the cluster for its TargetGroupBinding. Nothing was changed. The cause was: %v.", err),
			Cure:    "Check the provider's kubernetes settings. To destroy the binding of a cluster that is gone, apply force_destroy = true first.",
			Cause:   err,
		}
	}
	return half, nil
}

func (h clusterHalf) apis(ctx context.Context) ([]cluster.Resource, error) {
	if h.discovered {
		return h.served, nil
	}
	return h.client.BindingAPIs(ctx)
}

// chooseAPI picks the API that was asked for, else the one used so far, else the only one.
func chooseAPI(served []cluster.Resource, asked, used cluster.Resource) (cluster.Resource, error) {
	refused := &refusal.Error{Summary: "No controller for the binding", Argument: refusal.At("controller")}
	switch none := (cluster.Resource{}); {
	case slices.Contains(served, asked):
		return asked, nil
	case asked != none:
		refused.Detail = fmt.Sprintf("The cluster does not serve %s, the API of %s.", asked.GroupResource(), ControllerOfAPI(asked))
		refused.Cure = "Install that controller first, or remove the controller argument."
	case slices.Contains(served, used):
		return used, nil
	case len(served) == 1:
		return served[0], nil
	case len(served) == 0:
		refused.Detail = "The cluster has no TargetGroupBinding API. It comes with the AWS Load Balancer Controller or EKS Auto Mode. It does not come with cloud-provider-aws."
		refused.Cure = "Install the controller first, and make this resource depend on it."
	default:
		refused.Summary = "Two controllers for the binding"
		refused.Detail = "The cluster has both the AWS Load Balancer Controller and EKS Auto Mode."
		refused.Cure = fmt.Sprintf("Set controller to %q or %q.", model.LoadBalancerController, model.AutoMode)
	}
	return cluster.Resource{}, refused
}

// locate finds a binding's TargetGroupBinding, or returns the zero one. An update that was cut short may have
// left it in another API than the state's, or in the namespace that the target group's tag names.
func (h clusterHalf) locate(ctx context.Context, name cluster.BindingName, group model.TargetGroup) (cluster.Binding, error) {
	known := name.API != (cluster.Resource{})
	if known {
		if binding, found, err := h.client.Binding(ctx, name); found || err != nil {
			return binding, err
		}
	}
	served, err := h.apis(ctx)
	if err != nil {
		return cluster.Binding{}, err
	}
	for _, namespace := range slices.Compact([]string{name.Namespace, cmp.Or(group.BoundService().Namespace, name.Namespace)}) {
		for _, api := range served {
			place := cluster.BindingName{API: api, Namespace: namespace, Name: name.Name}
			if place == name {
				continue
			}
			// Where the provider may not read, it has not written either.
			if binding, found, err := h.client.Binding(ctx, place); found || err != nil && (!known || !cluster.Forbidden(err)) {
				return binding, err
			}
		}
	}
	return cluster.Binding{}, nil
}

// find is locate for a binding that has been applied. It accepts the absence of the
// TargetGroupBinding only if no other cluster seems to have it, or others are expected to.
func (b Binder) find(ctx context.Context, half clusterHalf, applied cluster.Binding, group model.TargetGroup) (cluster.Binding, error) {
	live, err := half.locate(ctx, applied.BindingName, group)
	if err != nil || live.Name != "" || applied.MultiCluster {
		return live, err
	}
	return live, CheckUnserved(ctx, b.AWS, group)
}

// ReadInCluster returns the TargetGroupBinding, or the zero one. With an error, nothing is known of it.
func (b Binder) ReadInCluster(ctx context.Context, applied cluster.Binding, group model.TargetGroup) (cluster.Binding, error) {
	client, err := b.Cluster(ctx)
	if err != nil {
		return cluster.Binding{}, err
	}
	return b.find(ctx, clusterHalf{client: client}, applied, group)
}

// rebind applies the TargetGroupBinding. One that changes namespace or API has to go
// first, since a target group takes only one; it is put back if the new one is refused.
// Either way, the fields that others set go along.
func rebind(ctx context.Context, client *cluster.Client, old, want cluster.Binding) error {
	if old.Name == "" || old.BindingName == want.BindingName {
		return client.ApplyBinding(ctx, want)
	}
	if old.API == cluster.AutoModeBindings {
		return &refusal.Error{
			Summary: "The binding cannot move",
			Detail:  fmt.Sprintf("To move the binding, the provider must delete %s. EKS Auto Mode would then delete the target group too.", old.BindingName),
			Cure:    "Replace this resource. To do that, apply with -replace.",
		}
	}
	// A place that cannot even be read must not cost the port its targets.
	if _, _, err := client.Binding(ctx, want.BindingName); err != nil {
		return err
	}
	if err := client.DeleteBinding(ctx, old.BindingName); err != nil {
		return err
	}
	err := client.ApplyBinding(ctx, want.Succeeding(old))
	if err != nil {
		ctx, cancel := undoContext(ctx)
		defer cancel()
		return errors.Join(err, client.ApplyBinding(ctx, old))
	}
	return nil
}

// deleteInCluster deletes the TargetGroupBinding, if the cluster has it.
//
// EKS Auto Mode deletes the target group with it, and cannot while a listener uses that. So there the listener goes
// first, once the cluster has answered. With multi_cluster it stays, since another cluster may be serving the port.
func (b Binder) deleteInCluster(ctx context.Context, applied Declaration, group model.TargetGroup) error {
	half, err := b.connect(ctx)
	if err != nil {
		return err
	}
	live, err := b.find(ctx, half, applied.InCluster, group)
	if err != nil || live.Name == "" {
		return err
	}
	if live.API == cluster.AutoModeBindings && !live.MultiCluster {
		if err := closePort(ctx, b.AWS, applied.ID); err != nil {
			return err
		}
	}
	return half.client.DeleteBinding(ctx, live.BindingName)
}
