package sweep_test

import (
	"fmt"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scopetest"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// fill gives one load balancer that many public frontends, and rules, probes and
// Services in the proportions of 600, 1,500 and 5,000. Of ten frontends one is an
// orphan, and one a pinned frontend whose Service is gone.
func (g *group) fill(frontends int) {
	id := arm.ID(groupName, arm.LoadBalancers, publicLB)
	lb := arm.Doc{"sku": arm.Doc{"name": "Standard"}}.Add(arm.Pools, nodePool(publicLB, g.machines...))
	var services []workload.Service
	for i := range frontends {
		svc := g.cluster.NewService(fmt.Sprintf("team-%d/web", i))
		ip, frontendID := g.allocate(svc, publicLB), arm.ChildID(id, arm.Frontends, svc.CloudName())
		lb.Add(arm.Frontends, arm.PublicFrontend(svc.CloudName(), ip))
		rules := 2 + i%2
		if i%10 == 1 {
			lb.Add(arm.NATRules, arm.Rule(fmt.Sprintf("lbfrontend-pin-%010x", i), frontendID, 65534))
			rules--
		}
		for port := 80; port < 80+rules; port++ {
			name := fmt.Sprintf("%s-TCP-%d", svc.CloudName(), port)
			lb.Add(arm.Probes, arm.Probe(name, 30000))
			lb.Add(arm.Rules, arm.Rule(name, frontendID, port).Set("properties.probe", arm.Ref(arm.ChildID(id, arm.Probes, name))))
		}
		if svc.Addresses = scopetest.Addresses(g.Address(ip)); i%10 > 1 {
			services = append(services, svc)
		}
	}
	g.controller.Put(id, lb)
	for i := len(services); i < frontends*5000/model.MaxFrontends; i++ {
		svc := g.cluster.NewService(fmt.Sprintf("team-%d/backend", i))
		svc.Type = workload.ClusterIP
		services = append(services, svc)
	}
	g.cluster.Has(services...)
}

func TestAzureRequestsGrowOnlyByPages(t *testing.T) {
	const pageSize = 100
	for _, frontends := range []int{model.MaxFrontends / 10, model.MaxFrontends} {
		t.Run(fmt.Sprint(frontends), func(t *testing.T) {
			g := newGroup(t)
			g.SetPageSize(pageSize)
			g.fill(frontends)

			inv := g.inventory(nil)
			check.Equal(t, len(inv.Frontends), frontends)
			check.Equal(t, len(scopetest.Findings(inv, "stuck_address")), frontends/10)
			// The group's load balancers, and for the orphans' sake the subscription's, its private link services and the group's interfaces.
			const otherLists = 4
			check.Equal(t, len(g.Journal.Requests().By(journal.Provider)), otherLists+(frontends+pageSize-1)/pageSize)
		})
	}
}
