package azurecluster_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

type world struct {
	*azurecluster.Cluster
	t     *testing.T
	cloud *arm.Server
	kube  *kube.Cluster
}

func (w world) serve(service *corev1.Service, want ...string) *corev1.Service {
	w.t.Helper()
	created, err := w.kube.CreateService(w.t.Context(), service)
	check.Must(w.t, err)
	_, err = w.kube.WaitServed(w.t.Context(), service.Namespace+"/"+service.Name, want...)
	if err != nil {
		w.t.Fatal(err, w.Controller.LogTail())
	}
	return created
}

func (w world) remove(service string) {
	w.t.Helper()
	check.Must(w.t, w.kube.DeleteService(w.t.Context(), service))
	check.Must(w.t, w.kube.WaitGone(w.t.Context(), service))
}

// The provider is built on these habits of the controller.
func TestControllerHabits(t *testing.T) {
	cluster, err := kube.Start(t.Context())
	check.Must(t, err)
	t.Cleanup(cluster.Stop)
	cloud := arm.Start()
	t.Cleanup(cloud.Close)
	azure, err := azurecluster.Prepare(t.Context(), cloud, cluster, azurecluster.Options{Tags: map[string]string{"team": "platform"}})
	check.Must(t, err)
	check.Must(t, azure.StartController(t.Context(), t.TempDir()))
	t.Cleanup(azure.Controller.Stop)

	for _, habit := range []struct {
		name  string
		check func(world)
	}{
		{"it removes all that it made", removesWhatItMade},
		{"it deletes an unpinned frontend and its load balancer", deletesUnpinnedFrontend},
		{"it deletes an untagged address while its cache is warm", trustsWarmCache},
		{"it serves internal and dual-stack Services", servesInternalAndDualStack},
		{"it spares a pinned frontend", sparesPinnedFrontend},
	} {
		t.Run(habit.name, func(t *testing.T) { habit.check(world{azure, t, cloud, cluster}) })
	}
}

func removesWhatItMade(w world) {
	service := w.serve(kube.LoadBalancer("default/web", nil))
	prefix, loadBalancer := azurecluster.Prefix(service), w.cloud.Get(w.LoadBalancerID())
	if loadBalancer.Child(arm.Frontends, prefix) == nil || loadBalancer.Child(arm.Rules, prefix+"-TCP-80") == nil {
		w.t.Errorf("no frontend and rule named after the Service: %v", loadBalancer)
	}
	if tags := w.cloud.Get(w.PublicIPID(service)).At("tags"); tags["k8s-azure-service"] != "default/web" || tags["team"] != "platform" {
		w.t.Errorf("the public IP's tags = %v", tags)
	}
	w.remove("default/web")
	if w.cloud.Get(w.LoadBalancerID()) != nil || w.cloud.Get(w.PublicIPID(service)) != nil {
		w.t.Error("the load balancer or the public IP outlived the Service")
	}
}

func (w world) serveOnHandMadeFrontend(pinned bool) (publicIP string) {
	hand := w.cloud.As(w.t, journal.Test)
	publicIP = hand.PublicIP(w.Group, "mine")
	id := hand.LoadBalancer(w.Group, w.Name, arm.PublicFrontend("mine", publicIP))
	if pinned {
		hand.Add(id, arm.NATRules, arm.Rule("pin", arm.ChildID(id, arm.Frontends, "mine"), 65534).Set("properties.protocol", "Udp"))
	}
	address := w.cloud.Address(publicIP)
	w.serve(kube.LoadBalancer("default/web", map[string]string{azurecluster.IPv4Annotation: address}), address)
	if names := w.cloud.Get(id).Names(arm.Frontends); !slices.Equal(names, []string{"mine"}) {
		w.t.Errorf("frontends = %v, want the one that was there", names)
	}
	return publicIP
}

func deletesUnpinnedFrontend(w world) {
	publicIP := w.serveOnHandMadeFrontend(false)
	w.remove("default/web")
	if w.cloud.Get(w.LoadBalancerID()) != nil || w.cloud.Get(publicIP) == nil {
		w.t.Error("want the load balancer gone and the untagged public IP kept")
	}
}

func sparesPinnedFrontend(w world) {
	w.serveOnHandMadeFrontend(true)
	check.Must(w.t, w.Controller.Restart())
	w.remove("default/web")
	loadBalancer := w.cloud.Get(w.LoadBalancerID())
	if loadBalancer.Child(arm.Frontends, "mine") == nil || len(loadBalancer.Children(arm.Rules)) > 0 {
		w.t.Errorf("want the frontend without the Service's rule, got %v", loadBalancer)
	}
}

func trustsWarmCache(w world) {
	publicIP := w.PublicIPID(w.serve(kube.LoadBalancer("default/web", nil)))
	w.cloud.As(w.t, journal.Test).Edit(publicIP, func(doc arm.Doc) { doc.Set("tags", nil) })
	w.remove("default/web")
	if w.cloud.Get(publicIP) != nil {
		w.t.Error("the public IP survived")
	}
}

func servesInternalAndDualStack(w world) {
	service := kube.LoadBalancer("default/inside", map[string]string{
		azurecluster.InternalAnnotation: "true", azurecluster.SubnetAnnotation: azurecluster.FrontendSubnet,
	})
	service.Spec.IPFamilyPolicy = new(corev1.IPFamilyPolicyRequireDualStack)
	name := azurecluster.Prefix(w.serve(service, "10.50.1.4", "fd00:50::4")) + "-frontends"
	if names := w.cloud.Get(w.InternalLoadBalancerID()).Names(arm.Frontends); !slices.Equal(names, []string{name, name + "-IPv6"}) {
		w.t.Errorf("frontends = %v", names)
	}
	w.remove("default/inside")
}
