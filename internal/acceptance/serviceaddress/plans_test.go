package serviceaddress_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

func TestAPlanWarnsOfAMistypedServiceAndSaysWhatDrifted(t *testing.T) {
	s := story.New(t)
	controller := s.MetalLB("192.0.2.10-192.0.2.40")
	s.Serve(kube.LoadBalancer(dns, nil))
	w := s.Workspace()
	w.Config(declare("dns/cordns", "192.0.2.20")).Plan().Does(creates).
		Warned(story.Want{Attribute: "service", Text: "has no Service dns/cordns.*unless this run.*similar name.*dns/coredns"})
	w.Config(declare(dns, "192.0.2.20")).Apply().Quiet()

	drifts := func(says string) {
		t.Helper()
		w.Plan().Does(updates).Warned(story.Want{Text: "changed outside Terraform.*" + says})
	}
	controller.Kill()
	s.Must(s.Cluster.SetServed(t.Context(), dns))
	drifts("still asks for 192.0.2.20, but it is served at no address")
	s.UpdateService(dns, func(svc *corev1.Service) { svc.Annotations[metalLBKey] = "192.0.2.21" })
	drifts("now asks for 192.0.2.21")
	s.UpdateService(dns, func(svc *corev1.Service) { delete(svc.Annotations, metalLBKey) })
	drifts("no longer asks for 192.0.2.20")
}
