package guides_test

import (
	"fmt"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// ownPublicIP is the configuration of a public IP that the user makes, azurerm_public_ip.own.
func ownPublicIP(azure *story.Azure) string {
	return azure.AzureRM() + fmt.Sprintf(`
resource "azurerm_public_ip" "own" {
  name                = "own"
  resource_group_name = %q
  location            = %q
  allocation_method   = "Static"
}
`, azure.Group, arm.Location)
}

// loadBalancer is the configuration of the cluster's load balancer, as a resource of that type named "cluster".
func loadBalancer(azure *story.Azure, resourceType, body string) string {
	return fmt.Sprintf(`
resource %q "cluster" {
  name                = %q
  resource_group_name = %q
  location            = %q
  %s
}
`, resourceType, azure.Name, azure.Group, arm.Location, body)
}

func TestTheREADMEShowsRealPlans(t *testing.T) {
	shown := blocks(section(t, read(t, "README.md"), "The problem"), "text")
	check.Equal(t, len(shown), 2)
	s := story.New(t)
	azure := s.Azure(story.AzureOptions{})
	w := s.Workspace(tools.AzureRMProvider).Config(ownPublicIP(azure) + loadBalancer(azure, "azurerm_lb", `frontend_ip_configuration {
    name                 = "own"
    public_ip_address_id = azurerm_public_ip.own.id
  }`))
	w.Apply().OK()
	azure.Serve(kube.LoadBalancer("default/web", nil))
	requireExcerpt(t, shown[0], w.Text("plan"))

	w.Config(ownPublicIP(azure) +
		loadBalancer(azure, "lbfrontend_azure_load_balancer", "frontends = { own = { public_ip_address_id = azurerm_public_ip.own.id } }") +
		"moved {\n  from = azurerm_lb.cluster\n  to = lbfrontend_azure_load_balancer.cluster\n}\n").Apply().OK()
	requireExcerpt(t, shown[1], w.Text("plan"))
}
