package inventory_test

import (
	"fmt"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func TestARetainedAddressIsIdleOnceNothingManagesItAndIsNeverSwept(t *testing.T) {
	const managing = "data.lbfrontend_inventory.rest"
	g := newGroup(t, story.AzureOptions{})
	web := g.serve("shop/web", nil)
	g.azure.AllowUntagging(web.PublicIPID)
	workspace := g.Workspace().Config(g.example("data-source-managed.tf"))
	workspace.Apply().OK()
	taken, _ := take(g.Story, g.scope)
	check.Same(t, "findings while the Service uses the address", column(taken, "findings", "code"), nil)

	// The controller deletes the load balancer with its last Service.
	g.azure.Delete(web)
	workspace.Apply().OK()
	check.Same(t, "findings while a resource retains it", column(workspace.State()[managing], "findings", "code"), nil)
	check.Same(t, "complete", workspace.State()[managing]["complete"], "true")

	workspace.Text("state", "rm", "lbfrontend_azure_service_frontend.web")
	defer unchanged(g.Story)()
	workspace.Config(block(inventory, g.scope) + block(sweep, g.scope, deleteAddresses)).Apply().Quiet()
	taken = workspace.State()[inventory]
	check.Same(t, "findings", column(taken, "findings", "code", "subject"), []string{"idle_address kubernetes-" + web.Prefix})
	check.Contains(t, summary(taken), web.Address, "charges", "-> If you keep it on purpose", "delete it from resource group")
	workspace.Plan().Empty()
	check.Same(t, "the address exists", g.exists(web.PublicIPID), true)

	taken, _ = take(g.Story, g.scope, fmt.Sprintf(`ignore = [{ kind = "public_ip", address = %q }]`, web.Address))
	check.Same(t, "findings with an ignore rule", column(taken, "findings", "code"), nil)
}
