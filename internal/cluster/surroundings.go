package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Nodes returns the cluster's Nodes.
func (c *Client) Nodes(ctx context.Context, freshness snapshot.Freshness) ([]workload.Node, error) {
	return c.nodes.Get(ctx, struct{}{}, freshness)
}

func (c *Client) listNodes(ctx context.Context, _ struct{}) ([]workload.Node, error) {
	var nodes []workload.Node
	request := func() *rest.Request { return c.server.Core.Get().Resource("nodes") }
	err := apiserver.EachPage(ctx, request, func(page *corev1.NodeList) {
		for _, object := range page.Items {
			node := workload.Node{Name: object.Name, ProviderID: object.Spec.ProviderID}
			for _, entry := range object.Status.Addresses {
				node.Addresses = appendAddress(node.Addresses, entry.Address)
			}
			nodes = append(nodes, node)
		}
	})
	return nodes, err
}

// UID returns that of the namespace kube-system, which lasts as long as the cluster.
func (c *Client) UID(ctx context.Context, freshness snapshot.Freshness) (string, error) {
	return c.uid.Get(ctx, struct{}{}, freshness)
}

func (c *Client) getUID(ctx context.Context, _ struct{}) (string, error) {
	var object corev1.Namespace
	err := apiserver.GetObject(ctx, c.server.Core.Get().Resource("namespaces").Name(metav1.NamespaceSystem), &object)
	return string(object.UID), err
}

// NamespaceLabels returns the labels of every namespace, by its name.
func (c *Client) NamespaceLabels(ctx context.Context, freshness snapshot.Freshness) (map[string]map[string]string, error) {
	return c.namespaces.Get(ctx, struct{}{}, freshness)
}

func (c *Client) listNamespaces(ctx context.Context, _ struct{}) (map[string]map[string]string, error) {
	byName := map[string]map[string]string{}
	request := func() *rest.Request { return c.server.Core.Get().Resource("namespaces") }
	err := apiserver.EachPage(ctx, request, func(page *corev1.NamespaceList) {
		for _, object := range page.Items {
			byName[object.Name] = object.Labels
		}
	})
	return byName, err
}

// LatestWarning returns the Service's latest warning event as "Reason: message", or nothing if it
// has none or events cannot be read. It is for explaining a wait that has ended, so it works with a
// context that has ended too.
func (c *Client) LatestWarning(ctx context.Context, name workload.Name) string {
	ctx, cancel := apiserver.Afterwards(ctx)
	defer cancel()
	selector := fields.Set{"involvedObject.kind": "Service", "involvedObject.name": name.Name}
	if live, _ := c.Live(ctx, name, snapshot.Fresh); live != nil {
		selector["involvedObject.uid"] = live.UID // events outlive an earlier Service of the same name
	}
	return c.server.LatestWarning(ctx, name.Namespace, selector)
}

// ConfigMap returns the data of a ConfigMap.
func (c *Client) ConfigMap(ctx context.Context, namespace, name string, freshness snapshot.Freshness) (map[string]string, error) {
	return c.configMaps.Get(ctx, workload.Name{Namespace: namespace, Name: name}, freshness)
}

func (c *Client) getConfigMap(ctx context.Context, name workload.Name) (map[string]string, error) {
	var object corev1.ConfigMap
	err := apiserver.GetObject(ctx, c.server.Core.Get().Namespace(name.Namespace).Resource("configmaps").Name(name.Name), &object)
	return object.Data, err
}

// CustomObject is an object of a custom resource.
type CustomObject struct {
	Name   string
	Spec   json.RawMessage
	Status json.RawMessage
}

// CustomObjects returns a custom resource's objects in all namespaces. It is for kinds that have few.
func (c *Client) CustomObjects(ctx context.Context, resource apiserver.Resource, freshness snapshot.Freshness) ([]CustomObject, error) {
	return c.custom.Get(ctx, resource, freshness)
}

func (c *Client) listCustom(ctx context.Context, resource apiserver.Resource) ([]CustomObject, error) {
	items, err := apiserver.List(ctx, c.server.Dynamic.Resource(resource), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	objects := make([]CustomObject, len(items))
	for i, item := range items {
		spec, specErr := json.Marshal(item.Object["spec"])
		status, statusErr := json.Marshal(item.Object["status"])
		if err := errors.Join(specErr, statusErr); err != nil {
			return nil, fmt.Errorf("reading %s: %w", item.GetName(), err)
		}
		objects[i] = CustomObject{Name: item.GetName(), Spec: spec, Status: status}
	}
	return objects, nil
}
