package azure_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func newCluster() *fakecluster.Cluster {
	return fakecluster.New(workload.Node{Name: "node-0", ProviderID: "azure://" + arm.GroupID(group) + "/providers/Microsoft.Compute/virtualMachines/node-0"})
}

// becomeAnother makes the cluster a healthy one that has nothing to do with the resource group.
func becomeAnother(cluster *fakecluster.Cluster) {
	cluster.Has()
	cluster.SetNodes(workload.Node{Name: "node-0", ProviderID: "kind://docker/kind/node-0"})
}

// served is a Service, and what cloud-provider-azure has made for it.
type served struct {
	workload.Service
	lb, frontend, rule string
	publicIP           string
}

func newService(name string, port int) workload.Service {
	return workload.Service{
		Name: workload.Name{Namespace: "default", Name: name}, UID: uuid.NewString(), Type: workload.LoadBalancer,
		Ports: []workload.Port{{Protocol: workload.TCP, Number: int32(port)}},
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
func (w *world) serve(svc workload.Service, lb, frontend string) served {
	port := int(svc.Ports[0].Number)
	s := served{Service: svc, lb: lb, frontend: frontend, rule: fmt.Sprintf("%s-TCP-%d", svc.CloudName(), port)}
	if strings.HasSuffix(frontend, "-IPv6") {
		s.rule += "-IPv6"
	}
	w.cluster.Put(svc)
	w.ccm.Edit(lb, func(doc arm.Doc) {
		doc.Add(arm.Probes, arm.Probe(s.rule, 30000))
		doc.Add(arm.Rules, arm.Rule(s.rule, frontendID(lb, frontend), port).Set("properties.probe", arm.Ref(arm.ChildID(lb, arm.Probes, s.rule))))
	})
	holder := frontendID(lb, frontend)
	if s.publicIP = w.Get(holder).Text("properties.publicIPAddress.id"); s.publicIP != "" {
		holder = s.publicIP
	}
	s.Addresses = append(slices.Clone(s.Addresses), netip.MustParseAddr(w.Address(holder)))
	w.cluster.Put(s.Service)
	return s
}

// withdraw deletes a Service whose frontend the controller has to leave.
func (w *world) withdraw(s served) {
	w.ccm.Edit(s.lb, func(doc arm.Doc) { doc.Remove(arm.Rules, s.rule).Remove(arm.Probes, s.rule) })
	w.vanish(s)
}

// vanish deletes a Service behind the controller's back.
func (w *world) vanish(s served) {
	w.cluster.Remove(s.Name)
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
