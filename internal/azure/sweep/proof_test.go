package sweep_test

import (
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scopetest"
)

// In each case the group holds a living Service's frontend, and the configured cluster does not have that Service.
func TestAzureSweepAndDestroyNeedProof(t *testing.T) {
	const stranger = "10.224.9.9"
	elsewhere := func(g *group, loadBalancer string) served {
		g.machines = []string{stranger}
		return g.provision(g.cluster.NewService("theirs/web"), groupName, loadBalancer)
	}
	for name, c := range map[string]struct {
		arrange func(g *group) served
		why     string
	}{
		"the Services cannot be listed": {
			func(g *group) served {
				defer g.cluster.Fail(fakecluster.ErrRefused)
				return g.serve("shop/web", publicLB)
			},
			"the cluster could not be read",
		},
		"another cluster": {
			func(g *group) served {
				g.cluster.SetNodes(node("other", "10.224.0.4"))
				return g.provision(g.cluster.NewService("theirs/web"), groupName, publicLB)
			},
			"neither a Service nor a Node",
		},
		"another cluster with the same manifests": {
			func(g *group) served {
				theirs := elsewhere(g, publicLB)
				g.cluster.Put(g.asker("theirs/web", theirs))
				return theirs
			},
			"neither a Service nor a Node",
		},
		"a cluster whose status still shows an address that has moved": {
			func(g *group) served {
				g.cluster.SetNodes()
				theirs := elsewhere(g, publicLB)
				former := g.cluster.NewService("shop/gateway")
				former.Addresses = elsewhere(g, publicLB).Addresses
				g.cluster.Put(former)
				return theirs
			},
			"neither a Service nor a Node",
		},
		"a neighbour of another name": {
			func(g *group) served {
				g.serve("shop/web", publicLB)
				return elsewhere(g, "staging")
			},
			`load balancer "staging"`,
		},
		"a neighbour of another name with an empty pool": {
			func(g *group) served {
				g.serve("shop/web", publicLB)
				g.machines = nil
				return g.provision(g.cluster.NewService("theirs/web"), groupName, "staging")
			},
			`load balancer "staging"`,
		},
		"a neighbour of the same name on the internal twin, with no Nodes to be seen": {
			func(g *group) served {
				g.cluster.SetNodes()
				g.serve("shop/web", publicLB)
				return elsewhere(g, privateLB)
			},
			`load balancer "kubernetes-internal"`,
		},
		"a neighbour of the same name on the internal twin, whose pool is empty": {
			func(g *group) served {
				g.serve("shop/web", publicLB)
				g.machines = nil
				return g.provision(g.cluster.NewService("theirs/web"), groupName, privateLB)
			},
			`load balancer "kubernetes-internal"`,
		},
		"a neighbour of the same name on the internal twin, while this cluster has no machine": {
			func(g *group) served {
				g.cluster.SetNodes()
				g.machines = nil
				g.serve("shop/web", publicLB)
				return elsewhere(g, privateLB)
			},
			`load balancer "kubernetes-internal"`,
		},
		"a neighbour of the same name on the same load balancer": {
			func(g *group) served {
				g.machines = append(g.machines, stranger)
				g.serve("shop/web", publicLB)
				return elsewhere(g, publicLB)
			},
			stranger,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(t)
			theirs := c.arrange(g)

			found := g.look(scope.Terms{})
			scopetest.WantOrphans(t, found, "")
			check.Contains(t, scopetest.Reasons(found), c.why)
			g.sweep(scope.Terms{})
			check.Equal(t, g.removals(), nil)
			check.Equal(t, g.abandonedToADestroy(theirs), false)
		})
	}
}

// abandonedToADestroy says whether the destroy of a frontend or a load balancer takes the Service for gone.
func (g *group) abandonedToADestroy(s served) bool {
	g.t.Helper()
	client := read.NewReader(g.client(), g.cluster)
	id, err := armid.LoadBalancerType.ParseID(s.loadBalancerID)
	check.Must(g.t, err)
	view, err := client.View(g.t.Context(), id, snapshot.Fresh)
	check.Must(g.t, err)
	view, err = client.Examine(g.t.Context(), view, snapshot.Fresh)
	check.Must(g.t, err)
	return view.Abandoned(view.LoadBalancer.Part(ownership.FoldedKey(ownership.Frontend, s.CloudName())))
}

func TestAzureSweepAndDestroyAcceptProof(t *testing.T) {
	for name, arrange := range map[string]func(g *group){
		"a Node in the pool":                        func(*group) {},
		"a Node in the group, if the pool is empty": func(g *group) { g.machines = nil },
		"a Service on the load balancer": func(g *group) {
			g.cluster.SetNodes(node("other", "10.224.0.4"))
			g.serve("shop/db", privateLB)
		},
		"a Service on its twin": func(g *group) {
			g.cluster.SetNodes(node("other", "10.224.0.4"))
			g.serve("shop/web", publicLB)
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(t)
			arrange(g)
			dead := g.orphan("shop/old", privateLB)

			check.Equal(t, g.abandonedToADestroy(dead), true)
			g.sweep(scope.Terms{})
			check.Equal(t, g.Get(dead.frontendID), nil)
		})
	}
}

func TestAzureSweepLeavesOtherClustersAddresses(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(g *group)
		why     string
	}{
		"one of another name": {
			func(g *group) { g.allocate(g.cluster.NewService("theirs/new"), "staging") },
			`"staging"`,
		},
		"one of the same name that has only the internal load balancer so far": {
			func(g *group) {
				ours := g.machines
				g.machines = []string{"10.224.9.9"}
				g.provision(g.cluster.NewService("theirs/db"), groupName, privateLB)
				g.allocate(g.cluster.NewService("theirs/new"), publicLB)
				g.machines = ours
			},
			`load balancer "kubernetes-internal"`,
		},
		"one of the same name whose load balancer is in another group": {
			func(g *group) {
				g.hand.Group("other")
				g.provision(g.cluster.NewService("theirs/web"), "other", publicLB)
				g.allocate(g.cluster.NewService("theirs/new"), publicLB)
			},
			`resource group "other"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(t)
			c.arrange(g)
			g.serve("shop/web", publicLB)

			found := g.look(scope.Terms{})
			check.Equal(t, len(found.All()), 0)
			check.Contains(t, scopetest.Reasons(found), c.why)
			g.sweep(scope.Terms{})
			check.Equal(t, g.removals(), nil)
		})
	}
}
