package azure_test

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

func TestIDsAndAddressesStayKnownThroughAnUpdate(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	ip, _ := w.publicIP("web")
	inline := w.inline("inline")
	config := func(pinPort int) string {
		return block(loadBalancer, w.shared().with(args{"frontends": args{"inline": inline.with(args{"pin_port": pinPort})}})) +
			block(frontend, w.onPublicIP(ip).with(args{"load_balancer_id": expr(loadBalancer + ".id"), "pin_port": pinPort}))
	}
	checks := []plancheck.PlanCheck{
		plancheck.ExpectResourceAction(frontend, plancheck.ResourceActionUpdate),
		plancheck.ExpectResourceAction(loadBalancer, plancheck.ResourceActionUpdate),
	}
	for _, name := range []string{"id", "ip_address", "frontend_name", "service_annotations"} {
		checks = append(checks,
			plancheck.ExpectKnownValue(frontend, tfjsonpath.New(name), knownvalue.NotNull()),
			plancheck.ExpectKnownValue(loadBalancer, tfjsonpath.New("frontends").AtMapKey("inline").AtMapKey(name), knownvalue.NotNull()))
	}
	w.Run(
		resource.TestStep{Config: config(60000)},
		resource.TestStep{Config: config(60001), ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: checks}},
	)
	w.equal("the load balancer exists", w.exists(w.public), false)
}

func TestANewAddressReplacesAFrontend(t *testing.T) {
	w := newWorld(t)
	w.makePublic()
	first, _ := w.publicIP("first")
	second, address := w.publicIP("second")
	workspace := w.Workspace().Config(block(frontend, w.onPublicIP(first)))
	workspace.Apply().OK()
	workspace.Config(block(frontend, w.onPublicIP(second))).Apply().Does(does(frontend, "replace"))
	w.equal("the new address", workspace.State()[frontend]["ip_address"], address)
	w.requireFrontends(w.public, "other", "web")

	// The Service keeps the old frontend, and with it the name.
	service := w.serveOn(workspace.State()[frontend], "default/web")
	workspace.Config(block(frontend, w.onPublicIP(first))).Plan().Refused(on("name", "web"))
	w.requirePinned(w.public, "web")
	w.azure.RequireServed(service)
	workspace.Config(block(frontend, w.onPublicIP(first).with(args{"name": "next"}))).Apply().OK()
	w.requirePinned(w.public, "next")
}

func TestInlineFrontendsYieldToAService(t *testing.T) {
	w := newWorld(t)
	web, spare := w.inline("web"), w.inline("spare")
	config := func(frontends args) string { return block(loadBalancer, w.shared().with(args{"frontends": frontends})) }
	workspace := w.Workspace().Config(config(args{"web": web, "spare": spare}))
	workspace.Apply().OK()
	service := w.serveOn(workspace.State()[loadBalancer].Under("frontends.web"), "default/web")

	// A frontend is its address, so a new key changes nothing that serves.
	workspace.Config(config(args{"renamed": web, "spare": spare})).Apply().OK()
	w.azure.RequireServed(service)
	w.requirePinned(w.public, "web", "spare")
	workspace.Plan().Empty()

	refused(workspace.Config(config(args{"spare": spare, "renamed": web.with(args{"rules": args{
		"http": args{"protocol": "Tcp", "frontend_port": 80, "backend_port": 80},
	}})})), naming(service.Name))

	workspace.Config(config(args{"spare": w.inline("new")})).Apply().OK().Warned(naming(service.Name))
	w.azure.RequireServed(service)
	w.requirePinned(w.public, "spare")
	w.equal("the changed address", w.azure.FrontendAddress(arm.ChildID(w.public, arm.Frontends, "spare")), w.azure.Cloud.Address(arm.ID(w.azure.Group, arm.PublicIPAddresses, "new")))
	workspace.Plan().Empty()
}

func TestPoolsThatOthersUseStay(t *testing.T) {
	w := newWorld(t)
	arguments := w.shared().with(args{"frontends": args{"web": w.inline("web")}})
	workspace := w.Workspace().Config(block(loadBalancer, arguments.with(args{"backend_pools": []any{"kubernetes", "by-interface", "by-address", "empty"}})))
	workspace.Apply().OK()
	service := w.serve("default/web")
	w.azure.Hand.Edit(w.azure.Hand.Interface(w.azure.Group, "vm", w.subnet, ""), func(nic arm.Doc) {
		nic.Children(arm.IPConfigurations)[0].Set("properties.loadBalancerBackendAddressPools", []any{arm.Ref(arm.ChildID(w.public, arm.Pools, "by-interface"))})
	})
	w.azure.Hand.Edit(w.public, func(lb arm.Doc) {
		lb.Child(arm.Pools, "by-address").Set("properties.loadBalancerBackendAddresses", []any{arm.Doc{"name": "vm"}.Set("properties.ipAddress", "10.50.1.4")})
	})
	workspace.Plan().Empty()

	workspace.Config(block(loadBalancer, arguments)).Apply().OK().Warned(naming("by-interface"), naming("by-address"))
	w.azure.RequireNames(w.public, arm.Pools, "kubernetes", "by-interface", "by-address")
	w.azure.RequireServed(service)
	workspace.Plan().Empty()
}

func TestAFrontendRemovesOnlyItsOwnUnmanagedRules(t *testing.T) {
	w := newWorld(t)
	w.makePublic()
	ip, _ := w.publicIP("web")
	workspace := w.Workspace().Config(block(frontend, w.onPublicIP(ip).with(args{"unmanaged": "remove", "ignore": []any{args{"kind": "nat_rule", "name": "rdp-*"}}})))
	workspace.Apply().OK()
	id := workspace.State()[frontend]["id"]
	service := w.serveOn(workspace.State()[frontend], "default/web")
	w.azure.Hand.Edit(w.public, func(lb arm.Doc) {
		lb.Add(arm.Rules, arm.Rule("hand-made", id, 81), arm.Rule("elsewhere", arm.ChildID(w.public, arm.Frontends, "other"), 81))
		lb.Add(arm.NATRules, arm.Rule("rdp-1", id, 3389))
	})

	w.allow("rule", "hand-made")
	workspace.Apply().Does(does(frontend, "update"))
	w.azure.RequireNames(w.public, arm.Rules, "elsewhere", service.Prefix+"-TCP-80")
	workspace.Plan().Empty()
}

func TestTwoWorkspacesShareALoadBalancer(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makeInternal()
	workspaces := []*story.Workspace{w.Workspace(), w.Workspace()}
	for i, workspace := range workspaces {
		workspace.Config(block(frontend, w.inSubnet("").with(args{"count": 3, "name": expr(fmt.Sprintf(`"team%d-${count.index}"`, i))}))).Plan().OK()
	}
	// The second applies between the first's read and its write.
	w.azure.Cloud.BeforeNext(providerWrite, func() { workspaces[1].ApplySaved().OK() })
	workspaces[0].ApplySaved().OK()

	defer w.Journal.Protect(journal.Selector{Name: "*team1-*"})()
	workspaces[0].Destroy().OK()
	w.requirePinned(w.internal, "team1-0", "team1-1", "team1-2")
	w.requireFrontends(w.internal, "other", "team1-0", "team1-1", "team1-2")
	workspaces[1].Plan().Empty()
}

func TestListsMayBePagedOrForbidden(t *testing.T) {
	w := newWorld(t)
	w.makePublic()
	service := w.serve("default/web")
	w.azure.AllowUntagging(service.PublicIPID)
	ip, _ := w.publicIP("zzz-last")
	resources := block(frontend, w.onPublicIP(ip)) + block(frontend+"_adopted", w.onPublicIP(service.PublicIPID).with(args{"name": "adopted"}))

	w.azure.Cloud.SetPageSize(1)
	workspace := w.Workspace().Config(resources)
	workspace.Apply().OK()
	workspace.Config(w.Provider(w.azure.SettingWithRole(arm.Reader)) + resources).Plan().Empty()
	workspace.Config(w.Provider(w.azure.SettingWithRole(arm.ObjectsOnly)) + resources).Plan().Empty()

	// Private link services can only be listed, and unknown is not absent.
	workspace.Destroy().OK().Warned(naming(`"web"`, "privateLinkServices/read"))
	w.requireFrontends(w.public, "other", "web", service.Prefix)
	w.requirePinned(w.public)
}
