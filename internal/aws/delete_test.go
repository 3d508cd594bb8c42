package aws_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/nlb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func (a *account) destroy(arn model.ARN, removal nlb.Removal) error {
	_, err := a.client.Delete(a.ctx, arn, removal)
	return err
}

func (a *account) exists(arn model.ARN) bool {
	_, err := a.Account().LoadBalancer(string(arn))
	return err == nil
}

func TestDeleteWaitsUntilTheElasticIPsAreFree(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("203.0.113.10")
	arn := a.create(spec)
	a.lagUntil(awsapi.Match{Action: "DescribeNetworkInterfaces", Skip: 2}, awsapi.Lags{Release: time.Hour})
	a.Inject(awsapi.Fault{Match: awsapi.Match{Writes: true}, Trouble: awsapi.LostAnswer})

	check.Must(t, a.destroy(arn, a.removal(spec)))
	a.byHand(func(account *awsapi.Account) error { return account.ReleaseAddress(account.Addresses[0].AllocationID) })
	check.Must(t, a.destroy(arn, a.removal(spec)))
}

func TestDeleteOfAControllersLoadBalancer(t *testing.T) {
	ourNode := func(a *account) { a.cluster.SetNodes(workload.Node{ProviderID: a.Network.NodeProviderID()}) }
	for name, test := range map[string]struct {
		arrange func(*account, *nlb.Removal)
		deleted bool
		warning string
	}{
		"Service alive":         {func(a *account, _ *nlb.Removal) { a.cluster.Has(gatewayService(nil)); ourNode(a) }, false, "Service istio-system/gateway"},
		"Service alive, forced": {func(a *account, r *nlb.Removal) { a.cluster.Has(gatewayService(nil)); r.Force = true }, false, "Service istio-system/gateway"},
		"cluster unreachable": {func(a *account, _ *nlb.Removal) {
			a.cluster.Fail(errors.New("no route to host"))
			ourNode(a)
		}, false, "no route to host"},
		"another cluster": {func(a *account, _ *nlb.Removal) {
			var other awsapi.Network
			a.byHand(func(account *awsapi.Account) (err error) {
				other, err = account.AddNetwork(awsapi.ClusterName)
				return err
			})
			a.cluster.Has()
			a.cluster.SetNodes(workload.Node{ProviderID: other.NodeProviderID()})
		}, false, `which is not cluster "prod"`},
		"gone, by a Node": {func(a *account, _ *nlb.Removal) { a.cluster.Has(); ourNode(a) }, true, "Target groups left"},
		"gone, by another Service": {func(a *account, _ *nlb.Removal) {
			sibling := workload.Service{Name: workload.Name{Namespace: "web", Name: "front"}, UID: "5eb11e60-0000-4000-8000-000000000000"}
			a.seed(sibling.CloudName(), a.spec(""), awsapi.CloudProviderTags("prod", "web/front"))
			a.cluster.Has(sibling)
		}, true, "Target groups left"},
		"gone, with bindings that cannot be listed": {func(a *account, _ *nlb.Removal) {
			a.cluster.Has()
			ourNode(a)
			a.cluster.Bind(nil, errors.New("forbidden"))
		}, false, "may be bound"},
		"gone, with an ignored listener": {func(a *account, r *nlb.Removal) {
			a.cluster.Has()
			ourNode(a)
			r.Ignore = ignoring(a.t, ownership.Listener, "443")
		}, false, "left in place"},
		"cluster gone, forced": {func(a *account, r *nlb.Removal) {
			a.byHand(func(account *awsapi.Account) error { account.Instances = nil; return nil })
			r.Force = true
		}, true, "Target groups left"},
		"no cluster configured while its node runs, forced": {func(_ *account, r *nlb.Removal) { r.Force = true }, false, "shows a machine"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			spec := a.spec("203.0.113.10")
			arn, removal := a.seedForGateway(spec), a.removal(spec)
			test.arrange(a, &removal)
			if test.deleted {
				a.Journal.ServiceGone(journal.Selector{Object: string(arn)})
			}

			warnings, err := a.client.Delete(a.ctx, arn, removal)
			check.Must(t, err)
			equal(t, test.deleted, !a.exists(arn))
			wantWarning(t, warnings, test.warning)
		})
	}
}

func TestLettingGoTakesOnlyTheDeclaredTags(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("203.0.113.10")
	arn := a.seedForGateway(spec)
	spec.Tags = model.Tags{"mine": "1", "mirrored": "1"}
	a.create(spec)
	a.cluster.Has(gatewayService(map[string]string{model.AnnotationTags: "mirrored=1"}))

	check.Must(t, a.destroy(arn, a.removal(spec)))
	equal(t, model.Tags(awsapi.ControllerTags("prod", gateway.String())).With(model.Tags{"mirrored": "1"}), model.Tags(a.live(arn).Tags))
}

func TestCreateBeforeDestroyLeavesWhatTheSuccessorAdopted(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("203.0.113.10")
	arn := a.seedForGateway(spec)
	spec.Tags = model.Tags{"mine": "1"}
	_, err := a.client.Create(a.ctx, a.request(spec, edit.Spec{}))
	check.Must(t, err)

	deposed := a.removal(spec)
	deposed.Force = true
	check.Must(t, a.destroy(arn, deposed))
	equal(t, "1", a.live(arn).Tags["mine"])
}

func TestDeleteWaitsForATerminatingService(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("203.0.113.10")
	arn, svc := a.seedForGateway(spec), gatewayService(nil)
	svc.Terminating = true
	a.cluster.Has(svc)
	a.Before(awsapi.Match{Action: "DescribeListeners", Skip: 2}, func(awsapi.Request) {
		_ = a.Do(journal.Controller, func(account *awsapi.Account) error { return account.DeleteLoadBalancer(string(arn)) })
	})

	warnings, err := a.client.Delete(a.ctx, arn, a.removal(spec))
	check.Must(t, err)
	equal(t, nil, warnings)
	equal(t, false, a.exists(arn))
	equal(t, nil, a.writesSince(0))
}

func TestDeleteOfALoan(t *testing.T) {
	a := newAccount(t)
	spec := lent(a.spec("203.0.113.10"))
	idle := a.create(spec)
	check.Must(t, a.destroy(idle, a.removal(spec)))
	equal(t, false, a.exists(idle))

	// The controller may take twenty minutes to see the tags, so the Service alone is a claim.
	wanted := a.create(spec)
	a.cluster.Has(gatewayService(nil))
	check.Must(t, a.destroy(wanted, a.removal(spec)))
	equal(t, awsapi.ControllerTags("prod", gateway.String()), a.live(wanted).Tags)
	equal(t, wanted, a.create(spec))
}

func TestWhatALoanMirroredStaysWhileItsServiceCannotBeRead(t *testing.T) {
	a := newAccount(t)
	kept, dropped := a.securityGroup("kept"), a.securityGroup("dropped")
	before, after := lent(a.spec("203.0.113.10")), lent(a.spec("203.0.113.10"))
	before.Tags, before.SecurityGroups, after.SecurityGroups = model.Tags{"team": "voice"}, []string{kept, dropped}, []string{kept}
	arn := a.create(before)
	lb := a.live(arn)
	check.Must(t, a.Do(journal.Controller, func(account *awsapi.Account) error { return account.Forward(lb, 443) }))
	mark := a.Journal.Len()

	result, err := a.client.Update(a.ctx, arn, a.request(after, before))
	check.Must(t, err)
	wantWarning(t, result.Warnings, "annotations cannot be read")
	equal(t, nil, a.writesSince(mark))
	check.Must(t, a.destroy(arn, a.removal(before)))
	equal(t, "voice", a.live(arn).Tags["team"])

	a.cluster.Has(gatewayService(map[string]string{model.AnnotationSecurityGroups: kept}))
	check.Must(t, a.update(arn, after, before))
	equal(t, nil, model.Tags(a.live(arn).Tags).Declarable())
	equal(t, []string{kept}, a.live(arn).SecurityGroups)
}

func TestOtherCredentialsDoNotMakeADestroySucceed(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("")
	arn := string(a.create(spec))
	for from, to := range map[string]string{awsapi.AccountID: "999988887777", awsapi.Region: "us-east-1"} {
		elsewhere := model.ARN(strings.Replace(arn, from, to, 1))
		a.refuses(func() error { return a.destroy(elsewhere, a.removal(spec)) }, "in another", to)
	}
}

func TestDeleteYieldsToListeners(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("")
	arn := a.create(spec)
	bound := a.bind(arn, bindingOn(53))
	lb := a.live(arn)
	lb.Tags = nil
	a.byHand(func(account *awsapi.Account) error { return account.Forward(lb, 8080) })
	removal := a.removal(spec)
	destroy := func() error { return a.destroy(arn, removal) }

	a.refuses(destroy, `"TCP:53" of Service dns/coredns`, "TCP:8080")
	removal.Force = true
	a.cluster.Has()
	a.cluster.Bind(map[string]workload.Name{string(bound.Group.ARN): boundService}, nil)
	a.refuses(destroy, "dns/coredns")
	a.cluster.Bind(nil, nil)
	a.cluster.Has(workload.Service{Name: boundService})
	a.refuses(destroy, "dns/coredns")
	a.cluster.Has()
	removal.Ignore = ignoring(t, ownership.Listener, "tcp:80*")
	a.refuses(destroy, "TCP:8080")

	removal.Ignore = ignoring(t, ownership.Tag, "*")
	a.Journal.Allow(journal.Selector{Object: string(arn)})
	check.Must(t, destroy())
	equal(t, false, a.exists(arn))
}

func TestListenerThatArrivesDuringTheDecisionStopsTheDelete(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("")
	arn := a.create(spec)
	lb := a.live(arn)
	a.Before(awsapi.Match{Action: "DescribeListeners", Skip: 1}, func(awsapi.Request) {
		a.byHand(func(account *awsapi.Account) error { return account.Forward(lb, 8080) })
	})
	a.refuses(func() error { return a.destroy(arn, a.removal(spec)) }, "TCP:8080")
}

func TestIgnoredLoadBalancerIsLetGo(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("")
	arn, removal := a.create(spec), a.removal(spec)
	removal.Ignore = ignoring(t, ownership.LoadBalancer, "edge")

	warnings, err := a.client.Delete(a.ctx, arn, removal)
	check.Must(t, err)
	wantWarning(t, warnings, `matches { kind = "load_balancer"`)
	equal(t, true, a.exists(arn))
}

func TestDeletionProtectionIsNeverTurnedOff(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("")
	arn, removal := a.create(spec), a.removal(spec)
	a.byHand(func(account *awsapi.Account) error {
		return account.ModifyAttributes(string(arn), map[string]string{awsapi.DeletionProtection: "true"})
	})
	removal.Force = true
	mark := a.Journal.Len()

	wantRefusal(t, a.destroy(arn, removal), "deletion protection")
	equal(t, []string{"DeleteLoadBalancer"}, a.writesSince(mark))
}
