package dialect

import (
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Whatever a Service asked for before, and under whichever keys, afterwards it asks for exactly the request.
func FuzzTranslate(f *testing.F) {
	values := []string{"", "nonsense", "192.0.2.1", "192.0.2.2", "2001:DB8::1", "192.0.2.1, 2001:db8::1", "192.0.2.1,192.0.2.1"}
	for _, older := range values {
		for _, spec := range values {
			f.Add("192.0.2.1", "", older, spec)
			f.Add("2001:db8::1,192.0.2.1", older, "192.0.2.2", spec)
		}
	}
	f.Fuzz(func(t *testing.T, wanted, newer, older, spec string) {
		request := Request{Addresses: Listed(wanted)}
		if len(request.Addresses) == 0 {
			return
		}
		for _, d := range []Dialect{kubeVIP{}, metalLB{}, cilium{}} {
			keys := d.Traits().RequestKeys
			svc := live(workload.Service{Annotations: texts{keys[len(keys)-1]: older}, LoadBalancerIP: spec})
			if newer != "" {
				svc.Annotations[keys[0]] = newer
			}
			fields, err := d.Translate(t.Context(), world{}.sources(), svc, request)
			maps.Copy(svc.Annotations, fields.Annotations())
			if value, set := fields[cluster.LoadBalancerIP]; set {
				svc.LoadBalancerIP = value
			}
			if asked := d.Asked(svc); err != nil || !address.Same(asked, request.Addresses) || strings.Contains(svc.LoadBalancerIP, ",") {
				t.Errorf("%T: with %v the Service asks for %v (%v)", d, fields, asked, err)
			}
		}
	})
}

// No pool makes a check panic, and one that refuses an address says so on that argument.
func FuzzPools(f *testing.F) {
	for _, seed := range []string{
		`{"addresses": ["10.0.0.0/24", "10.0.1.9-10.0.1.1", "x"], "avoidBuggyIPs": true}`,
		`{"serviceAllocation": {"serviceSelectors": [{"matchExpressions": [{"key": "a", "operator": "Maybe"}]}]}}`,
		`{"allowFirstLastIPs": "No", "blocks": [{"cidr": "0.0.0.0/0"}, {"start": "10.0.0.5"}, {"stop": "::"}, {}]}`,
		`{"addresses": 1}`, `null`, "10.0.0.0/30, 10.0.0.1-10.0.0.9,,",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		pools := world{config: texts{"cidr-global": text}, pools: texts{"v1beta1": text, "v2": text}}
		for _, d := range []Dialect{kubeVIP{}, metalLB{}, cilium{}} {
			err := d.Check(t.Context(), pools.sources(), annotated(nil), Request{Addresses: Listed("10.0.0.5")})
			refused, ok := errors.AsType[*refusal.Error](err)
			if ok && !slices.Equal(refused.Argument, refusal.At("addresses")) || !ok && err != nil && !strings.Contains(err.Error(), "reading pool only") {
				t.Errorf("%T with the pool %q: %v", d, text, err)
			}
		}
	})
}

func FuzzListed(f *testing.F) {
	for _, seed := range []string{"", "192.0.2.1", "2001:DB8:0::1, 192.0.2.1", "192.0.2.1,", "::ffff:192.0.2.1,192.0.2.1", "fe80::1%eth0", "host.test"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if addresses := Listed(text); !slices.Equal(Listed(commaList(addresses)), addresses) || strings.Contains(commaList(addresses), " ") {
			t.Errorf("%q reads as %v, which is written %q", text, addresses, commaList(addresses))
		}
	})
}

func FuzzInRange(f *testing.F) {
	for _, seed := range []string{"10.0.0.0/8", "10.0.0.1-10.0.0.9", " 10.0.0.9 - 10.0.0.1", "10.0.0.1-2001:db8::ff", "::/0", "-", "0.0.0.0/0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if inRange(text, netip.MustParseAddr("10.0.0.5")) && inRange(text, netip.MustParseAddr("2001:db8::5")) {
			t.Errorf("%q spans both families", text)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"kube-vip", "KubeVIP", " MetalLB ", "kube_vip", "eks-auto-mode", "", "-", "gke"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		d, err := BareMetal().Parse(name)
		if again, _ := BareMetal().Parse(BareMetal().Spelling(name)); again != d || (err == nil) != (BareMetal().Spelling(name) != "") {
			t.Errorf("%q is %T (%v), but its spelling %q is %T", name, d, err, BareMetal().Spelling(name), again)
		}
	})
}
