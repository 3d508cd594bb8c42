package sweep_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scopetest"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const allocationsAnnotation = "service.beta.kubernetes.io/aws-load-balancer-eip-allocations"

// serveOnElasticIP serves a new Service on a new Elastic IP that it asks for.
func (v *vpc) serveOnElasticIP(name string) stack {
	svc, allocation := v.cluster.NewService(name), v.AllocateAddress("").AllocationID
	svc.Annotations[allocationsAnnotation] = allocation
	return v.admit(v.build(svc, awsapi.LoadBalancer{
		Name: svc.CloudName(), Tags: awsapi.CloudProviderTags(awsapi.ClusterName, name),
		Mappings: []awsapi.Mapping{{SubnetID: v.Network.Public[0].ID, AllocationID: allocation}},
	}))
}

func TestAWSOwnersAndImports(t *testing.T) {
	v := newVPC(t)
	chosen, fixed, classic := v.serveByTags("shop/web"), v.serveOnElasticIP("shop/fixed"), v.serveClassic("shop/classic")
	dead, ingress := v.lose(v.serveByUID("shop/old")), v.serveIngress()
	stray := v.build(workload.Service{}, awsapi.LoadBalancer{Name: "stray"})
	v.build(workload.Service{}, awsapi.LoadBalancer{Name: "legacy"})
	v.build(workload.Service{}, awsapi.LoadBalancer{Name: "edge", Tags: awsapi.Tags{"lbfrontend-load-balancer": "1"}})
	v.build(workload.Service{}, awsapi.LoadBalancer{Name: "theirs", Tags: awsapi.ControllerTags("staging", "shop/web")})

	inv := v.inventory(scopetest.IgnoreName(ownership.LoadBalancer, "legacy"))

	got := map[string]string{}
	for _, f := range inv.Frontends {
		got[f.Name] = fmt.Sprint(f.Owner, " ", f.Services, " ", f.Orphaned)
	}
	check.Equal(t, got, map[string]string{
		chosen.name: "controller [shop/web] false", fixed.name: "controller [shop/fixed] false", classic.name: "controller [shop/classic] false",
		dead.name: "controller [] true", ingress.name: "controller [] false",
		"stray": "unmanaged [] false", "legacy": "ignored [] false", "edge": "terraform [] false",
	})
	check.Equal(t, inv.Doubts, nil)
	check.Equal(t, scopetest.ImportIDs(t, inv.ImportBlocks()), map[string]string{
		"lbfrontend_aws_service_frontend.shop_web":  "prod/shop/web",
		"lbfrontend_aws_service_frontend.shop_site": "prod/ingress/shop/site",
		"lbfrontend_aws_load_balancer.shop_fixed":   fixed.id,
		"lbfrontend_aws_load_balancer.stray":        stray.id,
	})
}

func TestAWSFindings(t *testing.T) {
	asker := func(v *vpc, allocation string) {
		svc := v.cluster.NewService("shop/new")
		svc.Annotations[allocationsAnnotation] = allocation
		v.cluster.Put(svc)
	}
	const first = "a0000000100004000800000000000000"
	for name, c := range map[string]struct {
		arrange     func(v *vpc, web stack)
		want        []string
		causeOrCure string
	}{
		"none for a Service on its Elastic IP": {func(*vpc, stack) {}, nil, ""},
		"none while its status trails": {func(v *vpc, web stack) {
			web.Hostnames = nil
			v.cluster.Put(web.Service)
		}, nil, ""},
		"addresses that AWS chose": {func(v *vpc, _ stack) { v.serveByTags("shop/api") }, []string{"unprotected shop/api"}, "lbfrontend_aws_binding"},
		"an edited annotation": {func(v *vpc, web stack) {
			web.Annotations[allocationsAnnotation] = v.AllocateAddress("").AllocationID
		}, []string{"address_mismatch shop/web"}, "only when it creates"},
		"an address that another has": {
			func(v *vpc, web stack) { asker(v, web.Annotations[allocationsAnnotation]) }, []string{"address_conflict shop/new"}, "Free the address",
		},
		"a load balancer that was deleted": {func(v *vpc, web stack) {
			v.do(journal.Test, func(a *awsapi.Account) error { return a.DeleteLoadBalancer(web.id) })
		}, []string{"dead_address shop/web", "address_mismatch shop/web"}, "Change any annotation"},
		"an address that a dead Service has": {func(v *vpc, web stack) {
			asker(v, v.lose(web).Annotations[allocationsAnnotation])
			v.do(journal.Controller, func(a *awsapi.Account) error {
				return errors.Join(a.DeleteListener(a.ListenersOf(web.id)[80].ARN), a.DeleteTargetGroup(web.targetGroup))
			})
		}, []string{"address_conflict shop/new", "stuck_address " + first, "orphan " + first}, "Its Elastic IPs stay"},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVPC(t)
			c.arrange(v, v.serveOnElasticIP("shop/web"))
			inv := v.inventory(nil)
			check.Equal(t, scopetest.Findings(inv), c.want)
			check.Contains(t, strings.Join(strings.Fields(inv.Summary()), " "), c.causeOrCure)
		})
	}
}

func TestAWSBlockers(t *testing.T) {
	v := newVPC(t)
	v.SetPageSize(1)
	v.SetLags(awsapi.Lags{Release: time.Hour})
	v.cluster.Fail(fakecluster.ErrRefused)
	lent := awsapi.ControllerTags(awsapi.ClusterName, "shop/soon")
	lent["lbfrontend-load-balancer"] = "1"
	v.build(workload.Service{}, awsapi.LoadBalancer{Name: "lent", Tags: lent})
	v.build(workload.Service{}, awsapi.LoadBalancer{Name: "edge"})
	v.build(workload.Service{}, awsapi.LoadBalancer{Name: "theirs", Tags: awsapi.ControllerTags("staging", "shop/web")})
	scopetest.WantBlockers(t, v.blockers(nil), "")

	network, classic, ingress := v.serveByTags("shop/web"), v.serveClassic("shop/classic"), v.serveIngress()
	scopetest.WantBlockers(t, v.blockers(nil), "load_balancer load_balancer load_balancer target_group target_group security_group security_group")
	scopetest.WantBlockers(t, v.blockers(scopetest.IgnoreName(ownership.LoadBalancer, "k8s-*")), "load_balancer security_group")

	v.do(journal.Controller, func(a *awsapi.Account) error {
		a.DeleteClassic(classic.id)
		return errors.Join(a.DeleteLoadBalancer(network.id), a.DeleteLoadBalancer(ingress.id),
			a.DeleteTargetGroup(network.targetGroup), a.DeleteTargetGroup(ingress.targetGroup))
	})
	groups := scopetest.IgnoreName(ownership.SecurityGroup, "k8s-*")
	scopetest.WantBlockers(t, v.blockers(groups), "network_interface network_interface network_interface network_interface")

	v.Advance(2 * time.Hour)
	scopetest.WantBlockers(t, v.blockers(groups), "")
}
