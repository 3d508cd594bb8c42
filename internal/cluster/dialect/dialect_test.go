package dialect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

type texts = map[string]string

// world is a cluster's surroundings.
type world struct {
	Cluster // what no test here reads

	server     netip.Addr
	namespaces map[string]texts
	services   []*cluster.Live
	config     texts
	poolsErr   error
	pools      texts // one pool's spec, by API version
}

func (w world) sources() Sources { return Sources{Cluster: w} }

func (w world) Visible(context.Context, string, snapshot.Freshness) ([]*cluster.Live, error) {
	return w.services, nil
}

func (w world) ConfigMap(context.Context, string, string, snapshot.Freshness) (map[string]string, error) {
	return w.config, w.poolsErr
}

func (w world) CustomObjects(_ context.Context, resource apiserver.Resource, _ snapshot.Freshness) ([]cluster.CustomObject, error) {
	if w.poolsErr != nil {
		return nil, w.poolsErr
	}
	if spec, served := w.pools[resource.Version]; served {
		return []cluster.CustomObject{{Name: "only", Spec: json.RawMessage(spec)}}, nil
	}
	return nil, apierrors.NewNotFound(resource.GroupResource(), "")
}

func (w world) Nodes(context.Context, snapshot.Freshness) ([]workload.Node, error) {
	return nil, nil
}

func (w world) NamespaceLabels(context.Context, snapshot.Freshness) (map[string]texts, error) {
	if w.namespaces == nil {
		return nil, apierrors.NewForbidden(apiserver.Resource{Resource: "namespaces"}.GroupResource(), "", errors.New("no role"))
	}
	return w.namespaces, nil
}

func (w world) ServerAddress() netip.Addr { return w.server }

func live(svc workload.Service) *cluster.Live {
	svc.Name, svc.Families = workload.Name{Namespace: "apps", Name: "web"}, []address.Family{address.IPv4}
	return &cluster.Live{Service: svc}
}

func annotated(annotations texts) *cluster.Live {
	return live(workload.Service{Annotations: annotations})
}

func TestTranslate(t *testing.T) {
	oldMetalLB := live(workload.Service{Addresses: Listed("192.0.2.9"), Annotations: texts{metalLBOld + metalLBReceipt: "p"}})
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
			from := Sources{Cluster: world{poolsErr: cause}, Notes: &Notes{}}
			err := d.Check(t.Context(), from, annotated(nil), Request{Addresses: Listed("10.0.0.1")})
			if told := len(from.Notes.Warnings()) == 1; (err == nil) != skipped || told != skipped {
				t.Errorf("%T with %q: got %v and %v", d, cause, err, from.Notes.Warnings())
			}
		}
	}
}

func TestWhatPassesWithAWarning(t *testing.T) {
	const selective = `{"addresses": ["10.0.0.0/24"], "serviceAllocation": {"namespaceSelectors": [{"matchLabels": {"team": "web"}}]}}`
	pool := texts{"cidr-global": "10.0.0.0/24"}
	for name, test := range map[string]struct {
		dialect Dialect
		world   world
		want    string
	}{
		"nothing":                    {kubeVIP{}, world{config: pool, server: netip.MustParseAddr("10.0.0.2")}, ""},
		"the API server's address":   {kubeVIP{}, world{config: pool, server: netip.MustParseAddr("10.0.0.1")}, "The control plane uses"},
		"no pool for the namespace":  {kubeVIP{}, world{config: texts{"cidr-other": "10.0.0.0/24"}}, "no pool for namespace apps"},
		"sharing off for this one":   {kubeVIP{}, world{config: texts{"cidr-global": "10.0.0.0/24", "allow-share-global": "true", "allow-share-apps": "false"}}, ""},
		"namespaces forbidden":       {metalLB{}, world{pools: texts{"v1beta1": selective}}, "list on namespaces"},
		"a namespace that is chosen": {metalLB{}, world{pools: texts{"v1beta1": selective}, namespaces: map[string]texts{"apps": {"team": "web"}}}, ""},
	} {
		from := Sources{Cluster: test.world, Notes: &Notes{}}
		err := test.dialect.Check(t.Context(), from, annotated(nil), Request{Addresses: Listed("10.0.0.1")})
		warnings := from.Notes.Warnings()
		if err != nil || (len(warnings) == 0) != (test.want == "") || !strings.Contains(fmt.Sprint(warnings), test.want) {
			t.Errorf("%s: got %v and %v", name, err, warnings)
		}
	}
}

func TestKubeVIPsReceiptIsWithdrawnOnlyWhereStatusWouldProveNothing(t *testing.T) {
	const shown, other = "192.0.2.1", "192.0.2.2"
	for name, test := range map[string]struct {
		annotations       texts
		wanted            string
		withdrawn, warned bool
	}{
		"a move":                  {texts{kubeVIPAddresses: shown, kubeVIPReceipt: "n1"}, other, false, false},
		"no change":               {texts{kubeVIPAddresses: shown, kubeVIPReceipt: "n1"}, shown, false, false},
		"a first request":         {texts{kubeVIPReceipt: "n1"}, shown, false, false},
		"an undoing":              {texts{kubeVIPAddresses: other, kubeVIPReceipt: "n1"}, shown, true, false},
		"a lease made fixed":      {texts{kubeVIPAddresses: "0.0.0.0", kubeVIPReceipt: "n1"}, shown, true, false},
		"withdrawn before":        {texts{kubeVIPAddresses: shown, kubeVIPReceipt: ""}, shown, true, false},
		"an undoing, no receipts": {texts{kubeVIPAddresses: other}, shown, false, true},
	} {
		from := Sources{Notes: &Notes{}}
		svc := live(workload.Service{Addresses: Listed(shown), Annotations: test.annotations})
		fields, err := kubeVIP{}.Translate(t.Context(), from, svc, Request{Addresses: Listed(test.wanted)})
		_, withdrawn := fields[cluster.Annotation(kubeVIPReceipt)]
		if warned := len(from.Notes.Warnings()) > 0; err != nil || withdrawn != test.withdrawn || warned != test.warned {
			t.Errorf("%s: got %v, %v and %v", name, fields, from.Notes.Warnings(), err)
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
