package aws_test

import (
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func TestAddressThatAPendingServiceAsksForIsNotTaken(t *testing.T) {
	a := newAccount(t)
	one, two, private := a.spec("203.0.113.10"), a.spec("203.0.113.10", "203.0.113.11"), a.spec("10.0.10.200")
	arn := a.create(one)
	a.cluster.Has(gatewayService(map[string]string{model.AnnotationAllocations: "eipalloc-other, " + a.allocation("203.0.113.11")}))
	refused := a.refuses(func() error { return a.update(arn, two, one) }, gateway.String(), "203.0.113.11")
	equal(t, two.Mappings[1].ElasticArgument(), refused.Argument)
	equal(t, true, refused.Live)

	private.Name = "private"
	a.cluster.Has(gatewayService(map[string]string{model.AnnotationSubnets: private.Mappings[0].SubnetID, model.AnnotationPrivateIPs: " 10.0.10.200"}))
	a.refusesCreate(private, gateway.String(), "10.0.10.200")
	a.cluster.Has(gatewayService(map[string]string{model.AnnotationSubnets: "subnet-of-another-vpc", model.AnnotationPrivateIPs: "10.0.10.200"}))
	a.create(private)
}

func TestAnnotationsThatNoControllerWillActOnHoldNothingUp(t *testing.T) {
	for name, arrange := range map[string]func(*account, *workload.Service, *edit.Spec){
		"ClusterIP":    func(_ *account, svc *workload.Service, _ *edit.Spec) { svc.Type = workload.ClusterIP },
		"terminating":  func(_ *account, svc *workload.Service, _ *edit.Spec) { svc.Terminating = true },
		"the borrower": func(_ *account, _ *workload.Service, spec *edit.Spec) { *spec = lent(*spec) },
		"served elsewhere": func(a *account, svc *workload.Service, _ *edit.Spec) {
			svc.Hostnames = []string{a.live(a.seedForGateway(a.spec(""))).DNSName}
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			spec, svc := a.spec("203.0.113.10"), gatewayService(map[string]string{model.AnnotationAllocations: a.allocation("203.0.113.10")})
			arrange(a, &svc, &spec)
			a.cluster.Has(svc)
			a.wantAddresses(a.create(spec), "203.0.113.10")
		})
	}
}

func TestCreateWaitsForThePendingServicesLoadBalancerAndAdoptsIt(t *testing.T) {
	a := newAccount(t)
	spec := a.spec("203.0.113.10")
	a.cluster.Has(gatewayService(map[string]string{model.AnnotationAllocations: a.allocation("203.0.113.10")}))
	a.client.ArrivalTime = time.Hour
	a.Before(awsapi.Match{Action: "DescribeAddresses", Skip: 1}, func(awsapi.Request) { a.seedForGateway(spec) })

	equal(t, "k8s-istiosys-gateway-0123456789", a.create(spec).Name())
	equal(t, nil, a.writesSince(0))
}
