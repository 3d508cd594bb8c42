package azure_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

func (w world) ofService(name string) args {
	return args{"resource_group_name": w.azure.Group, "service": name}
}

// serveOnceAskedFor holds the controller back until the provider's next apply has looked at Azure.
func (w world) serveOnceAskedFor(name string) {
	w.azure.Controller.Kill()
	w.CreateService(kube.LoadBalancer(name, nil))
	w.restartControllerOnRequest()
}

func TestServiceFrontendWaitsAndFollows(t *testing.T) {
	w := newWorld(t)
	workspace := w.Workspace().Config(block(serviceFrontend, w.ofService(" default/web ")))
	workspace.Plan().OK()
	w.serveOnceAskedFor("default/web")
	defer w.azure.Unchanged()()

	workspace.ApplySaved().OK()
	got, prefix := workspace.State()[serviceFrontend], azurecluster.Prefix(w.Service("default/web"))
	w.equal("what was found", []string{got["load_balancer_id"], got["name"], got["ip_address"]}, []string{w.public, prefix, w.WaitServed("default/web")[0]})

	w.DeleteService("default/web")
	again := w.serve("default/web")
	workspace.Apply().Empty()
	w.equal("the address of the re-created Service", workspace.State()[serviceFrontend]["ip_address"], again.Address)
	workspace.Destroy().OK()
	w.azure.RequireServed(again)
}

func TestServiceFrontendNeverForgetsARetainedAddress(t *testing.T) {
	w := newWorld(t)
	service := w.serve("default/web")
	w.azure.AllowUntagging(service.PublicIPID)
	config := block(serviceFrontend, w.ofService(service.Name).with(args{"retain": "address"}))
	retained := resource.TestCheckResourceAttr(serviceFrontend, "retained_public_ip_address_id", service.PublicIPID)
	theWayBack := naming(azurecluster.IPv4Annotation, service.Address)

	var created cli.Attributes
	w.Run(
		resource.TestStep{Config: config, Check: resource.ComposeTestCheckFunc(retained, story.Capture(serviceFrontend, &created))},
		w.Warned(resource.TestStep{Config: config, Check: retained, PreConfig: func() {
			w.azure.Delete(service)
			w.serve(service.Name)
		}}, theWayBack),
		w.Quiet(resource.TestStep{Config: config, Check: retained, PreConfig: func() {
			w.UpdateService(service.Name, func(s *corev1.Service) { s.Annotations = created.Under("service_annotations") })
			w.WaitServed(service.Name, service.Address)
		}}),
	)
	w.equal("the public IP exists", w.exists(service.PublicIPID), true)
}

func TestServiceFrontendPinsWithNoClusterConnection(t *testing.T) {
	w := newWorld(t)
	service := w.serve("default/web")
	w.azure.AllowUntagging(service.PublicIPID)
	workspace := w.Workspace().Config(w.Provider(story.Without("kubernetes")) + block(serviceFrontend, w.ofService(service.Name).with(args{"retain": "frontend"})))
	workspace.Apply().OK()
	w.requirePinned(w.public, service.Prefix)
	// The tag by which the Service was found is gone now.
	workspace.Plan().Empty()

	w.azure.Delete(service)
	w.azure.Hand.Delete(w.terraforms(w.public, arm.NATRules)[0].ID())
	workspace.Apply().Does(does(serviceFrontend, "update"))
	w.requirePinned(w.public, service.Prefix)

	again := w.serveOn(workspace.State()[serviceFrontend], service.Name)
	workspace.Apply().Empty()
	workspace.Destroy().OK()
	w.requirePinned(w.public)
	w.azure.RequireServed(again)
}

func TestServiceFrontendSaysWhyItWaitedInVain(t *testing.T) {
	w := newWorld(t)
	w.CreateService(kube.LoadBalancer("default/web", map[string]string{azurecluster.IPv4Annotation: "203.0.113.99"}))
	w.Eventually("the controller's warning", func() error {
		events, err := w.Cluster.Events(t.Context(), "default/web")
		if err == nil && !slices.ContainsFunc(events, func(e corev1.Event) bool { return e.Type == corev1.EventTypeWarning }) {
			return errors.New("there is none yet")
		}
		return err
	})
	w.Workspace().Config(block(serviceFrontend, w.ofService("default/web").with(args{"timeouts": nested{"create": "3s"}}))).
		Apply().Refused(naming("default/web", "SyncLoadBalancerFailed", "203.0.113.99"))
}

func TestServiceFrontendWantsOneMatch(t *testing.T) {
	w := newWorld(t)
	wanted := kube.LoadBalancer("default/web", nil)
	wanted.Spec.IPFamilyPolicy = new(corev1.IPFamilyPolicyRequireDualStack)
	w.azure.Serve(wanted)
	refused(w.Workspace().Config(block(serviceFrontend, w.ofService("default/web"))), naming("ip_family"))
}

func TestFrontendDataSource(t *testing.T) {
	w := newWorld(t)
	service := w.serve("default/web")
	id := arm.ChildID(w.public, arm.Frontends, service.Prefix)
	w.serveOnceAskedFor("default/late")
	const source = "data.lbfrontend_azure_frontend."
	lookups := map[string]args{
		"by_service": w.ofService(service.Name),
		"by_address": {"resource_group_name": w.azure.Group, "ip_address": service.Address + "/32"},
		"by_id":      {"id": id},
	}
	config := w.Provider(w.azure.SettingWithRole(arm.Reader)) +
		block(source+"late", w.ofService("default/late").with(args{"wait": true})) +
		block(source+"missing", w.ofService("default/missing").with(args{"allow_missing": true}))
	for name, lookup := range lookups {
		config += block(source+name, lookup)
	}

	workspace := w.Workspace().Config(config)
	workspace.Apply().OK()
	state := workspace.State()
	for name := range lookups {
		got := state[source+name]
		w.equal(name, []string{got["exists"], got["id"], got["public_ip_address_id"], got["services.0"]}, []string{"true", id, service.PublicIPID, service.Name})
	}
	w.equal("the late address", state[source+"late"]["ip_address"], w.WaitServed("default/late")[0])
	w.equal("the missing one exists", state[source+"missing"]["exists"], "false")
	workspace.Config(block(source+"missing", w.ofService("default/missing"))).Plan().Refused(naming("default/missing", "allow_missing"))

	// With no tag and no cluster, nothing tells whose the frontend is.
	w.azure.Hand.Edit(service.PublicIPID, func(ip arm.Doc) { ip.SetTag(ownerTag, "") })
	workspace.Config(w.Provider(story.Without("kubernetes")) + block(source+"unknown", w.ofService(service.Name).with(args{"allow_missing": true}))).
		Plan().Refused(on("service", "Cannot tell", service.Prefix))
}

func TestAPinnedAddressStaysQuietWhileItsServiceIsAway(t *testing.T) {
	w := newWorld(t)
	service := w.azure.Serve(kube.LoadBalancer("default/db", map[string]string{azurecluster.InternalAnnotation: "true"}))
	config := func(retain string) string {
		return block(serviceFrontend, w.ofService(service.Name).with(args{"retain": retain}))
	}
	workspace := w.Workspace().Config(config("frontend"))
	workspace.Apply().OK()

	w.azure.Delete(service)
	again := w.azure.Serve(kube.LoadBalancer(service.Name, map[string]string{azurecluster.InternalAnnotation: "true"}))
	workspace.Apply().Does(nil).Warned(naming(again.Address, service.Address))
	got := workspace.State()[serviceFrontend]
	w.equal("the addresses", []string{got["ip_address"], got["retained_ip_address"]}, []string{again.Address, service.Address})

	workspace.Config(config("none")).Apply().OK()
	w.requirePinned(w.internal)
	workspace.Plan().Empty().Quiet()
	w.azure.RequireServed(again)
}
