package serviceaddress_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/metallb"
)

// metalLBStory has the DNS Service at 192.0.2.10, which MetalLB picked, and web/nginx on the same
// port at 192.0.2.11.
func metalLBStory(t *testing.T) *story.Story {
	t.Helper()
	s := story.New(t)
	s.MetalLB("192.0.2.10-192.0.2.40", "2001:db8::/120")
	s.Serve(kube.LoadBalancer(dns, nil), "192.0.2.10")
	s.Serve(kube.LoadBalancer("web/nginx", nil), "192.0.2.11")
	return s
}

func refusedByMetalLB(ctx context.Context, s *story.Story, name string) error {
	events, err := s.Cluster.Events(ctx, name)
	if err == nil && !slices.ContainsFunc(events, func(event corev1.Event) bool { return event.Reason == "AllocationFailed" }) {
		return errors.New("no AllocationFailed event")
	}
	return err
}

// letMetalLBAnswerFirst holds the provider's reads while the DNS Service has a bad request that MetalLB
// has yet to act on, so that a short timeout cannot come first.
func letMetalLBAnswerFirst(s *story.Story, bad string) {
	s.T.Cleanup(s.Cluster.Proxy.Before(func(kube.Request) int {
		// If MetalLB never answers, the story fails on the provider's error.
		_ = kube.Eventually(s.T.Context(), "MetalLB to refuse", func(ctx context.Context) error {
			svc, err := s.Cluster.Service(ctx, dns)
			switch {
			case err != nil || svc.Annotations[metalLBKey] != bad:
				return err
			case len(kube.Served(svc)) > 0:
				return errors.New("it is still served")
			}
			return refusedByMetalLB(ctx, s, dns)
		})
		return 0
	}))
}

func TestMetalLBKeepsServingThroughBadRequests(t *testing.T) {
	s := metalLBStory(t)
	w := s.Workspace()
	w.Config(declare(dns, "192.0.2.20")).Apply().Quiet()

	unwritten := noWrites(s)
	outside := onAddresses(`outside the pools.*198\.51\.100\.1.*default \(192\.0\.2\.10-192\.0\.2\.40`)
	w.Config(declare(dns, "198.51.100.1")).Apply().Warned(outside).Refused(outside)
	taken := onAddresses(`web/nginx holds 192\.0\.2\.11`)
	timesOut(w, func(timeouts string) string { return declare(dns, "192.0.2.11", timeouts) }, taken).Warned(taken)
	unwritten()
	servedNow(s, dns, "192.0.2.20")

	// A user who sees nothing but the Service and its events cannot see the holder coming.
	user, err := s.Cluster.NewUser(t.Context(), kube.PatchService(dns), kube.Grant{Namespace: "dns", Resources: []string{"events"}, Verbs: []string{"list"}})
	s.Must(err)
	blind := s.Provider(story.Kubernetes(user))
	letMetalLBAnswerFirst(s, "192.0.2.11")
	timesOut(w, func(timeouts string) string { return blind + declare(dns, "192.0.2.11", timeouts) },
		onAddresses(`Served: no address.*AllocationFailed.*web/nginx.*cost the Service 192\.0\.2\.20.*undid the change, and the Service is served there again`))
	servedNow(s, dns, "192.0.2.20")
	check.Same(t, "the request", s.Service(dns).Annotations[metalLBKey], "192.0.2.20")
	w.Config(blind + declare(dns, "192.0.2.20")).Plan().Empty().Quiet()
}

func TestAChartsKeyIsTakenOnlyByForceAndOursSurviveItsUpgrades(t *testing.T) {
	s := metalLBStory(t)
	s.UpdateService(dns, func(svc *corev1.Service) { svc.Annotations[metalLBKey] = "192.0.2.10" })
	w := s.Workspace()

	unwritten := noWrites(s)
	conflict := onAddresses(`metallb\.io/loadBalancerIPs is "192\.0\.2\.10", set by helm.*force = true`)
	w.Config(declare(dns, "192.0.2.20")).Apply().Warned(conflict).Refused(conflict)
	unwritten()

	w.Config(declare(dns, "192.0.2.20", "force = true")).Apply().Quiet()
	upgradeChart(s)
	check.Same(t, "the request after the upgrades", s.Service(dns).Annotations[metalLBKey], "192.0.2.20")
	w.Plan().Empty()

	// kubectl replace drops the request. MetalLB keeps the address for now, but nothing holds it there.
	s.UpdateService(dns, func(svc *corev1.Service) { delete(svc.Annotations, metalLBKey) })
	w.Apply().Does(updates)

	w.Apply("-replace=" + resourceDNS).Quiet()
	w.Destroy().Quiet()
	servedNow(s, dns, "192.0.2.20")
	check.Same(t, "the request after destroy", s.Service(dns).Annotations[metalLBKey], "192.0.2.20")
	check.Same(t, "the provider managing fields after destroy", managedByProvider(s.Service(dns)), false)
}

// upgradeChart applies a manifest without the address: server-side, and then with the three-way
// patch of Helm 3 and kubectl apply.
func upgradeChart(s *story.Story) {
	manifest := func(release string) []byte {
		return fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "coredns", "annotations": {%q: "yes"}},
			"spec": {"type": "LoadBalancer", "ports": [{"name": "tcp-80", "port": 80}]}}`, release)
	}
	services := s.Cluster.Client.CoreV1().Services("dns")
	live, err := services.Patch(s.T.Context(), "coredns", types.ApplyPatchType, manifest("first"), metav1.PatchOptions{FieldManager: "helm"})
	s.Must(err)
	current, err := json.Marshal(live)
	s.Must(err)
	schema, err := strategicpatch.NewPatchMetaFromStruct(live)
	s.Must(err)
	patch, err := strategicpatch.CreateThreeWayMergePatch(manifest("first"), manifest("second"), current, schema, true)
	s.Must(err)
	live, err = services.Patch(s.T.Context(), "coredns", types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: "kubectl-client-side-apply"})
	s.Must(err)
	check.Same(s.T, "the chart's own annotations", live.Annotations["first"]+"|"+live.Annotations["second"], "|yes")
}

func TestImportSpellingAndDualStack(t *testing.T) {
	s := metalLBStory(t)
	s.Serve(dualStack(kube.LoadBalancer("mail/smtp", nil)))
	w := s.Workspace()
	w.Config(declare("mail/smtp", "2001:DB8:0::1 192.0.2.30/32", `controller = "MetalLB"`, `sharing_key = ""`)).Apply().Quiet()
	check.Same(t, "the request", s.Service("mail/smtp").Annotations[metalLBKey], "192.0.2.30,2001:db8::1")
	check.Same(t, "served_addresses.1", w.State()["lbfrontend_service_address.mail"]["served_addresses.1"], "2001:db8::1")
	w.Config(declare("mail/ smtp ", "192.0.2.30 2001:db8::1", `controller = "metallb"`, `sharing_key = ""`, `mode = "Apply"`)).Plan().Empty()

	byIdentity := `identity = { service = "dns/coredns" }`
	if story.IsTofu() {
		byIdentity = `id = "dns/coredns"`
	}
	imports := s.Workspace().Config(`
		import {
		  to = lbfrontend_service_address.mail
		  id = " mail/smtp"
		}
		import {
		  to = lbfrontend_service_address.dns
		  ` + byIdentity + `
		}`)
	unwritten := noWrites(s)
	imports.GenerateConfig()
	imports.Apply().Quiet()
	imports.Plan().Empty()
	unwritten()
	check.Same(t, "the mode of a Service that asks", imports.State()["lbfrontend_service_address.mail"]["mode"], "apply")
	check.Same(t, "the mode of one that does not", imports.State()[resourceDNS]["mode"], "verify")

	imports.Write("generated.tf", strings.Replace(imports.Read("generated.tf"), `"verify"`, `"apply"`, 1))
	imports.Apply().Does(updates)
	check.Same(t, "the request", s.Service(dns).Annotations[metalLBKey], "192.0.2.10")
}

func TestAServiceThatMovesAwayUnblocksThoseThatWait(t *testing.T) {
	s := metalLBStory(t)
	s.Serve(kube.LoadBalancer("mail/smtp", nil), "192.0.2.12")
	s.CreateService(asking("chat/irc", metalLBKey, "192.0.2.12"))
	s.Eventually("MetalLB to give up on chat/irc", func() error { return refusedByMetalLB(t.Context(), s, "chat/irc") })

	// Nothing orders these: DNS takes the address that nginx leaves, and nobody declares chat/irc.
	s.Workspace().Config(declare(dns, "192.0.2.11") + declare("web/nginx", "192.0.2.21") + declare("mail/smtp", "192.0.2.22")).Apply().OK()
	servedNow(s, dns, "192.0.2.11")
	s.WaitServed("chat/irc", "192.0.2.12")
}

func TestMetalLBRules(t *testing.T) {
	s := metalLBStory(t)
	s.Must(metallb.CreatePool(t.Context(), s.Cluster, "web-only", map[string]any{
		"addresses": []string{"198.51.100.0/24"}, "autoAssign": false, "serviceAllocation": map[string]any{"namespaces": []string{"web"}},
	}))
	d := directly(s)
	d.refuses(spec(dns, "198.51.100.1"), "web-only .*is for other namespaces")
	d.refuses(spec(dns, "2001:db8::5"), "wrong IP family")
	d.assigns(spec("web/nginx", "198.51.100.1"))
	s.Serve(dualStack(kube.LoadBalancer("mail/smtp", nil)))
	d.refuses(spec("mail/smtp", "192.0.2.30"), "needs two addresses")

	// MetalLB freezes a Service that has both the annotation and spec.loadBalancerIP.
	s.UpdateService(dns, func(svc *corev1.Service) { svc.Spec.LoadBalancerIP = "192.0.2.10" })
	d.assigns(spec(dns, "192.0.2.10"))
	check.Same(t, "the annotation beside an equal spec", s.Service(dns).Annotations[metalLBKey], "")
	d.refuses(spec(dns, "192.0.2.20"), "spec.loadBalancerIP .*set by helm")
	d.assigns(spec(dns, "192.0.2.20", forced))
	check.Same(t, "spec.loadBalancerIP", s.Service(dns).Spec.LoadBalancerIP, "")

	const oldKey = "metallb.universe.tf/loadBalancerIPs"
	s.Serve(asking("old/chart", oldKey, "192.0.2.25"), "192.0.2.25")
	d.refuses(spec("old/chart", "192.0.2.26"), oldKey+".*set by helm")
	d.assigns(spec("old/chart", "192.0.2.26", forced))

	s.Serve(kube.LoadBalancer("dns/tls", nil, 853))
	d.refuses(spec("dns/tls", "192.0.2.20", sharing("dns")), "same sharing_key")
	d.assigns(spec(dns, "192.0.2.20", sharing("dns")))
	d.refuses(spec("dns/tls", "192.0.2.20", sharing("other")), `key is "dns", not "other"`)
	d.refuses(spec("old/chart", "192.0.2.20", sharing("dns")), "both use port 80/TCP")
	d.assigns(spec("dns/tls", "192.0.2.20", sharing("dns")))
	d.refuses(spec(dns, "192.0.2.20"), "dns/tls holds 192.0.2.20")

	// Status still shows the address just after the key is dropped, which a user who sees no holder must not trust.
	blind := directly(s, kube.PatchService(dns))
	blind.Pace.Outage, blind.Pace.Recheck = 0, kube.Patience
	matches(t, blind.start(t.Context(), spec(dns, "192.0.2.20"))(), "served there again")
	check.Same(t, "the sharing key", s.Service(dns).Annotations["metallb.io/allow-shared-ip"], "dns")

	// A chart's list with a space after the comma is the same request, and so no conflict.
	s.Serve(dualStack(asking("mail/imap", metalLBKey, "2001:DB8::9, 192.0.2.39")))
	d.assigns(spec("mail/imap", "192.0.2.39 2001:db8::9"))
}

func TestAnOutageEndsEarlyAndAnInterruptEndsIt(t *testing.T) {
	s := metalLBStory(t)
	s.Serve(kube.LoadBalancer("web/moved", nil), "192.0.2.12")
	d := directly(s, kube.PatchService("web/moved"))
	// With the lowest address free, merely withdrawing a request would get the Service that one.
	s.DeleteService(dns)

	d.Pace.Outage = time.Second
	matches(t, d.start(t.Context(), spec("web/moved", "192.0.2.11"))(), `Served: no address\n\nThis change cost the Service 192.0.2.12.*served there again`)
	servedNow(s, "web/moved", "192.0.2.12")

	// A chart's spec.loadBalancerIP that was cleared by force comes back too.
	s.UpdateService("web/moved", func(svc *corev1.Service) {
		delete(svc.Annotations, metalLBKey)
		svc.Spec.LoadBalancerIP = "192.0.2.12"
	})
	matches(t, d.start(t.Context(), spec("web/moved", "192.0.2.11", forced))(), "served there again")
	check.Same(t, "the request", s.Service("web/moved").Spec.LoadBalancerIP+"|"+s.Service("web/moved").Annotations[metalLBKey], "192.0.2.12|")

	d.Pace.Outage = time.Hour
	ctx, interrupt := context.WithCancel(t.Context())
	ended := d.start(ctx, spec("web/moved", "203.0.113.1"))
	s.Eventually("MetalLB to empty the status", func() error {
		if served := kube.Served(s.Service("web/moved")); len(served) > 0 {
			return fmt.Errorf("it shows %v", served)
		}
		return nil
	})
	interrupt()
	matches(t, ended(), "interrupted.*served there again")
	servedNow(s, "web/moved", "192.0.2.12")
}

func TestOnMetalLBALocalServiceWithNoSelectorSharesWithAnyOther(t *testing.T) {
	s := metalLBStory(t)
	s.Serve(selectorless("dns/tls", 853))
	d := directly(s)
	d.assigns(spec(dns, "192.0.2.20", sharing("dns")))
	d.assigns(spec("dns/tls", "192.0.2.20", sharing("dns")))
}

func TestAMetalLBPoolSelectsNamespaces(t *testing.T) {
	s := metalLBStory(t)
	for namespace, cidr := range map[string]string{"web": "198.51.100.0/24", "absent": "203.0.113.0/24"} {
		selectors := []metav1.LabelSelector{{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}}
		s.Must(metallb.CreatePool(t.Context(), s.Cluster, "for-"+namespace, map[string]any{
			"addresses": []string{cidr}, "autoAssign": false, "serviceAllocation": map[string]any{"namespaceSelectors": selectors},
		}))
	}
	d := directly(s)
	d.assigns(spec("web/nginx", "198.51.100.1"))
	// MetalLB opens a pool to all if its selectors match no namespace.
	d.assigns(spec(dns, "203.0.113.1"))
	d.Pace.Outage = time.Second
	d.refuses(spec(dns, "198.51.100.2"), "for-web .*is for other namespaces")
}
