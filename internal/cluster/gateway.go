package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var gateways = apiserver.Resource{Group: "gateway.networking.k8s.io", Version: "v1", Resource: "gateways"}

// gateway is one version of a Gateway, with what it takes to write to it safely.
type gateway struct {
	workload.Object
	version       string
	managedFields []metav1.ManagedFieldsEntry
	// infrastructure has the annotations that the controller puts on the Gateway's Service.
	infrastructure map[string]string
	shown          []netip.Addr // in status
}

func newGateway(item *unstructured.Unstructured) *gateway {
	var object struct {
		Spec struct {
			Infrastructure struct {
				Annotations map[string]string `json:"annotations"`
			} `json:"infrastructure"`
		} `json:"spec"`
		Status struct {
			Addresses []struct {
				Value string `json:"value"`
			} `json:"addresses"`
		} `json:"status"`
	}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &object) // The API server has checked the shape.
	found := &gateway{
		Object: objectOf(workload.KindGateway, *item), version: item.GetResourceVersion(), managedFields: item.GetManagedFields(),
		infrastructure: object.Spec.Infrastructure.Annotations,
	}
	for _, entry := range object.Status.Addresses {
		found.shown = appendAddress(found.shown, entry.Value)
	}
	return found
}

func (c *Client) getGateway(ctx context.Context, name workload.Name) (*gateway, error) {
	item, err := c.server.Dynamic.Resource(gateways).Namespace(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	switch {
	case apiserver.Absent(err, name.Name):
		return nil, nil //nolint:nilnil // nil is the answer "there is none"
	case apiserver.NotFound(err):
		return nil, fmt.Errorf("the cluster does not seem to have version 1 of the Gateway API: %w", err)
	case err == nil && item.GetUID() == "":
		err = apiserver.ErrNotKubernetes
	}
	if err != nil {
		return nil, err
	}
	return newGateway(item), nil
}

// NoServiceError is the answer for a Gateway that exists, and has no Service that the provider can see.
type NoServiceError struct {
	Gateway workload.Name
	// Annotations are those that its Service will get.
	Annotations map[string]string
}

func (e *NoServiceError) Error() string {
	return fmt.Sprintf("the provider found no Service for Gateway %s", e.Gateway)
}

// Locate is Live for a Service, or for the Service that was generated for a Gateway. It returns nil if the cluster says
// that what ref names does not exist.
func (c *Client) Locate(ctx context.Context, ref workload.Ref, freshness snapshot.Freshness) (*Live, error) {
	if ref.Kind != workload.KindGateway {
		return c.Live(ctx, ref.Name, freshness)
	}
	found, err := c.gateways.Get(ctx, ref.Name, freshness)
	if found == nil {
		return nil, err
	}
	listed, err := c.widestListing(ctx, ref.Name.Namespace, freshness)
	if err != nil {
		return nil, err
	}
	svc, exists, err := workload.GeneratedFor(found.Object, listed.census.Services())
	switch {
	case err != nil:
		return nil, err
	case !exists:
		return nil, &NoServiceError{Gateway: ref.Name, Annotations: found.infrastructure}
	}
	return listed.live[svc.Name].throughGateway(found), nil
}

// ServiceOf is Locate for the clouds. A Gateway's Service may be in any namespace, so only a list of all shows that there is none.
func (c *Client) ServiceOf(ctx context.Context, ref workload.Ref, freshness snapshot.Freshness) (workload.Service, workload.Presence, error) {
	live, err := c.Locate(ctx, ref, freshness)
	if _, hasNone := errors.AsType[*NoServiceError](err); hasNone {
		err = c.Census(ctx, snapshot.Shared).Gap()
	}
	return presence(live, err)
}

func (l *Live) throughGateway(found *gateway) *Live {
	located := *l
	located.through = found
	if found != nil {
		located.Gateway = found.Ref.Name
	}
	return &located
}

// ShownByGateway returns the addresses in the status of the Gateway through which the Service was found. They are no
// proof: some controllers show there what was asked for.
func (l *Live) ShownByGateway() []netip.Addr {
	if l.through == nil {
		return nil
	}
	return l.through.shown
}
