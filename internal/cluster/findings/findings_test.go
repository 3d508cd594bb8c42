package findings_test

import (
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/findings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scopetest"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func TestKubernetesFindings(t *testing.T) {
	metalLB, err := dialect.BareMetal().Parse("metallb")
	check.Must(t, err)
	const one, two = "192.168.2.1", "192.168.2.2"
	service := func(name, asks string, port int32, served ...string) findings.Service {
		svc := workload.Service{Name: fakecluster.Name(name), Type: workload.LoadBalancer, Addresses: scopetest.Addresses(served...), Ports: []workload.Port{{Protocol: workload.TCP, Number: port}}}
		if asks != "" {
			svc.Annotations = map[string]string{"metallb.io/loadBalancerIPs": asks}
		}
		return findings.Service{Live: &cluster.Live{Service: svc}, Dialect: metalLB}
	}
	type services = []findings.Service
	for name, c := range map[string]struct {
		services  services
		namespace string
		ignore    ownership.IgnoreRules
		want      []string
	}{
		"served as asked":           {services: services{service("a/web", one, 80, one)}},
		"sharing on other ports":    {services: services{service("a/web", one, 80, one), service("b/dns", one, 53, one)}},
		"asking for nothing":        {services: services{service("a/web", "", 80, one)}, want: []string{"unprotected a/web"}},
		"served elsewhere":          {services: services{service("a/web", one, 80, two)}, want: []string{"address_mismatch a/web"}},
		"pending":                   {services: services{service("a/web", one, 80)}, want: []string{"address_mismatch a/web"}},
		"ignored":                   {services: services{service("a/web", one, 80)}, ignore: scopetest.IgnoreName(ownership.Frontend, "a/*")},
		"on another's address":      {services: services{service("a/web", one, 80, one), service("b/dns", one, 53)}, want: []string{"address_conflict b/dns"}},
		"both on one port":          {services: services{service("a/web", one, 80, one), service("b/web", one, 80, one)}, want: []string{"address_conflict a/web", "address_conflict b/web"}},
		"held in another namespace": {services: services{service("a/web", "", 80, one), service("b/web", one, 80)}, namespace: "b", want: []string{"address_conflict b/web"}},
	} {
		t.Run(name, func(t *testing.T) {
			check.Equal(t, scopetest.Findings(findings.Of(c.services, c.namespace, c.ignore)), c.want)
		})
	}
}
