package azure_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
)

// changedForTheController matches a line of a plan that removes or changes an entry of the controller's, or a Service.
var changedForTheController = regexp.MustCompile(`(?m)^\s*[-~] (owner\s+= "controller"|"default/|services\s+= \[)`)

// droppedFrontend matches an element that leaves frontends. Terraform prints all of it, whatever the provider plans.
var droppedFrontend = regexp.MustCompile(`(?ms)^ {10}- "\w+" += \{$.*?^ {12}\}`)

// predicts applies an update. The plan must leave the controller's entries alone, and the next refresh must find what the apply stored.
func (w world) predicts(workspace *story.Workspace, config string, flags ...string) {
	w.T.Helper()
	workspace.Config(config).Plan(flags...).OK()
	if shown := workspace.ShownChanges(); shown == "" || changedForTheController.MatchString(droppedFrontend.ReplaceAllString(shown, "")) {
		w.T.Fatalf("the plan is empty, or it changes something of the controller's:\n%s", shown)
	}
	workspace.ApplySaved().OK()
	applied := workspace.State()
	workspace.Apply().Does(nil)
	w.equal("the state after a refresh", workspace.State(), applied)
}

func TestOneTagMakesAShortPlan(t *testing.T) {
	w := newWorld(t)
	frontends := args{}
	for i := range 7 {
		frontends[fmt.Sprint("web", i)] = w.inline(fmt.Sprint("web", i))
	}
	arguments := w.shared().with(args{"frontends": frontends, "tags": args{"env": "test"}})
	workspace := w.Workspace().Config(block(loadBalancer, arguments))
	workspace.Apply().OK()
	for name := range frontends {
		w.serveOn(workspace.State()[loadBalancer].Under("frontends."+name), "default/"+name)
	}

	workspace.Config(block(loadBalancer, arguments.with(args{"tags": args{"env": "test", "team": "edge"}}))).Plan().Quiet()
	shown := workspace.ShownChanges()
	lines := strings.Count(shown, "\n") + 1
	t.Logf("%d lines:\n%s", lines, shown)
	if lines > 30 || changedForTheController.MatchString(shown) {
		t.Error("the plan shows more than the tag")
	}
}

func TestEachEditOfALoadBalancerPredictsItsOwnership(t *testing.T) {
	w := newWorld(t)
	web, api, idle := w.inline("web"), w.inline("api"), w.inline("idle")
	arguments := w.shared().with(args{"unmanaged": "keep", "backend_pools": []any{"used"}, "frontends": args{"web": web, "api": api}})
	workspace := w.Workspace().Config(lateZero(0) + block(loadBalancer, arguments))
	workspace.Apply().OK()
	for _, name := range []string{"web", "api"} {
		w.serveOn(workspace.State()[loadBalancer].Under("frontends."+name), "default/"+name)
	}
	w.azure.Hand.Add(w.public, arm.Frontends, w.publicFrontend("hand-made"), w.publicFrontend("legacy"))
	theirs := arm.Rule("theirs", arm.ChildID(w.public, arm.Frontends, "legacy"), 8080)
	theirs.Set("properties.backendAddressPool", arm.Ref(arm.ChildID(w.public, arm.Pools, "used")))
	w.azure.Hand.Add(w.public, arm.Rules, theirs)
	w.allow("frontend", "hand-made")
	workspace.Apply().Empty()

	ssh, ignored := tcp(22).with(args{"probe": args{"port": 22}}), []any{args{"kind": "frontend", "name": "legacy"}, args{"kind": "tag", "name": "kept"}}
	lateIdle := args{"public_ip_address_id": unknown(idle["public_ip_address_id"])}
	for serial, change := range []args{
		{"tags": args{"env": unknown("test"), "kept": "yes"}, "backend_pools": []any{"used", "blue"}},
		{"frontends": args{"web": web.with(args{"rules": args{"ssh": ssh.with(args{"backend_port": unknown(22)})}}), "api": api, "idle": lateIdle}},
		{"frontends": args{"web": web.with(args{"retain": "address", "rules": args{"git": tcp(2222)}}), "api": api}},
		{"frontends": args{"web": web, "renamed": api}},
		{"tags": nil, "ignore": ignored},
		{"frontends": args{"web": web}},
		{"unmanaged": "remove"},
		{"backend_pools": nil},
	} {
		t.Log("edit", serial)
		arguments = arguments.with(change)
		w.predicts(workspace, lateZero(min(serial+1, 2))+block(loadBalancer, arguments), fmt.Sprint("-refresh=", serial%2 == 0))
	}
}

func TestEachEditOfAFrontendPredictsItsOwnership(t *testing.T) {
	w := newWorld(t)
	w.makePublic()
	ip, _ := w.publicIP("web")
	guest := w.serve("default/guest")
	w.azure.AllowUntagging(guest.PublicIPID)
	own, followed := w.onPublicIP(ip), w.ofService(guest.Name)
	config := func() string { return block(frontend, own) + block(serviceFrontend, followed) }
	workspace := w.Workspace().Config(config())
	workspace.Apply().OK()
	w.serveOn(workspace.State()[frontend], "default/web")
	w.azure.Hand.Add(w.public, arm.Rules, arm.Rule("hand-made", arm.ChildID(w.public, arm.Frontends, "web"), 8080))
	w.allow("rule", "hand-made")

	for _, change := range [][2]args{
		{{"rules": args{"ssh": tcp(22).with(args{"probe": args{"port": 22}})}}, {"retain": "frontend"}},
		{{"rules": nil, "retain": "address", "ignore": []any{args{"kind": "rule", "name": "hand-*"}}}, {"retain": "address"}},
		{{"retain": "frontend", "ignore": nil}, {"pin_port": 60000}},
		{{"unmanaged": "remove"}, {}},
	} {
		own, followed = own.with(change[0]), followed.with(change[1])
		w.predicts(workspace, config())
	}

	followed = followed.with(args{"service": w.serve("default/next").Name, "retain": "none"})
	workspace.Config(config()).Plan().Does(does(serviceFrontend, "update"))
	w.equal("what changes for the controller", changedForTheController.FindString(workspace.ShownChanges()), "")
	workspace.ApplySaved().OK()
	workspace.Plan().Empty()
}

// The plan has fixed services and ownership, so only private state can hold what the apply finds.
func TestAServiceThatOnlyTheApplySawKeepsItsFrontend(t *testing.T) {
	t.Parallel()
	for _, address := range []string{frontend, loadBalancer} {
		t.Run(address, func(t *testing.T) {
			w := newWorldWith(t, story.AzureOptions{NoController: true})
			ip, value := w.publicIP("web")
			before, other := w.onPublicIP(ip), args{}
			after := before.with(args{"pin_port": 60000})
			if address == loadBalancer {
				other = args{"other": w.inline("other")}
				before = w.shared().with(args{"frontends": other.with(args{"web": args{"public_ip_address_id": ip}})})
				after = before.with(args{"tags": args{"env": "test"}})
			} else {
				w.makePublic()
			}
			workspace := w.Workspace().Config(block(address, before))
			workspace.Apply().OK()
			workspace.Config(block(address, after)).Plan().Does(does(address, "update"))
			w.ask("shop/web", value)
			workspace.ApplySaved().OK()
			w.equal("the state shows the Service", naming("shop/web").Matches(cli.Diagnostic{Detail: fmt.Sprint(workspace.State())}), false)

			// The API server now stands for a cluster that has neither the Service nor a machine in the group.
			w.DeleteService("shop/web")
			w.Must(w.Cluster.Client.CoreV1().Nodes().Delete(t.Context(), "node-0", metav1.DeleteOptions{}))
			workspace.Apply("-refresh-only").OK()
			remaining := ""
			if address == loadBalancer {
				remaining = block(address, after.with(args{"frontends": other}))
			}
			workspace.Config(remaining).Apply().OK().Warned(naming("The frontend stays", "shop/web"))
			w.requireFrontends(w.public, "other", "web")
		})
	}
}

func TestALoadBalancerWithNoPinWarnsOnlyWhenItChanges(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	workspace := w.Workspace().Config(block(loadBalancer, w.shared().with(args{"frontends": args{"web": w.inline("web").with(args{"retain": "address"})}})))
	workspace.Apply().OK().Warned(naming("may delete this load balancer"))
	workspace.Plan().Empty()
}

func TestAGreenfieldDestroyDoesNotSayThatItFails(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	ip, _ := w.publicIP("web")
	workspace := w.Workspace().Config(block(loadBalancer, w.shared().with(args{"frontends": args{"main": w.inline("main")}})) +
		block(frontend, w.onPublicIP(ip).with(args{"load_balancer_id": expr(loadBalancer + ".id")})))
	workspace.Apply().OK()
	warnings := workspace.Destroy().OK().Warned(naming("Other resources must be destroyed first", `"web"`, "nothing to do")).Diagnostics.Warnings()
	w.equal("the number of warnings", len(warnings), 1)
}

func TestQueryRowsNameTheAddressAndTheService(t *testing.T) {
	if story.IsTofu() {
		t.Skip("OpenTofu has no query command")
	}
	w := newWorld(t)
	service := w.serve("default/web")
	for _, kind := range []string{"lbfrontend_azure_frontend", "lbfrontend_azure_service_frontend"} {
		result, _ := w.Workspace().Config("").Query(fmt.Sprintf("list %q \"all\" {\nprovider = lbfrontend\nconfig { resource_group_name = %q }\n}\n", kind, w.azure.Group))
		if row := fmt.Sprintf(`"display_name":"%s, Service default/web"`, service.Address); !strings.Contains(result.Stdout, row) {
			t.Errorf("no row has %s:\n%s", row, result.Stdout)
		}
	}
}
