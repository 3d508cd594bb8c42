package azure_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// destroyWhileTerminating deletes a Service whose controller is down, and brings
// the controller back only once the destroy has seen the Service's rules.
func (w world) destroyWhileTerminating(workspace *story.Workspace, service story.AzureService) story.Result {
	w.T.Helper()
	w.azure.Controller.Kill()
	w.Must(w.Cluster.DeleteService(w.T.Context(), service.Name))
	workspace.Plan("-destroy").OK()
	w.restartControllerOnRequest()
	return workspace.ApplySaved()
}

// restartControllerOnRequest restarts the controller at the provider's next
// request, which is answered before the controller is up.
func (w world) restartControllerOnRequest() {
	w.azure.Cloud.BeforeNext(arm.Match{Actor: journal.Provider}, func() { w.Must(w.azure.Controller.Restart()) })
}

func TestDestroyWaitsForATerminatingService(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]func(world) []story.Setting{
		"seen in the cluster": func(world) []story.Setting { return nil },
		"within the grace period": func(w world) []story.Setting {
			return []story.Setting{story.Without("kubernetes"), w.azure.Setting(map[string]string{"controller_grace_period": kube.Patience.String()})}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.makePublic()
			ip, _ := w.publicIP("web")
			workspace := w.Workspace().Config(w.Provider(settings(w)...) + block(frontend, w.onPublicIP(ip)))
			workspace.Apply().OK()

			w.destroyWhileTerminating(workspace, w.serveOn(workspace.State()[frontend], "default/web")).Quiet()
			w.requireFrontends(w.public, "other")
			w.equal("the public IP exists", w.exists(ip), true)
		})
	}
}

func TestLoadBalancerDestroyWaitsForATerminatingService(t *testing.T) {
	w := newWorld(t)
	workspace := w.Workspace().Config(block(loadBalancer, w.shared().with(args{"frontends": args{"web": w.inline("web")}})))
	workspace.Apply().OK()
	w.destroyWhileTerminating(workspace, w.serve("default/web")).OK()
	w.equal("the load balancer exists", w.exists(w.public), false)
}

func TestDestroyRemovesWhatADeadServiceLeft(t *testing.T) {
	w := newWorld(t)
	living := w.serve("default/living")
	ip, _ := w.publicIP("web")
	workspace := w.Workspace().Config(block(frontend, w.onPublicIP(ip)))
	workspace.Apply().OK()
	w.azure.Abandon(w.serveOn(workspace.State()[frontend], "default/web"))

	workspace.Destroy().OK()
	w.requireFrontends(w.public, living.Prefix)
	w.azure.RequireNames(w.public, arm.Probes, living.Prefix+"-TCP-80")
}

// The cluster that answers has no such Service, but nothing shows it to be this group's.
func TestTheWrongClusterProvesNothing(t *testing.T) {
	w := newWorldWith(t, story.AzureOptions{NoController: true})
	w.azure.Hand.Group("theirs")
	theirs := w.azure.Hand.LoadBalancer("theirs", "kubernetes", w.publicFrontend("other"))
	ip, _ := w.publicIP("web")
	workspace := w.Workspace().Config(block(frontend, w.onPublicIP(ip).with(args{"load_balancer_id": theirs})))
	workspace.Apply().OK()

	const rule = "a0123456789abcdef0123456789abcde-TCP-80"
	w.azure.Cloud.As(t, journal.Controller).Add(theirs, arm.Rules, arm.Rule(rule, workspace.State()[frontend]["id"], 80))
	workspace.Destroy().OK().Warned(naming(rule))
	w.requireFrontends(theirs, "other", "web")
}

// A Service claims a frontend by asking for it, in any of the controller's
// ways, before it has a rule there.
func TestAPendingServiceKeepsItsFrontend(t *testing.T) {
	w := newWorldWith(t, story.AzureOptions{NoController: true})
	w.makePublic()
	var config string
	var wants []story.Want
	for name, ask := range map[string]func(service *corev1.Service, address string){
		"annotation": func(s *corev1.Service, address string) { s.Annotations[azurecluster.IPv4Annotation] = address },
		"spec":       func(s *corev1.Service, address string) { s.Spec.LoadBalancerIP = address },
		"name":       func(s *corev1.Service, _ string) { s.Annotations[azurecluster.IPNameAnnotation] = "name" },
	} {
		ip, address := w.publicIP(name)
		service := kube.LoadBalancer("default/by-"+name, map[string]string{})
		ask(service, address)
		w.CreateService(service)
		config += block(frontend+"_"+name, w.onPublicIP(ip).with(args{"name": name}))
		wants = append(wants, naming("default/by-"+name))
	}
	workspace := w.Workspace().Config(config)
	workspace.Apply().OK()
	workspace.Destroy().OK().Warned(wants...)
	w.requireFrontends(w.public, "other", "annotation", "spec", "name")
}

func TestDestroySucceedsWhenAllIsGoneAlready(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	ip, _ := w.publicIP("web")
	workspace := w.Workspace().Config(block(loadBalancer, w.shared()) + block(frontend, w.onPublicIP(ip).with(args{"load_balancer_id": expr(loadBalancer + ".id")})))
	workspace.Apply().OK()
	workspace.Plan("-destroy").OK()
	w.azure.Hand.Delete(arm.GroupID(w.azure.Group))
	workspace.ApplySaved().OK()
	w.equal("resources in the state", len(workspace.State()), 0)
}

func TestThePlatformsEntriesStopALoadBalancersDestroy(t *testing.T) {
	w := newWorldWith(t, story.AzureOptions{AKS: true}, story.NoCluster)
	workspace := w.Workspace().Config(importBlock(loadBalancer, args{"id": w.public}) + block(loadBalancer, w.shared()))
	defer w.azure.Unchanged()()
	workspace.Apply().Does(does(loadBalancer, "import"))
	workspace.Destroy().Refused(naming("aksOutboundRule"))
}
