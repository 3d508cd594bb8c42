package aws_test

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/nlb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func TestRefreshOfTwentyLoadBalancersSharesItsReads(t *testing.T) {
	for name, add := range map[string]func(a *account, i int) model.ARN{
		"bound, on addresses that AWS chose": func(a *account, i int) model.ARN {
			spec := a.spec("")
			spec.Name = fmt.Sprint("edge-", i)
			arn := a.create(spec)
			a.bind(arn, bindingOn(443))
			return arn
		},
		"the cloud provider's": func(a *account, i int) model.ARN {
			return a.seed(fmt.Sprintf("a%031x", i), a.spec(fmt.Sprint("203.0.113.", i+1)), awsapi.CloudProviderTags("prod", fmt.Sprint("ns/s", i)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			var arns []model.ARN
			for i := range 20 {
				arns = append(arns, add(a, i))
			}
			a.restart()
			mark := a.Journal.Len()
			var refreshes errgroup.Group
			for _, arn := range arns {
				refreshes.Go(func() error {
					lb, err := nlb.Refresh(a.ctx, a.client.Client, model.Reference{ARN: arn}, edit.Spec{}, model.Origin{})
					if err != nil {
						return err
					}
					seen, err := nlb.Observe(a.ctx, a.client.Client, lb, a.request(edit.Spec{}, edit.Spec{}), snapshot.Shared)
					if err == nil && (len(seen.Services) != 1 || len(seen.Served.Addresses()) != 1) {
						err = fmt.Errorf("%s has the Services %v and the addresses %v", lb.Name, seen.Services, seen.Served.Addresses())
					}
					return err
				})
			}
			check.Must(t, refreshes.Wait())
			if requests := a.Journal.Len() - mark; requests > 25 {
				t.Errorf("%d requests, want at most 25", requests)
			}
		})
	}
}

func TestListIsPagedAndSurvivesAVanishingLoadBalancer(t *testing.T) {
	a := newAccount(t)
	var arns []model.ARN
	for i := range 23 {
		arns = append(arns, a.seed(fmt.Sprintf("lb-%02d", i), a.spec(""), awsapi.Tags{"number": fmt.Sprint(i)}))
	}
	a.SetPageSize(7)
	a.Before(awsapi.Match{Action: "DescribeTags"}, func(awsapi.Request) {
		a.byHand(func(account *awsapi.Account) error { return account.DeleteLoadBalancer(string(arns[5])) })
	})

	all, err := a.client.NetworkLoadBalancers(a.ctx, snapshot.Fresh)
	check.Must(t, err)
	equal(t, 22, len(all))
	equal(t, model.Tags{"number": "6"}, all[5].Tags)
	equal(t, model.Tags{"number": "22"}, all[21].Tags)

	a.byHand(func(account *awsapi.Account) error { return account.DeleteLoadBalancer(string(arns[6])) })
	if _, err := a.client.LoadBalancer(a.ctx, model.Reference{ARN: arns[6]}, snapshot.Shared); !errors.Is(err, api.ErrNotFound) {
		t.Errorf("after it vanished from the shared list: %v", err)
	}
}

func TestAbsenceIsConfirmed(t *testing.T) {
	a := newAccount(t)
	_, err := a.client.NetworkLoadBalancers(a.ctx, snapshot.Shared)
	check.Must(t, err)
	arn := a.seedForGateway(a.spec(""))
	a.Inject(awsapi.Fault{Trouble: awsapi.NotFound, Times: 4})

	lb, err := a.client.LoadBalancer(a.ctx, model.Reference{ARN: arn}, snapshot.Shared)
	check.Must(t, err)
	equal(t, arn, lb.ARN)
}

func TestAnotherRegionIsNotTakenForGone(t *testing.T) {
	a := newAccount(t)
	ref, err := model.ParseReference("arn:aws:elasticloadbalancing:us-east-1:111122223333:loadbalancer/net/edge/0123456789abcdef")
	check.Must(t, err)
	_, err = nlb.Refresh(a.ctx, a.client.Client, ref, edit.Spec{}, model.Origin{})
	wantRefusal(t, err, "us-east-1", awsapi.Region)
	if errors.Is(err, api.ErrNotFound) {
		t.Error("the load balancer counts as gone")
	}
}

func TestFind(t *testing.T) {
	a := newAccount(t)
	fixed := a.seedForGateway(a.spec("203.0.113.10"))
	chosen := a.seed("auto", a.spec(""), awsapi.AutoModeTags("staging", gateway.String()))
	own := a.create(a.spec(""))
	a.bind(own, bindingOn(53))
	byDNSName, err := model.ParseReference(a.live(own).DNSName)
	check.Must(t, err)

	for want, selectors := range map[model.ARN][]find.Query{
		fixed:  {{Cluster: "prod", Workload: workload.ServiceRef(gateway)}, {Address: netip.MustParseAddr("203.0.113.10")}},
		chosen: {{Cluster: "staging", Workload: workload.ServiceRef(gateway)}, {Address: netip.MustParseAddr(a.Account().PublicIPs(string(chosen))[a.subnet(0)])}},
		own:    {{Name: "EDGE"}, {Reference: byDNSName}, {Workload: workload.ServiceRef(boundService), Bindings: true}},
	} {
		for _, query := range selectors {
			lb, err := find.LoadBalancer(a.ctx, a.client.Client, query, snapshot.Fresh)
			check.Must(t, err)
			equal(t, want, lb.ARN)
			equal(t, 1, len(lb.Listeners))
		}
	}

	_, err = find.LoadBalancer(a.ctx, a.client.Client, find.Query{Workload: workload.ServiceRef(gateway)}, snapshot.Shared)
	wantRefusal(t, err, "More than one", string(fixed), string(chosen))
	_, err = find.LoadBalancer(a.ctx, a.client.Client, find.Query{Cluster: "prdo", Workload: workload.ServiceRef(gateway)}, snapshot.Shared)
	wantRefusal(t, err, "not found", "Check the cluster name")
}

func TestServiceFrontendGoesByTheHostnameInAnyCase(t *testing.T) {
	a := newAccount(t)
	arn := a.seed("Edge", a.spec("203.0.113.11", "203.0.113.10"), awsapi.ControllerTags("prod", gateway.String()))
	svc := gatewayService(nil)
	if _, _, err := find.ServiceFrontend(a.ctx, a.client.Client, svc, snapshot.Fresh); !errors.Is(err, api.ErrNotFound) {
		t.Errorf("with no hostname: %v", err)
	}

	svc.Hostnames = []string{model.HostOf(a.live(arn).DNSName)}
	_, addresses, err := find.ServiceFrontend(a.ctx, a.client.Client, svc, snapshot.Fresh)
	check.Must(t, err)
	equal(t, []string{"203.0.113.10", "203.0.113.11"}, address.Strings(addresses))
}

func TestAwaitWaitsForEveryPort(t *testing.T) {
	a := newAccount(t)
	arn := a.seedForGateway(a.spec(""))
	svc := gatewayService(nil)
	svc.Ports = append(svc.Ports, workload.Port{Number: 80})
	a.cluster.Has(svc)
	lb := a.live(arn)
	a.Before(awsapi.Match{Action: "DescribeListeners", Skip: 2}, func(awsapi.Request) {
		_ = a.Do(journal.Controller, func(account *awsapi.Account) error { return account.Forward(lb, 80) })
	})

	found, err := find.Await(a.ctx, a.client.Client, find.Query{Cluster: "prod", Workload: workload.ServiceRef(gateway)}, a.cluster)
	check.Must(t, err)
	equal(t, 2, len(found.Listeners))
}

func TestAwaitDoesNotTakeTheLoadBalancerOfANamesake(t *testing.T) {
	a := newAccount(t)
	a.seed(fmt.Sprintf("a%031x", 7), a.spec(""), awsapi.CloudProviderTags("prod", gateway.String()))
	a.cluster.Has(gatewayService(nil))

	ctx := a.cancelledAt(awsapi.Match{Action: "DescribeLoadBalancers", Skip: 2})
	_, err := find.Await(ctx, a.client.Client, find.Query{Cluster: "prod", Workload: workload.ServiceRef(gateway)}, a.cluster)
	check.Fails(t, err, "an earlier Service of the same name")
}

// cancelledAt returns a context that ends as the first matching request arrives.
func (a *account) cancelledAt(match awsapi.Match) context.Context {
	ctx, cancel := context.WithCancel(a.ctx)
	a.t.Cleanup(cancel)
	a.Before(match, func(awsapi.Request) { cancel() })
	return ctx
}

// lagUntil holds back the stand-in's lags until the matching request arrives.
func (a *account) lagUntil(match awsapi.Match, lags awsapi.Lags) {
	a.SetLags(lags)
	a.Before(match, func(awsapi.Request) { a.Advance(max(lags.Visible, lags.Provisioning, lags.Release) + time.Second) })
}
