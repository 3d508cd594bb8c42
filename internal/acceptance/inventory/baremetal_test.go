package inventory_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/kubevip"
)

func TestWhatAControllerDoesOnPurposeIsNoFinding(t *testing.T) {
	const request = "kube-vip.io/loadbalancerIPs"
	s := story.New(t)
	s.KubeVIP(kubevip.Current, "192.168.2.100-192.168.2.200")
	s.Serve(kube.LoadBalancer("web/leased", map[string]string{request: "0.0.0.0"}), kubevip.Lease)
	s.Serve(kube.LoadBalancer("web/forwarded", map[string]string{request: "192.168.2.110", "kube-vip.io/forwardUPNP": "true"}))
	s.CreateService(kube.LoadBalancer("web/ignored", map[string]string{request: "192.168.2.111", "kube-vip.io/ignore": "true"}))
	s.Must(s.Cluster.CreateNode(t.Context(), kube.Node("n1", "192.168.2.10", "", nil)))
	onNodes := kube.LoadBalancer("web/on-nodes", nil)
	onNodes.Spec.LoadBalancerClass = new("io.cilium/node")
	s.CreateService(onNodes)
	s.Must(s.Cluster.SetServed(t.Context(), "web/on-nodes", "192.168.2.10"))

	for _, scope := range []string{`kubernetes = {}`, `kubernetes = { controller = "kube-vip" }`} {
		taken, _ := take(s, scope)
		check.Same(t, "findings", column(taken, "findings", "code", "subject"), nil)
	}
}

func TestAnExternalIPOnTheSamePortIsAConflict(t *testing.T) {
	s := story.New(t)
	envoy := kube.LoadBalancer("edge/envoy", nil, 443)
	envoy.Spec.Type, envoy.Spec.ExternalIPs = corev1.ServiceTypeClusterIP, []string{"192.0.2.16"}
	s.CreateService(envoy)
	for name, port := range map[string]int32{"web/nginx": 443, "dns/coredns": 53} {
		s.CreateService(kube.LoadBalancer(name, map[string]string{"metallb.io/loadBalancerIPs": "192.0.2.16"}, port))
		s.Must(s.Cluster.SetServed(t.Context(), name, "192.0.2.16"))
	}

	taken, _ := take(s, "kubernetes = {}")
	check.Same(t, "findings", column(taken, "findings", "code", "subject", "cause"),
		[]string{"address_conflict web/nginx Service edge/envoy also uses port 443/TCP on 192.0.2.16."})
}

func TestTheAdviceForHalfADualStackServiceWorksOnMetalLB(t *testing.T) {
	s := story.New(t)
	s.MetalLB("192.0.2.10-192.0.2.40")
	svc := kube.LoadBalancer("web/nginx", nil)
	svc.Spec.IPFamilyPolicy = new(corev1.IPFamilyPolicyPreferDualStack)
	s.Serve(svc, "192.0.2.10")

	taken, _ := take(s, "kubernetes = {}")
	check.Same(t, "findings", column(taken, "findings", "code", "subject"), []string{"unprotected web/nginx"})
	check.Contains(t, taken["findings.0.cure"], "ipFamilyPolicy to SingleStack")

	s.UpdateService("web/nginx", func(svc *corev1.Service) { svc.Spec.IPFamilyPolicy = new(corev1.IPFamilyPolicySingleStack) })
	s.Workspace().Config(block("lbfrontend_service_address.web", `service = "web/nginx"`, `addresses = ["192.0.2.10"]`)).Apply().Quiet()
	taken, _ = take(s, "kubernetes = {}")
	check.Same(t, "findings after the advice is followed", column(taken, "findings", "code"), nil)
}
