package cluster

import (
	"context"
	"net/netip"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Endpoint is a pod, or another backend, that takes a Service's traffic.
type Endpoint struct {
	Addresses []netip.Addr
	// Ports has the number at which it listens, by the name of the Service's port.
	Ports map[string]int32
}

// ReadyEndpoints returns the endpoints of a Service that take traffic.
func (c *Client) ReadyEndpoints(ctx context.Context, name workload.Name, freshness snapshot.Freshness) ([]Endpoint, error) {
	return c.endpoints.Get(ctx, name, freshness)
}

// HasReadyEndpoint reports whether a Service has an endpoint that takes traffic.
func (c *Client) HasReadyEndpoint(ctx context.Context, name workload.Name, freshness snapshot.Freshness) (bool, error) {
	ready, err := c.ReadyEndpoints(ctx, name, freshness)
	return len(ready) > 0, err
}

func (c *Client) listReadyEndpoints(ctx context.Context, name workload.Name) ([]Endpoint, error) {
	resource := c.server.Dynamic.Resource(discoveryv1.SchemeGroupVersion.WithResource("endpointslices")).Namespace(name.Namespace)
	items, err := apiserver.List(ctx, resource, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + name.Name})
	if err != nil {
		return nil, err
	}
	var ready []Endpoint
	for _, item := range items {
		var slice discoveryv1.EndpointSlice
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &slice); err != nil {
			return nil, err
		}
		ready = append(ready, readyIn(slice)...)
	}
	return ready, nil
}

func readyIn(slice discoveryv1.EndpointSlice) []Endpoint {
	ports := map[string]int32{}
	for _, port := range slice.Ports {
		ports[ptr.Deref(port.Name, "")] = ptr.Deref(port.Port, 0)
	}
	var ready []Endpoint
	for _, endpoint := range slice.Endpoints {
		// The API defines an unset condition as true.
		if !ptr.Deref(endpoint.Conditions.Ready, true) {
			continue
		}
		found := Endpoint{Ports: ports}
		for _, text := range endpoint.Addresses {
			found.Addresses = appendAddress(found.Addresses, text)
		}
		ready = append(ready, found)
	}
	return ready
}
