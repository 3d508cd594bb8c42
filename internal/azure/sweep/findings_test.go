package sweep_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scopetest"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func unwrapped(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestAzureOwnersAndImports(t *testing.T) {
	g := newGroup(t)
	id := g.As(t, journal.Platform).AKS(groupName, "main")
	chosen, pinned, dead := g.serve("shop/web", publicLB), g.serve("shop/pinned", publicLB), g.orphan("shop/old", publicLB)
	g.pin(pinned)
	asked := g.serve("shop/asked", privateLB)
	asked.Annotations[model.AnnotationIPv4] = asked.Addresses[0].String()
	g.cluster.Put(asked.Service)
	for _, name := range []string{"legacy", "stray"} {
		g.hand.Add(id, arm.Frontends, arm.PublicFrontend(name, g.hand.PublicIP(groupName, name)))
	}

	inv := g.inventory(scopetest.IgnoreName(ownership.Frontend, "legacy"))

	got := map[string]string{}
	for _, f := range inv.Frontends {
		got[f.Name] = fmt.Sprint(f.Owner, " ", f.Services, " ", f.Orphaned)
	}
	check.Equal(t, got, map[string]string{
		arm.AKSOutboundFrontend: "platform [] false",
		chosen.CloudName():      "controller [shop/web] false",
		pinned.CloudName():      "terraform [shop/pinned] false",
		dead.CloudName():        "controller [] true",
		asked.CloudName():       "controller [shop/asked] false",
		"legacy":                "ignored [] false",
		"stray":                 "unmanaged [] false",
	})
	check.Equal(t, scopetest.ImportIDs(t, inv.ImportBlocks()), map[string]string{
		"lbfrontend_azure_service_frontend.shop_web": "cluster/shop/web",
		"lbfrontend_azure_frontend.shop_asked":       asked.frontendID,
		"lbfrontend_azure_frontend.stray":            arm.ChildID(id, arm.Frontends, "stray"),
	})
}

func TestAzureFindings(t *testing.T) {
	wrong := []inventory.Code{inventory.DeadAddress, inventory.AddressConflict, inventory.AddressMismatch, inventory.StuckAddress}
	for name, c := range map[string]struct {
		arrange     func(g *group, web served)
		want        []string
		causeOrCure string
	}{
		"none for a Service that is served": {func(*group, served) {}, nil, ""},
		"none for one that is pending and asks for nothing": {
			func(g *group, _ served) { g.cluster.Put(g.cluster.NewService("shop/new")) }, nil, "",
		},
		"none for another controller's": {
			func(g *group, _ served) {
				svc := g.cluster.NewService("shop/vpn")
				svc.Class, svc.Addresses = "tailscale", scopetest.Addresses("100.64.0.1")
				g.cluster.Put(svc)
			}, nil, "",
		},
		"none for an additional address": {
			func(g *group, web served) {
				web.Annotations["service.beta.kubernetes.io/azure-additional-public-ips"] = "203.0.113.9"
				web.Addresses = append(web.Addresses, scopetest.Addresses("203.0.113.9")...)
				g.cluster.Put(web.Service)
			}, nil, "",
		},
		"a rule that was removed": {
			func(g *group, web served) {
				g.hand.Edit(web.loadBalancerID, func(doc arm.Doc) { doc.Remove(arm.Rules, web.CloudName()+"-TCP-80") })
			}, []string{"dead_address shop/web"}, "Change any annotation",
		},
		"a request that is not met": {
			func(g *group, web served) {
				web.LoadBalancerIP = "203.0.113.9"
				g.cluster.Put(web.Service)
			}, []string{"address_mismatch shop/web"}, "asks for 203.0.113.9",
		},
		"a public IP that does not exist": {
			func(g *group, _ served) {
				svc := g.cluster.NewService("shop/new")
				svc.Annotations[model.AnnotationPublicIPName] = "missing"
				g.cluster.Put(svc)
			}, []string{"address_mismatch shop/new"}, `"missing"`,
		},
		"a port that a Service holds": {
			func(g *group, web served) { g.cluster.Put(g.asker("shop/rival", web)) },
			[]string{"address_conflict shop/rival"}, "but Service shop/web uses port 80/TCP",
		},
		"a port that a dead Service holds": {
			func(g *group, _ served) { g.cluster.Put(g.asker("shop/heir", g.orphan("shop/old", publicLB))) },
			[]string{"address_conflict shop/heir"}, "lbfrontend_orphan_sweep",
		},
		"an address that a deleted Service of the same name holds": {
			func(g *group, web served) {
				g.lose(web)
				g.serve("shop/web", publicLB)
			}, []string{"stuck_address kubernetes-a0000000100004000800000000000000"}, "different UID",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(t)
			c.arrange(g, g.serve("shop/web", publicLB))
			inv := g.inventory(nil)
			check.Equal(t, scopetest.Findings(inv, wrong...), c.want)
			check.Contains(t, unwrapped(inv.Summary()), c.causeOrCure)
		})
	}
}

func TestAzureAddressIsUnprotectedUntilRetained(t *testing.T) {
	g := newGroup(t)
	public, private := g.serve("shop/web", publicLB), g.serve("shop/db", privateLB)
	check.Equal(t, scopetest.Findings(g.inventory(nil)), []string{"unprotected shop/db", "unprotected shop/web"})
	check.Equal(t, scopetest.Findings(g.inventory(scopetest.IgnoreName(ownership.Frontend, "*"))), nil)

	g.hand.Edit(public.publicIPID, func(doc arm.Doc) { delete(doc, "tags") })
	g.pin(private)
	check.Equal(t, scopetest.Findings(g.inventory(nil)), nil)
}

func TestAzureIdleAddresses(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(g *group, ip served) ownership.IgnoreRules
		idle    bool
	}{
		"nothing uses it": {func(*group, served) ownership.IgnoreRules { return nil }, true},
		"a Service asks for it": {func(g *group, ip served) ownership.IgnoreRules {
			g.cluster.Put(g.asker("shop/heir", ip))
			return nil
		}, false},
		"its own Service waits for an address": {func(g *group, ip served) ownership.IgnoreRules {
			ip.Addresses = nil
			g.cluster.Put(ip.Service)
			return nil
		}, false},
		"a frontend has it": {func(g *group, ip served) ownership.IgnoreRules {
			g.hand.Add(ip.loadBalancerID, arm.Frontends, arm.PublicFrontend("kept", ip.publicIPID))
			return nil
		}, false},
		"a note says that a resource declares it": {func(g *group, ip served) ownership.IgnoreRules {
			note := model.Held.Key(model.Address{PublicIP: armid.Reference(&ip.publicIPID)}).ID
			g.hand.Add(ip.loadBalancerID, arm.Probes, arm.Doc{"name": note}.Set("properties.protocol", "Tcp").Set("properties.port", 65534))
			return nil
		}, false},
		"an ignore rule matches it": {func(_ *group, ip served) ownership.IgnoreRules {
			return scopetest.IgnoreAddress(ownership.PublicIP, ip.Addresses[0])
		}, false},
		"the cluster does not answer": {func(g *group, _ served) ownership.IgnoreRules {
			g.cluster.Fail(fakecluster.ErrRefused)
			return nil
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(t)
			g.serve("blog/web", publicLB)
			g.hand.PublicIP(groupName, "not-the-controllers")
			old := g.orphan("shop/old", publicLB)
			g.hand.Edit(old.publicIPID, func(doc arm.Doc) { delete(doc, "tags") })
			g.controller.Edit(old.loadBalancerID, func(doc arm.Doc) {
				doc.Remove(arm.Rules, old.CloudName()+"-TCP-80").Remove(arm.Frontends, old.CloudName())
			})

			var want []string
			if c.idle {
				want = []string{"idle_address kubernetes-" + old.CloudName()}
			}
			check.Equal(t, scopetest.Findings(g.inventory(c.arrange(g, old)), inventory.IdleAddress), want)
		})
	}
}

func TestAzureInventoryOfTheWrongClusterBlamesNobody(t *testing.T) {
	g := newGroup(t)
	g.cluster.SetNodes(node("other", "10.9.0.4"))
	g.provision(g.cluster.NewService("theirs/web"), groupName, publicLB)
	ours := g.cluster.NewService("shop/web")
	ours.Addresses = scopetest.Addresses("203.0.113.9")
	g.cluster.Put(ours)

	inv := g.inventory(nil)
	check.Equal(t, scopetest.Findings(inv), nil)
	check.Contains(t, unwrapped(inv.Summary()), "COULD NOT CONFIRM", "neither a Service nor a Node")
}

func TestAzureInventoryWithoutAClusterNamesServicesByTags(t *testing.T) {
	g := newGroup(t)
	g.serve("shop/web", publicLB)
	g.cluster.Fail(fakecluster.ErrRefused)

	inv := g.inventory(nil)
	check.Equal(t, inv.Frontends[0].Services, []workload.Name{fakecluster.Name("shop/web")})
	check.Equal(t, len(inv.Doubts), 1)
}

func TestAzureBlockers(t *testing.T) {
	g := newGroup(t)
	g.As(t, journal.Platform).AKS(groupName, "main")
	g.allocate(g.cluster.NewService("shop/leaked"), publicLB)
	web, pinned := g.serve("shop/web", publicLB), g.serve("shop/pinned", publicLB)
	g.pin(pinned)
	g.cluster.Fail(fakecluster.ErrRefused)
	read := func(in scope.Scope, ignore ownership.IgnoreRules, want string) {
		t.Helper()
		blockers, err := in.Blockers(t.Context(), g.cluster, ignore)
		check.Must(t, err)
		scopetest.WantBlockers(t, blockers, want)
	}
	teardown := g.scope()

	read(teardown, nil, "frontend rule rule")
	read(g.scope(), scopetest.IgnoreName(ownership.Frontend, web.CloudName()), "rule")

	g.controller.Edit(web.loadBalancerID, func(doc arm.Doc) {
		doc.Remove(arm.Rules, doc.Names(arm.Rules)...).Remove(arm.Frontends, web.CloudName())
	})
	read(teardown, nil, "public_ip")

	g.controller.Delete(web.publicIPID)
	read(teardown, nil, "")

	g.at.Name = "deleted-with-its-cluster"
	read(g.scope(), nil, "")
}
