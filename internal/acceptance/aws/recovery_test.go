package aws_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

func TestABindingThatTheClusterRefusesLosesAndLeavesNothing(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	a.OpenNodes()
	createBackends(a, "web/api")
	lb := a.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}})
	config := func(service string) string { return binding("api", strconv.Quote(lb.ARN), 443, service, "") }

	w := a.Workspace()
	w.Config(config("nowhere/api")).Apply().Refused(naming("nowhere"))
	equal(t, "target groups and resources", []int{len(a.Cloud.Account().TargetGroups), len(w.State())}, []int{0, 0})

	w.Config(config("web/api")).Apply().OK()
	w.Config(config("nowhere/api")).Apply().Refused(naming("nowhere"))
	waitForwarded(a, lb.ARN, 443, "web/api")
	wantBindings(a, 1)

	// The same load balancer by another name is no change.
	w.Config(binding("api", strconv.Quote(lb.DNSName), 443, "web/api", "")).Plan().Empty()
}

func TestTheDestroyOfABindingYieldsToOthers(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	a.OpenNodes()
	createBackends(a, "web/api", "voice/sip")
	lb := a.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}})
	arn := strconv.Quote(lb.ARN)
	w := a.Workspace().Config(a.Provider(story.Setting{Name: "ignore", HCL: `[{ kind = "listener", name = "5060" }]`}) +
		binding("api", arn, 443, "web/api", "multi_cluster = true") + binding("sip", arn, 5060, "voice/sip", ""))
	w.Apply().OK()
	waitForwarded(a, lb.ARN, 443, "web/api")
	a.ByHand(func(account *awsapi.Account) error {
		return account.RegisterTargets(w.State()[api]["target_group_arn"], awsapi.Target{ID: "10.0.12.200", Port: 8080})
	})

	w.Destroy().OK().Warned(naming("others registered", "443"), naming("ignore[0]", "5060"))
	equal(t, "ports", ports(a, lb.ARN), []int{443, 5060})
	equal(t, "the binding that stays", wantBindings(a, 1)[0].Namespace, "voice")
}

func TestABindingOfAClusterThatIsGoneNeedsForceDestroy(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	a.OpenNodes()
	createBackends(a, "web/api")
	lb := a.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}})
	config := func(more string) string { return binding("api", strconv.Quote(lb.ARN), 443, "web/api", more) }
	w := a.Workspace().Config(config(""))
	w.Apply().OK()
	waitForwarded(a, lb.ARN, 443, "web/api")

	a.Cluster.Proxy.Refuse()
	w.Destroy().Refused(naming("force_destroy"))
	waitForwarded(a, lb.ARN, 443, "web/api")

	w.Config(config("force_destroy = true")).Apply().Does(actions{api: "update"})
	a.Journal.Allow(journal.Selector{Kind: awsapi.KindTarget}, journal.Selector{Kind: awsapi.KindTargetGroup})
	w.Destroy().OK().Warned(naming("TargetGroupBinding not deleted"))
	equal(t, "listeners and target groups", []int{len(ports(a, lb.ARN)), len(a.Cloud.Account().TargetGroups)}, []int{0, 0})
}

func TestAnImportedLoadBalancerFollowsItsRecreatedService(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	seed := func(name string) string {
		return a.SeedNLB(journal.Controller, awsapi.LoadBalancer{
			Name: name, Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}, Tags: awsapi.ControllerTags(awsapi.ClusterName, "web/api"),
		}, 443).ARN
	}
	remove := func(arn string) {
		a.Must(a.Cloud.Do(journal.Controller, func(account *awsapi.Account) error { return account.DeleteLoadBalancer(arn) }))
	}
	first := seed("k8s-web-api-0123456789")
	w := a.Workspace().Config(loadBalancer("edge", fmt.Sprintf("subnet_mappings = { %q = {} }", a.Public[0])))
	w.Text("import", edge, "prod/web/api")

	remove(first)
	w.Plan().Does(actions{edge: "create"}).Warned(naming("k8s-web-api-0123456789", "deleted"))
	second := seed("k8s-web-api-9876543210")
	defer a.Unchanged()()
	w.Apply().Does(actions{edge: "update"}) // Only name, which an adopted load balancer does not use.
	equal(t, "the ARN", w.State()[edge]["arn"], second)
}

func TestWhatAWSFixesAtCreationReplacesWithoutAFalseWarning(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	allocate(a, ipA)
	public := mappings(bySubnet{a.Public[0]: ipA})
	groups := fmt.Sprintf("security_groups = [%q]", a.Cloud.Network.NodeGroup)
	w := a.Workspace().Config(loadBalancer("edge", public))
	w.Apply().OK()

	replaces := func(config string) {
		warnings := w.Config(config).Apply().Does(actions{edge: "replace"}).Warned(naming("create_before_destroy")).Diagnostics.Warnings()
		equal(t, "the number of warnings", len(warnings), 1)
	}
	replaces(loadBalancer("edge", public, groups))
	w.Config(loadBalancer("edge", public)).Apply().Does(actions{edge: "update"}).Warned(naming("security groups stay"))
	equal(t, "the groups that were let go", a.NLB(w.State()[edge]["arn"]).SecurityGroups, []string{a.Cloud.Network.NodeGroup})

	private := fmt.Sprintf(`subnet_mappings = { %q = { private_ipv4_address = "10.0.10.250" } }`, a.Private[0])
	replaces(loadBalancer("edge", private))
	equal(t, "the scheme", a.NLB(w.State()[edge]["arn"]).Scheme, awsapi.Internal)

	dual := fmt.Sprintf(`subnet_mappings = { %q = { private_ipv4_address = "10.0.10.250", ipv6_address = "2001:db8:0:10::250" } }`, a.Private[0])
	w.Config(loadBalancer("edge", dual)).Apply().Does(actions{edge: "update"})
	w.Config(loadBalancer("edge", private, `ip_address_type = "ipv4"`)).Apply().Does(actions{edge: "update"})
	w.Plan().Empty()
}

func TestAWSSettingsThatAreUnknownAtPlanKeepTheState(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	config := func(generation int) string {
		return a.Provider(a.SignIn(a.Keys(journal.Provider)+"max_retries = terraform_data.later.output")) +
			fmt.Sprintf("resource \"terraform_data\" \"later\" { input = %d }\n", generation) +
			loadBalancer("edge", fmt.Sprintf("subnet_mappings = { %q = {} }", a.Public[0]))
	}
	w := a.Workspace().Config(config(5))
	w.Apply().Does(actions{"terraform_data.later": "create", edge: "create"})

	mark := a.Journal.Len()
	w.Config(config(6)).Plan().Does(actions{"terraform_data.later": "update"}).Quiet()
	equal(t, "requests", a.Journal.Len(), mark)
}

func TestAClusterWithoutTheBindingNeitherTakesNorEndsItWhileItServes(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	a.OpenNodes()
	createBackends(a, "web/api", "web/api-v2")
	lb := a.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}})
	config := func(service string) string { return binding("api", strconv.Quote(lb.ARN), 443, service, "") }
	w := a.Workspace().Config(config("web/api"))
	w.Apply().OK()
	waitForwarded(a, lb.ARN, 443, "web/api")

	// This is how a second cluster looks: it has the controller and the Service, and the targets are not its own.
	deleteBinding(a)
	group, theirs := w.State()[api]["target_group_arn"], awsapi.Target{ID: a.PodIP("web/api"), Port: 8080}
	a.ByHand(func(account *awsapi.Account) error { return account.RegisterTargets(group, theirs) })
	unchanged, elsewhere := a.Unchanged(), naming("served from elsewhere", "kubernetes settings")
	w.Plan().Does(nil).Warned(elsewhere)
	w.Config(config("web/api-v2")).Apply().Refused(elsewhere)
	w.Destroy("-refresh=false").Refused(elsewhere)
	unchanged()
	wantBindings(a, 0)

	a.ByHand(func(account *awsapi.Account) error { return account.DeregisterTargets(group, theirs) })
	w.Apply().Does(actions{api: "update"})
	waitForwarded(a, lb.ARN, 443, "web/api-v2")
}

func TestABindingWhoseMoveWasCutShortIsFoundInItsNewNamespace(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	createBackends(a, "web/api", "shop/api")
	lb := a.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}})
	w := a.Workspace().Config(binding("api", strconv.Quote(lb.ARN), 443, "web/api", ""))
	w.Apply().OK()

	// An apply that is killed after its last write leaves the state from before it.
	before := w.Read("terraform.tfstate")
	w.Config(binding("api", strconv.Quote(lb.ARN), 443, "shop/api", "")).Apply().OK()
	w.Write("terraform.tfstate", before)
	w.Destroy("-refresh=false").Quiet()
	wantBindings(a, 0)
}

func TestARefusedEditDoesNotMakeAControllersZoneTerraforms(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	ids := allocate(a, ipA, ipB)
	a.SeedNLB(journal.Controller, awsapi.LoadBalancer{
		Name: "k8s-web-api", Tags: awsapi.ControllerTags(awsapi.ClusterName, "web/api"),
		Mappings: []awsapi.Mapping{{SubnetID: a.Public[0], AllocationID: ids[ipA]}, {SubnetID: a.Public[1], AllocationID: ids[ipB]}},
	}, 443)
	defer a.Unchanged()()
	config := loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA}), allowOutage)
	w := a.Workspace().Config(config)
	w.Apply().OK()

	a.Cloud.Inject(awsapi.Fault{Match: awsapi.Match{Writes: true}, Trouble: awsapi.AccessDenied})
	w.Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA, a.Public[1]: ipC}), allowOutage))
	allocate(a, ipC)
	w.Apply().Refused(naming("SetSubnets"))
	w.Config(config).Plan().Empty()
}
