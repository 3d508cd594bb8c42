package aws_test

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/binding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func outageAllowed(spec edit.Spec) edit.Spec {
	spec.AllowZoneOutage = true
	return spec
}

func TestSwapKeepsAllZonesButOneAndFreesTheOldAddresses(t *testing.T) {
	a := newAccount(t)
	before := a.spec("203.0.113.10", "203.0.113.11", "203.0.113.12")
	arn := a.create(before)
	a.SetLags(awsapi.Lags{Release: 300 * time.Millisecond})
	for skip := range 4 {
		a.Before(awsapi.Match{Action: "SetSubnets", Skip: skip}, func(request awsapi.Request) {
			if request.Params["SubnetMappings.2.SubnetId"] == "" {
				t.Errorf("more than one zone is out: %v", request.Params)
			}
		})
	}
	mark := a.Journal.Len()

	check.Must(t, a.update(arn, outageAllowed(a.spec("203.0.113.20", "203.0.113.10", "203.0.113.12")), before))
	a.wantAddresses(arn, "203.0.113.20", "203.0.113.10", "203.0.113.12")
	equal(t, []string{"SetSubnets", "SetSubnets", "SetSubnets", "SetSubnets"}, a.writesSince(mark))
	equal(t, nil, a.Account().Holder(a.allocation("203.0.113.11")))
}

func TestInterruptedSwapResumes(t *testing.T) {
	a := newAccount(t)
	before, after := a.spec("203.0.113.10", "203.0.113.11"), outageAllowed(a.spec("203.0.113.20", "203.0.113.11"))
	arn := a.create(before)
	a.SetLags(awsapi.Lags{Release: time.Hour})
	denied := a.Inject(awsapi.Fault{Match: awsapi.Match{Action: "DescribeSubnets", Skip: 1}, Trouble: awsapi.AccessDenied})

	check.Fails(t, a.update(arn, after, before), "A zone is out of service", a.subnet(0))
	equal(t, 1, denied())
	equal(t, []string{a.subnet(1)}, a.live(arn).Subnets())

	a.restart()
	a.lagUntil(awsapi.Match{Action: "DescribeAddresses", Skip: 2}, awsapi.Lags{Release: time.Hour})
	after.AllowZoneOutage = false // Bringing a zone back needs no permission.
	check.Must(t, a.update(arn, after, before))
	a.wantAddresses(arn, "203.0.113.20", "203.0.113.11")
}

func TestSwapUnderFaults(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			a := newAccount(t)
			before := a.spec("203.0.113.10", "203.0.113.11")
			after := outageAllowed(a.spec("203.0.113.20", "203.0.113.21"))
			before.Tags, after.Tags = model.Tags{"old": "1"}, model.Tags{"new": "2"}
			arn := a.create(before)
			a.Inject(awsapi.Fault{Match: awsapi.Match{Writes: true}, Trouble: awsapi.LostAnswer, Rate: 0.4, Seed: seed})
			a.Inject(awsapi.Fault{Match: awsapi.Match{Writes: true}, Trouble: awsapi.Throttled, Rate: 0.2, Seed: seed + 10})
			a.Inject(awsapi.Fault{Trouble: awsapi.StaleRead, Rate: 0.05, Seed: seed + 20})
			a.Inject(awsapi.Fault{Trouble: awsapi.NotFound, Rate: 0.03, Seed: seed + 30})

			check.Must(t, a.update(arn, after, before))
			a.wantAddresses(arn, "203.0.113.20", "203.0.113.21")
			equal(t, model.Tags{"new": "2"}, model.Tags(a.live(arn).Tags).Declarable())
		})
	}
}

func TestSwapRefusals(t *testing.T) {
	a := newAccount(t)
	two := a.spec("203.0.113.10", "203.0.113.11")
	arn := a.create(two)
	refuses := func(desired, prior edit.Spec, parts ...string) {
		t.Helper()
		desired.Tags = model.Tags{"must-not": "be written"}
		a.refuses(func() error { return a.update(arn, desired, prior) }, parts...)
	}

	refuses(a.spec("203.0.113.20", "203.0.113.11"), two, "allow_zone_outage", "203.0.113.10")
	refuses(a.spec("203.0.113.10"), two, "allow_zone_outage", "203.0.113.11")
	refuses(a.spec("", "203.0.113.11"), two, "allow_zone_outage")
	refuses(outageAllowed(a.spec("203.0.113.11", "203.0.113.10")), two, "cannot trade places")
	a.seedForGateway(a.spec("203.0.113.30"))
	refuses(outageAllowed(a.spec("203.0.113.30", "203.0.113.11")), two, "used by", gateway.String())

	one := outageAllowed(a.spec("203.0.113.10"))
	check.Must(t, a.update(arn, one, two))
	refuses(outageAllowed(a.spec("203.0.113.20")), one, "only zone")
}

func TestZoneThatAWSWillNotTakeOutIsNotReportedOut(t *testing.T) {
	a := newAccount(t)
	before := a.spec("203.0.113.10", "203.0.113.11")
	arn := a.create(before)
	a.Inject(awsapi.Fault{Match: awsapi.Match{Action: "SetSubnets"}, Trouble: awsapi.AccessDenied})

	err := a.update(arn, outageAllowed(a.spec("203.0.113.20", "203.0.113.11")), before)
	check.Fails(t, err, "SetSubnets")
	equal(t, 1, len(refusal.Split(err)))
}

func TestFailedUpdateGainsOnlyWhatItMade(t *testing.T) {
	a := newAccount(t)
	theirs, mine := a.securityGroup("theirs"), a.securityGroup("mine")
	seeded := a.spec("203.0.113.10", "203.0.113.11")
	seeded.SecurityGroups = []string{theirs}
	arn := a.seed("edge", seeded, awsapi.Tags{"same": "1"})
	desired := a.spec("203.0.113.10", "203.0.113.11", "203.0.113.12")
	desired.Tags, desired.SecurityGroups = model.Tags{"same": "1", "new": "1"}, []string{theirs, mine}
	a.Inject(awsapi.Fault{Match: awsapi.Match{Action: "SetSubnets"}, Trouble: awsapi.AccessDenied})

	result, err := a.client.Update(a.ctx, arn, a.request(desired, a.spec("203.0.113.10")))
	check.Fails(t, err, "SetSubnets")
	equal(t, ownership.SetOf(owners.TagKey("new"), owners.SecurityGroupKey(mine)), result.Gained(desired).Keys())
}

func TestZoneAddedByAnotherDuringTheDecisionIsKept(t *testing.T) {
	a := newAccount(t)
	before := a.spec("203.0.113.10")
	arn, theirs := a.create(before), a.allocation("203.0.113.12")
	mappings := a.live(arn).Mappings
	a.Before(awsapi.Match{Action: "DescribeAddresses"}, func(awsapi.Request) {
		a.byHand(func(account *awsapi.Account) error {
			return account.SetSubnets(string(arn), append(mappings, awsapi.Mapping{SubnetID: a.subnet(2), AllocationID: theirs}), "")
		})
	})

	check.Must(t, a.update(arn, a.spec("203.0.113.10", "203.0.113.11"), before))
	a.wantAddresses(arn, "203.0.113.10", "203.0.113.11", "203.0.113.12")
}

// Unlike an added zone, a removed one leaves no network interface to give it away. Only the last read can.
func TestZoneRemovedByAnotherDuringTheDecisionIsNotPutBack(t *testing.T) {
	a := newAccount(t)
	arn := a.create(a.spec("203.0.113.10", "203.0.113.11"))
	before, after := a.spec("203.0.113.10"), a.spec("203.0.113.10", "", "203.0.113.12")
	after.Mappings = slices.Delete(after.Mappings, 1, 2)
	ours := slices.DeleteFunc(slices.Clone(a.live(arn).Mappings), func(m awsapi.Mapping) bool { return m.SubnetID != a.subnet(0) })
	a.Before(awsapi.Match{Action: "DescribeAddresses"}, func(awsapi.Request) {
		a.byHand(func(account *awsapi.Account) error { return account.SetSubnets(string(arn), ours, "") })
	})

	check.Must(t, a.update(arn, after, before))
	equal(t, map[string]string{a.subnet(0): "203.0.113.10", a.subnet(2): "203.0.113.12"}, a.Account().PublicIPs(string(arn)))
}

func TestSwapOnAControllersLoadBalancerLeavesTheRest(t *testing.T) {
	a := newAccount(t)
	before := a.spec("203.0.113.10", "203.0.113.11")
	arn := a.seedForGateway(a.spec("203.0.113.10", "203.0.113.11", "203.0.113.12"))
	a.Journal.Allow(journal.Selector{Kind: awsapi.KindZone, Name: a.subnet(0)})

	result, err := a.client.Update(a.ctx, arn, a.request(outageAllowed(a.spec("203.0.113.20", "203.0.113.11")), before))
	check.Must(t, err)
	a.wantAddresses(arn, "203.0.113.20", "203.0.113.11", "203.0.113.12")
	wantWarning(t, result.Warnings, "annotations need the new addresses")
}

func TestAddressTypeChangesWithoutAnOutage(t *testing.T) {
	a := newAccount(t)
	plain, dual := a.spec("203.0.113.10"), a.spec("203.0.113.10")
	dual.AddressType, dual.Mappings[0].IPv6 = model.DualStack, netip.MustParseAddr("2001:db8::10")
	arn := a.create(plain)

	check.Must(t, a.update(arn, dual, plain))
	equal(t, "2001:db8::10", a.live(arn).Mappings[0].IPv6)
	plain.AddressType = model.IPv4
	check.Must(t, a.update(arn, plain, dual))
	equal(t, "ipv4", a.live(arn).IPAddressType)
	a.wantAddresses(arn, "203.0.113.10")
}

func ignoring(t *testing.T, kind ownership.Kind, pattern string) ownership.IgnoreRules {
	t.Helper()
	name, err := ownership.ParsePattern(pattern)
	check.Must(t, err)
	return ownership.IgnoreRules{{Kind: kind, Name: name}}
}

func TestTagsAreOwnedKeyByKey(t *testing.T) {
	a := newAccount(t)
	before, after := a.spec(""), a.spec("")
	before.Tags, after.Tags = model.Tags{"changed": "1", "dropped": "1", "cost-let-go": "1"}, model.Tags{"changed": "2"}
	arn := a.create(before)
	a.byHand(func(account *awsapi.Account) error {
		return account.AddTags(string(arn), awsapi.Tags{"listed": "1", "cost-centre": "1", "kubernetes.io/cluster/prod": "shared"})
	})
	request := a.request(after, before)
	request.Ignore = ignoring(t, ownership.Tag, "COST-*")
	request.Listed = ownership.KeysOf(a.observe(arn, request).Unmanaged)
	equal(t, ownership.SetOf(owners.TagKey("listed")), request.Listed)
	a.Journal.Allow(journal.Selector{Kind: awsapi.KindTag, Name: "listed"})
	a.byHand(func(account *awsapi.Account) error {
		return account.AddTags(string(arn), awsapi.Tags{"after-the-plan": "1"})
	})

	_, err := a.client.Update(a.ctx, arn, request)
	check.Must(t, err)
	equal(t, model.Tags{"changed": "2", "cost-let-go": "1", "cost-centre": "1", "after-the-plan": "1", "kubernetes.io/cluster/prod": "shared"},
		model.Tags(a.live(arn).Tags).Without([]string{model.TagMark}))
}

func TestTagsThatAControllerMayHaveAddedAreNeverUnmanagedEntries(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("")
	svc := gatewayService(map[string]string{model.AnnotationTags: "team=voice, tier = gold"})
	arn := a.seed(svc.CloudName(), spec, awsapi.Tags(model.Tags(awsapi.CloudProviderTags("prod", gateway.String())).With(model.Tags{"tier": "gold", "stray": "1"})))

	equal(t, 0, len(a.observe(arn, a.request(spec, spec)).Unmanaged))
	a.cluster.Has(svc)
	equal(t, ownership.SetOf(owners.TagKey("stray")), ownership.KeysOf(a.observe(arn, a.request(spec, spec)).Unmanaged))
}

func TestSecurityGroupsOfOthersStay(t *testing.T) {
	a := newAccount(t)
	old, declared, theirs := a.securityGroup("old"), a.securityGroup("declared"), a.securityGroup("theirs")
	before, after := a.spec(""), a.spec("")
	before.SecurityGroups, after.SecurityGroups = []string{old}, []string{declared}
	arn := a.create(before)
	a.byHand(func(account *awsapi.Account) error {
		return account.SetSecurityGroups(string(arn), []string{old, theirs})
	})

	check.Must(t, a.update(arn, after, before))
	equal(t, ownership.SetOf(owners.SecurityGroupKey(declared), owners.SecurityGroupKey(theirs)), edit.Spec{SecurityGroups: a.live(arn).SecurityGroups}.Keys())
}

func TestWhatTheLiveServiceWouldUndoIsRefused(t *testing.T) {
	a := newAccount(t)
	seeded := a.spec("203.0.113.10")
	seeded.SecurityGroups = []string{a.securityGroup("managed")}
	arn, before := a.seedForGateway(seeded), a.spec("203.0.113.10")
	given := a.observe(arn, a.request(before, before)).Annotations
	a.cluster.Has(gatewayService(map[string]string{model.AnnotationSubnets: a.subnet(0)}))

	tagged, grouped, wider := before, before, a.spec("203.0.113.10", "203.0.113.11")
	tagged.Tags, grouped.SecurityGroups = model.Tags{"team": "voice"}, []string{a.securityGroup("mine")}
	for annotation, desired := range map[string]edit.Spec{model.AnnotationTags: tagged, model.AnnotationSecurityGroups: grouped, model.AnnotationSubnets: wider} {
		request := a.request(desired, before)
		request.PriorAnnotations = given
		a.refuses(func() error {
			_, err := a.client.Update(a.ctx, arn, request)
			return err
		}, "would undo", annotation)
	}

	// A Service that takes its annotations from the resource gets the new ones next.
	a.cluster.Has(gatewayService(given))
	request := a.request(tagged, before)
	request.PriorAnnotations = given
	result, err := a.client.Update(a.ctx, arn, request)
	check.Must(t, err)
	wantWarning(t, result.Warnings, `additional-resource-tags: "team=voice"`)
	equal(t, "voice", a.live(arn).Tags["team"])
}

func TestLoan(t *testing.T) {
	a := newAccount(t)
	own := a.spec("203.0.113.10")
	arn := a.create(own)
	origin := func() model.Origin { return model.Tags(a.live(arn).Tags).Origin() }

	check.Must(t, a.update(arn, lent(own), own))
	equal(t, gateway, origin().Service)
	check.Must(t, a.update(arn, own, lent(own)))
	equal(t, model.Origin{}, origin())

	check.Must(t, a.update(arn, lent(own), own))
	a.cluster.Has(gatewayService(nil))
	other := lent(own)
	other.LendTo.Service = workload.Name{Namespace: "other", Name: "gateway"}
	a.refuses(func() error { return a.update(arn, other, lent(own)) }, "would take it from its Service")
	result, err := a.client.Update(a.ctx, arn, a.request(own, lent(own)))
	check.Must(t, err)
	wantWarning(t, result.Warnings, "controller keeps the load balancer")
	equal(t, gateway, origin().Service)
}

func TestLoadBalancerWithAListenerIsNotLent(t *testing.T) {
	a := newAccount(t)
	own := a.spec("")
	arn := a.create(own)
	a.bind(arn, bindingOn(443))
	a.refuses(func() error { return a.update(arn, lent(own), own) }, "would delete each listener")
}

func TestWriteThatIsAlwaysUndoneEnds(t *testing.T) {
	a := newAccount(t)
	before, after := a.spec(""), a.spec("")
	after.Tags = model.Tags{"team": "voice"}
	arn := a.create(before)
	a.client.SettleTime = 0
	a.BeforeEach(awsapi.Match{Action: "DescribeTags"}, func(awsapi.Request) {
		a.byHand(func(account *awsapi.Account) error { return account.RemoveTags(string(arn), "team") })
	})
	a.Journal.Allow(journal.Selector{Kind: awsapi.KindTag, Name: "team"})

	wantRefusal(t, a.update(arn, after, before), "does not last")
}

func TestGuardStopsAWriteOutsideTheIntent(t *testing.T) {
	a := newAccount(t)
	lb := a.observe(a.seedForGateway(a.spec("", "")), a.request(edit.Spec{}, edit.Spec{})).LoadBalancer
	changes := edit.Editor{LoadBalancer: lb, Hold: owners.NewHold(lb, workload.Census{}, nil), Intent: ownership.Intent{Prior: binding.TagKeys(lb.Tags)}}

	for _, faulty := range []*edit.Step{
		changes.RemoveTags([]string{model.TagControllerStack}),
		changes.AddTags(model.Tags{model.TagControllerStack: "other/service"}),
		changes.SetZones(edit.ZoneStep{Result: model.Zones{a.subnet(0): lb.Zones[a.subnet(0)]}, Out: a.subnet(1)}),
	} {
		pending := &faulty.Write
		err := a.client.Converge(a.ctx, "a faulty decision", func(context.Context) (next *model.Write, _ error) {
			next, pending = pending, nil
			return next, nil
		})
		check.Fails(t, err, "the provider stopped a write")
	}
	equal(t, nil, a.writesSince(0))
}
