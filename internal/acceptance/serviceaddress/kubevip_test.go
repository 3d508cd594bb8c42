package serviceaddress_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/kubevip"
)

// kubeVIPStory has the DNS Service at the address that the cloud provider picked, 192.168.2.100.
func kubeVIPStory(t *testing.T, version kubevip.Version) (*story.Story, *kubevip.Pods) {
	t.Helper()
	s := story.New(t)
	pods := s.KubeVIP(version, "192.168.2.100-192.168.2.200")
	s.Serve(kube.LoadBalancer(dns, nil, 53), "192.168.2.100")
	return s, pods
}

func configureKubeVIP(s *story.Story, data map[string]string) {
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "kubevip"}, Data: data}
	_, err := s.Cluster.Client.CoreV1().ConfigMaps("kube-system").Update(s.T.Context(), config, metav1.UpdateOptions{})
	s.Must(err)
}

// awaitInterface waits until the node answers at exactly these addresses, whatever status says.
func awaitInterface(s *story.Story, pods *kubevip.Pods, want ...string) {
	s.T.Helper()
	s.Eventually(fmt.Sprint("the interface to have ", want), func() error {
		if got := slices.Sorted(maps.Keys(pods.Interface())); !slices.Equal(got, want) {
			return fmt.Errorf("it has %v", got)
		}
		return nil
	})
}

func outsidePool(spec *assignment.Spec) { spec.AllowOutsidePool = true }

var riskyMove = onAddresses(`can take the Service down.*1\.2\.3.*--servicesElection`)

func TestCurrentKubeVIPMovesTheAddressAndARecreatedServiceIsDrift(t *testing.T) {
	s, pods := kubeVIPStory(t, kubevip.Current)
	w := s.Workspace().Config(declare(dns, "192.168.2.2", "allow_outside_pool = true"))

	w.Plan().Does(creates).Warned(riskyMove)
	w.ApplySaved().OK()
	awaitInterface(s, pods, "192.168.2.2")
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

	w.Config(declare(dns, "192.168.2.2", "allow_outside_pool = true", "force = true")).Apply().Does(updates).Quiet()
	w.Destroy().Quiet()
	servedNow(s, dns, "192.168.2.2")
	check.Same(t, "the request after destroy", s.Service(dns).Annotations[kubeVIPKey], "192.168.2.2")
	check.Same(t, "the provider managing fields after destroy", managedByProvider(s.Service(dns)), false)
}

func TestOldKubeVIPFailsWithTheCureUntilItsPodsRestart(t *testing.T) {
	s, pods := kubeVIPStory(t, kubevip.Old)
	configureKubeVIP(s, map[string]string{"range-global": "192.168.2.2-192.168.2.200"})
	w := s.Workspace()

	timesOut(w, func(timeouts string) string { return declare(dns, "192.168.2.2", timeouts) },
		onAddresses(`Requested: 192\.168\.2\.2\n  Served: 192\.168\.2\.100.*still asks for the new address.*before 0\.8\.10.*restart the kube-vip pods`))
	check.Same(t, "the request", s.Service(dns).Annotations[kubeVIPKey], "192.168.2.2")
	servedNow(s, dns, "192.168.2.100")

	pods.Restart()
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

	d.assigns(spec(dns, "192.168.2.2", outsidePool))
}

func TestAMoveThatKubeVIPDropsIsNeverASuccessAndNorIsItsUndoing(t *testing.T) {
	s, pods := kubeVIPStory(t, kubevip.OneElection)
	w := s.Workspace()
	at := func(address string) func(string) string {
		return func(timeouts string) string { return declare(dns, address, timeouts) }
	}
	w.Config(declare(dns, "192.168.2.100")).Apply().Quiet()

	timesOut(w, at("192.168.2.120"), onAddresses(`still asks for the new address`))
	awaitInterface(s, pods)
	servedNow(s, dns, "192.168.2.100")

	// Status has shown this address all along, so it proves nothing, however often the apply is repeated.
	for range 2 {
		timesOut(w, at("192.168.2.100"), onAddresses(`Served: no address.*still asks for the new address.*restart the kube-vip pods`))
	}
	check.Same(t, "the request", s.Service(dns).Annotations[kubeVIPKey], "192.168.2.100")
	awaitInterface(s, pods)
	w.Config(declare(dns, "192.168.2.100")).Plan().Does(updates)

	pods.Restart()
	w.Apply().OK()
	check.Same(t, "the interface", pods.Interface(), map[string]int{"192.168.2.100": 32})
	w.Plan().Empty().Quiet()
}

func TestAMoveThatKubeVIPDropsEndsEarlyWithBothCures(t *testing.T) {
	s, pods := kubeVIPStory(t, kubevip.OneElection)
	d := directly(s)
	d.Pace.Outage = time.Second

	// One more address is a change too.
	matches(t, d.start(t.Context(), spec(dns, "192.168.2.100 192.168.2.120"))(),
		`Served: 192\.168\.2\.100.*MAY BE DOWN[^\n]*\n\nThe Service still asks for the new address.*--servicesElection.*1\.2\.3.*restart the kube-vip pods`)
	awaitInterface(s, pods)
	check.Same(t, "writes, since a nudge does nothing", len(s.Cluster.Proxy.Requests().Writes()), 1)
}

func TestRespellingAListKeepsItsOrderForKubeVIP(t *testing.T) {
	s, pods := kubeVIPStory(t, kubevip.OneElection)
	s.Serve(dualStack(asking("web/nginx", kubeVIPKey, "2001:db8::1, 192.168.2.120")))
	directly(s).assigns(spec("web/nginx", "192.168.2.120 2001:db8::1", forced))
	check.Same(t, "the request", s.Service("web/nginx").Annotations[kubeVIPKey], "2001:db8::1,192.168.2.120")
	awaitInterface(s, pods, "192.168.2.100", "192.168.2.120", "2001:db8::1")
}

func TestKubeVIPServesNoServiceThatHasNoEndpoints(t *testing.T) {
	s, pods := kubeVIPStory(t, kubevip.Current)
	s.Must(s.Cluster.SetPodsRunning(t.Context(), dns, false))
	awaitInterface(s, pods)

	idle := onAddresses(`dns/coredns has no ready endpoints.*allow-reconcile-without-endpoints`)
	failed := timesOut(s.Workspace(), func(timeouts string) string { return declare(dns, "192.168.2.120", timeouts) }, onAddresses(`still asks for the new address`))
	failed.Refused(idle).Warned(idle)
	check.Same(t, "advice about old versions", strings.Contains(failed.Diagnostics.Errors().String(), "0.8.10"), false)

	// The wait for pods is not an outage, so it does not end early.
	d, mark := directly(s), s.Cluster.Proxy.Len()
	d.Pace.Outage, d.Pace.Recheck = 2*time.Second, time.Second
	ended := d.start(t.Context(), spec(dns, "192.168.2.120"))
	s.Eventually("more looks than an outage allows", func() error {
		if looks := s.Cluster.Proxy.Since(mark).Where(func(r kube.Request) bool { return r.Resource == "endpointslices" }); len(looks) < 6 {
			return fmt.Errorf("there were %d", len(looks))
		}
		return nil
	})
	s.Must(s.Cluster.SetPodsRunning(t.Context(), dns, true))
	s.Must(ended())
	awaitInterface(s, pods, "192.168.2.120")
}

func TestKubeVIPThatWritesNoStatusIsNamed(t *testing.T) {
	s := story.New(t)
	s.KubeVIP(kubevip.Mute, "192.168.2.100-192.168.2.200")
	s.CreateService(kube.LoadBalancer(dns, nil))
	timesOut(s.Workspace(), func(timeouts string) string { return declare(dns, "192.168.2.120", timeouts) }, onAddresses(`still asks for the new address`)).
		Refused(onAddresses(`Served: no address.*--disableServiceUpdates`))
}

func TestTheRoutersAddressInStatusIsNotTheServices(t *testing.T) {
	s, pods := kubeVIPStory(t, kubevip.Current)
	s.Serve(asking("web/nginx", "kube-vip.io/forwardUPNP", "true"), "192.168.2.101", kubevip.Router)
	s.Must(directly(s).start(t.Context(), spec("web/nginx", "192.168.2.120"))())
	awaitInterface(s, pods, "192.168.2.100", "192.168.2.120")
	servedNow(s, "web/nginx", "192.168.2.120 "+kubevip.Router)

	w := s.Workspace().Config(declare("web/nginx", "192.168.2.120"))
	w.Apply().Quiet()
	w.Plan().Empty().Quiet()
}

func TestKubeVIPsPoolsAreReadAsItsCloudProviderReadsThem(t *testing.T) {
	s, _ := kubeVIPStory(t, kubevip.Current)
	d := directly(s)

	configureKubeVIP(s, map[string]string{"cidr-dns": "", "range-global": "192.168.2.100-192.168.2.200"})
	d.refuses(spec(dns, "192.168.2.120"), `outside the pools.*cidr-dns.*is empty`)

	configureKubeVIP(s, map[string]string{"cidr-global": "0.0.0.0/32"})
	s.Serve(kube.LoadBalancer("web/leased", nil), kubevip.Lease)
	d.refuses(spec(dns, "192.168.2.120"), `cidr-global.*DHCP.*allow_outside_pool`)
	d.refuses(spec(dns, "0.0.0.0"), `asks for an address from DHCP`)
	d.refuses(spec(dns, kubevip.Lease, outsidePool), `web/leased holds`)

	configureKubeVIP(s, map[string]string{"range-global": "192.168.2.100-192.168.2.200", "allow-share-global": "true"})
	s.DeleteService("web/leased")
	w := s.Workspace().Config(declare(dns, "192.168.2.120"))
	w.Apply().OK().Warned(onAddresses(`allow-share-global`))
	s.Serve(kube.LoadBalancer("web/nginx", nil), "192.168.2.120")
	w.Plan().Empty().Quiet()
}
