package dialect

import (
	"context"
	"encoding/json"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

type texts = map[string]string

// world is a cluster's surroundings, and an Azure subscription's public IPs.
type world struct {
	services  []*cluster.Live
	config    texts
	poolsErr  error
	pools     texts // one pool's spec, by API version
	nodes     []service.Node
	publicIPs texts // "group/name" by address; nil for no access
}

func (w world) sources() Sources { return Sources{Cluster: w, Azure: w} }

func (w world) Visible(context.Context, string, snapshot.Freshness) ([]*cluster.Live, error) {
	return w.services, nil
}

func (w world) ConfigMap(context.Context, string, string, snapshot.Freshness) (map[string]string, error) {
	return w.config, w.poolsErr
}

func (w world) Customs(_ context.Context, resource cluster.Resource, _ snapshot.Freshness) ([]cluster.Custom, error) {
	if w.poolsErr != nil {
		return nil, w.poolsErr
	}
	if spec, served := w.pools[resource.Version]; served {
		return []cluster.Custom{{Name: "only", Spec: json.RawMessage(spec)}}, nil
	}
	return nil, apierrors.NewNotFound(resource.GroupResource(), "")
}

func (w world) Nodes(context.Context) ([]service.Node, error) { return w.nodes, nil }

func (w world) PublicIP(_ context.Context, addr netip.Addr, _ snapshot.Freshness) (name, group string, err error) {
	if w.publicIPs == nil {
		return "", "", ErrNoCloudAccess
	}
	group, name, _ = strings.Cut(w.publicIPs[addr.String()], "/")
	return name, group, nil
}

func (world) CheckMove(context.Context, service.Service, []netip.Addr, snapshot.Freshness) error {
	return ErrNoCloudAccess
}

func (world) DeadAddresses(context.Context, service.Service, snapshot.Freshness) ([]netip.Addr, error) {
	return nil, ErrNoCloudAccess
}

func (world) PerishableAddresses(context.Context, service.Service, snapshot.Freshness) ([]netip.Addr, error) {
	return nil, ErrNoCloudAccess
}

func live(svc service.Service) *cluster.Live {
	svc.Name, svc.Families = service.Name{Namespace: "apps", Name: "web"}, []address.Family{address.IPv4}
	return &cluster.Live{Service: svc}
}

func annotated(annotations texts) *cluster.Live {
	return live(service.Service{Annotations: annotations})
}

func TestDetect(t *testing.T) {
	azureNodes := world{nodes: []service.Node{{ProviderID: "azure:///subscriptions/s"}}}
	written := annotated(texts{"metallb.io/address-pool": "p", azureInternal: "true"})
	written.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "cilium-operator-lb-ipam"}}
	for _, test := range []struct {
		want string
		svc  *cluster.Live
	}{
		{"kube-vip", live(service.Service{Class: "kube-vip.io/kube-vip-class", Annotations: texts{metalLBNew + metalLBReceipt: "p"}})},
		{"kube-vip", live(service.Service{Labels: texts{"implementation": "kube-vip"}})},
		{"cilium", live(service.Service{Class: "io.cilium/l2-announcer"})},
		{"cilium", written},
		{"metallb", annotated(texts{metalLBOld + metalLBReceipt: "p", awsPrefix + "type": "nlb"})},
		{"metallb", live(service.Service{Class: "example.com/edge", Annotations: texts{metalLBNew + metalLBPool: "p"}})},
		{"aws", live(service.Service{Class: "eks.amazonaws.com/nlb"})},
		{"aws", live(service.Service{Hostnames: []string{"a-1.elb.eu-west-1.amazonaws.com"}, Annotations: texts{azureInternal: "true"}})},
		{"azure", annotated(texts{azureInternal: "true"})},
		{"azure", live(service.Service{Finalizers: []string{cloudFinalizer}})},
		{"azure", live(service.Service{Finalizers: []string{cloudFinalizer}, Annotations: texts{awsPrefix + "type": "nlb"}})},
		{"Nothing in the class", live(service.Service{Labels: texts{"implementation": "other"}})},
		{"Nothing in the class", live(service.Service{Class: "example.com/edge", Finalizers: []string{cloudFinalizer}})},
		{"several controllers: kube-vip, metallb", annotated(texts{kubeVIPAddresses: "", metalLBNew + metalLBPool: "p"})},
	} {
		d, err := Detect(t.Context(), azureNodes, test.svc)
		if err == nil && d.Traits().Name != test.want || err != nil && (Spelling(test.want) != "" || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("for %+v got %T, %v; want %s", test.svc.Service, d, err, test.want)
		}
	}
}

func TestTranslate(t *testing.T) {
	oldMetalLB := live(service.Service{Addresses: Listed("192.0.2.9"), Annotations: texts{metalLBOld + metalLBReceipt: "p"}})
	subscription := world{publicIPs: texts{"192.0.2.1": "edge/ingress"}}
	for name, test := range map[string]struct {
		dialect Dialect
		world   world
		svc     *cluster.Live
		address string
		want    texts
	}{
		"MetalLB before 0.14.9":         {metalLB{}, world{}, oldMetalLB, "192.0.2.1", texts{metalLBOld + metalLBAddresses: "192.0.2.1"}},
		"a pending Service beside that": {metalLB{}, world{services: []*cluster.Live{oldMetalLB}}, annotated(nil), "192.0.2.1", texts{metalLBOld + metalLBAddresses: "192.0.2.1"}},
		"both of MetalLB's keys": {metalLB{}, world{}, annotated(texts{metalLBOld + metalLBAddresses: "", metalLBNew + metalLBAddresses: ""}), "192.0.2.1",
			texts{metalLBNew + metalLBAddresses: "192.0.2.1"}},
		"a public IP":             {azure{}, subscription, annotated(nil), "192.0.2.1", texts{azureIPv4: "192.0.2.1", azureGroup: "edge"}},
		"its group in other case": {azure{}, subscription, annotated(texts{azureGroup: "EDGE", azureIPName: "ingress"}), "192.0.2.1", texts{azureIPv4: "192.0.2.1", azureGroup: "EDGE"}},
		"keys that would beat it": {azure{}, subscription, annotated(texts{azureIPName: "old", azureInternal: "true"}), "192.0.2.1",
			texts{azureIPv4: "192.0.2.1", azureGroup: "edge", azureIPName: "", azureInternal: "false"}},
		"a rival name, while served": {azure{}, subscription, live(service.Service{Addresses: Listed("192.0.2.1"), Annotations: texts{azureIPName: "old", azureIPPrefix: "p"}}), "192.0.2.1",
			texts{azureIPv4: "192.0.2.1", azureGroup: "edge", azureIPName: ""}},
		"served at an unreadable IP": {azure{}, subscription, live(service.Service{Addresses: Listed("192.0.2.7"), Annotations: texts{azureIPName: "hidden"}}), "192.0.2.7",
			texts{azureIPv4: "192.0.2.7"}},
		"internal in other case":    {azure{}, subscription, annotated(texts{azureInternal: "True"}), "10.0.0.9", texts{azureIPv4: "10.0.0.9", azureInternal: "true"}},
		"no access to Azure":        {azure{}, world{}, annotated(nil), "2001:db8::1", texts{azureIPv6: "2001:db8::1"}},
		"a private address":         {azure{}, subscription, annotated(nil), "10.0.0.9", texts{azureIPv4: "10.0.0.9", azureInternal: "true"}},
		"a network in public space": {azure{}, subscription, annotated(texts{azureInternal: "true"}), "198.51.100.9", texts{azureIPv4: "198.51.100.9", azureInternal: "true"}},
	} {
		fields, err := test.dialect.Translate(t.Context(), test.world.sources(), test.svc, Request{Addresses: Listed(test.address)})
		if diff := cmp.Diff(test.want, fields.Annotations()); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestPools(t *testing.T) {
	metal := func(spec string) world { return world{pools: texts{"v1beta1": spec}} }
	for name, test := range map[string]struct {
		dialect Dialect
		world   world
		in, out string
	}{
		"kube-vip takes the first key": {kubeVIP{}, world{config: texts{"cidr-global": "10.0.0.0/30,10.0.1.0/30", "range-apps": "10.0.2.1-10.0.2.9"}}, "10.0.1.1", "10.0.2.1"},
		"kube-vip by namespace":        {kubeVIP{}, world{config: texts{"range-apps": "10.0.2.1-10.0.2.9", "range-global": "10.0.3.1-10.0.3.9"}}, "10.0.2.9", "10.0.3.1"},
		"kube-vip with no pool":        {kubeVIP{}, world{}, "10.0.0.1", ""},
		"MetalLB range with spaces":    {metalLB{}, metal(`{"addresses": ["10.0.0.5 - 10.0.0.9"]}`), "10.0.0.5", "10.0.0.4,10.0.0.10,::ffff:0"},
		"MetalLB avoids buggy IPs":     {metalLB{}, metal(`{"addresses": ["10.0.0.0/23"], "avoidBuggyIPs": true}`), "10.0.0.1", "10.0.0.255,10.0.1.0"},
		"MetalLB selects Services":     {metalLB{}, metal(`{"addresses": ["10.0.0.0/24"], "serviceAllocation": {"serviceSelectors": [{"matchLabels": {"a": "b"}}]}}`), "", "10.0.0.1"},
		"MetalLB selects namespaces":   {metalLB{}, metal(`{"addresses": ["10.0.0.0/24"], "serviceAllocation": {"namespaces": ["x"], "namespaceSelectors": [{}]}}`), "10.0.0.1", ""},
		"MetalLB's pools unreadable":   {metalLB{}, world{}, "10.0.0.1", ""},
		"Cilium's older API":           {cilium{}, world{pools: texts{"v2alpha1": `{"cidrs": [{"cidr": "10.0.0.0/24"}]}`}}, "10.0.0.0", "10.0.1.0"},
		"Cilium's edges": {cilium{}, world{pools: texts{"v2": `{"allowFirstLastIPs": "No", "blocks": [{"cidr": "10.0.0.0/30"}, {"cidr": "10.0.1.0/31"}, {"start": "10.0.2.0"}]}`}},
			"10.0.0.1,10.0.1.0,10.0.2.0", "10.0.0.0,10.0.0.3,10.0.2.1"},
		"Cilium selects by name": {cilium{}, world{pools: texts{"v2": `{"blocks": [{"start": "10.0.0.1", "stop": "10.0.0.2"}], "serviceSelector": {"matchLabels": {"io.kubernetes.service.name": "web"}}}`}}, "10.0.0.2", "10.0.0.3"},
		"Cilium's pool disabled": {cilium{}, world{pools: texts{"v2": `{"blocks": [{"cidr": "10.0.0.0/24"}], "disabled": true}`}}, "", "10.0.0.1"},
	} {
		for _, addr := range slices.Concat(Listed(test.in), Listed(test.out)) {
			err := test.dialect.Check(t.Context(), test.world.sources(), annotated(nil), Request{Addresses: []netip.Addr{addr}})
			if covered := slices.Contains(Listed(test.in), addr); covered != (err == nil) {
				t.Errorf("%s: %s covered is %t, got %v", name, addr, covered, err)
			}
		}
	}
}

func TestOnlyPoolsThatAreForbiddenOrMissingGoUnchecked(t *testing.T) {
	for _, d := range []Dialect{kubeVIP{}, metalLB{}, cilium{}} {
		for cause, skipped := range map[error]bool{
			apierrors.NewForbidden(metalLBPools.GroupResource(), "", errors.New("no role")): true,
			apierrors.NewNotFound(metalLBPools.GroupResource(), ""):                         true,
			apierrors.NewUnauthorized("the token has expired"):                              false,
			apierrors.NewServiceUnavailable("restarting"):                                   false,
			context.Canceled: false,
		} {
			if err := d.Check(t.Context(), world{poolsErr: cause}.sources(), annotated(nil), Request{Addresses: Listed("10.0.0.1")}); (err == nil) != skipped {
				t.Errorf("%T with %q: got %v", d, cause, err)
			}
		}
	}
}

func TestAChartsSpellingStaysWhereTheControllerReadsIt(t *testing.T) {
	const both = "192.0.2.1,2001:db8::1"
	for _, test := range []struct {
		dialect             Dialect
		key, present, clean string
		kept                bool
	}{
		{metalLB{}, metalLBNew + metalLBAddresses, "2001:DB8:0::1, 192.0.2.1", both, true},
		{metalLB{}, metalLBNew + metalLBAddresses, "192.0.2.1,192.0.2.1", "192.0.2.1", false},
		{metalLB{}, metalLBNew + metalLBAddresses, "192.0.2.1/32", "192.0.2.1", false},
		{metalLB{}, metalLBNew + metalLBAddresses, "192.0.2.1,", "192.0.2.1", false},
		{cilium{}, ciliumAddresses[1], " 192.0.2.1 , 2001:db8::1\n", both, true},
		{kubeVIP{}, kubeVIPAddresses, "2001:DB8:0::1,192.0.2.1", both, true},
		{kubeVIP{}, kubeVIPAddresses, "192.0.2.1, 2001:db8::1", both, false},
		{kubeVIP{}, kubeVIPAddresses, "192.0.2.1\n", "192.0.2.1", false},
		{azure{}, azureIPv6, "FD00::A", "fd00::a", true},
		{azure{}, azureIPv6, "fd00:0::a", "fd00::a", false},
	} {
		want := test.clean
		if test.kept {
			want = test.present
		}
		fields, err := test.dialect.Translate(t.Context(), world{}.sources(), annotated(texts{test.key: test.present}), Request{Addresses: Listed(test.clean)})
		if got := fields.Annotations()[test.key]; err != nil || got != want {
			t.Errorf("%T with %q: got %q, %v; want %q", test.dialect, test.present, got, err, want)
		}
	}
}

func TestOnAzureARequestForOneFamilyMayNotCostTheOther(t *testing.T) {
	subscription := world{publicIPs: texts{"192.0.2.1": "nodes/a", "2001:db8::1": "nodes/b", "192.0.2.2": "NODES/c", "192.0.2.3": "edge/d", "2001:db8::3": "edge/e"}}
	svc := live(service.Service{Addresses: Listed("192.0.2.1,2001:db8::1")})
	for request, refused := range map[string]bool{"192.0.2.2": false, "192.0.2.3": true, "10.0.0.9": true, "192.0.2.3,2001:db8::3": false} {
		if err := (azure{}).Check(t.Context(), subscription.sources(), svc, Request{Addresses: Listed(request)}); (err != nil) != refused {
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
		got, err := azure{}.Annotations(t.Context(), world{}.sources(), Request{Addresses: Listed("10.0.0.9")}, Hints{SubnetIDs: []string{text}})
		if got[azureSubnet] != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestSharingNeedsTheSameBackendsWithLocalTraffic(t *testing.T) {
	shared := func(local bool, app string) *cluster.Live {
		svc := annotated(texts{metalLBOld + metalLBSharing: "key"})
		svc.LocalTraffic, svc.Selector = local, texts{"app": app}
		return svc
	}
	for _, test := range []struct {
		svc, holder *cluster.Live
		allowed     bool
	}{
		{shared(false, "a"), shared(false, "b"), true},
		{shared(true, "a"), shared(true, "a"), true},
		{shared(true, "a"), shared(true, "b"), false},
		{shared(true, "a"), shared(false, "a"), false},
	} {
		if obstacle := (metalLB{}).Obstacle(test.svc, "key", test.holder); (obstacle == "") != test.allowed {
			t.Errorf("%v beside %v: got %q", test.svc, test.holder, obstacle)
		}
	}
}

func TestAzureLeavesOutAddressesThatWereNotAskedOfIt(t *testing.T) {
	svc := live(service.Service{Addresses: Listed("192.0.2.1,192.0.2.2,2001:db8::1"), Annotations: texts{azureExtraIPs: "192.0.2.2"}})
	served, err := azure{}.Served(t.Context(), world{}.sources(), svc)
	if err != nil || Phrase(azure{}.Traits().Concerning(Listed("192.0.2.1"), served)) != "192.0.2.1" {
		t.Errorf("got %v, %v", served, err)
	}
	if _, err := (aws{}).Translate(t.Context(), Sources{}, svc, Request{}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("AWS translated a request: %v", err)
	}
}
