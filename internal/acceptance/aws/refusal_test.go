package aws_test

import (
	"fmt"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

func privateAt(subnet, ip string) string {
	return fmt.Sprintf("scheme = \"internal\"\nsubnet_mappings = { %q = { private_ipv4_address = %q } }", subnet, ip)
}

func TestWhatIsWrongInItselfFailsAtPlan(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	allocate(a, ipA, ipB)
	const missingSubnet = "subnet-0123456789abcdef0"
	w := a.Workspace().Config(
		loadBalancer("unknown", mappings(bySubnet{a.Public[0]: "203.0.113.99"})) +
			loadBalancer("zone", mappings(bySubnet{a.Public[1]: ipA, a.Private[1]: ipB})) +
			loadBalancer("outside", privateAt(a.Private[0], "10.0.11.50")) +
			loadBalancer("reserved", privateAt(a.Private[2], "10.0.12.3")) +
			loadBalancer("nowhere", mappings(bySubnet{missingSubnet: ipA})))
	w.Plan().Refused(
		inMapping(naming("203.0.113.99", awsapi.Region)),
		on("subnet_mappings", naming(a.Public[1], a.Private[1], awsapi.Zones[1])),
		inMapping(naming("10.0.11.50", "10.0.10.0/24")),
		inMapping(naming("10.0.12.3", "reserve")),
		on("subnet_mappings", naming(missingSubnet)),
	)
	w.Config(loadBalancer("internal-edge", mappings(bySubnet{a.Public[0]: ipA}))).Plan().Refused(on("name", naming("internal-")))
	w.Config(loadBalancer("edge", `scheme = "internal"`, mappings(bySubnet{a.Public[0]: ipA}))).Plan().Refused(naming("internal", "Elastic IP"))
}

func TestWhatAnotherHoldsWarnsAtPlanAndFailsAtApply(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	ids := allocate(a, ipA, ipB, ipC, ipD)
	var bastion awsapi.Instance
	a.ByHand(func(account *awsapi.Account) (err error) {
		bastion, err = account.AddInstance(awsapi.Interface{SubnetID: a.Public[0], AllocationID: ids[ipA]}, nil)
		return err
	})
	a.SeedNLB(journal.Test, awsapi.LoadBalancer{Name: "legacy", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0], AllocationID: ids[ipB]}}})
	a.SeedNLB(journal.Test, awsapi.LoadBalancer{Name: "taken", Mappings: []awsapi.Mapping{{SubnetID: a.Public[2]}}})
	// AWS would answer a create with these very settings by handing over the existing one.
	twin := a.SeedNLB(journal.Test, awsapi.LoadBalancer{Name: "twin", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0], AllocationID: ids[ipD]}}})
	defer a.Unchanged()()

	w := a.Workspace().Config(
		loadBalancer("instance", mappings(bySubnet{a.Public[0]: ipA})) +
			loadBalancer("balancer", mappings(bySubnet{a.Public[0]: ipB})) +
			loadBalancer("node", privateAt(a.Private[0], "10.0.10.4")) +
			loadBalancer("taken", mappings(bySubnet{a.Public[0]: ipC})) +
			loadBalancer("twin", mappings(bySubnet{a.Public[0]: ipD})))
	wants := []story.Want{
		inMapping(naming(ipA, bastion.ID)),
		inMapping(naming(ipB, "legacy")),
		inMapping(naming("10.0.10.4", a.Cloud.Network.Node.ID)),
		on("name", naming("taken")),
		naming(twin.ARN, "import"),
	}
	w.Plan().OK().Warned(wants...)
	w.ApplySaved().Refused(wants...)
	equal(t, "the state", w.State(), nil)
}

func TestANameTakenJustBeforeTheCreateIsNotTakenOver(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	theirs := awsapi.LoadBalancer{Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}}
	a.Cloud.Before(awsapi.Match{Action: "CreateLoadBalancer"}, func(awsapi.Request) {
		if _, err := a.Cloud.Seed(journal.Test, theirs); err != nil {
			t.Error(err)
		}
	})
	defer a.Unchanged()()
	w := a.Workspace().Config(loadBalancer("edge", fmt.Sprintf("subnet_mappings = { %q = {} }", a.Public[0])))
	w.Apply().Refused(on("name", naming("edge")))
	equal(t, "the state", w.State(), nil)
}

func TestTwoLoadBalancersForOneServiceAreAnError(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	zone := []awsapi.Mapping{{SubnetID: a.Public[0]}}
	a.SeedNLB(journal.Controller, awsapi.LoadBalancer{Name: "first-of-two", Mappings: zone, Tags: awsapi.CloudProviderTags(awsapi.ClusterName, "web/api")}, 443)
	a.SeedNLB(journal.Controller, awsapi.LoadBalancer{Name: "second-of-two", Mappings: zone, Tags: awsapi.ControllerTags(awsapi.ClusterName, "web/api")}, 443)
	both := naming("web/api", "first-of-two", "second-of-two")
	defer a.Unchanged()()

	w := a.Workspace()
	refused(w.Config(serviceFrontend("gateway", "web/api", "")), both)
	w.Config(lookup("api", `cluster_name = "prod"`, `service = "web/api"`, "allow_missing = true")).Plan().Refused(both)
	w.Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA})) + importBlock(edge, "prod/web/api")).Plan().Refused(both)
}

func TestMissingPermissionsAreNamedAndNothingIsTakenForGone(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	allocate(a, ipA)
	w := a.Workspace().Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA})))
	deny := func(match awsapi.Match) func() int {
		return a.Cloud.Inject(awsapi.Fault{Match: match, Trouble: awsapi.AccessDenied, Rate: 1})
	}

	lift := deny(awsapi.Match{Writes: true})
	w.Apply().Refused(naming("elasticloadbalancing:CreateLoadBalancer"))
	equal(t, "attempts at a forbidden write", lift(), 1)
	w.Apply().Does(actions{edge: "create"})

	deny(awsapi.Match{Action: "DescribeTags"})
	w.Plan().Refused(naming("elasticloadbalancing:DescribeTags"))
}
