package kube

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
)

var gateways = schema.GroupVersionResource{Group: "gateway.networking.k8s.io", Version: "v1", Resource: "gateways"}

// Gateway returns the Gateway "namespace/name" with an HTTP listener on each of the ports, or on port 80.
func Gateway(name, class string, ports ...int32) *unstructured.Unstructured {
	namespace, short := split(name)
	if len(ports) == 0 {
		ports = []int32{80}
	}
	var listeners []any
	for _, port := range ports {
		listeners = append(listeners, map[string]any{"name": fmt.Sprint("http-", port), "protocol": "HTTP", "port": int64(port)})
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": gateways.GroupVersion().String(), "kind": "Gateway",
		"metadata": map[string]any{"namespace": namespace, "name": short},
		"spec":     map[string]any{"gatewayClassName": class, "listeners": listeners},
	}}
}

// CreateGateway creates a Gateway, and its namespace if need be, with Helm as its field manager.
func (c *Cluster) CreateGateway(ctx context.Context, gateway *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := c.EnsureNamespace(ctx, gateway.GetNamespace()); err != nil {
		return nil, err
	}
	return c.Dynamic.Resource(gateways).Namespace(gateway.GetNamespace()).Create(ctx, gateway, metav1.CreateOptions{FieldManager: chartManager})
}

// Gateway reads a Gateway.
func (c *Cluster) Gateway(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	namespace, short := split(name)
	return c.Dynamic.Resource(gateways).Namespace(namespace).Get(ctx, short, metav1.GetOptions{})
}

// UpdateGateway edits a Gateway as Helm, starting again if someone else wrote in between.
func (c *Cluster) UpdateGateway(ctx context.Context, name string, edit func(*unstructured.Unstructured)) error {
	backoff := retry.DefaultRetry
	backoff.Steps = 100
	return retry.RetryOnConflict(backoff, func() error {
		gateway, err := c.Gateway(ctx, name)
		if err != nil {
			return err
		}
		edit(gateway)
		_, err = c.Dynamic.Resource(gateways).Namespace(gateway.GetNamespace()).Update(ctx, gateway, metav1.UpdateOptions{FieldManager: chartManager})
		return err
	})
}

// DeleteGateway asks for a Gateway's deletion, and does not wait for its Service to go.
func (c *Cluster) DeleteGateway(ctx context.Context, name string) error {
	namespace, short := split(name)
	return c.Dynamic.Resource(gateways).Namespace(namespace).Delete(ctx, short, metav1.DeleteOptions{})
}

// GatewayService waits for the Service that Envoy Gateway makes for a Gateway, and returns its "namespace/name".
// A Service that is being deleted does not count.
func (c *Cluster) GatewayService(ctx context.Context, name string) (string, error) {
	namespace, short := split(name)
	owned := labels.Set{"gateway.envoyproxy.io/owning-gateway-namespace": namespace, "gateway.envoyproxy.io/owning-gateway-name": short}
	var found string
	err := Eventually(ctx, "the Service of Gateway "+name, func(ctx context.Context) error {
		services, err := c.Client.CoreV1().Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: owned.String()})
		if err != nil {
			return err
		}
		for _, service := range services.Items {
			if service.DeletionTimestamp == nil {
				found = service.Namespace + "/" + service.Name
				return nil
			}
		}
		return fmt.Errorf("no lasting Service has the labels %s", owned)
	})
	return found, err
}

// CreateGatewayClass creates a GatewayClass.
func (c *Cluster) CreateGatewayClass(ctx context.Context, name, controller string) error {
	classes := gateways.GroupVersion().WithResource("gatewayclasses")
	class := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": classes.GroupVersion().String(), "kind": "GatewayClass",
		"metadata": map[string]any{"name": name}, "spec": map[string]any{"controllerName": controller},
	}}
	_, err := c.Dynamic.Resource(classes).Create(ctx, class, metav1.CreateOptions{})
	return err
}

// CreateRoute creates an HTTPRoute from the Gateway "namespace/name" to a port of a Service in its namespace.
func (c *Cluster) CreateRoute(ctx context.Context, gateway, service string, port int32) error {
	namespace, name := split(gateway)
	route := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": gateways.GroupVersion().String(), "kind": "HTTPRoute", "metadata": map[string]any{"name": name},
		"spec": map[string]any{
			"parentRefs": []any{map[string]any{"name": name}},
			"rules":      []any{map[string]any{"backendRefs": []any{map[string]any{"name": service, "port": int64(port)}}}},
		},
	}}
	_, err := c.Dynamic.Resource(gateways.GroupVersion().WithResource("httproutes")).Namespace(namespace).Create(ctx, route, metav1.CreateOptions{})
	return err
}
