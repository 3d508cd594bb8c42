package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var _ workload.Witness = (*Client)(nil)

var ingresses = apiserver.Resource{Group: "networking.k8s.io", Version: "v1", Resource: "ingresses"}

// workloadResources are the kinds, besides Services, that a Census can list.
var workloadResources = map[workload.Kind]apiserver.Resource{
	workload.KindIngress:      ingresses,
	workload.KindIngressGroup: ingresses,
	workload.KindGateway:      gateways,
}

// listWorkloads fails for a kind whose API is not installed: this may be the wrong cluster, or an older version of the API.
func (c *Client) listWorkloads(ctx context.Context, kind workload.Kind) ([]workload.Object, error) {
	items, err := apiserver.List(ctx, c.server.Dynamic.Resource(workloadResources[kind]), metav1.ListOptions{})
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
