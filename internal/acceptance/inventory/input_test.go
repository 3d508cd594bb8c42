package inventory_test

import (
	"fmt"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func TestAScopeThatIsWrongInItselfIsRefusedAtPlan(t *testing.T) {
	const azure, aws = `azure = { resource_group_name = "cluster" }`, `aws = { cluster_name = "prod", vpc_id = "vpc-0123456789abcdef0" }`
	s := story.New(t, story.NoCluster)
	config, wants := "", []story.Want{}
	for i, c := range []struct{ kind, arguments, text string }{
		{"lbfrontend_orphan_sweep", "", "No attribute specified"},
		{"lbfrontend_teardown_gate", azure + "\n" + aws, "2 attributes specified"},
		{"data.lbfrontend_inventory", aws + "\nkubernetes = {}", "2 attributes specified"},
		{"lbfrontend_orphan_sweep", `azure = { resource_group_name = "a/b" }`, `"a/b"`},
		{"lbfrontend_orphan_sweep", `aws = { cluster_name = " ", vpc_id = "vpc-0123456789abcdef0" }`, "cluster name"},
		{"lbfrontend_teardown_gate", `aws = { cluster_name = "prod", vpc_id = "subnet-0123456789abcdef0" }`, "subnet-0123456789abcdef0"},
		{"data.lbfrontend_inventory", `kubernetes = { namespace = "Shop" }`, "not a namespace"},
		{"data.lbfrontend_inventory", `kubernetes = { controller = "traefik" }`, "traefik"},
	} {
		config += block(fmt.Sprint(c.kind, ".case_", i), c.arguments)
		wants = append(wants, naming(c.text))
	}
	s.Workspace().Config(config).Plan().Refused(wants...)
}

func TestAScopeMayBeUnknownMissingOrChanged(t *testing.T) {
	s := story.New(t, story.NoCluster)
	azure := s.Azure(story.AzureOptions{})
	azure.Hand.Group("other")
	scoped := func(group string) string {
		const scope = "azure = { resource_group_name = terraform_data.group.output }"
		return block("terraform_data.group", fmt.Sprintf("input = %q", group)) + block(sweep, scope) + block(gate, scope)
	}
	workspace := s.Workspace().Config(scoped(azure.Group))
	workspace.Apply().OK()
	workspace.Config(scoped("other")).Apply().Does(actions{"terraform_data.group": "update", sweep: "replace", gate: "update"})

	// AKS deletes the node resource group with its cluster.
	azure.Hand.Delete(arm.GroupID("other"))
	workspace.Plan().Does(nil).Warned(naming(`no resource group "other"`))
	workspace.Destroy().OK()
	workspace.Config(block(inventory, `azure = { resource_group_name = "other" }`)).Plan().Refused(naming("No such resource group", "node resource group"))

	workspace.Config(s.Provider(azure.SettingWithRole(arm.NoAccess)) + block(inventory, fmt.Sprintf("azure = { resource_group_name = %q }", azure.Group))).
		Plan().Refused(naming("Microsoft.Network/loadBalancers/read"))
}

func TestASweepsScopeMayBeUnknownAsAWhole(t *testing.T) {
	s := story.New(t)
	azure := s.Azure(story.AzureOptions{NoController: true})
	workspace := s.Workspace()
	for _, cluster := range []string{"kubernetes", "another"} {
		scope := fmt.Sprintf("{ resource_group_name = %q, cluster_name = %q }", azure.Group, cluster)
		workspace.Config(block("terraform_data.late", "input = "+scope, "triggers_replace = "+scope) + block(sweep, "azure = terraform_data.late.output")).Apply().OK()
		check.Same(t, "the scope", workspace.State()[sweep]["id"], azure.Group+"/"+cluster)
	}
}
