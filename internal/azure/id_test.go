package azure_test

import (
	"net/netip"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const portal = "https://portal.azure.com/#@example.onmicrosoft.com/resource"

var pastedIDs = []struct {
	kind       armid.ResourceType
	text, want string // no want means a refusal
}{
	{armid.LoadBalancerType, publicLB, publicLB},
	{armid.LoadBalancerType, " " + publicLB + "/\r\n", publicLB},
	{armid.LoadBalancerType, publicLB[1:], publicLB},
	{armid.LoadBalancerType, strings.ToLower(publicLB), publicLB},
	{armid.LoadBalancerType, strings.ToUpper(publicLB), publicLB},
	{armid.LoadBalancerType, portal + publicLB, publicLB},
	{armid.LoadBalancerType, portal + publicLB + "/overview", publicLB},
	{armid.LoadBalancerType, portal + publicLB + "/frontendIpPool/", publicLB},
	{armid.LoadBalancerType, "https://portal.azure.com/?l=en#view/Network/Blade/id/" + url.PathEscape(publicLB) + "/tab/rules", publicLB},
	{armid.LoadBalancerType, "https://management.azure.com" + publicLB + "?api-version=2024-05-01", publicLB},
	{armid.FrontendType, strings.ToLower(frontendID(publicLB, "web")), frontendID(publicLB, "web")},
	{armid.SubnetType, portal + nodeSubnet + "/overview", nodeSubnet},

	{armid.LoadBalancerType, "", ""},
	{armid.LoadBalancerType, "kubernetes", ""},
	{armid.LoadBalancerType, frontendID(publicLB, "web"), ""},
	{armid.LoadBalancerType, publicLB + "/overview", ""},
	{armid.LoadBalancerType, publicLB + "?api-version=1", ""},
	{armid.LoadBalancerType, strings.Replace(publicLB, group, "..", 1), ""},
	{armid.LoadBalancerType, strings.Replace(publicLB, group, "", 1), ""},
	{armid.PublicIPType, publicLB, ""},
	{armid.FrontendType, publicLB, ""},
	{armid.FrontendType, portal + publicLB + "/frontendIpPool", ""},
}

func TestParseID(t *testing.T) {
	for _, test := range pastedIDs {
		got, err := test.kind.ParseID(test.text)
		if test.want == "" {
			check.Fails(t, err, "not the ID of a "+test.kind.Noun, "/subscriptions/<subscription>/")
		} else if err != nil || !got.Equal(id(test.want)) || got.Key() != strings.ToLower(test.want) {
			t.Errorf("%q gives %q, %v; want %q", test.text, got, err, test.want)
		}
	}
}

// An ID becomes the path of a request, so it must read back as itself and name nothing else.
func FuzzParseID(f *testing.F) {
	for _, test := range pastedIDs {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range []armid.ResourceType{armid.LoadBalancerType, armid.FrontendType, armid.SubnetType} {
			parsed, err := kind.ParseID(text)
			if err != nil {
				continue
			}
			if again, err := kind.ParseID(parsed.String()); again != parsed || !parsed.Is(kind) {
				t.Fatalf("%q gives %q, which reads back as %q, %v", text, parsed, again, err)
			}
			if path := parsed.String() + "/"; strings.ContainsAny(path, "?#% ") || strings.Contains(path, "./") {
				t.Fatalf("%q gives %q", text, parsed)
			}
		}
	})
}

var (
	k8s        = armid.Group{Name: "k8s"}
	defaultWeb = workload.Name{Namespace: "default", Name: "web"}
)

var importIDs = []struct {
	text    string
	want    find.Query
	wantErr string
}{
	{text: " " + frontendID(publicLB, "web") + "/", want: find.Query{Frontend: id(frontendID(publicLB, "web"))}},
	{text: portal + frontendID(publicLB, "web"), want: find.Query{Frontend: id(frontendID(publicLB, "web"))}},
	{text: "k8s/192.0.2.10", want: find.Query{Group: k8s, IP: netip.MustParseAddr("192.0.2.10")}},
	{text: "k8s/192.0.2.10/32", want: find.Query{Group: k8s, IP: netip.MustParseAddr("192.0.2.10")}},
	{text: "k8s / 2001:DB8:0::1", want: find.Query{Group: k8s, IP: netip.MustParseAddr("2001:db8::1")}},
	{text: " k8s/default/web/ ", want: find.Query{Group: k8s, Workload: workload.ServiceRef(defaultWeb)}},
	{text: "k8s/default/web/ipv6", want: find.Query{Group: k8s, Workload: workload.ServiceRef(defaultWeb), Family: address.IPv6}},
	{text: "k8s/default/ipv4", want: find.Query{Group: k8s, Workload: workload.ServiceRef(workload.Name{Namespace: "default", Name: "ipv4"})}},
	{text: "subscriptions/default/web", want: find.Query{Group: armid.Group{Name: "subscriptions"}, Workload: workload.ServiceRef(defaultWeb)}},

	{text: "", wantErr: "<resource group>/<address>"},
	{text: "192.0.2.10", wantErr: "<resource group>/<address>"},
	{text: publicLB, wantErr: "not the ID of a frontend"},
	{text: "k8s/web", wantErr: "the namespace is missing"},
	{text: "k8s/192.0.2.300", wantErr: "not an IP address"},
	{text: "k8s/192.0.2.0/24", wantErr: "is a range"},
	{text: "my group/default/web", wantErr: "not a resource group name"},
}

func TestParseImportID(t *testing.T) {
	for _, test := range importIDs {
		got, err := find.ParseImportID(test.text)
		if test.wantErr != "" {
			check.Fails(t, err, test.wantErr)
		} else if err != nil || !reflect.DeepEqual(got, test.want) {
			t.Errorf("%q gives %#v, %v; want %#v", test.text, got, err, test.want)
		}
	}
}

func FuzzParseImportID(f *testing.F) {
	for _, test := range importIDs {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		q, err := find.ParseImportID(text)
		var clean string
		switch {
		case err != nil:
			return
		case !q.Frontend.IsZero():
			clean = q.Frontend.String()
		case q.IP.IsValid():
			clean = q.Group.Name + "/" + q.IP.String()
		default:
			clean = q.Group.Name + "/" + q.Workload.ID() + "/" + string(q.Family)
		}
		if again, err := find.ParseImportID(clean); !reflect.DeepEqual(again, q) {
			t.Fatalf("%q gives %#v, and its clean form %q gives %#v, %v", text, q, clean, again, err)
		}
	})
}

func TestNames(t *testing.T) {
	parse := func(read func(string) (string, error)) func(string) error {
		return func(text string) error {
			name, err := read(text)
			wantEqual(t, "whether "+text+" is trimmed", name, strings.TrimSpace(name))
			return err
		}
	}
	declarable := func(kind ownership.Kind) func(string) error {
		return func(name string) error { return model.CheckDeclarable(kind, name) }
	}
	for _, test := range []struct {
		check             func(string) error
		accepted, refused []string
	}{
		{parse(armid.ParseGroupName), []string{" MC_prod_(eu).1 ", "größe", strings.Repeat("g", 90)}, []string{"", "a.", "a/b", strings.Repeat("g", 91)}},
		{parse(armid.ParseName), []string{" a ", "web-1.x_", strings.Repeat("n", 80)}, []string{"", "-a", "a-", "a b", strings.Repeat("n", 81)}},
		{model.CheckRuleKey, []string{"ssh", strings.Repeat("k", 56)}, []string{"", " ssh", "a/b", strings.Repeat("k", 57)}},
		{declarable(ownership.Tag), []string{"cost centre", "service"}, []string{"", " env", "a/b", "K8s-Azure-Service", "aks-managed-type", "hidden-link:x"}},
		{declarable(ownership.Frontend), []string{"api"}, []string{"a" + strings.Repeat("0", 31), "1-0b9d3c6e-51f7-4a28-9c44-7d1e8a2f6b30"}},
		{declarable(ownership.Pool), []string{"kubernetes"}, []string{"aksOutboundBackendPool"}},
	} {
		for _, name := range test.accepted {
			check.Must(t, test.check(name))
		}
		for _, name := range test.refused {
			check.Fails(t, test.check(name), name)
		}
	}
}

func TestNormalizeLocation(t *testing.T) {
	for _, typed := range []string{"westeurope", "West Europe", " WEST\u00a0EUROPE\n"} {
		wantEqual(t, typed, edit.NormalizeLocation(typed), "westeurope")
	}
}
