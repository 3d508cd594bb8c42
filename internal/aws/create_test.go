package aws_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/nlb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

func TestCreateWaitsOutInvisibilityAndProvisioning(t *testing.T) {
	a := newAccount(t)
	a.SetLags(awsapi.Lags{Visible: time.Hour, Provisioning: 3 * time.Hour})
	for _, skip := range []int{2, 4} {
		a.Before(awsapi.Match{Action: "DescribeLoadBalancers", Skip: skip}, func(awsapi.Request) { a.Advance(2 * time.Hour) })
	}
	spec := a.spec("203.0.113.10", "203.0.113.11")
	spec.Tags = model.Tags{"team": "voice"}

	result, err := a.client.Create(a.ctx, a.request(spec, edit.Spec{}))
	check.Must(t, err)
	equal(t, "active", string(result.LoadBalancer.State))
	equal(t, "voice", result.LoadBalancer.Tags["team"])
	a.wantAddresses(result.LoadBalancer.ARN, "203.0.113.10", "203.0.113.11")
	equal(t, []string{"CreateLoadBalancer"}, a.writesSince(0))
}

func TestCreateSettlesALostAnswerByReading(t *testing.T) {
	a := newAccount(t)
	a.Inject(awsapi.Fault{Match: awsapi.Match{Writes: true}, Trouble: awsapi.LostAnswer})
	a.wantAddresses(a.create(a.spec("203.0.113.10")), "203.0.113.10")
	equal(t, []string{"CreateLoadBalancer"}, a.writesSince(0))
}

func TestCreateSettlesALostAnswerThatReadsDoNotShowYet(t *testing.T) {
	a := newAccount(t)
	a.lagUntil(awsapi.Match{Action: "DescribeLoadBalancers", Skip: 4}, awsapi.Lags{Visible: time.Hour})
	a.Inject(awsapi.Fault{Match: awsapi.Match{Writes: true}, Trouble: awsapi.LostAnswer})
	a.wantAddresses(a.create(a.spec("203.0.113.10")), "203.0.113.10")
	equal(t, 1, len(a.Account().LoadBalancers))
}

func TestCreateRetriesThrottlingAndServerFaults(t *testing.T) {
	a := newAccount(t)
	a.Inject(awsapi.Fault{Match: awsapi.Match{Writes: true}, Trouble: awsapi.Throttled, Times: 2})
	a.Inject(awsapi.Fault{Match: awsapi.Match{Writes: true}, Trouble: awsapi.ServerError})
	a.wantAddresses(a.create(a.spec("203.0.113.10")), "203.0.113.10")
}

func TestCreateDoesNotTakeSuccessForOwnership(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("")
	a.Before(awsapi.Match{Action: "CreateLoadBalancer"}, func(awsapi.Request) { a.seed("edge", spec, nil) })

	result, err := a.client.Create(a.ctx, a.request(spec, edit.Spec{}))
	wantRefusal(t, err, "name in use")
	equal(t, "", result.LoadBalancer.ARN)
}

func TestInterruptedCreateNamesTheImportBlock(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("203.0.113.10")
	// The confirming read must fail as well, or its answer could beat the interrupt.
	confirming := awsapi.Match{Action: "DescribeListeners"}
	a.Inject(awsapi.Fault{Match: confirming, Trouble: awsapi.ServerError})
	_, err := a.client.Create(a.cancelledAt(confirming), a.request(spec, edit.Spec{}))
	check.Fails(t, err, "may exist")

	a.restart()
	a.refusesCreate(spec, "interrupted", "import {", a.Account().LoadBalancerNamed("edge").ARN)
}

func TestCreateWaitsForAnAddressThatIsBeingReleased(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("203.0.113.10")
	earlier := a.seedForGateway(spec)
	a.lagUntil(awsapi.Match{Action: "DescribeAddresses", Skip: 4}, awsapi.Lags{Release: time.Hour})
	a.byHand(func(account *awsapi.Account) error { return account.DeleteLoadBalancer(string(earlier)) })

	_, err := nlb.CheckCreate(a.ctx, a.client.Client, a.request(spec, edit.Spec{}), "")
	check.Must(t, err)
	a.wantAddresses(a.create(spec), "203.0.113.10")
	equal(t, []string{"CreateLoadBalancer"}, a.writesSince(0))
}

func TestCreateRefusals(t *testing.T) {
	onInstance := func(a *account, nic awsapi.Interface) {
		a.byHand(func(account *awsapi.Account) error {
			_, err := account.AddInstance(nic, nil)
			return err
		})
	}
	for name, test := range map[string]struct {
		arrange  func(*account) edit.Spec
		text     []string
		argument string
		live     bool
	}{
		"unknown Elastic IP": {func(a *account) edit.Spec {
			spec := a.spec("")
			spec.Mappings[0] = a.mapping(0, "203.0.113.99")
			return spec
		}, []string{"203.0.113.99 is not an Elastic IP"}, edit.ArgPublicIP, false},
		"address and allocation disagree": {func(a *account) edit.Spec {
			spec := a.spec("203.0.113.10")
			spec.Mappings[0].AllocationID = a.allocation("203.0.113.11")
			return spec
		}, []string{"disagree"}, edit.ArgAllocationID, false},
		"one Elastic IP twice": {func(a *account) edit.Spec {
			return a.spec("203.0.113.10", "203.0.113.10")
		}, []string{"used twice"}, edit.ArgPublicIP, false},
		"Elastic IP on an instance": {func(a *account) edit.Spec {
			onInstance(a, awsapi.Interface{SubnetID: a.subnet(0), AllocationID: a.allocation("203.0.113.10")})
			return a.spec("203.0.113.10")
		}, []string{"203.0.113.10 is used by instance i-"}, edit.ArgPublicIP, true},
		"one of a controller's addresses": {func(a *account) edit.Spec {
			a.seedForGateway(a.spec("203.0.113.10", "203.0.113.11"))
			return a.spec("203.0.113.10", "203.0.113.12")
		}, []string{"Service istio-system/gateway", "import {"}, edit.ArgPublicIP, true},
		"another resource's load balancer": {func(a *account) edit.Spec {
			spec := a.spec("203.0.113.10")
			a.create(spec)
			spec.Name = "other"
			return spec
		}, []string{`load balancer "edge"`, "import {"}, edit.ArgPublicIP, true},
		"private address on an instance": {func(a *account) edit.Spec {
			onInstance(a, awsapi.Interface{SubnetID: a.Network.Private[0].ID, PrivateIP: "10.0.10.254"})
			return a.spec("10.0.10.254")
		}, []string{"used by instance i-", "free: 10.0.10.253, 10.0.10.252, 10.0.10.251"}, edit.ArgPrivateIP, true},
		"private address outside its subnet": {func(a *account) edit.Spec {
			return a.spec("10.0.11.200")
		}, []string{"10.0.11.200 is outside", "10.0.10.0/24"}, edit.ArgPrivateIP, false},
		"reserved address": {func(a *account) edit.Spec {
			return a.spec("10.0.10.3")
		}, []string{"Reserved address"}, edit.ArgPrivateIP, false},
		"IPv6 address outside its subnet": {func(a *account) edit.Spec {
			spec := a.spec("")
			spec.Mappings[0].IPv6 = netip.MustParseAddr("2001:db8:0:1::10")
			return spec
		}, []string{"is outside"}, edit.ArgIPv6, false},
		"two subnets in a zone": {func(a *account) edit.Spec {
			spec := a.spec("")
			spec.Mappings = append(spec.Mappings, edit.Mapping{SubnetID: a.Network.Private[0].ID, At: refusal.At("subnet_mappings")})
			return spec
		}, []string{"both in eu-west-1a"}, "subnet_mappings", false},
		"unknown subnet": {func(a *account) edit.Spec {
			spec := a.spec("")
			spec.Mappings = append(spec.Mappings, edit.Mapping{SubnetID: "subnet-0badbadbadbadbad0", At: refusal.At("subnet_mappings")})
			return spec
		}, []string{"no subnet subnet-0badbadbadbadbad0"}, "subnet_mappings", false},
		"name taken, in another letter case": {func(a *account) edit.Spec {
			a.seed("EDGE", a.spec(""), nil)
			return a.spec("203.0.113.10")
		}, []string{"name in use", "import {"}, "name", true},
		"loan to a Service that has a load balancer": {func(a *account) edit.Spec {
			a.seedForGateway(a.spec("203.0.113.11"))
			return lent(a.spec("203.0.113.10"))
		}, []string{"would delete one of the two"}, "lend_to", true},
		"loan to a Service of the other scheme": {func(a *account) edit.Spec {
			a.cluster.Has(gatewayService(map[string]string{model.AnnotationScheme: "internal"}))
			return lent(a.spec("203.0.113.10"))
		}, []string{"this one is internet-facing. The controller would delete it"}, "lend_to", true},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			spec := test.arrange(a)
			refused := a.refusesCreate(spec, test.text...)
			equal(t, test.argument, refused.Argument[len(refused.Argument)-1].Attribute)
			equal(t, test.live, refused.Live)

			_, err := nlb.CheckCreate(a.ctx, a.client.Client, a.request(spec, edit.Spec{}), "")
			wantRefusal(t, err, test.text...)
		})
	}
}

func TestCreateOverTheNameOfAnApplicationLoadBalancer(t *testing.T) {
	a := newAccount(t)
	_, err := a.Seed(journal.Test, awsapi.LoadBalancer{
		Name: "edge", Type: awsapi.TypeApplication, Mappings: []awsapi.Mapping{{SubnetID: a.subnet(0)}, {SubnetID: a.subnet(1)}},
	})
	check.Must(t, err)
	_, err = a.client.Create(a.ctx, a.request(a.spec(""), edit.Spec{}))
	equal(t, refusal.At("name"), wantRefusal(t, err, "name in use").Argument)
	equal(t, 1, len(refusal.Split(err)))
}

func TestPlanOfAReplacementPassesOverTheReplaced(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("203.0.113.10")
	arn := a.create(spec)
	_, err := nlb.CheckCreate(a.ctx, a.client.Client, a.request(spec, edit.Spec{}), arn)
	check.Must(t, err)
}

func lent(spec edit.Spec) edit.Spec {
	spec.LendTo = &model.Loan{Cluster: awsapi.ClusterName, Service: gateway}
	return spec
}

func TestCreateAdoptsAControllersLoadBalancerWithoutAWrite(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("203.0.113.10", "203.0.113.11")
	arn := a.seedForGateway(spec)

	warnings, err := nlb.CheckCreate(a.ctx, a.client.Client, a.request(spec, edit.Spec{}), "")
	check.Must(t, err)
	wantWarning(t, warnings, "will be adopted")
	equal(t, arn, a.create(spec))
	equal(t, nil, a.writesSince(0))
}

func TestCreateDoesNotAdoptByItsSubnetsAlone(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("", "")
	if controllers := a.seedForGateway(spec); a.create(spec) == controllers {
		t.Error("it adopted a load balancer that merely shares its subnets")
	}
}

func TestCreateDoesNotAdoptAnotherResourcesLoan(t *testing.T) {
	a := newAccount(t)
	spec := lent(a.spec("203.0.113.10"))
	a.create(spec)
	a.refusesCreate(spec, "import {")
}

func TestLentLoadBalancerMirrorsWhatTheControllerRewrites(t *testing.T) {
	a := newAccount(t)
	spec := lent(a.spec("203.0.113.10"))
	spec.Tags, spec.SecurityGroups = model.Tags{"team": "voice", "cost": "a=b"}, []string{a.securityGroup("edge")}
	arn := a.create(spec)
	if !a.live(arn).Tags.Has(awsapi.ControllerTags("prod", gateway.String())) {
		t.Errorf("the controller would not find it by %v", a.live(arn).Tags)
	}

	equal(t, map[string]string{
		model.AnnotationType: "external", model.AnnotationTargetType: "instance", model.AnnotationName: "edge", model.AnnotationScheme: "internet-facing",
		model.AnnotationSubnets: a.subnet(0), model.AnnotationAllocations: a.allocation("203.0.113.10"),
		model.AnnotationTags: "cost=a=b,team=voice", model.AnnotationSecurityGroups: spec.SecurityGroups[0], model.AnnotationNodeRules: "true",
	}, a.observe(arn, a.request(spec, spec)).Annotations)
}

func (a *account) observe(arn model.ARN, request edit.Request) nlb.Observation {
	a.t.Helper()
	lb, err := a.client.LoadBalancer(a.ctx, model.Reference{ARN: arn}, snapshot.Fresh)
	check.Must(a.t, err)
	seen, err := nlb.Observe(a.ctx, a.client.Client, lb, request, snapshot.Fresh)
	check.Must(a.t, err)
	return seen
}

func TestRefreshFollowsARecreatedService(t *testing.T) {
	a := newAccount(t)
	fixed, chosen := a.spec("203.0.113.10"), a.spec("")
	gone := a.seedForGateway(fixed)
	a.byHand(func(account *awsapi.Account) error { return account.DeleteLoadBalancer(string(gone)) })
	onTheAddress := a.seed("k8s-other", fixed, awsapi.ControllerTags("prod", "other/name"))
	ofTheService := a.seed("k8s-same", chosen, awsapi.ControllerTags("prod", gateway.String()))
	former := model.Origin{Controller: model.LoadBalancerController, Cluster: "prod", Service: gateway}

	for want, spec := range map[model.ARN]edit.Spec{onTheAddress: fixed, ofTheService: chosen} {
		lb, err := nlb.Refresh(a.ctx, a.client.Client, model.Reference{ARN: gone}, spec, former)
		check.Must(t, err)
		equal(t, want, lb.ARN)
	}
	former.Cluster = "staging"
	_, err := nlb.Refresh(a.ctx, a.client.Client, model.Reference{ARN: gone}, chosen, former)
	wantRefusal(t, err, "not found")
}

func TestOwnLoadBalancerUnderAPredecessorsNameIsTerraformsToDelete(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("")
	spec.Name = gatewayService(nil).CloudName()
	arn := a.create(spec)
	check.Must(t, a.destroy(arn, a.removal(spec)))
	equal(t, false, a.exists(arn))
}
