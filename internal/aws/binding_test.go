package aws_test

import (
	"context"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/binding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var boundService = workload.Name{Namespace: "dns", Name: "coredns"}

func bindingOn(port int32) binding.Spec {
	return binding.Spec{Port: port, Protocol: model.TCP, Service: boundService, TargetType: model.TargetPods}
}

func idOn(s binding.Spec, arn model.ARN) binding.ID {
	return binding.ID{LoadBalancer: model.Reference{ARN: arn}, Port: s.Port, GroupName: s.GroupName(arn)}
}

func (a *account) bind(arn model.ARN, spec binding.Spec) binding.Binding {
	a.t.Helper()
	return a.rebind(idOn(spec, arn), spec, nil)
}

func (a *account) rebind(id binding.ID, spec binding.Spec, priorTags model.Tags) binding.Binding {
	a.t.Helper()
	group, err := binding.EnsureGroup(a.ctx, a.client.Client, binding.GroupRequest{Name: id.GroupName, VPCID: a.Network.VPCID, Spec: spec, PriorTags: priorTags})
	check.Must(a.t, err)
	listener, err := binding.EnsureListener(a.ctx, a.client.Client, id, spec, group.ARN)
	check.Must(a.t, err)
	return binding.Binding{Listener: listener, Group: group}
}

func TestBindingSurvivesLostAnswersAndLag(t *testing.T) {
	a := newAccount(t)
	arn, spec := a.create(a.spec("")), bindingOn(53)
	a.lagUntil(awsapi.Match{Action: "DescribeTargetGroups", Skip: 5}, awsapi.Lags{Visible: time.Hour})
	a.Inject(awsapi.Fault{Match: awsapi.Match{Writes: true}, Trouble: awsapi.LostAnswer, Rate: 1})

	bound := a.bind(arn, spec)
	equal(t, string(bound.Group.ARN), a.Account().ListenersOf(string(arn))[53].TargetGroupARN)
	equal(t, 1, len(a.Account().TargetGroups))

	check.Must(t, binding.Unbind(a.ctx, a.client.Client, idOn(spec, arn)))
	equal(t, 0, len(a.Account().TargetGroups)+len(a.Account().Listeners))
}

func TestBindingChangesInPlace(t *testing.T) {
	a := newAccount(t)
	arn, before := a.create(a.spec("")), bindingOn(443)
	before.Protocol, before.CertificateARN = model.TLS, "arn:aws:acm:eu-west-1:111122223333:certificate/old"
	before.Tags = model.Tags{"dropped": "1", model.TagAutoModeCluster: "prod"}
	before.HealthCheck = model.HealthCheck{Path: "/healthz", IntervalSeconds: 5}
	first := a.bind(arn, before)

	after := before
	after.Service, after.CertificateARN = gateway, "arn:aws:acm:eu-west-1:111122223333:certificate/new"
	after.Tags, after.HealthCheck = nil, model.HealthCheck{}
	after.Attributes = map[string]string{"proxy_protocol_v2.enabled": "true"}
	second := a.rebind(idOn(before, arn), after, before.Tags)

	equal(t, first.Listener.ARN, second.Listener.ARN)
	equal(t, first.Group.ARN, second.Group.ARN)
	equal(t, after.CertificateARN, a.Account().ListenersOf(string(arn))[443].CertificateARN)
	equal(t, model.Tags{model.TagBoundService: gateway.String()}, second.Group.Tags)
	equal(t, model.HealthCheck{}.WithDefaults(), second.Group.HealthCheck)
	attributes, err := a.client.GroupAttributes(a.ctx, second.Group.ARN)
	check.Must(t, err)
	equal(t, "true", attributes["proxy_protocol_v2.enabled"])

	mark := a.Journal.Len()
	a.rebind(idOn(before, arn), after, nil)
	equal(t, nil, a.writesSince(mark))
}

func TestBindingRefusals(t *testing.T) {
	a := newAccount(t)
	own, spec := a.create(a.spec("")), bindingOn(443)
	a.bind(own, spec)
	check := func(arn model.ARN) func() error {
		return func() error {
			_, err := binding.Check(a.ctx, a.client.Client, binding.ID{LoadBalancer: model.Reference{ARN: arn}, Port: 443}, spec, snapshot.Shared)
			return err
		}
	}

	a.refuses(check(own), "dns/coredns", "import {", string(own)+":443")
	a.refuses(check(a.seed("by-hand", a.spec(""), nil)), "Port in use")
	equal(t, false, a.refuses(check(a.seedForGateway(a.spec(""))), gateway.String(), "without lend_to").Live)
	a.refuses(check(a.seed(gatewayService(nil).CloudName(), a.spec(""), nil)), "cloud-provider-aws")
}

func TestListenerThatTakesThePortFirstIsLeftAlone(t *testing.T) {
	a := newAccount(t)
	arn, spec := a.create(a.spec("")), bindingOn(53)
	lb := a.live(arn)
	group, err := binding.EnsureGroup(a.ctx, a.client.Client, binding.GroupRequest{Name: spec.GroupName(arn), VPCID: lb.VPCID, Spec: spec})
	check.Must(t, err)
	a.Before(awsapi.Match{Action: "CreateListener"}, func(awsapi.Request) {
		a.byHand(func(account *awsapi.Account) error { return account.Forward(lb, 53) })
	})

	_, err = binding.EnsureListener(a.ctx, a.client.Client, idOn(spec, arn), spec, group.ARN)
	wantRefusal(t, err, "Port in use")
	check.Must(t, binding.Unbind(a.ctx, a.client.Client, idOn(spec, arn)))
	equal(t, 1, len(a.Account().ListenersOf(string(arn))))
	equal(t, nil, a.Account().TargetGroupNamed(group.Name))
}

func TestUnbindYieldsToAnotherListenerOnItsTargetGroup(t *testing.T) {
	a := newAccount(t)
	arn, spec := a.create(a.spec("")), bindingOn(53)
	bound := a.bind(arn, spec)
	a.byHand(func(account *awsapi.Account) error {
		_, err := account.CreateListener(awsapi.Listener{LoadBalancerARN: string(arn), Port: 5353, Protocol: "TCP", TargetGroupARN: string(bound.Group.ARN)})
		return err
	})
	a.refuses(func() error { return binding.Unbind(a.ctx, a.client.Client, idOn(spec, arn)) }, "port 5353")
}

func TestUnbindAfterTheLoadBalancerIsGone(t *testing.T) {
	a := newAccount(t)
	arn, spec := a.create(a.spec("")), bindingOn(53)
	a.bind(arn, spec)
	check.Must(t, a.Do(journal.Test, func(account *awsapi.Account) error { return account.DeleteLoadBalancer(string(arn)) }))

	check.Must(t, binding.Unbind(a.ctx, a.client.Client, idOn(spec, arn)))
	equal(t, 0, len(a.Account().TargetGroups))
}

func TestListenerRepointedWhileItsGroupIsReadIsNotDeleted(t *testing.T) {
	a := newAccount(t)
	arn, spec := a.create(a.spec("")), bindingOn(53)
	bound, lb := a.bind(arn, spec), a.live(arn)
	a.Before(awsapi.Match{Action: "DescribeTargetGroups"}, func(awsapi.Request) {
		a.byHand(func(account *awsapi.Account) error {
			theirs, err := account.CreateTargetGroup(awsapi.TargetGroup{Name: "theirs", VPCID: lb.VPCID, Protocol: "TCP", Port: 53})
			for i := range account.Listeners {
				account.Listeners[i].TargetGroupARN = theirs.ARN
			}
			return err
		})
	})

	check.Must(t, binding.Unbind(a.ctx, a.client.Client, idOn(spec, arn)))
	equal(t, string(bound.Listener.ARN), a.Account().ListenersOf(string(arn))[53].ARN)
}

func TestBindingsTakeTurnsAtAPortHoweverTheyNameTheLoadBalancer(t *testing.T) {
	a := newAccount(t)
	arn := a.create(a.spec(""))
	byARN, byName := idOn(bindingOn(53), arn), binding.ID{LoadBalancer: model.Reference{DNSName: a.live(arn).DNSName}, Port: 53}
	var turns binding.Turns
	first, err := turns.Await(a.ctx, a.client.Client, byName)
	check.Must(t, err)
	first.Created(byARN.GroupName)

	impatient, cancel := context.WithTimeout(a.ctx, 50*time.Millisecond)
	defer cancel()
	_, err = turns.Await(impatient, a.client.Client, byARN)
	check.Fails(t, err, "another binding on port 53")
	_, err = turns.Await(a.ctx, a.client.Client, idOn(bindingOn(54), arn))
	check.Must(t, err)

	first.End()
	second, err := turns.Await(a.ctx, a.client.Client, byARN)
	check.Must(t, err)
	equal(t, true, second.TakenOver(byARN.GroupName))
}
