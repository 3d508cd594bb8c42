package targetgroupbinding

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
)

// Client reads and writes the TargetGroupBindings of one cluster. It shares no read.
type Client struct{ server *apiserver.Connection }

// NewClient sends no request.
func NewClient(server *apiserver.Connection) Client { return Client{server: server} }

// APIs returns those of the two APIs that the cluster serves. It needs no permission.
func (c Client) APIs(ctx context.Context) ([]apiserver.Resource, error) {
	return c.server.Served(ctx, ControllerAPI, AutoModeAPI)
}

// Get reads a TargetGroupBinding. With no error, found is the cluster's own word.
func (c Client) Get(ctx context.Context, name BindingName) (binding Binding, found bool, err error) {
	object, err := c.server.Dynamic.Resource(name.API).Namespace(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if apiserver.Absent(err, name.Name) {
		return Binding{}, false, nil
	}
	if apierrors.IsNotFound(err) {
		if apis, err := c.APIs(ctx); err == nil && !slices.Contains(apis, name.API) {
			return Binding{}, false, nil
		}
	}
	if err != nil {
		return Binding{}, false, fmt.Errorf("reading %s: %w", name, err)
	}
	binding, err = decode(name.API, object)
	return binding, err == nil, err
}

// List lists the TargetGroupBindings of both APIs in all namespaces.
func (c Client) List(ctx context.Context) ([]Binding, error) {
	apis, err := c.APIs(ctx)
	if err != nil {
		return nil, err
	}
	var bindings []Binding
	for _, api := range apis {
		items, err := apiserver.List(ctx, c.server.Dynamic.Resource(api), metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", api.GroupResource(), err)
		}
		for i := range items {
			binding, err := decode(api, &items[i])
			if err != nil {
				return nil, err
			}
			bindings = append(bindings, binding)
		}
	}
	return bindings, nil
}

// MadeWith lists the TargetGroupBindings that were made together with a target group.
func (c Client) MadeWith(ctx context.Context, targetGroupARN string) ([]Binding, error) {
	all, err := c.List(ctx)
	return slices.DeleteFunc(all, func(live Binding) bool { return live.TargetGroupARN != targetGroupARN || !live.NamedAfterGroup() }), err
}

// LatestWarning returns the latest warning event of a TargetGroupBinding that was read, or nothing.
func (c Client) LatestWarning(ctx context.Context, live Binding) string {
	if live.object == nil {
		return ""
	}
	ctx, cancel := apiserver.Afterwards(ctx)
	defer cancel()
	return c.server.LatestWarning(ctx, live.Namespace, fields.Set{"involvedObject.uid": string(live.object.GetUID())})
}
