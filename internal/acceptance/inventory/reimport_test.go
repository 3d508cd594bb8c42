package inventory_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// reimport pastes reimport_blocks into a new workspace, as after a lost state. That must import exactly these
// resources and change nothing. With their IDs in managed_ids, nothing is offered any more.
func reimport(s *story.Story, scope string, want ...string) (cli.State, string) {
	s.T.Helper()
	defer unchanged(s)()
	taken, _ := take(s, scope)
	blocks := taken["reimport_blocks"]
	imports, ids := actions{}, []string{"null"}
	for _, address := range want {
		imports[address], ids = "import", append(ids, address+".id")
		check.Same(s.T, "import_blocks has "+address, strings.Contains(taken["import_blocks"], address+"\n"), false)
	}
	s.T.Log(blocks)
	workspace := s.Workspace().Config(blocks + block(inventory, scope, "managed_ids = ["+strings.Join(ids, ", ")+"]"))
	workspace.Apply().Does(imports).Quiet()
	workspace.Plan().Empty()
	state := workspace.State()
	check.Same(s.T, "the blocks for what is managed", state[inventory]["reimport_blocks"], "")
	check.Same(s.T, "import_blocks beside managed_ids", state[inventory]["import_blocks"], taken["import_blocks"])
	delete(state, inventory)
	return state, blocks
}

const everyRuleSetting = `{
  protocol = "Tcp", frontend_port = 22, backend_port = 2222, %s
  floating_ip_enabled = true, tcp_reset_enabled = true, disable_outbound_snat = true, idle_timeout_in_minutes = 9, load_distribution = "SourceIP"
  probe = { protocol = "Http", port = 8080, request_path = "/up", interval_in_seconds = 7, number_of_probes = 3, probe_threshold = 2 }
}`

func TestEachKindOfPinnedAzureFrontendIsImportedAgain(t *testing.T) {
	const followed, declared = "lbfrontend_azure_service_frontend.", "lbfrontend_azure_frontend."
	g := newGroup(t, story.AzureOptions{})
	web, old := g.serve("shop/web", nil), g.serve("shop/old", nil)
	g.serve("a/sharer", asking(web.Address), 443)
	g.serve("shop/db", internal)
	g.serve("blog/web", nil)
	g.azure.AllowUntagging(web.PublicIPID)
	g.azure.AllowUntagging(old.PublicIPID)
	pinned := func(name, service string, more ...string) string {
		return block(followed+name, append(more, fmt.Sprintf("resource_group_name = %q", g.azure.Group), fmt.Sprintf("service = %q", service), `retain = "frontend"`)...)
	}
	public := func(name string, more ...string) string {
		return block(declared+name, append(more, fmt.Sprintf("load_balancer_id = %q", g.azure.LoadBalancerID()), fmt.Sprintf("name = %q", name),
			fmt.Sprintf("public_ip_address_id = %q", g.azure.Hand.PublicIP(g.azure.Group, name)))...)
	}
	pool := fmt.Sprintf("backend_address_pool_id = %q", arm.ChildID(g.azure.LoadBalancerID(), arm.Pools, g.azure.Name))
	lost := g.Workspace().Config(pinned("web", "shop/web", "pin_port = 4000") + pinned("old", "shop/old") + pinned("db", "shop/db") +
		public("ruled", "rules = { SSH = "+fmt.Sprintf(everyRuleSetting, pool)+" }") +
		public("unpinned", `retain = "address"`, `rules = { dns = { protocol = "Udp", frontend_port = 53, backend_port = 53 } }`) +
		public("noted", `retain = "none"`) +
		block(declared+"private", fmt.Sprintf("load_balancer_id = %q", g.azure.InternalLoadBalancerID()), `name = "private"`,
			fmt.Sprintf("subnet_id = %q", g.azure.SubnetID(azurecluster.FrontendSubnet)), `zones = ["2", "1"]`))
	lost.Apply().OK()
	g.azure.Delete(old)

	state, _ := reimport(g.Story, g.scope, followed+"shop_web", followed+"shop_db",
		declared+old.Prefix, declared+"ruled", declared+"unpinned", declared+"noted", declared+"private")
	check.Same(t, "pins", values(state, "pin_name"), values(lost.State(), "pin_name"))
	check.Same(t, "the Service that the resource is named after", state[followed+"shop_web"]["service"], "shop/web")
}

func TestAPinOnTheLoadBalancerOfAKSIsImportedAgain(t *testing.T) {
	const pinned = "lbfrontend_azure_service_frontend.shop_web"
	g := newGroup(t, story.AzureOptions{AKS: true})
	g.azure.AllowUntagging(g.serve("shop/web", nil).PublicIPID)
	lost := g.Workspace().Config(block(pinned, fmt.Sprintf("resource_group_name = %q", g.azure.Group),
		`service = "shop/web"`, `retain = "frontend"`, "allow_aks_writes = true"))
	lost.Apply().OK()

	state, _ := reimport(g.Story, g.scope, pinned)
	check.Same(t, "pins", values(state, "pin_name"), values(lost.State(), "pin_name"))
}

func TestAnAzureLoadBalancerIsImportedAgainAsOneResource(t *testing.T) {
	const edge = "lbfrontend_azure_load_balancer.edge"
	g := newGroup(t, story.AzureOptions{})
	frontend := func(name, more string) string {
		return fmt.Sprintf("%s = {\npublic_ip_address_id = %q\n%s\n}\n", name, g.azure.Hand.PublicIP(g.azure.Group, name), more)
	}
	lost := g.Workspace().Config(block(edge, `name = "edge"`, fmt.Sprintf("resource_group_name = %q", g.azure.Group), `location = "westeurope"`,
		`tags = { team = "network" }`, `backend_pools = ["hosts"]`, "frontends = {\n"+frontend("web", "pin_port = 4000")+frontend("bare", `retain = "none"`)+
			frontend("ssh", "rules = { ssh = "+fmt.Sprintf(everyRuleSetting, `backend_pool = "hosts"`)+" }")+"}"))
	lost.Apply().OK()

	// An import knows the provider's ignore rules only, so the inventory's own must not change the block.
	state, blocks := reimport(g.Story, g.scope+"\n"+`ignore = [{ kind = "tag", name = "team" }]`, edge)
	for _, name := range []string{"frontends.web.pin_name", "frontends.ssh.pin_name", "frontends.bare.ip_address", "tags.team"} {
		check.Same(t, name, state[edge][name], lost.State()[edge][name])
	}
	check.Contains(t, blocks, `# This resource includes frontend "bare".`)
}

func TestTheBlockOfALoadBalancerNamesAFrontendThatItsImportMisses(t *testing.T) {
	const cluster = "lbfrontend_azure_load_balancer.kubernetes"
	g := newGroup(t, story.AzureOptions{})
	web := g.serve("shop/web", nil)
	g.azure.AllowUntagging(web.PublicIPID)
	g.Workspace().Config(block(cluster, fmt.Sprintf("name = %q", g.azure.Name), fmt.Sprintf("resource_group_name = %q", g.azure.Group),
		`location = "westeurope"`, fmt.Sprintf("frontends = { web = { public_ip_address_id = %q } }", web.PublicIPID))).Apply().OK()

	_, blocks := reimport(g.Story, g.scope, cluster)
	check.Contains(t, blocks, fmt.Sprintf("# The import cannot find the key of frontend %q.", web.Prefix))
}

func TestTerraformsNetworkLoadBalancersAreImportedAgain(t *testing.T) {
	const nlb = "lbfrontend_aws_load_balancer."
	v := newVPC(t)
	v.StartController()
	backend := kube.LoadBalancer("shop/web", nil)
	backend.Spec.Type = corev1.ServiceTypeClusterIP
	v.CreateService(backend)
	declared := func(name string, more ...string) string {
		mapping := fmt.Sprintf("subnet_mappings = { %q = { allocation_id = %q } }", v.Public[0], v.Cloud.AllocateAddress("").AllocationID)
		return block(nlb+name, append(more, fmt.Sprintf("name = %q", name), mapping)...)
	}
	lost := v.Workspace().Config(declared("edge", `tags = { team = "network" }`) + declared("lent", `lend_to = { cluster_name = "prod", service = "shop/api" }`) +
		block("lbfrontend_aws_binding.web", "load_balancer_arn = "+nlb+"edge.arn", "port = 80", `service = "shop/web"`))
	lost.Apply().OK()
	v.Serve(story.ClassService(awslbc.Class, "shop/api", lost.State()[nlb+"lent"].Under("service_annotations")))

	state, blocks := reimport(v.Story, v.scope, nlb+"shop_web")
	check.Same(t, "load balancers", values(state, "arn"), []string{lost.State()[nlb+"edge"]["arn"]})
	// The controller removes the provider's mark from a lent load balancer, which then looks like its own.
	taken, _ := take(v.Story, v.scope)
	check.Contains(t, taken["import_blocks"], nlb+"shop_api", lost.State()[nlb+"lent"]["arn"])
	check.Contains(t, blocks, "# Service shop/web is bound to this load balancer.")
}

func TestAServicesAddressIsImportedAgain(t *testing.T) {
	s := story.New(t)
	s.MetalLB("192.0.2.10-192.0.2.40")
	s.Serve(kube.LoadBalancer("web/nginx", nil), "192.0.2.10")
	s.Serve(kube.LoadBalancer("web/other", nil), "192.0.2.11")
	s.Workspace().Config(block("lbfrontend_service_address.web", `service = "web/nginx"`, `addresses = ["192.0.2.20"]`, `sharing_key = "web"`)).Apply().OK()
	writes := len(s.Cluster.Proxy.Requests().Writes())

	state, _ := reimport(s, "kubernetes = {}", "lbfrontend_service_address.web_nginx")
	check.Same(t, "addresses", values(state, "addresses.0"), []string{"192.0.2.20"})
	check.Same(t, "writes to the cluster", len(s.Cluster.Proxy.Requests().Writes()), writes)
}
