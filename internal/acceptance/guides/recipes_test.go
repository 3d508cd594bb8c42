package guides_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

func TestTheBareMetalServiceConverges(t *testing.T) {
	s := story.New(t)
	s.MetalLB("192.168.2.1-192.168.2.20")
	w := s.Workspace(tools.KubernetesProvider).
		Config(read(t, "examples/guides/bare-metal/new-service.tf") + fmt.Sprintf("provider \"kubernetes\" { config_path = %q }\n", s.Cluster.Kubeconfig))
	w.Apply().OK()
	service := s.Service("default/dns")
	check.Same(t, "the addresses", kube.Served(service), []string{"192.168.2.2"})
	if service.Annotations["metallb.io/ip-allocated-from-pool"] == "" {
		t.Error("MetalLB has not added the annotation that the example ignores")
	}
	w.Plan().Empty()
	w.Destroy().OK()
}

// The stand-in has no DNS, so the record's value goes into a terraform_data.
func TestTheDNSRecordStaysOnTheRetainedAddress(t *testing.T) {
	frontend, record, _ := strings.Cut(read(t, "examples/resources/lbfrontend_azure_service_frontend/resource.tf"), `resource "azurerm_dns_a_record"`)
	records := regexp.MustCompile(`records += (.+)`).FindStringSubmatch(record)[1]
	s := story.New(t)
	azure := s.Azure(story.AzureOptions{})
	first := azure.Serve(kube.LoadBalancer("ingress-nginx/controller", nil))
	azure.AllowUntagging(first.PublicIPID)
	w := s.Workspace().Config(variable("node_resource_group", azure.Group) + frontend +
		fmt.Sprintf("resource \"terraform_data\" \"record\" { triggers_replace = %s }\n", records))
	w.Apply().OK()

	azure.Delete(first)
	second := azure.Serve(kube.LoadBalancer(first.Name, nil))
	if second.Address == first.Address {
		t.Fatal("the Service has not left its address")
	}
	w.Apply().Does(nil)
	check.Equal(t, w.State()["lbfrontend_azure_service_frontend.ingress"]["ip_address"], second.Address)
	check.Equal(t, w.State()["lbfrontend_azure_service_frontend.ingress"]["retained_ip_address"], first.Address)
}
