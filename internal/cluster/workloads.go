package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var _ workload.Witness = (*Client)(nil)

var ingresses = Resource{Group: "networking.k8s.io", Version: "v1", Resource: "ingresses"}

// workloadResources are the kinds, besides Services, that a Census can list.
var workloadResources = map[workload.Kind]Resource{
	workload.KindIngress:      ingresses,
	workload.KindIngressGroup: ingresses,
	workload.KindGateway:      gateways,
}

// listWorkloads fails for a kind whose API is not installed: this may be the wrong cluster, or an older version of the API.
func (c *Client) listWorkloads(ctx context.Context, kind workload.Kind) ([]workload.Object, error) {
	items, err := c.listAll(ctx, workloadResources[kind])
	objects := make([]workload.Object, len(items))
	for i, item := range items {
		objects[i] = objectOf(kind, item)
		if groups := groupNames(objects[i]); len(groups) > 0 && kind == workload.KindIngress {
			objects[i].Group = groupRef(groups[0])
		}
	}
	if kind == workload.KindIngressGroup && err == nil {
		return groupsOf(objects)
	}
	return objects, err
}

func objectOf(kind workload.Kind, item unstructured.Unstructured) workload.Object {
	return workload.Object{
		Ref:         workload.Ref{Kind: kind, Name: workload.Name{Namespace: item.GetNamespace(), Name: item.GetName()}},
		UID:         string(item.GetUID()),
		Terminating: item.GetDeletionTimestamp() != nil,
		Finalizers:  item.GetFinalizers(),
		Annotations: item.GetAnnotations(),
		Hostnames:   hostnamesOf(item),
	}
}

// hostnamesOf reads the status of an Ingress or a Gateway.
func hostnamesOf(item unstructured.Unstructured) []string {
	var object struct {
		Status struct {
			LoadBalancer struct {
				Ingress []struct {
					Hostname string `json:"hostname"`
				} `json:"ingress"`
			} `json:"loadBalancer"`
			Addresses []struct {
				Type  string `json:"type"`
				Value string `json:"value"`
			} `json:"addresses"`
		} `json:"status"`
	}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &object) // The API server has checked the shape.
	var hostnames []string
	for _, entry := range object.Status.LoadBalancer.Ingress {
		if entry.Hostname != "" {
			hostnames = append(hostnames, entry.Hostname)
		}
	}
	for _, entry := range object.Status.Addresses {
		if entry.Type == "Hostname" {
			hostnames = append(hostnames, entry.Value)
		}
	}
	return hostnames
}

// listAll lists a resource in every namespace.
func (c *Client) listAll(ctx context.Context, resource Resource) ([]unstructured.Unstructured, error) {
	return listOn(ctx, c.dynamic.Resource(resource), metav1.ListOptions{})
}

// listOn takes an answer that is no list of an API server's for an error, not for an empty list.
func listOn(ctx context.Context, resource dynamic.ResourceInterface, options metav1.ListOptions) ([]unstructured.Unstructured, error) {
	list, err := resource.List(ctx, options)
	switch {
	case err != nil:
		return nil, err
	case list.GetResourceVersion() == "":
		return nil, errNotKubernetes
	}
	return list.Items, nil
}

// BoundServices returns, by target group, the Services that TargetGroupBindings name and that are not seen to be gone.
func (c *Client) BoundServices(ctx context.Context) (map[string]workload.Name, error) {
	bindings, err := c.Bindings(ctx)
	if err != nil {
		return nil, err
	}
	census := c.Census(ctx, snapshot.Fresh)
	bound := map[string]workload.Name{}
	for _, binding := range bindings {
		if _, presence := census.Lookup(binding.Service()); presence != workload.Absent && !binding.MadeForRoutes() {
			bound[binding.TargetGroupARN] = binding.Service()
		}
	}
	return bound, nil
}
