package aws_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/automode"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

func TestImportedLoadBalancersOfControllersAreLeftAsTheyWere(t *testing.T) {
	const annotation, resource = story.AWSAnnotation, "lbfrontend_aws_load_balancer."
	a := story.NewAWS(t)
	a.StartCloudProvider()
	lbc := a.StartControllerBesideOthers()
	a.StartAutoMode()
	ids := allocate(a, ipA, ipB, ipC)
	ccm := a.ServeNLB(kube.LoadBalancer("web/ccm", map[string]string{
		annotation + "type": "nlb", annotation + "subnets": a.Public[0], annotation + "eip-allocations": ids[ipA],
		annotation + "cross-zone-load-balancing-enabled": "true", annotation + "additional-resource-tags": "team=web",
	}, 80, 443))
	a.ServeNLB(story.ClassService(awslbc.Class, "web/lbc", map[string]string{
		annotation + "scheme": awsapi.InternetFacing, annotation + "subnets": a.Public[1] + ", " + a.Public[0],
		annotation + "eip-allocations": ids[ipB] + ", " + ids[ipC], annotation + "additional-resource-tags": "team=web, tier=edge",
		annotation + "attributes": awsapi.CrossZone + "=true",
	}, 443))
	auto := a.ServeNLB(story.ClassService(automode.Class, "web/auto", map[string]string{annotation + "ip-address-type": "dualstack"}, 443))
	before, unchanged := a.Cloud.Account(), a.Unchanged()
	each := func(action string) actions {
		return actions{resource + "ccm": action, resource + "lbc": action, resource + "auto": action}
	}

	imports := importBlock(resource+"ccm", ccm.DNSName) + importBlock(resource+"lbc", "prod/web/lbc")
	if story.IsTofu() {
		imports += importBlock(resource+"auto", auto.ARN)
	} else {
		imports += fmt.Sprintf("import {\nto = %sauto\nidentity = { arn = %q }\n}\n", resource, auto.ARN)
	}
	w := a.Workspace().Config(imports)
	w.GenerateConfig()
	w.Apply().Does(each("import"))
	equal(t, "services", w.State()[resource+"lbc"].Strings("services"), []string{"web/lbc"})
	equal(t, "the listener's owner", owners(w.State()[resource+"ccm"])["listener TCP:443"], "controller")

	lbc.Restart("web/lbc")
	w.Config("").Plan().Empty()
	w.Destroy().Does(each("delete")).Warned(naming("web/ccm"), naming("web/lbc"), naming("web/auto"))

	unchanged()
	after := a.Cloud.Account()
	equal(t, "load balancers", after.LoadBalancers, before.LoadBalancers)
	equal(t, "listeners", after.Listeners, before.Listeners)
	equal(t, "target groups", after.TargetGroups, before.TargetGroups)
}

func TestMovedFromTheStateOfHashicorpAWS(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	ids := allocate(a, ipA, ipB, ipC)
	own := a.SeedNLB(journal.Peer, awsapi.LoadBalancer{
		Name: "edge", Tags: awsapi.Tags{"team": "voice"}, SecurityGroups: []string{a.Cloud.Network.NodeGroup},
		Mappings: []awsapi.Mapping{{SubnetID: a.Public[0], AllocationID: ids[ipA]}, {SubnetID: a.Public[1], AllocationID: ids[ipB]}},
	}, 5060)
	shared := a.SeedNLB(journal.Controller, awsapi.LoadBalancer{
		Name: "shared", Tags: awsapi.ControllerTags(awsapi.ClusterName, "web/api"),
		Mappings: []awsapi.Mapping{{SubnetID: a.Public[0], AllocationID: ids[ipC]}},
	}, 443)
	peer := func(lb awsapi.LoadBalancer) string {
		hcl := fmt.Sprintf("resource \"aws_lb\" %[1]q {\nname = %[1]q\nload_balancer_type = \"network\"\nlifecycle { ignore_changes = all }\n", lb.Name)
		for _, m := range lb.Mappings {
			hcl += fmt.Sprintf("subnet_mapping {\nsubnet_id = %q\nallocation_id = %q\n}\n", m.SubnetID, m.AllocationID)
		}
		return hcl + "}\n" + importBlock("aws_lb."+lb.Name, lb.ARN)
	}
	w := a.Workspace(tools.AWSProvider).Config(a.PeerProvider() + peer(own) + peer(shared))
	w.Apply().Does(actions{"aws_lb.edge": "import", "aws_lb.shared": "import"})

	unchanged := a.Unchanged()
	ours := loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA, a.Public[1]: ipB}), `tags = { team = "voice" }`,
		fmt.Sprintf("security_groups = [%q]", a.Cloud.Network.NodeGroup)) +
		loadBalancer("shared", fmt.Sprintf("subnet_mappings = { %q = { allocation_id = %q } }", a.Public[0], ids[ipC]))
	moves := ""
	for _, name := range []string{"edge", "shared"} {
		moves += fmt.Sprintf("moved {\nfrom = aws_lb.%[1]s\nto = lbfrontend_aws_load_balancer.%[1]s\n}\n", name)
	}
	w.Config(a.PeerProvider() + ours + moves).Apply().Does(actions{edge: "move", "lbfrontend_aws_load_balancer.shared": "move"})
	unchanged()
	equal(t, "the ARN", w.State()[edge]["arn"], own.ARN)
	equal(t, "public_ips", w.State()[edge].Strings("public_ips"), []string{ipA, ipB})
	equal(t, "the controller's tags among the declared", w.State()["lbfrontend_aws_load_balancer.shared"].Under("tags"), nil)
}

func TestAQueryImportsAClustersLoadBalancers(t *testing.T) {
	if story.IsTofu() {
		t.Skip("OpenTofu has no query command")
	}
	a := story.NewAWS(t, story.NoCluster)
	a.Cloud.SetPageSize(2)
	for name, tags := range map[string]awsapi.Tags{
		"ccm": awsapi.CloudProviderTags("prod", "web/ccm"), "lbc": awsapi.ControllerTags("prod", "web/lbc"),
		"auto": awsapi.AutoModeTags("prod", "web/auto"), "staging": awsapi.ControllerTags("staging", "web/lbc"),
	} {
		zones := []awsapi.Mapping{{SubnetID: a.Public[0], AllocationID: a.Cloud.AllocateAddress("").AllocationID}, {SubnetID: a.Public[1]}}
		a.SeedNLB(journal.Controller, awsapi.LoadBalancer{Name: name, Mappings: zones, Tags: tags}, 443)
	}
	vanishing := a.SeedNLB(journal.Controller, awsapi.LoadBalancer{
		Name: "vanishing", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}, Tags: awsapi.ControllerTags("prod", "web/gone"),
	})
	a.Cloud.Before(awsapi.Match{Action: "DescribeListeners"}, func(awsapi.Request) {
		if err := a.Cloud.Do(journal.Controller, func(account *awsapi.Account) error { return account.DeleteLoadBalancer(vanishing.ARN) }); err != nil {
			t.Error(err)
		}
	})
	w, want := a.Workspace().Config(""), actions{}
	lists := ""
	for _, kind := range []string{"lbfrontend_aws_load_balancer", "lbfrontend_aws_service_frontend"} {
		lists += fmt.Sprintf("list %q \"prod\" {\nprovider = lbfrontend\nconfig { cluster_name = \"prod\" }\n}\n", kind)
		for i := range 3 {
			want[fmt.Sprint(kind, ".prod_", i)] = "import"
		}
	}
	w.Query(lists)
	w.Plan().Does(want)
}

func TestEachRowOfAQueryNamesTheServiceAndTheAddress(t *testing.T) {
	if story.IsTofu() {
		t.Skip("OpenTofu has no query command")
	}
	a := story.NewAWS(t)
	a.StartAutoMode()
	createBackends(a, "web/api")
	ids := allocate(a, ipA, ipB, ipC, ipD)
	a.SeedNLB(journal.Controller, awsapi.LoadBalancer{Name: "theirs", Tags: awsapi.ControllerTags("prod", "shop/web"), Mappings: []awsapi.Mapping{
		{SubnetID: a.Public[0], AllocationID: ids[ipB]}, {SubnetID: a.Public[1], AllocationID: ids[ipC]}, {SubnetID: a.Public[2], AllocationID: ids[ipD]},
	}}, 443)
	a.Workspace().Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA})) + binding("api", edge+".arn", 443, "web/api", "")).Apply().OK()

	result, _ := a.Workspace().Config("").Query(`
		list "lbfrontend_aws_load_balancer" "all" { provider = lbfrontend }
		list "lbfrontend_aws_service_frontend" "all" { provider = lbfrontend }`)
	const three = " at " + ipB + ", " + ipC + " and 1 more"
	for _, row := range []string{"edge for web/api at " + ipA, "theirs for shop/web" + three, "prod/shop/web" + three} {
		if !strings.Contains(result.Stdout, `"display_name":"`+row+`"`) {
			t.Errorf("no row is named %q:\n%s", row, result.Stdout)
		}
	}
}
