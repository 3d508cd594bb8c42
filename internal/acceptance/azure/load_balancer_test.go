package azure_test

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// shared declares the cluster's public load balancer.
func (w world) shared() args {
	return args{"name": w.azure.Name, "resource_group_name": w.azure.Group, "location": arm.Location}
}

// inline is an element of frontends, on a new address.
func (w world) inline(name string) args {
	w.T.Helper()
	ip, _ := w.publicIP(name)
	return args{"public_ip_address_id": ip}
}

func TestServicesComeAndGoWhileTheUserEdits(t *testing.T) {
	w := newWorldWith(t, story.AzureOptions{Options: azurecluster.Options{Tags: map[string]string{"cluster": "main"}}})
	web, api := w.inline("web"), w.inline("api")
	ssh := args{"protocol": "Tcp", "frontend_port": 22, "backend_port": 22, "backend_pool": "nodes", "probe": args{"port": 22}}
	first := w.shared().with(args{"backend_pools": []any{"nodes"}, "tags": args{"env": "test", "old": "yes"}, "frontends": args{"web": web}})
	second := first.with(args{"tags": args{"env": "prod"}, "frontends": args{"web": web.with(args{"rules": args{"ssh": ssh}}), "api": api}})

	var created cli.Attributes
	var guest, tenant story.AzureService
	edited := then(func() {
		w.requireFrontends(w.public, "web", "api", guest.Prefix)
		w.requirePinned(w.public, "web", "api")
		w.equal("tags", w.azure.Cloud.Get(w.public).At("tags"), arm.Doc{"env": "prod", "cluster": "main"})
		w.equal("the backend port", w.ownRule(w.public, 22).Int("properties.backendPort"), 22)
		w.azure.RequireServed(tenant)
	})
	w.Run(
		w.Quiet(resource.TestStep{Config: block(loadBalancer, first), Check: story.Capture(loadBalancer, &created)}),
		resource.TestStep{Config: block(loadBalancer, first), PlanOnly: true, PreConfig: func() {
			guest, tenant = w.serve("default/guest"), w.serveOn(created.Under("frontends.web"), "default/tenant")
		}},
		resource.TestStep{Config: block(loadBalancer, second), Check: edited},
		resource.TestStep{Config: block(loadBalancer, second), Check: edited, PreConfig: func() {
			rule := w.ownRule(w.public, 22).Name()
			pin := w.azure.Cloud.Get(arm.ChildID(w.public, arm.Frontends, "api")).Children(arm.NATRules)[0].ID()
			w.azure.Hand.Delete(pin)
			w.azure.Hand.Edit(w.public, func(lb arm.Doc) {
				lb.SetTag("env", "drifted").Remove(arm.Frontends, "api").Child(arm.Rules, rule).Set("properties.backendPort", 2222)
			})
		}},
		resource.TestStep{Config: block(loadBalancer, second), PlanOnly: true, PreConfig: func() { w.azure.Delete(guest) }},
		resource.TestStep{Config: block(loadBalancer, first), Check: then(func() {
			w.requireFrontends(w.public, "web")
			w.azure.RequireNames(w.public, arm.Rules, tenant.Prefix+"-TCP-80")
			w.azure.Delete(tenant)
		})},
	)
	w.equal("the load balancer exists", w.exists(w.public), false)
}

func TestLoadBalancerAdoptsTheControllers(t *testing.T) {
	w := newWorld(t)
	service := w.serve("default/web")
	workspace := w.Workspace().Config(block(loadBalancer, w.shared()))
	workspace.Apply().OK().Warned(naming("controller", "delete"))
	w.equal("the frontend's owner", w.entry(workspace.State()[loadBalancer], "frontend", service.Prefix)["owner"], "controller")
	w.azure.RequireServed(service)

	w.azure.Delete(service)
	workspace.Plan().Does(does(loadBalancer, "create"))

	w.makePublic()
	defer w.azure.Unchanged()()
	refused(w.Workspace().Config(block(loadBalancer, w.shared())), naming("import {", w.public))
}

func TestALiveServiceStopsDestroyAndReplace(t *testing.T) {
	w := newWorld(t)
	arguments := w.shared().with(args{"frontends": args{"web": w.inline("web")}})
	workspace := w.Workspace().Config(block(loadBalancer, arguments))
	workspace.Apply().OK()
	service := w.serve("default/web")
	unchanged, holder := w.azure.Unchanged(), naming(service.Name)

	workspace.Plan("-destroy").OK().Warned(holder)
	workspace.ApplySaved().Refused(holder)
	workspace.Apply("-replace=" + loadBalancer).Refused(holder)
	workspace.Config(block(loadBalancer, arguments.with(args{"name": "renamed"}))).Plan("-refresh=false").Refused(holder)
	workspace.Apply().Refused(holder)
	workspace.Config(w.Provider(story.Without("kubernetes")) + block(loadBalancer, arguments)).Destroy().Refused(naming(service.Prefix))

	forced := block(loadBalancer, arguments.with(args{"force_destroy": true}))
	workspace.Config(forced).Apply().OK()
	workspace.Destroy().Refused(holder)
	unchanged()
	w.azure.RequireServed(service)

	// With the cluster gone, force_destroy is the only way.
	w.azure.Abandon(service)
	w.Cluster.Proxy.Refuse()
	w.azure.DeleteMachines()
	workspace.Destroy().OK()
	w.equal("the load balancer exists", w.exists(w.public), false)
	w.equal("the Service's public IP exists", w.exists(service.PublicIPID), true)
}

func TestAServiceThatArrivesDuringDestroyStopsIt(t *testing.T) {
	w := newWorld(t)
	workspace := w.Workspace().Config(block(loadBalancer, w.shared().with(args{"frontends": args{"web": w.inline("web")}})))
	workspace.Apply().OK()

	arrived := make(chan story.AzureService, 1)
	w.azure.Cloud.BeforeNext(providerWrite, func() { arrived <- w.serve("default/late") })
	workspace.Destroy().Refused(naming("default/late"))
	w.azure.RequireServed(<-arrived)
}

func TestUnmanagedRemoveTakesOnlyWhatThePlanListed(t *testing.T) {
	w := newWorld(t)
	sibling, _ := w.publicIP("sibling")
	arguments := w.shared().with(args{
		"frontends": args{"web": w.inline("web")},
		"ignore":    []any{args{"kind": "frontend", "name": "LEGACY-?"}, args{"kind": "tag", "name": "cost-*"}},
	})
	byAddress := w.publicFrontend("by-address")
	w.Set(story.Setting{Name: "ignore", HCL: literal([]any{args{
		"kind": "frontend", "address": w.azure.Cloud.Address(byAddress.Text("properties.publicIPAddress.id")) + "/32",
	}})})
	siblingBlock := block(frontend, w.onPublicIP(sibling).with(args{"name": "sibling", "load_balancer_id": expr(loadBalancer + ".id")}))
	workspace := w.Workspace().Config(block(loadBalancer, arguments) + siblingBlock)
	workspace.Apply().OK()

	service := w.serve("default/web")
	w.addAKSOutbound()
	w.azure.Hand.Add(w.public, arm.Frontends, w.publicFrontend("hand-made"), w.publicFrontend("claimed-late"), w.publicFrontend("legacy-1"), byAddress)
	w.azure.Hand.Edit(w.public, func(lb arm.Doc) { lb.SetTag("cost-centre", "42") })
	w.Journal.Protect(journal.Selector{Name: "*sibling*"})

	workspace.Apply().Does(nil).Warned(naming("claimed-late", "hand-made"))
	got := workspace.State()[loadBalancer]
	w.equal("unmanaged_entries", got.Items("unmanaged_entries"), []cli.Attributes{{"kind": "frontend", "name": "claimed-late"}, {"kind": "frontend", "name": "hand-made"}})
	for name, owner := range map[string]string{
		"web": "terraform", "sibling": "terraform", service.Prefix: "controller", arm.AKSOutboundFrontend: "platform", "legacy-1": "ignored", "by-address": "ignored",
	} {
		w.equal("the owner of "+name, w.entry(got, "frontend", name)["owner"], owner)
	}
	w.equal("the reason names the rule", naming("LEGACY-?").Matches(cli.Diagnostic{Detail: w.entry(got, "frontend", "legacy-1")["reason"]}), true)

	workspace.Config(block(loadBalancer, arguments.with(args{"unmanaged": "remove"})) + siblingBlock).Plan().Does(does(loadBalancer, "update"))
	w.equal("the plan shows the frontend", naming(`"hand-made"`).Matches(cli.Diagnostic{Detail: workspace.Text("show", "saved.tfplan")}), true)
	w.azure.Hand.Add(w.public, arm.Frontends, w.publicFrontend("after-the-plan"))
	w.azure.Hand.Add(w.public, arm.Rules, arm.Rule("late-rule", arm.ChildID(w.public, arm.Frontends, "claimed-late"), 80))
	w.allow("frontend", "hand-made")
	workspace.ApplySaved().OK()
	w.requireFrontends(w.public, "web", "sibling", service.Prefix, arm.AKSOutboundFrontend, "legacy-1", "by-address", "claimed-late", "after-the-plan")
	w.equal("the ignored tag", w.tag(w.public, "cost-centre"), "42")
}

// addAKSOutbound adds to the public load balancer what AKS would.
func (w world) addAKSOutbound() {
	platform := w.azure.Cloud.As(w.T, journal.Platform)
	ip := platform.PublicIP(w.azure.Group, arm.AKSOutboundFrontend, "aks-managed-type", "aks-slb-managed-outbound-ip")
	platform.Edit(w.public, func(lb arm.Doc) {
		lb.Add(arm.Frontends, arm.PublicFrontend(arm.AKSOutboundFrontend, ip)).Add(arm.Pools, arm.Pool("aksOutboundBackendPool")).
			Add(arm.OutboundRules, arm.OutboundRule("aksOutboundRule",
				arm.ChildID(w.public, arm.Frontends, arm.AKSOutboundFrontend), arm.ChildID(w.public, arm.Pools, "aksOutboundBackendPool")))
	})
}

func TestIgnoreRulesLetGoAndHoldDuringDestroy(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	web := w.inline("web")
	arguments := w.shared().with(args{"unmanaged": "remove", "tags": args{"cost-centre": "42"}, "frontends": args{"web": web, "legacy": w.inline("legacy")}})
	workspace := w.Workspace().Config(block(loadBalancer, arguments))
	workspace.Apply().OK()

	// The pattern is unknown at plan time.
	const pattern = "terraform_data.pattern"
	release := w.Journal.Protect(journal.Selector{Kind: "frontend", Name: "legacy"}, journal.Selector{Kind: "tag"})
	ignoring := func(rules ...any) string {
		return block(pattern, args{"input": "leg*"}) + block(loadBalancer, arguments.with(args{"tags": nil, "frontends": args{"web": web}, "ignore": rules}))
	}
	tags := args{"kind": "tag", "name": "cost-*"}
	workspace.Config(ignoring(tags, args{"kind": "frontend", "name": expr(pattern + ".output")})).Apply().OK()
	w.requireFrontends(w.public, "web", "legacy")
	workspace.Plan().Empty()

	unchanged := w.azure.Unchanged()
	workspace.Destroy("-target=" + loadBalancer).Refused(naming("legacy"))
	unchanged()

	release()
	workspace.Config(ignoring(tags)).Apply().OK()
	workspace.Destroy().OK()
	w.equal("the load balancer exists", w.exists(w.public), false)
}

func TestRequestsDoNotGrowWithFrontends(t *testing.T) {
	const count = 50
	w := newWorld(t, story.NoCluster)
	subnet := w.azure.SubnetID(azurecluster.NodeSubnet)
	rule := func(port any) args {
		return args{"app": args{"protocol": "Tcp", "frontend_port": 80, "backend_port": port}}
	}
	frontends := args{}
	for i := range count {
		frontends[fmt.Sprint("web", i)] = args{"subnet_id": subnet, "rules": rule(8000 + i)}
	}
	w.makeInternal()

	for _, test := range []struct {
		name, config string
		writes       int
	}{
		{"inline", block(loadBalancer, w.shared().with(args{"name": "inline", "frontends": frontends})), 1},
		{"separate", block(frontend, w.inSubnet("").with(args{
			"count": count, "name": expr(`"web${count.index}"`), "subnet_id": subnet, "rules": rule(expr("8000 + count.index")),
		})), 10},
	} {
		workspace := w.Workspace().Config(test.config)
		mark := w.Journal.Len()
		workspace.Apply().OK()
		if writes := len(w.Journal.Since(mark).Writes()); writes > test.writes {
			t.Errorf("%s: creating took %d writes, want at most %d", test.name, writes, test.writes)
		}
		mark = w.Journal.Len()
		workspace.Plan().Empty()
		if requests := w.Journal.Since(mark); len(requests) > 3 {
			t.Errorf("%s: a plan took %d requests, want at most 3: %v", test.name, len(requests), requests)
		}
	}
}
