package inventory_test

import (
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func TestKubernetesFindings(t *testing.T) {
	metalLB, err := dialect.BareMetal().Parse("metallb")
	check.Must(t, err)
	const one, two = "192.168.2.1", "192.168.2.2"
	tenant := func(name, asks string, port int32, served ...string) inventory.Tenant {
		svc := workload.Service{Name: fakecluster.Name(name), Type: workload.LoadBalancer, Addresses: addresses(served...), Ports: []workload.Port{{Protocol: workload.TCP, Number: port}}}
		if asks != "" {
			svc.Annotations = map[string]string{"metallb.io/loadBalancerIPs": asks}
		}
		return inventory.Tenant{Live: &cluster.Live{Service: svc}, Dialect: metalLB}
	}
	type tenants = []inventory.Tenant
	for name, c := range map[string]struct {
		tenants   tenants
		namespace string
		ignore    ownership.IgnoreRules
		want      []string
	}{
		"served as asked":           {tenants: tenants{tenant("a/web", one, 80, one)}},
		"sharing on other ports":    {tenants: tenants{tenant("a/web", one, 80, one), tenant("b/dns", one, 53, one)}},
		"asking for nothing":        {tenants: tenants{tenant("a/web", "", 80, one)}, want: []string{"unprotected a/web"}},
		"served elsewhere":          {tenants: tenants{tenant("a/web", one, 80, two)}, want: []string{"address_mismatch a/web"}},
		"pending":                   {tenants: tenants{tenant("a/web", one, 80)}, want: []string{"address_mismatch a/web"}},
		"ignored":                   {tenants: tenants{tenant("a/web", one, 80)}, ignore: ignoreName(ownership.Frontend, "a/*")},
		"on another's address":      {tenants: tenants{tenant("a/web", one, 80, one), tenant("b/dns", one, 53)}, want: []string{"address_conflict b/dns"}},
		"both on one port":          {tenants: tenants{tenant("a/web", one, 80, one), tenant("b/web", one, 80, one)}, want: []string{"address_conflict a/web", "address_conflict b/web"}},
		"held in another namespace": {tenants: tenants{tenant("a/web", "", 80, one), tenant("b/web", one, 80)}, namespace: "b", want: []string{"address_conflict b/web"}},
	} {
		t.Run(name, func(t *testing.T) {
			check.Equal(t, findings(inventory.Kubernetes(c.tenants, c.namespace, c.ignore)), c.want)
		})
	}
}
