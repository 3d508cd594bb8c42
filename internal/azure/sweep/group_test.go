package sweep_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/findings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/sweep"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scopetest"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	groupName = "cluster"
	publicLB  = "kubernetes"
	privateLB = "kubernetes-internal"
	pinName   = "lbfrontend-pin-0123456789"
)

var (
	networkID = arm.ID(groupName, arm.VirtualNetworks, "vnet")
	subnetID  = arm.ChildID(networkID, arm.Subnets, "nodes")
)

// group is a resource group of the ARM stand-in, in which the test plays the
// controller. Its journal is checked when the test ends.
type group struct {
	*arm.Server
	t       testing.TB
	cluster *fakecluster.Cluster
	// controller and hand edit the cloud.
	controller, hand arm.Editor
	principal        arm.Principal
	at               armid.Group
	clusterName      string
	// machines are the addresses of those that a new load balancer's pool holds.
	machines []string
}

func newGroup(t testing.TB) *group {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	server := arm.Start()
	t.Cleanup(server.Close)
	t.Cleanup(func() { server.Journal.Check(t) })
	g := &group{
		Server: server, t: t, cluster: fakecluster.New(node(groupName, "10.224.0.4")),
		controller: server.As(t, journal.Controller), hand: server.As(t, journal.Test), principal: server.Provider,
		at: armid.Group{Subscription: arm.SubscriptionID, Name: groupName}, machines: []string{"10.224.0.4"},
	}
	g.hand.Group(groupName)
	g.hand.Network(groupName, "vnet", arm.Subnet("nodes", "10.224.0.0/16"))
	return g
}

func machineName(ip string) string { return "node-" + strings.ReplaceAll(ip, ".", "-") }

func node(group, ip string) workload.Node {
	return workload.Node{
		Name: machineName(ip), Addresses: scopetest.Addresses(ip),
		ProviderID: "azure://" + arm.GroupID(group) + "/providers/Microsoft.Compute/virtualMachines/" + machineName(ip),
	}
}

func nodePool(name string, machines ...string) arm.Doc {
	members := []any{}
	for _, ip := range machines {
		members = append(members, arm.Doc{"name": machineName(ip)}.Set("properties.ipAddress", ip).Set("properties.virtualNetwork", arm.Ref(networkID)))
	}
	return arm.Pool(name).Set("properties.loadBalancerBackendAddresses", members)
}

// client has read nothing yet, as in each Terraform command.
func (g *group) client() *api.Client {
	g.t.Helper()
	client, err := api.New(g.t.Context(), api.Config{
		SubscriptionID: arm.SubscriptionID, TenantID: arm.TenantID, MetadataHost: g.Host(),
		ClientID: g.principal.ClientID, ClientSecret: g.principal.ClientSecret,
	})
	check.Must(g.t, err)
	return client
}

// served is a Service with what the controller made for it.
type served struct {
	workload.Service
	loadBalancerID, frontendID, publicIPID string
}

// serve creates a Service, and on the named load balancer what the controller would make for it.
func (g *group) serve(name, loadBalancer string) served {
	g.t.Helper()
	s := g.provision(g.cluster.NewService(name), groupName, loadBalancer)
	g.cluster.Put(s.Service)
	return s
}

// orphan is serve for a Service that is then lost.
func (g *group) orphan(name, loadBalancer string) served {
	g.t.Helper()
	s := g.serve(name, loadBalancer)
	g.lose(s)
	return s
}

// provision leaves the cluster as it is. The public IP is in the group under test wherever the load balancer is.
func (g *group) provision(svc workload.Service, loadBalancerGroup, loadBalancer string) served {
	g.t.Helper()
	cluster, internal := strings.CutSuffix(loadBalancer, "-internal")
	s := served{Service: svc, loadBalancerID: arm.ID(loadBalancerGroup, arm.LoadBalancers, loadBalancer)}
	s.frontendID = arm.ChildID(s.loadBalancerID, arm.Frontends, svc.CloudName())
	frontend, holder := arm.PrivateFrontend(svc.CloudName(), subnetID, ""), s.frontendID
	if internal {
		s.Annotations[model.AnnotationInternal] = "true"
	} else {
		s.publicIPID = g.allocate(svc, cluster)
		frontend, holder = arm.PublicFrontend(svc.CloudName(), s.publicIPID), s.publicIPID
	}
	if g.Get(s.loadBalancerID) == nil {
		g.controller.Put(s.loadBalancerID, arm.Doc{"sku": arm.Doc{"name": "Standard"}}.Add(arm.Pools, nodePool(cluster, g.machines...)))
	}
	g.controller.Add(s.loadBalancerID, arm.Frontends, frontend)
	g.addRule(svc, s.frontendID, 80)
	s.Addresses = scopetest.Addresses(g.Address(holder))
	return s
}

func (g *group) allocate(svc workload.Service, cluster string) string {
	return g.controller.PublicIP(groupName, cluster+"-"+svc.CloudName(), "k8s-azure-service", svc.Name.String(), "k8s-azure-cluster-name", cluster)
}

func (g *group) addRule(svc workload.Service, frontendID string, port int) {
	g.t.Helper()
	loadBalancerID, _, _ := strings.Cut(frontendID, "/"+string(arm.Frontends))
	name := fmt.Sprintf("%s-TCP-%d", svc.CloudName(), port)
	rule := arm.Rule(name, frontendID, port).Set("properties.probe", arm.Ref(arm.ChildID(loadBalancerID, arm.Probes, name)))
	g.controller.Edit(loadBalancerID, func(doc arm.Doc) { doc.Add(arm.Probes, arm.Probe(name, 30000)).Add(arm.Rules, rule) })
}

// lose removes the Service from the cluster, and lets the journal accept the removal of all that it had.
func (g *group) lose(s served) {
	g.cluster.Remove(s.Name)
	g.Journal.ServiceGone(journal.Selector{Name: s.CloudName() + "*"}, journal.Selector{Kind: "load_balancer"})
	g.Journal.Allow(journal.Selector{Object: "*-" + s.CloudName()})
}

func (g *group) pin(s served) {
	g.hand.Add(s.loadBalancerID, arm.NATRules, arm.Rule(pinName, s.frontendID, 65534))
}

// asker returns a new Service that asks for the address of another.
func (g *group) asker(name string, of served) workload.Service {
	svc := g.cluster.NewService(name)
	svc.Annotations[model.AnnotationIPv4] = of.Addresses[0].String()
	return svc
}

func (g *group) holdings(sweep scope.Terms) *sweep.Picture {
	g.t.Helper()
	picture, err := g.scope().Picture(g.t.Context(), g.cluster, sweep)
	check.Must(g.t, err)
	return picture
}

func (g *group) look(sweep scope.Terms) scope.Leftovers { return g.holdings(sweep).Leftovers() }

func (g *group) inventory(ignore ownership.IgnoreRules) inventory.Inventory {
	return findings.Of(g.holdings(scope.Terms{Ignore: ignore}), ignore)
}

func (g *group) trySweep(sweep scope.Terms) (scope.Leftovers, error) {
	defer g.Journal.BeginApply()()
	return g.scope().Sweep(g.t.Context(), g.cluster, sweep)
}

func (g *group) sweep(sweep scope.Terms) scope.Leftovers {
	g.t.Helper()
	left, err := g.trySweep(sweep)
	check.Must(g.t, err)
	return left
}

// removals returns, for each of the provider's writes, the kinds of what it removed.
func (g *group) removals() []string {
	var writes []string
	for _, request := range g.Journal.Requests().By(journal.Provider).Writes() {
		var kinds []string
		for _, change := range request.Changes {
			if change.After == nil && change.Before.PartOf == (journal.Key{}) || change.Key.Kind == "probe" {
				kinds = append(kinds, change.Key.Kind)
			}
		}
		if len(kinds) > 0 {
			writes = append(writes, strings.Join(kinds, " "))
		}
	}
	return writes
}

func (g *group) scope() *sweep.Scope { return sweep.New(g.client(), g.at, g.clusterName) }

func TestMain(m *testing.M) { process.RunIsolated(m) }
