package serviceaddress_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/cilium"
)

func TestCiliumRules(t *testing.T) {
	s := story.New(t)
	s.Cilium("192.0.2.16/28", "2001:db8::/120")
	svc := dualStack(kube.LoadBalancer(dns, nil, 53))
	svc.Spec.LoadBalancerIP = "192.0.2.17"
	s.Serve(svc, "192.0.2.17")
	s.Serve(asking("web/nginx", "io.cilium/lb-ipam-ips", "192.0.2.18"), "192.0.2.18")
	d := directly(s)

	d.refuses(spec(dns, "192.0.2.99", forced), `outside the pools.*default \(192.0.2.16/28`)
	d.refuses(spec(dns, "192.0.2.18", forced), "web/nginx holds 192.0.2.18")

	// Cilium adds spec.loadBalancerIP to the annotation, so it stays only if it is wanted.
	d.assigns(spec(dns, "192.0.2.17 2001:db8::1"))
	d.refuses(spec(dns, "192.0.2.20 2001:db8::1"), "spec.loadBalancerIP .*set by helm")
	d.assigns(spec(dns, "192.0.2.20 2001:db8::1", forced, sharing("edge")))
	check.Same(t, "the request", s.Service(dns).Annotations[ciliumKey], "192.0.2.20,2001:db8::1")

	d.refuses(spec("web/nginx", "192.0.2.20", forced, sharing("edge")), "sharing-cross-namespace")
	for _, name := range []string{dns, "web/nginx"} {
		s.UpdateService(name, func(svc *corev1.Service) { svc.Annotations["lbipam.cilium.io/sharing-cross-namespace"] = "*" })
	}
	d.assigns(spec("web/nginx", "192.0.2.20", forced, sharing("edge")))

	blind := directly(s, kube.PatchService(dns))
	blind.Pace.Outage = time.Second
	matches(t, blind.start(t.Context(), spec(dns, "192.0.2.99 2001:db8::1"))(), "IPAMRequestSatisfied: no_pool.*served there again")
	servedNow(s, dns, "192.0.2.20 2001:db8::1")
	check.Same(t, "the sharing key", s.Service(dns).Annotations["lbipam.cilium.io/sharing-key"], "edge")
}

func TestACiliumPoolThatConflictsIsClosed(t *testing.T) {
	s := story.New(t)
	s.Cilium("192.0.2.16/28")
	s.Must(cilium.CreatePool(t.Context(), s.Cluster.Dynamic, "newer", "192.0.2.0/24"))
	s.Serve(kube.LoadBalancer(dns, nil), "192.0.2.16")
	d := directly(s)
	d.Pace.Outage = time.Second

	d.refuses(spec(dns, "192.0.2.130"), `outside the pools.*newer \(192.0.2.0/24\), which overlaps another pool`)
	d.assigns(spec(dns, "192.0.2.20"))
}

// selectorless has externalTrafficPolicy Local, and endpoints that somebody else keeps.
func selectorless(name string, port int32) *corev1.Service {
	svc := kube.LoadBalancer(name, nil, port)
	svc.Spec.Selector, svc.Spec.ExternalTrafficPolicy = nil, corev1.ServiceExternalTrafficPolicyLocal
	return svc
}

func TestOnCiliumLocalServicesWithNoSelectorDoNotShare(t *testing.T) {
	s := story.New(t)
	s.Cilium("192.0.2.16/28")
	s.Serve(selectorless(dns, 53))
	s.Serve(selectorless("dns/tls", 853))
	d := directly(s)
	d.Pace.Outage = time.Second

	d.assigns(spec(dns, "192.0.2.20", sharing("dns")))
	d.refuses(spec("dns/tls", "192.0.2.20", sharing("dns")), `dns/coredns holds 192.0.2.20.*no selector`)
}
