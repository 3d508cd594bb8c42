package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Nodes returns the cluster's Nodes.
func (c *Client) Nodes(ctx context.Context, freshness snapshot.Freshness) ([]workload.Node, error) {
	return c.nodes.Get(ctx, struct{}{}, freshness)
}

func (c *Client) listNodes(ctx context.Context, _ struct{}) ([]workload.Node, error) {
	var nodes []workload.Node
	request := func() *rest.Request { return c.core.Get().Resource("nodes") }
	err := eachPage(ctx, request, func(page *corev1.NodeList) {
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
	err := getObject(ctx, c.core.Get().Resource("namespaces").Name(metav1.NamespaceSystem), &object)
	return string(object.UID), err
}

// NamespaceLabels returns the labels of every namespace, by its name.
func (c *Client) NamespaceLabels(ctx context.Context, freshness snapshot.Freshness) (map[string]map[string]string, error) {
	return c.namespaces.Get(ctx, struct{}{}, freshness)
}

func (c *Client) listNamespaces(ctx context.Context, _ struct{}) (map[string]map[string]string, error) {
	byName := map[string]map[string]string{}
	request := func() *rest.Request { return c.core.Get().Resource("namespaces") }
	err := eachPage(ctx, request, func(page *corev1.NamespaceList) {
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
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), dialTimeout)
	defer cancel()
	selector := fields.Set{"involvedObject.kind": "Service", "involvedObject.name": name.Name}
	if live, _ := c.Live(ctx, name, snapshot.Fresh); live != nil {
		selector["involvedObject.uid"] = live.UID // events outlive an earlier Service of the same name
	}
	return c.latestWarning(ctx, name.Namespace, selector)
}

func (c *Client) latestWarning(ctx context.Context, namespace string, selector fields.Set) string {
	selector["type"] = corev1.EventTypeWarning
	request := func() *rest.Request {
		return c.core.Get().Namespace(namespace).Resource("events").Param("fieldSelector", selector.String())
	}
	var latest *corev1.Event
	err := eachPage(ctx, request, func(page *corev1.EventList) {
		for i := range page.Items {
			if event := &page.Items[i]; latest == nil || !lastSeen(event).Before(lastSeen(latest)) {
				latest = event
			}
		}
	})
	if err != nil || latest == nil {
		return ""
	}
	return latest.Reason + ": " + latest.Message
}

// lastSeen covers both event APIs, which keep the time in different fields.
func lastSeen(event *corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	case !event.EventTime.IsZero():
		return event.EventTime.Time
	}
	return event.CreationTimestamp.Time
}

// ConfigMap returns the data of a ConfigMap.
func (c *Client) ConfigMap(ctx context.Context, namespace, name string, freshness snapshot.Freshness) (map[string]string, error) {
	return c.configMaps.Get(ctx, workload.Name{Namespace: namespace, Name: name}, freshness)
}

func (c *Client) getConfigMap(ctx context.Context, name workload.Name) (map[string]string, error) {
	var object corev1.ConfigMap
	err := getObject(ctx, c.core.Get().Namespace(name.Namespace).Resource("configmaps").Name(name.Name), &object)
	return object.Data, err
}

// Resource names a kind of custom resource.
type Resource = schema.GroupVersionResource

// CustomObject is an object of a custom resource.
type CustomObject struct {
	Name   string
	Spec   json.RawMessage
	Status json.RawMessage
}

// CustomObjects returns a custom resource's objects in all namespaces. It is for kinds that have few.
func (c *Client) CustomObjects(ctx context.Context, resource Resource, freshness snapshot.Freshness) ([]CustomObject, error) {
	return c.custom.Get(ctx, resource, freshness)
}

func (c *Client) listCustom(ctx context.Context, resource Resource) ([]CustomObject, error) {
	items, err := c.listAll(ctx, resource)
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
