// Package fakecluster is a workload.Witness that says what a test tells it to. Stories use a real API server.
package fakecluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ErrRefused is the failure of a cluster at whose address nothing listens.
var ErrRefused = fmt.Errorf("connection refused: %w", workload.ErrNoServer)

// Warning is the latest warning event of every Service.
const Warning = "SyncLoadBalancerFailed: the quota is used up"

// Cluster is safe for concurrent use. The zero Cluster answers, and has no Service and no Node.
type Cluster struct {
	mu          sync.Mutex
	services    []workload.Service
	others      []workload.Object
	nodes       []workload.Node
	bound       map[string]workload.Name
	gap         error
	bindingsGap error
	made        int
}

// New returns a cluster with these Nodes.
func New(nodes ...workload.Node) *Cluster { return &Cluster{nodes: nodes} }

// Name reads "namespace/name".
func Name(text string) workload.Name {
	namespace, name, _ := strings.Cut(text, "/")
	return workload.Name{Namespace: namespace, Name: name}
}

func (c *Cluster) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

// NewService returns a Service on port 80 with a UID of its own. It is not in the cluster yet.
func (c *Cluster) NewService(name string) workload.Service {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.made++
	return workload.Service{
		Name: Name(name), UID: fmt.Sprintf("%08x-0000-4000-8000-000000000000", c.made), Type: workload.LoadBalancer,
		Annotations: map[string]string{}, Ports: []workload.Port{{Protocol: workload.TCP, Number: 80}},
	}
}

// Put adds the Service, in place of any of that name.
func (c *Cluster) Put(svc workload.Service) {
	c.locked(func() { c.services = append(c.without(svc.Name), svc) })
}

// Remove deletes the Service of that name.
func (c *Cluster) Remove(name workload.Name) { c.locked(func() { c.services = c.without(name) }) }

func (c *Cluster) without(name workload.Name) []workload.Service {
	return slices.DeleteFunc(c.services, func(svc workload.Service) bool { return svc.Name == name })
}

// Has makes the cluster answer, with exactly these Services.
func (c *Cluster) Has(services ...workload.Service) {
	c.locked(func() { c.services, c.gap = slices.Clone(services), nil })
}

// HasOthers sets the Ingresses, groups and Gateways.
func (c *Cluster) HasOthers(others ...workload.Object) { c.locked(func() { c.others = others }) }

// SetNodes replaces the Nodes.
func (c *Cluster) SetNodes(nodes ...workload.Node) { c.locked(func() { c.nodes = nodes }) }

// Bind sets the answer of BoundServices.
func (c *Cluster) Bind(bound map[string]workload.Name, gap error) {
	c.locked(func() { c.bound, c.bindingsGap = bound, gap })
}

// Fail makes every read fail with the error. Nil ends that.
func (c *Cluster) Fail(gap error) { c.locked(func() { c.gap = gap }) }

// Census lists the Services, and the workloads of the other kinds.
func (c *Cluster) Census(_ context.Context, _ snapshot.Freshness, also ...workload.Kind) workload.Census {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gap != nil {
		return workload.Incomplete(c.gap)
	}
	census := workload.Complete(c.services)
	for _, kind := range also {
		if kind != workload.KindService && kind != "" {
			ofKind := slices.DeleteFunc(slices.Clone(c.others), func(other workload.Object) bool { return other.Ref.Kind != kind })
			census = census.With(kind, ofKind, nil)
		}
	}
	return census
}

// Service reads one Service.
func (c *Cluster) Service(ctx context.Context, name workload.Name, freshness snapshot.Freshness) (workload.Service, workload.Presence, error) {
	census := c.Census(ctx, freshness)
	svc, presence := census.Lookup(name)
	return svc, presence, census.Gap()
}

// ServiceOf reads one Service, or finds a Gateway's by its labels.
func (c *Cluster) ServiceOf(ctx context.Context, ref workload.Ref, freshness snapshot.Freshness) (workload.Service, workload.Presence, error) {
	if ref.Kind == workload.KindGateway {
		svc, _, _ := workload.GeneratedFor(workload.Object{Ref: ref}, c.Census(ctx, freshness).Services())
		ref.Name = cmp.Or(svc.Name, ref.Name)
	}
	return c.Service(ctx, ref.Name, freshness)
}

// Nodes lists the Nodes.
func (c *Cluster) Nodes(context.Context, snapshot.Freshness) ([]workload.Node, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gap != nil {
		return nil, c.gap
	}
	return c.nodes, nil
}

// UID is that of every fake cluster.
const UID = "d9b5510f-8368-44c7-bd8b-c160ca8e23c8"

// UID returns the constant.
func (c *Cluster) UID(ctx context.Context, freshness snapshot.Freshness) (string, error) {
	return UID, c.Census(ctx, freshness).Gap()
}

// ConfigMap has no data.
func (c *Cluster) ConfigMap(ctx context.Context, _, _ string, freshness snapshot.Freshness) (map[string]string, error) {
	return nil, c.Census(ctx, freshness).Gap()
}

// BoundServices returns what Bind was given.
func (c *Cluster) BoundServices(context.Context) (map[string]workload.Name, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bound, cmp.Or(c.bindingsGap, c.gap)
}

// LatestWarning returns Warning.
func (*Cluster) LatestWarning(context.Context, workload.Name) string { return Warning }
