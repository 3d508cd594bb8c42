package azure_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// cluster is an azure.Cluster that says what a test tells it to.
type cluster struct {
	mu       sync.Mutex
	services map[service.Name]service.Service
	nodes    []service.Node
	gap      error
}

const latestWarning = "SyncLoadBalancerFailed: the quota is used up"

func newCluster() *cluster {
	node := service.Node{Name: "node-0", ProviderID: "azure://" + arm.GroupID(group) + "/providers/Microsoft.Compute/virtualMachines/node-0"}
	return &cluster{services: map[service.Name]service.Service{}, nodes: []service.Node{node}}
}

func (c *cluster) edit(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

func (c *cluster) put(svc service.Service)  { c.edit(func() { c.services[svc.Name] = svc }) }
func (c *cluster) drop(svc service.Service) { c.edit(func() { delete(c.services, svc.Name) }) }
func (c *cluster) becomeUnreachable()       { c.edit(func() { c.gap = errors.New("connection refused") }) }

// becomeAnother makes it a healthy cluster that has nothing to do with the resource group.
func (c *cluster) becomeAnother() {
	c.edit(func() {
		clear(c.services)
		c.nodes = []service.Node{{Name: "node-0", ProviderID: "kind://docker/kind/node-0"}}
	})
}

func (c *cluster) Census(context.Context) service.Census {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gap != nil {
		return service.Incomplete(c.gap)
	}
	return service.Complete(slices.Collect(maps.Values(c.services)))
}

func (c *cluster) Service(ctx context.Context, name service.Name) (service.Service, service.Presence, error) {
	census := c.Census(ctx)
	svc, presence := census.Lookup(name)
	return svc, presence, census.Gap()
}

func (c *cluster) FreshCensus(ctx context.Context) service.Census { return c.Census(ctx) }

func (c *cluster) FreshService(ctx context.Context, name service.Name) (service.Service, service.Presence, error) {
	return c.Service(ctx, name)
}

func (c *cluster) Nodes(context.Context) ([]service.Node, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gap != nil {
		return nil, c.gap
	}
	return c.nodes, nil
}

func (c *cluster) LatestWarning(context.Context, service.Name) string { return latestWarning }

// served is a Service, and what cloud-provider-azure has made for it.
type served struct {
	service.Service
	lb, frontend, rule string
	publicIP           string
}

func newService(name string, port int) service.Service {
	return service.Service{
		Name: service.Name{Namespace: "default", Name: name}, UID: uuid.NewString(), Type: service.LoadBalancer,
		Ports: []service.Port{{Protocol: service.TCP, Number: int32(port)}},
	}
}

// servePublic gives a new Service a public IP and a frontend of the controller's.
func (w *world) servePublic(name string) served {
	svc := newService(name, 80)
	ip := w.ccm.PublicIP(group, "kubernetes-"+svc.CloudName(), "k8s-azure-service", svc.Name.String(), "k8s-azure-cluster-name", "kubernetes")
	w.ccm.Add(publicLB, arm.Frontends, arm.PublicFrontend(svc.CloudName(), ip))
	return w.serve(svc, publicLB, svc.CloudName())
}

// servePrivate gives a new Service a frontend of the controller's, which is Dynamic if ip is empty.
func (w *world) servePrivate(name, ip string) served {
	svc := newService(name, 80)
	w.ccm.Add(internalLB, arm.Frontends, arm.PrivateFrontend(svc.CloudName(), nodeSubnet, ip))
	return w.serve(svc, internalLB, svc.CloudName())
}

// serve puts a Service's rule and probe on a frontend that is there.
func (w *world) serve(svc service.Service, lb, frontend string) served {
	port := int(svc.Ports[0].Number)
	s := served{Service: svc, lb: lb, frontend: frontend, rule: fmt.Sprintf("%s-TCP-%d", svc.CloudName(), port)}
	if strings.HasSuffix(frontend, "-IPv6") {
		s.rule += "-IPv6"
	}
	w.cluster.put(svc)
	w.ccm.Edit(lb, func(doc arm.Doc) {
		doc.Add(arm.Probes, arm.Probe(s.rule, 30000))
		doc.Add(arm.Rules, arm.Rule(s.rule, frontendID(lb, frontend), port).Set("properties.probe", arm.Ref(arm.ChildID(lb, arm.Probes, s.rule))))
	})
	holder := frontendID(lb, frontend)
	if s.publicIP = w.Get(holder).Text("properties.publicIPAddress.id"); s.publicIP != "" {
		holder = s.publicIP
	}
	s.Addresses = append(slices.Clone(s.Addresses), netip.MustParseAddr(w.Address(holder)))
	w.cluster.put(s.Service)
	return s
}

// withdraw deletes a Service whose frontend the controller has to leave.
func (w *world) withdraw(s served) {
	w.ccm.Edit(s.lb, func(doc arm.Doc) { doc.Remove(arm.Rules, s.rule).Remove(arm.Probes, s.rule) })
	w.vanish(s)
}

// vanish deletes a Service behind the controller's back.
func (w *world) vanish(s served) {
	w.cluster.drop(s.Service)
	w.Journal.ServiceGone(journal.Selector{Name: s.CloudName() + "*"})
}

// onRead runs f just before the provider's nth read of a load balancer from now.
func (w *world) onRead(n int, f func()) {
	match := arm.Match{Actor: journal.Provider, Method: "GET", Type: arm.LoadBalancers}
	w.BeforeNext(match, func() {
		if n == 1 {
			f()
		} else {
			w.onRead(n-1, f)
		}
	})
}
