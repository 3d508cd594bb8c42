package serviceaddress_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/kubevip"
)

// kubeVIPStory has the DNS Service at the address that the cloud provider picked, 192.168.2.100.
func kubeVIPStory(t *testing.T, version kubevip.Version) (s *story.Story, restart func()) {
	t.Helper()
	s = story.New(t)
	restart = s.KubeVIP(version, "192.168.2.100-192.168.2.200")
	s.Serve(kube.LoadBalancer(dns, nil, 53), "192.168.2.100")
	return s, restart
}

func widenPool(s *story.Story) {
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "kubevip"}, Data: map[string]string{"range-global": "192.168.2.2-192.168.2.200"}}
	_, err := s.Cluster.Client.CoreV1().ConfigMaps("kube-system").Update(s.T.Context(), config, metav1.UpdateOptions{})
	s.Must(err)
}

func TestCurrentKubeVIPMovesTheAddressAndARecreatedServiceIsDrift(t *testing.T) {
	s, _ := kubeVIPStory(t, kubevip.Current)
	w := s.Workspace().Config(declare(dns, "192.168.2.2", "allow_outside_pool = true"))

	w.Apply().Does(creates).Quiet()
	servedNow(s, dns, "192.168.2.2")
	check.Same(t, "spec.loadBalancerIP", s.Service(dns).Spec.LoadBalancerIP, "192.168.2.2")
	state := w.State()[resourceDNS]
	check.Same(t, "controller", state["controller"], "kube-vip")
	check.Same(t, "served_addresses", state["served_addresses.0"], "192.168.2.2")
	check.Same(t, "annotations", state["annotations."+kubeVIPKey], "192.168.2.2")
	w.Plan().Empty().Quiet()

	s.DeleteService(dns)
	w.Plan().Does(creates)
	s.Serve(kube.LoadBalancer(dns, nil, 53), "192.168.2.100")
	w.Apply().Does(updates)
	servedNow(s, dns, "192.168.2.2")

	w.Config(declare(dns, "192.168.2.2", "allow_outside_pool = true", "force = true")).Apply().Does(updates)
	w.Destroy().Quiet()
	servedNow(s, dns, "192.168.2.2")
	check.Same(t, "the request after destroy", s.Service(dns).Annotations[kubeVIPKey], "192.168.2.2")
	check.Same(t, "the provider managing fields after destroy", managedByProvider(s.Service(dns)), false)
}

func TestOldKubeVIPFailsWithTheCureUntilItsPodsRestart(t *testing.T) {
	s, restart := kubeVIPStory(t, kubevip.Old)
	widenPool(s)
	w := s.Workspace()

	timesOut(w, func(timeouts string) string { return declare(dns, "192.168.2.2", timeouts) },
		onAddresses(`Requested: 192\.168\.2\.2\nServed: 192\.168\.2\.100.*request stays in place.*before 0\.8\.10.*restart the kube-vip pods`))
	check.Same(t, "the request", s.Service(dns).Annotations[kubeVIPKey], "192.168.2.2")
	servedNow(s, dns, "192.168.2.100")

	restart()
	w.Config(declare(dns, "192.168.2.2")).Apply().Does(creates)
	servedNow(s, dns, "192.168.2.2")

	// This version never corrects status, so the edit stays. The drift outlasts a refresh that is saved.
	for _, status := range [][]string{{"192.168.2.77"}, nil, {"192.168.2.2", "192.168.2.77"}} {
		s.Must(s.Cluster.SetServed(t.Context(), dns, status...))
		w.Plan().Does(updates)
	}
	w.Apply("-refresh-only").OK()
	w.Plan().Does(updates)
}

func TestKubeVIPIsSparedTheCollisionsThatItWouldAllow(t *testing.T) {
	s, _ := kubeVIPStory(t, kubevip.Current)
	s.Serve(kube.LoadBalancer("web/nginx", nil, 80), "192.168.2.101")
	reservation := asking("net/reserved", kubeVIPKey, "192.168.2.150")
	reservation.Spec = corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}
	s.CreateService(reservation)
	d := directly(s)

	d.refuses(spec(dns, "192.168.2.2"), `outside the pools.*range-global \(192.168.2.100-192.168.2.200\).*allow_outside_pool`)
	d.refuses(spec(dns, "192.168.2.101"), "web/nginx holds 192.168.2.101.*set sharing_key")
	d.refuses(spec(dns, "192.168.2.150", sharing("a")), "net/reserved has asked for 192.168.2.150.*reserves")
	d.assigns(spec(dns, "192.168.2.101", sharing("a")))

	// Of two that ask for one free address at the same moment, one is refused.
	s.Serve(kube.LoadBalancer("web/apache", nil, 80))
	for _, addr := range []string{"192.168.2.160", "192.168.2.161", "192.168.2.162"} {
		first, second := d.start(t.Context(), spec("web/nginx", addr)), d.start(t.Context(), spec("web/apache", addr))
		var refused []string
		for _, err := range []error{first(), second()} {
			if err != nil {
				refused = append(refused, err.Error())
			}
		}
		if len(refused) != 1 || !strings.Contains(refused[0], "Address is taken") {
			t.Fatalf("want one refusal of %s, got %q", addr, refused)
		}
	}

	d.assigns(spec(dns, "192.168.2.2", func(spec *assignment.Spec) { spec.AllowOutsidePool = true }))
}
