package guides_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// controllerCache stands for the two minutes that the recipe says to wait.
const controllerCache = time.Second

func azureToLeave(t *testing.T) (*story.Azure, *story.Workspace) {
	t.Helper()
	s := story.New(t)
	azure := s.Azure(story.AzureOptions{Options: azurecluster.Options{PublicIPCacheTTL: controllerCache}})
	return azure, s.Workspace(tools.AzureRMProvider)
}

// pinned returns the configuration as it was before the recipe's first step.
func pinned(config string) string {
	return regexp.MustCompile(`retain += "none"`).ReplaceAllString(config, `retain = "frontend"`)
}

func TestLeavingWithFrontendsLeavesNothingBehind(t *testing.T) {
	azure, w := azureToLeave(t)
	chosen := azure.Serve(kube.LoadBalancer("default/ingress", nil))
	azure.AllowUntagging(chosen.PublicIPID)
	leaving := ownPublicIP(azure) + variable("resource_group_name", azure.Group) + read(t, "examples/guides/recipes/leaving.tf") + fmt.Sprintf(`
resource "lbfrontend_azure_frontend" "own" {
  load_balancer_id     = %q
  name                 = "own"
  public_ip_address_id = azurerm_public_ip.own.id
  retain               = "none"
}`, azure.LoadBalancerID())
	w.Config(pinned(leaving)).Apply().OK()
	check.Equal(t, len(azure.Cloud.List(azure.Group, arm.LoadBalancers)[0].Children(arm.NATRules)), 2)
	own := azure.Serve(kube.LoadBalancer("default/own", w.State()["lbfrontend_azure_frontend.own"].Under("service_annotations")))

	w.Config(leaving).Apply().OK()
	w.Config(ownPublicIP(azure)).Apply().OK()
	requireNothingLeft(t, azure, chosen, own)
}

func TestLeavingWithALoadBalancerLeavesNothingBehind(t *testing.T) {
	const resourceType = "lbfrontend_azure_load_balancer"
	azure, w := azureToLeave(t)
	leaving := ownPublicIP(azure) + loadBalancer(azure, resourceType, `frontends = { own = { public_ip_address_id = azurerm_public_ip.own.id, retain = "none" } }`)
	w.Config(pinned(leaving)).Apply().OK()
	own := azure.Serve(kube.LoadBalancer("default/own", w.State()[resourceType+".cluster"].Under("frontends.own.service_annotations")))

	w.Config(leaving).Apply().OK()
	removed := blocks(read(t, "templates/guides/leaving.md.tmpl"), "terraform")[0]
	if story.IsTofu() {
		w.Text("state", "rm", resourceType+".cluster")
		removed = ""
	}
	w.Config(ownPublicIP(azure) + removed).Apply().OK()
	requireNothingLeft(t, azure, own)
}

// requireNothingLeft demands that the Services still work, and that only the user's own public IP remains after them.
func requireNothingLeft(t *testing.T, azure *story.Azure, services ...story.AzureService) {
	t.Helper()
	if doc := fmt.Sprint(azure.Cloud.List(azure.Group, arm.LoadBalancers)); strings.Contains(doc, "lbfrontend-") {
		t.Errorf("the load balancer still has an entry of the provider's: %s", doc)
	}
	time.Sleep(2 * controllerCache)
	for _, service := range services {
		azure.RequireServed(service)
		azure.Delete(service)
	}
	var left []string
	for _, doc := range append(azure.Cloud.List(azure.Group, arm.LoadBalancers), azure.Cloud.List(azure.Group, arm.PublicIPAddresses)...) {
		left = append(left, doc.Name())
	}
	check.Same(t, "what is left in Azure", left, []string{"own"})
}
