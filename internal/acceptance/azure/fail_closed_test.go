package azure_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// ask makes a Service that asks for the address. No controller runs, so it has no rule.
func (w world) ask(name, address string) {
	w.CreateService(kube.LoadBalancer(name, map[string]string{azurecluster.IPv4Annotation: address}))
}

func TestAPendingServiceKeepsItsFrontendWhileTheClusterCannotBeAsked(t *testing.T) {
	t.Parallel()
	for name, blind := range blindSpots {
		t.Run(name, func(t *testing.T) {
			w := newWorldWith(t, story.AzureOptions{NoController: true})
			w.makePublic()
			ip, address := w.publicIP("web")
			w.ask("shop/web", address)
			config := block(frontend, w.onPublicIP(ip))
			workspace := w.Workspace().Config(config)
			workspace.Apply().OK()

			workspace.Config(w.Provider(blind(w)) + config).Destroy().OK().Warned(naming("The frontend stays", "shop/web"))
			w.requireFrontends(w.public, "other", "web")
		})
	}
}

func TestTheWrongClusterDoesNotFreeAFrontendOfAKnownService(t *testing.T) {
	w := newWorldWith(t, story.AzureOptions{NoController: true})
	w.makePublic()
	ip, address := w.publicIP("web")
	w.ask("shop/web", address)
	workspace := w.Workspace().Config(block(frontend, w.onPublicIP(ip)))
	workspace.Apply().OK()

	// The API server now stands for a cluster that has neither the Service nor a machine in the group.
	w.DeleteService("shop/web")
	w.Must(w.Cluster.Client.CoreV1().Nodes().Delete(t.Context(), "node-0", metav1.DeleteOptions{}))
	workspace.Destroy().OK().Warned(naming("The frontend stays", "shop/web"))
	w.requireFrontends(w.public, "other", "web")
}

func TestUnmanagedRemoveTakesNoFrontendWhileTheClusterIsForbidden(t *testing.T) {
	w := newWorldWith(t, story.AzureOptions{NoController: true})
	config := block(loadBalancer, w.shared().with(args{"unmanaged": "remove", "frontends": args{"web": w.inline("web")}}))
	workspace := w.Workspace().Config(config)
	workspace.Apply().OK()
	asked, address := w.publicIP("asked")
	w.azure.Hand.Add(w.public, arm.Frontends, arm.PublicFrontend("asked", asked))
	workspace.Apply("-refresh-only").OK()
	w.ask("shop/web", address)

	forbidden := w.Provider(blindSpots["forbidden"](w)) + config
	workspace.Config(forbidden).Apply("-refresh=false").Does(does(loadBalancer, "update")).Warned(naming(`frontend "asked"`, "forbidden"))
	workspace.Plan().Does(nil).Warned(naming("forbidden", `frontend "asked"`))
	w.requireFrontends(w.public, "web", "asked")
}

func TestAnothersEntriesStopALoadBalancersDestroy(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	arguments := w.shared().with(args{"unmanaged": "keep", "frontends": args{"web": w.inline("web")}})
	workspace := w.Workspace().Config(block(loadBalancer, arguments))
	workspace.Apply().OK()
	w.azure.Hand.Add(w.public, arm.Frontends, w.publicFrontend("theirs"))
	w.azure.Hand.Add(w.public, arm.Rules, arm.Rule("their-rule", arm.ChildID(w.public, arm.Frontends, "theirs"), 8080))
	blocked := naming(`frontend "theirs"`, `rule "their-rule"`, "force_destroy")

	workspace.Plan("-destroy").OK().Warned(blocked)
	workspace.ApplySaved().Refused(blocked)
	workspace.Apply("-replace=" + loadBalancer).Refused(blocked)

	workspace.Config(block(loadBalancer, arguments.with(args{"force_destroy": true}))).Apply().OK()
	w.Journal.Allow(journal.Selector{Name: "their*"})
	workspace.Destroy().OK()
	w.equal("the load balancer exists", w.exists(w.public), false)
}

func TestADestroyTakesAlongOnlyWhatThePlanListed(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	workspace := w.Workspace().Config(block(loadBalancer, w.shared().with(args{"unmanaged": "remove", "frontends": args{"web": w.inline("web")}})))
	workspace.Apply().OK()
	w.azure.Hand.Add(w.public, arm.Frontends, w.publicFrontend("listed"))
	w.allow("frontend", "listed", "later")

	workspace.Plan("-destroy").Quiet()
	w.azure.Hand.Add(w.public, arm.Frontends, w.publicFrontend("later"))
	workspace.ApplySaved().Refused(naming(`frontend "later"`))

	workspace.Destroy().OK()
	w.equal("the load balancer exists", w.exists(w.public), false)
}

func TestForceDestroyDoesNotBelieveAClusterThatMayLive(t *testing.T) {
	w := newWorld(t)
	config := block(loadBalancer, w.shared().with(args{"force_destroy": true, "frontends": args{"web": w.inline("web")}}))
	workspace := w.Workspace().Config(config)
	workspace.Apply().OK()
	service := w.serve("default/web")

	for _, connection := range []story.Setting{w.BrokenConnections()[0], blindSpots["forbidden"](w)} {
		workspace.Config(w.Provider(connection) + config).Destroy().Refused(naming(service.Prefix))
	}
	// These two fit a deleted cluster, but the node's address is still in use.
	workspace.Config(w.Provider(story.Without("kubernetes")) + config).Destroy().Refused(naming(service.Prefix, "node-0"))
	w.azure.Controller.Kill()
	w.Cluster.Proxy.Refuse()
	workspace.Config(config).Destroy().Refused(naming(service.Prefix, "node-0"))
	w.azure.RequireServed(service)
}
