package dialect

import (
	"context"
	"net/netip"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// world is a subscription.
type world struct {
	publicIPs texts // "group/name" by address; nil for no access
}

type texts = map[string]string

func live(svc workload.Service) *cluster.Live {
	svc.Name, svc.Families = workload.Name{Namespace: "apps", Name: "web"}, []address.Family{address.IPv4}
	return &cluster.Live{Service: svc}
}

func annotated(annotations texts) *cluster.Live {
	return live(workload.Service{Annotations: annotations})
}
func (w world) PublicIP(_ context.Context, _ dialect.Sources, addr netip.Addr) (name, group string, err error) {
	if w.publicIPs == nil {
		return "", "", ErrNoCloudAccess
	}
	group, name, _ = strings.Cut(w.publicIPs[addr.String()], "/")
	return name, group, nil
}

func (world) CheckMove(context.Context, dialect.Sources, workload.Service, []netip.Addr) error {
	return ErrNoCloudAccess
}

func (world) DeadAddresses(context.Context, dialect.Sources, workload.Service) ([]netip.Addr, error) {
	return nil, ErrNoCloudAccess
}

func (world) PerishableAddresses(context.Context, dialect.Sources, workload.Service) ([]netip.Addr, error) {
	return nil, ErrNoCloudAccess
}

func TestOnAzureARequestForOneFamilyMayNotCostTheOther(t *testing.T) {
	subscription := world{publicIPs: texts{"192.0.2.1": "nodes/a", "2001:db8::1": "nodes/b", "192.0.2.2": "NODES/c", "192.0.2.3": "edge/d", "2001:db8::3": "edge/e"}}
	svc := live(workload.Service{Addresses: dialect.Listed("192.0.2.1,2001:db8::1")})
	for request, refused := range map[string]bool{"192.0.2.2": false, "192.0.2.3": true, "10.0.0.9": true, "192.0.2.3,2001:db8::3": false} {
		if err := (controller{cloud: subscription}).Check(t.Context(), dialect.Sources{}, svc, dialect.Request{Addresses: dialect.Listed(request)}); (err != nil) != refused {
			t.Errorf("%s: got %v", request, err)
		}
	}
}

func TestAzureSubnetsAsPeopleGiveThem(t *testing.T) {
	const network = "/subscriptions/s/resourceGroups/subnets/providers/Microsoft.Network/virtualNetworks/vnet"
	for text, want := range map[string]string{
		"Front-1":                     "Front-1",
		network + "/subnets/Front-1/": "Front-1",
		network + "/SUBNETS/Front-1":  "Front-1",
		"https://portal.azure.com/#@tenant/resource" + network + "/subnets/Front-1/overview": "Front-1",
		network:       "",
		"10.0.0.0/24": "",
	} {
		got, err := (controller{cloud: world{}}).Annotations(t.Context(), dialect.Sources{}, dialect.Request{Addresses: dialect.Listed("10.0.0.9")}, dialect.Hints{SubnetIDs: []string{text}})
		if got[model.AnnotationSubnet] != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestAzureLeavesOutAddressesThatWereNotAskedOfIt(t *testing.T) {
	svc := live(workload.Service{Addresses: dialect.Listed("192.0.2.1,192.0.2.2,2001:db8::1"), Annotations: texts{model.AnnotationAdditional: "192.0.2.2"}})
	served, err := (controller{cloud: world{}}).Served(t.Context(), dialect.Sources{}, svc)
	if err != nil || address.Phrase((controller{cloud: world{}}).Traits().Concerning(dialect.Listed("192.0.2.1"), served)) != "192.0.2.1" {
		t.Errorf("got %v, %v", served, err)
	}
}

func TestTranslate(t *testing.T) {
	subscription := world{publicIPs: texts{"192.0.2.1": "edge/ingress"}}
	for name, test := range map[string]struct {
		world   world
		svc     *cluster.Live
		address string
		want    texts
	}{
		"a public IP":             {subscription, annotated(nil), "192.0.2.1", texts{model.AnnotationIPv4: "192.0.2.1", model.AnnotationResourceGroup: "edge"}},
		"its group in other case": {subscription, annotated(texts{model.AnnotationResourceGroup: "EDGE", model.AnnotationPublicIPName: "ingress"}), "192.0.2.1", texts{model.AnnotationIPv4: "192.0.2.1", model.AnnotationResourceGroup: "EDGE"}},
		"keys that would beat it": {subscription, annotated(texts{model.AnnotationPublicIPName: "old", model.AnnotationInternal: "true"}), "192.0.2.1",
			texts{model.AnnotationIPv4: "192.0.2.1", model.AnnotationResourceGroup: "edge", model.AnnotationPublicIPName: "", model.AnnotationInternal: "false"}},
		"a rival name, while served": {subscription, live(workload.Service{Addresses: dialect.Listed("192.0.2.1"), Annotations: texts{model.AnnotationPublicIPName: "old", model.AnnotationPrefixID: "p"}}), "192.0.2.1",
			texts{model.AnnotationIPv4: "192.0.2.1", model.AnnotationResourceGroup: "edge", model.AnnotationPublicIPName: ""}},
		"served at an unreadable IP": {subscription, live(workload.Service{Addresses: dialect.Listed("192.0.2.7"), Annotations: texts{model.AnnotationPublicIPName: "hidden"}}), "192.0.2.7",
			texts{model.AnnotationIPv4: "192.0.2.7"}},
		"internal in other case":                       {subscription, annotated(texts{model.AnnotationInternal: "True"}), "10.0.0.9", texts{model.AnnotationIPv4: "10.0.0.9", model.AnnotationInternal: "true"}},
		"no access to Azure":                           {world{}, annotated(nil), "2001:db8::1", texts{model.AnnotationIPv6: "2001:db8::1"}},
		"a private address":                            {subscription, annotated(nil), "10.0.0.9", texts{model.AnnotationIPv4: "10.0.0.9", model.AnnotationInternal: "true"}},
		"a network in public space":                    {subscription, annotated(texts{model.AnnotationInternal: "true"}), "198.51.100.9", texts{model.AnnotationIPv4: "198.51.100.9", model.AnnotationInternal: "true"}},
		"a chart's spelling":                           {world{}, annotated(texts{model.AnnotationIPv6: "FD00::A", model.AnnotationInternal: "true"}), "fd00::a", texts{model.AnnotationIPv6: "FD00::A", model.AnnotationInternal: "true"}},
		"a spelling that the controller does not read": {world{}, annotated(texts{model.AnnotationIPv6: "fd00:0::a"}), "fd00::a", texts{model.AnnotationIPv6: "fd00::a", model.AnnotationInternal: "true"}},
	} {
		fields, err := (controller{cloud: test.world}).Translate(t.Context(), dialect.Sources{}, test.svc, dialect.Request{Addresses: dialect.Listed(test.address)})
		check.Must(t, err)
		check.Same(t, name, fields.Annotations(), test.want)
	}
}

func TestAChoiceOfLoadBalancerIsRefusedHoweverItIsWritten(t *testing.T) {
	for key, value := range (texts{annotationConfigurations: "", strings.ToUpper(annotationConfigurations): "second"}) {
		err := (controller{cloud: world{}}).Check(t.Context(), dialect.Sources{}, annotated(texts{key: value}), dialect.Request{Addresses: dialect.Listed("10.0.0.9")})
		check.Fails(t, err, key, "Remove the annotation")
	}
}
