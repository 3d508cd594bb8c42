package azure_test

import (
	"fmt"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

func TestAReplacementThatMustFailIsRefusedAtPlan(t *testing.T) {
	w := newWorld(t)
	w.makePublic()
	other := w.azure.Hand.LoadBalancer(w.azure.Group, "other", w.publicFrontend("first"))
	ip, _ := w.publicIP("web")
	declared := w.onPublicIP(ip)
	workspace := w.Workspace().Config(block(frontend, declared))
	workspace.Apply().OK()
	service := w.serveOn(workspace.State()[frontend], "default/web")

	unchanged := w.azure.Unchanged()
	workspace.Config(block(frontend, declared.with(args{"load_balancer_id": other}))).Plan().Refused(on("public_ip_address_id", "in use elsewhere", "destroy the old resource first"))
	takenIP := arm.ID(w.azure.Group, arm.PublicIPAddresses, "first")
	workspace.Config(block(frontend, declared.with(args{"name": "next", "public_ip_address_id": takenIP}))).Plan().Refused(on("public_ip_address_id", "in use elsewhere"))

	// The plan cannot know, so it keeps the frontend, and the apply refuses.
	workspace.Config(lateZero(1) + block(frontend, declared.with(args{"load_balancer_id": unknown(other)})))
	workspace.Plan().OK().Warned(naming("not replaced", service.Name))
	workspace.ApplySaved().Refused(naming("in use elsewhere"))
	workspace.Config(lateZero(2) + block(frontend, declared.with(args{"load_balancer_id": unknown(w.public)}))).Apply().OK()
	unchanged()

	w.azure.Delete(service)
	workspace.Config(block(frontend, declared.with(args{"load_balancer_id": other}))).Apply().OK().Warned(naming("the same address", "create_before_destroy"))
	w.requirePinned(other, "web")
	w.requireFrontends(w.public, "other")
}

func TestFrontendsSwapAddressesButDoNotTakeASiblings(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makeInternal()
	config := func(a, b string) string {
		return block(frontend+"_a", w.inSubnet("a").with(args{"private_ip_address": a, "rules": args{"ssh": tcp(22)}})) +
			block(frontend+"_b", w.inSubnet("b").with(args{"private_ip_address": b, "rules": args{"api": tcp(6443)}}))
	}
	const one, two = "10.50.1.21", "10.50.1.22"
	workspace := w.Workspace().Config(config(one, two))
	workspace.Apply().OK()
	workspace.Config(config(two, two)).Plan().Refused(naming("Two resources ask for the same thing", two))
	workspace.Config(config(two, one)).Apply().OK()
	w.requirePorts(w.internal, map[int]string{22: two, 6443: one})
	workspace.Plan().Empty()
}

func TestAnotherPublicIPGoesUnderAnAzureRMRule(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	first, _ := w.publicIP("first")
	second, address := w.publicIP("second")
	config := func(ip string) string {
		return block(loadBalancer, w.shared().with(args{"frontends": args{"web": args{"public_ip_address_id": ip}}}))
	}
	workspace := w.Workspace().Config(config(first))
	workspace.Apply().OK()
	id := arm.ChildID(w.public, arm.Frontends, "web")
	w.azure.Cloud.As(t, journal.Peer).Add(w.public, arm.Rules, arm.Rule("ssh", id, 22))

	// The configuration names the frontend and its new address.
	w.allow("frontend", "web")
	workspace.Config(config(second)).Apply().OK()
	w.equal("the address of the rule's frontend", w.azure.FrontendAddress(id), address)
	w.azure.RequireNames(w.public, arm.Rules, "ssh")
	w.requirePinned(w.public, "web")
	workspace.Plan().Does(nil).Warned(naming("no known owner", `rule "ssh"`))

	w.azure.Hand.PrivateLinkService(w.azure.Group, "link", id, w.subnet)
	defer w.azure.Unchanged()()
	refused(workspace.Config(config(first)), naming("private link service"))
}

func TestAServiceFrontendLetsGoOnlyOnceItHasTheNewService(t *testing.T) {
	w := newWorld(t)
	internal := map[string]string{azurecluster.InternalAnnotation: "true"}
	old, next := w.azure.Serve(kube.LoadBalancer("default/old", internal)), w.azure.Serve(kube.LoadBalancer("default/next", internal))
	config := func(service, limit string) string {
		return block(serviceFrontend, args{"resource_group_name": w.azure.Group, "service": service, "retain": "frontend", "timeouts": nested{"update": limit}})
	}
	workspace := w.Workspace().Config(config(old.Name, "5m"))
	workspace.Apply().OK()

	workspace.Config(config("default/nxet", "1s")).Apply().Refused(story.Want{Text: "(?i)timed out|time ran out"})
	w.requirePinned(w.internal, old.Prefix)
	w.equal("the retained address", workspace.State()[serviceFrontend]["retained_ip_address"], old.Address)

	workspace.Config(config(next.Name, "5m")).Apply().Does(does(serviceFrontend, "update"))
	w.requirePinned(w.internal, next.Prefix)
	w.equal("the retained address", workspace.State()[serviceFrontend]["retained_ip_address"], next.Address)
	w.azure.RequireServed(old)
	workspace.Plan().Empty()
}

func TestMovingFromOneFrontendTypeToTheOtherKeepsThePin(t *testing.T) {
	for _, private := range []bool{false, true} {
		t.Run(fmt.Sprint("private=", private), func(t *testing.T) {
			w := newWorld(t)
			service := w.azure.Serve(kube.LoadBalancer("default/web", map[string]string{azurecluster.InternalAnnotation: fmt.Sprint(private)}))
			w.azure.AllowUntagging(service.PublicIPID)
			lb, declared := w.public, w.onPublicIP(service.PublicIPID)
			if private {
				lb, declared = w.internal, w.inSubnet("web").with(args{"subnet_id": w.azure.SubnetID(azurecluster.NodeSubnet), "private_ip_address": service.Address})
			}
			moved := func(from, to string) string {
				return "moved " + literal(args{"from": expr(from), "to": expr(to)}) + "\n"
			}
			following := block(serviceFrontend, args{"resource_group_name": w.azure.Group, "service": service.Name, "retain": "frontend"})
			workspace := w.Workspace().Config(following)
			workspace.Apply().OK()

			unchanged := w.azure.Unchanged()
			workspace.Config(block(frontend, declared) + moved(serviceFrontend, frontend)).Apply().Does(does(frontend, "move"))
			workspace.Config(following + moved(frontend, serviceFrontend)).Apply().Does(does(serviceFrontend, "move"))
			w.equal("the retained address", workspace.State()[serviceFrontend]["retained_ip_address"], service.Address)
			workspace.Plan().Empty()
			unchanged()

			workspace.Config(block(frontend, declared.with(args{"rules": args{"ssh": tcp(22)}})) + moved(serviceFrontend, frontend)).Apply().OK()
			workspace.Config(following + moved(frontend, serviceFrontend)).Plan().Refused(naming("this frontend has rules"))
			workspace.Config(block(frontend, declared)).Destroy().OK()
			w.requirePinned(lb)
			w.azure.RequireServed(service)
		})
	}
}

func TestAMovedFrontendWithSeveralServicesTakesTheDeclaredOne(t *testing.T) {
	w := newWorld(t)
	w.makeInternal()
	workspace := w.Workspace().Config(block(frontend, w.inSubnet("web")))
	workspace.Apply().OK()
	state := workspace.State()[frontend]
	w.serveOn(state, "default/first", 80)
	second := w.serveOn(state, "default/second", 81)

	defer w.azure.Unchanged()()
	workspace.Config(block(serviceFrontend, args{"resource_group_name": w.azure.Group, "service": second.Name, "retain": "frontend"}) +
		"moved " + literal(args{"from": expr(frontend), "to": expr(serviceFrontend)})).Apply().Does(does(serviceFrontend, "update"))
	w.equal("the pin", workspace.State()[serviceFrontend]["pin_name"], state["pin_name"])
	workspace.Plan().Empty()
}

func TestAnOlderStateIsToldToForgetBeforeItImports(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makePublic()
	ip, _ := w.publicIP("web")
	declared := block(frontend, w.onPublicIP(ip))
	workspace := w.Workspace().Config(declared)
	workspace.Apply().OK()
	older := workspace.Read("terraform.tfstate")
	workspace.Apply("-replace=" + frontend).OK()

	workspace.Write("terraform.tfstate", older)
	refused(workspace, naming("terraform state rm", "import {"))
	workspace.Text("state", "rm", frontend)
	workspace.Config(declared + importBlock(frontend, args{"id": arm.ChildID(w.public, arm.Frontends, "web")})).Apply().Does(does(frontend, "import"))
	w.requirePinned(w.public, "web")
}

func TestALoadBalancerThatAServiceUsesIsNotReplaced(t *testing.T) {
	w := newWorld(t)
	ip, _ := w.publicIP("web")
	declared := w.shared().with(args{"frontends": args{"inline": w.inline("inline")}})
	dependant := block(frontend, w.onPublicIP(ip).with(args{"load_balancer_id": expr(loadBalancer + ".id"), "rules": args{"ssh": tcp(22)}}))
	workspace := w.Workspace().Config(block(loadBalancer, declared) + dependant)
	workspace.Apply().OK()
	service := w.serve("default/web")

	defer w.azure.Unchanged()()
	workspace.Config(block(loadBalancer, declared.with(args{"name": "another"})) + dependant).Plan().Refused(naming("in use", service.Name))
	// So it is with a data source that has to wait for the apply.
	workspace.Config(lateZero(1) + block(loadBalancer, declared.with(args{"resource_group_name": unknown(w.azure.Group)})) + dependant).Apply().OK()
	workspace.Config(lateZero(2) + block(loadBalancer, declared.with(args{"name": unknown("another")})) + dependant).Apply().Refused(naming("in use", service.Name))
}

func TestATypoCostsAFrontendNothingWhateverElseTheEditDoes(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makeInternal()
	w.azure.Hand.Add(w.internal, arm.Pools, arm.Pool("nodes"))
	toPool := func(port int, pool string) args { return args{"main": tcp(port).with(args{"backend_pool": pool})} }
	declared := w.inSubnet("web").with(args{"private_ip_address": "10.50.1.21", "rules": toPool(22, "nodes")})
	sibling := block(frontend+"_sibling", w.inSubnet("api").with(args{"private_ip_address": "10.50.1.22", "rules": toPool(6443, "nodes")}))
	workspace := w.Workspace().Config(block(frontend, declared) + sibling)
	workspace.Apply().OK()

	const renamed = frontend + "_renamed"
	plan := func(address string, changes args, flags ...string) story.Result {
		return workspace.Config(block(address, declared.with(changes)) + sibling).Plan(flags...)
	}
	for _, address := range []string{frontend, renamed} {
		plan(address, args{"subnet_id": w.subnet + "x", "private_ip_address": "10.50.1.23"}).Refused(naming("No such subnet"))
		plan(address, args{"private_ip_address": "10.50.1.22"}).Refused(naming("Two resources ask for the same thing"))
	}
	plan(frontend, args{"load_balancer_id": w.internal + "x"}).Refused(naming("No such load balancer"))
	mistypedPool := args{"rules": toPool(22, "nodez")}
	plan(renamed, mistypedPool).Refused(naming("No such backend pool"))
	plan(frontend, mistypedPool, "-replace="+frontend).Refused(naming("No such backend pool"))
	workspace.Text("taint", frontend)
	plan(frontend, mistypedPool).Refused(naming("No such backend pool"))
}

func TestASwapThatAServiceWouldStopHalfWayIsRefusedAtPlan(t *testing.T) {
	w := newWorld(t)
	w.makeInternal()
	config := func(a, b string) string {
		return block(frontend+"_a", w.inSubnet("a").with(args{"private_ip_address": a})) + block(frontend+"_b", w.inSubnet("b").with(args{"private_ip_address": b}))
	}
	const one, two = "10.50.1.21", "10.50.1.22"
	workspace := w.Workspace().Config(config(one, two))
	workspace.Apply().OK()
	service := w.serveOn(workspace.State()[frontend+"_a"], "default/web")
	workspace.Config(config(two, one)).Plan().Refused(on("name", "name is taken", service.Name))
}

func TestARefusedReplacementLeavesAWayToDestroy(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makeInternal()
	workspace := w.Workspace().Config(block(frontend, w.inSubnet("web")))
	workspace.Apply().OK()

	workspace.Config(block(frontend, w.inSubnet("web").with(args{"subnet_id": w.subnet + "-mistyped"})))
	workspace.Plan("-destroy").Refused(on("subnet_id", "mistyped"))
	workspace.Destroy("-refresh=false").OK()
	w.requireFrontends(w.internal, "other")
}
