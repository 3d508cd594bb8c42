package serviceaddress_test

import (
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

func TestARefusedEditKeepsTheResourceAndItsOutputs(t *testing.T) {
	s := story.New(t)
	s.MetalLB("192.168.2.1-192.168.2.20")
	s.Serve(kube.LoadBalancer(dns, nil))
	s.Serve(kube.LoadBalancer("dns/next", nil))
	const output = "output \"served\" {\nvalue = " + resourceDNS + ".served_addresses\n}\n"
	w := s.Workspace().Config(declare(dns, "192.168.2.10") + output)
	w.Apply().OK()

	for _, refused := range []string{declare(dns, "192.168.9.9"), declare("dns/next", "192.168.2.10")} {
		w.Config(refused + output).Apply().Refused(onAddresses(""))
		check.Same(t, "the output", w.State()["output"]["served.0"], "192.168.2.10")
		check.Same(t, "the Service in the state", w.State()[resourceDNS]["service"], dns)
		check.Same(t, "whether the provider still manages it", managedByProvider(s.Service(dns)), true)
	}

	w.Config(declare("dns/next", "192.168.2.11") + output).Apply().Does(updates)
	servedNow(s, "dns/next", "192.168.2.11")
	servedNow(s, dns, "192.168.2.10")
	check.Same(t, "whether the provider still manages the old Service", managedByProvider(s.Service(dns)), false)
	w.Plan().Empty()
}

func TestTwoResourcesCannotGiveOneServiceDifferentAddresses(t *testing.T) {
	s := story.New(t)
	second := strings.Replace(declare(dns, "192.168.2.11"), `"dns"`, `"second"`, 1)
	s.Workspace().Config(declare(dns, "192.168.2.10") + second).Plan().Refused(story.Want{Text: "Two resources set the same thing.*" + dns})
}
