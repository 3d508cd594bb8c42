package targets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// APIOf returns the controller's API for TargetGroupBindings, or the zero one if it has none.
func APIOf(controller model.Controller) apiserver.Resource {
	return map[model.Controller]apiserver.Resource{model.LoadBalancerController: targetgroupbinding.ControllerAPI, model.AutoMode: targetgroupbinding.AutoModeAPI}[controller]
}

// ControllerOfAPI is the reverse of APIOf.
func ControllerOfAPI(api apiserver.Resource) model.Controller {
	if api == targetgroupbinding.AutoModeAPI {
		return model.AutoMode
	}
	return model.LoadBalancerController
}

// Connection is a cluster that may have a TargetGroupBinding.
type Connection struct {
	name   workload.ClusterName
	client *cluster.Client
	// served are its APIs for bindings, if discovered says that it has been asked.
	served     []apiserver.Resource
	discovered bool
}

// Connect asks for the APIs at once, which shows that the cluster answers before anything is changed.
func (k Keeper) Connect(ctx context.Context, name workload.ClusterName) (Connection, error) {
	client, err := k.Clusters(ctx, name)
	if _, refused := errors.AsType[*refusal.Error](err); refused {
		return Connection{}, err
	}
	conn := Connection{name: name, client: client, discovered: true}
	if err == nil {
		conn.served, err = client.Bindings.APIs(ctx)
	}
	if err != nil {
		return Connection{}, &refusal.Error{
			Summary: "Cannot reach the cluster",
			Detail:  fmt.Sprintf("A binding needs the cluster for its TargetGroupBinding. Nothing was changed. The cause was: %v.", err),
			Cure:    "Check the provider's kubernetes settings. To destroy the binding of a cluster that is gone, apply force_destroy = true first.",
			Cause:   err,
		}
	}
	return conn, nil
}

func (c Connection) apis(ctx context.Context) ([]apiserver.Resource, error) {
	if c.discovered {
		return c.served, nil
	}
	return c.client.Bindings.APIs(ctx)
}

// ChooseAPI picks the API that was asked for, else the one used so far, else the only one.
func (c Connection) ChooseAPI(asked, used apiserver.Resource) (apiserver.Resource, error) {
	served := c.served
	refused := &refusal.Error{Summary: "No controller for the binding", Argument: refusal.At("controller")}
	switch none := (apiserver.Resource{}); {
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
	return apiserver.Resource{}, refused
}

// located is a TargetGroupBinding as it was read, with its cluster.
type located struct {
	targetgroupbinding.Binding
	in Connection
}

func (l located) String() string {
	if l.in.name == "" {
		return l.BindingName.String()
	}
	return fmt.Sprintf("%s in cluster %s", l.BindingName, l.in.name)
}

// locate finds a TargetGroupBinding under either of its names, or returns the zero one. An update that was cut
// short may have left it in another API than the state's, or in the namespace that the target group's tag names.
func (c Connection) locate(ctx context.Context, name targetgroupbinding.BindingName, group model.TargetGroup) (located, error) {
	known := name.API != (apiserver.Resource{})
	if known {
		if binding, found, err := c.client.Bindings.Get(ctx, name); found || err != nil {
			return located{binding, c}, err
		}
	}
	served, err := c.apis(ctx)
	if err != nil {
		return located{}, err
	}
	var places []targetgroupbinding.BindingName
	for _, namespace := range slices.Compact([]string{name.Namespace, cmp.Or(group.BoundService().Namespace, name.Namespace)}) {
		for _, api := range served {
			place := targetgroupbinding.BindingName{API: api, Namespace: namespace, Name: name.Name}
			places = append(places, place, place.Twin())
		}
	}
	for _, place := range slices.DeleteFunc(places, func(place targetgroupbinding.BindingName) bool { return place == name }) {
		binding, found, err := c.client.Bindings.Get(ctx, place)
		// Where the provider may not read, it has not written either.
		failed := err != nil && (!known || !apiserver.Forbidden(err))
		if found || failed {
			return located{binding, c}, err
		}
	}
	return located{}, nil
}
