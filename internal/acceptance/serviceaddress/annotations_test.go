package serviceaddress_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/kubevip"
)

func annotationsBlock(label, controller, addresses string, more ...string) string {
	return fmt.Sprintf("data \"lbfrontend_service_annotations\" %q {\ncontroller = %q\naddresses = [%s]\n%s\n}\n", label, controller, addresses, strings.Join(more, "\n"))
}

func annotationsIn(w *story.Workspace, label string) map[string]string {
	annotations := map[string]string{}
	for attribute, value := range w.State()["data.lbfrontend_service_annotations."+label] {
		if key, ok := strings.CutPrefix(attribute, "annotations."); ok && key != "%" {
			annotations[key] = value
		}
	}
	return annotations
}

func TestBareMetalAnnotationsNeedNoClusterOrCloud(t *testing.T) {
	w := story.New(t, story.NoCluster).Workspace()
	w.Config(annotationsBlock("kubevip", "kube-vip", `"2001:DB8:0::1, 192.0.2.1/32"`) +
		annotationsBlock("metallb", "metallb", `" 192.0.2.1 ", ""`, `sharing_key = "dns"`) +
		annotationsBlock("old", "MetalLB", `"192.0.2.1"`, "legacy_keys = true") +
		annotationsBlock("cilium", "cilium", `"192.0.2.1"`, `sharing_key = "dns"`) +
		annotationsBlock("azure", "azure", `"192.0.2.1"`)).Apply().OK().Warned(onAddresses("Not checked against Azure"))
	for label, want := range map[string]map[string]string{
		"kubevip": {kubeVIPKey: "192.0.2.1,2001:db8::1"},
		"metallb": {metalLBKey: "192.0.2.1", "metallb.io/allow-shared-ip": "dns"},
		"old":     {"metallb.universe.tf/loadBalancerIPs": "192.0.2.1"},
		"cilium":  {ciliumKey: "192.0.2.1", "lbipam.cilium.io/sharing-key": "dns"},
		"azure":   {"service.beta.kubernetes.io/azure-load-balancer-ipv4": "192.0.2.1"},
	} {
		if diff := cmp.Diff(want, annotationsIn(w, label)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", label, diff)
		}
	}

	w.Config(annotationsBlock("two", "metallb", `"192.0.2.1", "192.0.2.2"`)+annotationsBlock("subnet", "metallb", `"192.0.2.1"`, `subnet_ids = ["subnet-1"]`)).
		Plan().Refused(onAddresses("both IPv4 addresses"), story.Want{Attribute: "subnet_ids", Text: "metallb does not use subnets"})
}

func TestAChartSetsTheAnnotationsAndTheResourceVerifies(t *testing.T) {
	s := story.New(t)
	s.KubeVIP(kubevip.Current, "192.168.2.100-192.168.2.200")
	s.Serve(asking(dns, kubeVIPKey, "192.168.2.120"), "192.168.2.120")
	unwritten := noWrites(s)
	s.Run(
		resource.TestStep{
			Config: declare(dns, "192.168.2.120", `mode = "verify"`),
			Check:  resource.TestCheckResourceAttr(resourceDNS, "annotations."+kubeVIPKey, "192.168.2.120"),
		},
		resource.TestStep{
			PreConfig: unwritten,
			Config:    declare(dns, "192.168.2.120", `controller = ""`),
			Check: func(*terraform.State) error {
				check.Same(t, "managed", managedByProvider(s.Service(dns)), true)
				return nil
			},
		},
		resource.TestStep{ResourceName: resourceDNS, ImportState: true, ImportStateVerify: true, ImportStateVerifyIgnore: []string{"controller"}},
		resource.TestStep{
			Config: declare(dns, "192.168.2.120", `mode = "verify"`, `controller = "kube-vip"`),
			Check: func(*terraform.State) error {
				check.Same(t, "managed", managedByProvider(s.Service(dns)), false)
				return nil
			},
		},
	)
	check.Same(t, "the request", s.Service(dns).Annotations[kubeVIPKey], "192.168.2.120")
}
