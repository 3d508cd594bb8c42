package serviceaddress_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/kubevip"
)

func TestKubeVIPIsKeptOffANodesAddress(t *testing.T) {
	s, pods := kubeVIPStory(t, kubevip.Current)
	s.Must(s.Cluster.CreateNode(t.Context(), kube.Node("n1", "192.168.2.110", "", nil)))
	pods.Plug("192.168.2.110", 24)
	d := directly(s)

	d.refuses(spec(dns, "192.168.2.110"), `^Address is taken.*Node n1 has 192.168.2.110`)
	d.refuses(spec(dns, "192.168.2.110", outsidePool, forced, sharing("a")), `Node n1`)
	s.Workspace().Config(declare(dns, "192.168.2.110", "allow_node_address = true")).Apply().Refused(onAddresses(`Node n1`))
	check.Same(t, "the length of the node's prefix", pods.Interface()["192.168.2.110"], 24)

	// A Service that is there already would take the address along when it leaves.
	s.Serve(asking("web/nginx", kubeVIPKey, "192.168.2.110"), "192.168.2.110")
	d.refuses(spec("web/nginx", "192.168.2.120", forced), `would take 192.168.2.110 from Node n1`)
	check.Same(t, "the length of the damaged prefix", pods.Interface()["192.168.2.110"], 32)
}

func TestOnMetalLBANodesAddressMustBeAskedForByName(t *testing.T) {
	s := metalLBStory(t)
	s.Must(s.Cluster.CreateNode(t.Context(), kube.Node("n1", "192.0.2.30", "k3s://n1", nil)))
	directly(s).refuses(spec(dns, "192.0.2.30"), `Node n1 has 192.0.2.30.*allow_node_address = true`)

	w := s.Workspace()
	w.Config(declare(dns, "192.0.2.30", "allow_node_address = true")).Apply().Quiet()
	servedNow(s, dns, "192.0.2.30")
	w.Config(declare(dns, "192.0.2.31")).Apply().Quiet()
}

func TestAnExternalIPIsHeld(t *testing.T) {
	s := metalLBStory(t)
	external := func(name, address string, port int32) *corev1.Service {
		svc := kube.LoadBalancer(name, nil, port)
		svc.Spec.Type, svc.Spec.ExternalIPs = corev1.ServiceTypeClusterIP, []string{address}
		return svc
	}
	envoy := external("envoy/public", "192.0.2.16", 80)
	envoy.Labels = map[string]string{"gateway.envoyproxy.io/owning-gateway-namespace": "edge", "gateway.envoyproxy.io/owning-gateway-name": "public"}
	s.CreateService(envoy)
	s.CreateService(external("mail/smtp", "192.0.2.17", 25))
	d := directly(s)

	d.refuses(spec(dns, "192.0.2.16", sharing("a")), `envoy/public of Gateway edge/public holds 192.0.2.16 in spec.externalIPs.*port 80/TCP`)
	d.refuses(spec(dns, "192.0.2.17"), `mail/smtp holds 192.0.2.17 in spec.externalIPs.*set sharing_key`)
	d.assigns(spec(dns, "192.0.2.17", sharing("a")))
}

func TestAGatewaysKeyIsTracedToTheGateway(t *testing.T) {
	s := story.New(t)
	s.Cilium("192.0.2.16/28")
	svc := asking(dns, ciliumKey, "192.0.2.17")
	svc.Labels = map[string]string{"gateway.networking.k8s.io/gateway-name": "public"}
	s.Serve(svc, "192.0.2.17")

	directly(s).refuses(spec(dns, "192.0.2.20"), `set by helm.*spec.infrastructure.annotations of Gateway dns/public`)
	s.Workspace().Config(declare(dns, "192.0.2.20", "force = true")).Apply().OK().Warned(story.Want{Attribute: "force", Text: `Gateway dns/public.*next change`})
}

func TestSeveralAddressesOfOneFamily(t *testing.T) {
	for controller, start := range map[string]func(*story.Story){
		"kube-vip": func(s *story.Story) { s.KubeVIP(kubevip.Current, "192.0.2.16-192.0.2.31") },
		"cilium":   func(s *story.Story) { s.Cilium("192.0.2.16/28") },
	} {
		t.Run(controller, func(t *testing.T) {
			s := story.New(t)
			start(s)
			s.Serve(kube.LoadBalancer(dns, nil))
			w := s.Workspace().Config(declare(dns, "192.0.2.21 192.0.2.20", `controller = "`+controller+`"`))
			w.Apply().OK()
			servedNow(s, dns, "192.0.2.20 192.0.2.21")
			w.Plan().Empty().Quiet()

			directly(s).assigns(spec(dns, "192.0.2.21"))
		})
	}
}
