package model

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const cloudName = "a0123456789abcdef0123456789abcde"

// These names are in users' clouds, so they can never change.
func TestMarks(t *testing.T) {
	for _, test := range []struct {
		kind      ownership.Kind
		name, key string
		token     Token
	}{
		{ownership.NATRule, "lbfrontend-pin-0123456789", "", "0123456789"},
		{ownership.NATRule, "LBFRONTEND-PIN-LBABCDEF0123", "", "lbabcdef0123"},
		{ownership.Rule, "lbfrontend-0123456789-Ssh-2", "Ssh-2", "0123456789"},
		{ownership.Probe, "lbfrontend-lb3e23e81600-ssh", "ssh", InlineToken("B")},
		{ownership.Rule, "lbfrontend-pin-0123456789", "", ForeignToken},
		{ownership.NATRule, "lbfrontend-from-a-later-release", "", ForeignToken},
		{ownership.Rule, "lbfrontend", "", ""},
	} {
		if token, key := parseMark(test.kind, test.name); token != test.token || key != test.key {
			t.Errorf("%s %q has the token %q and the key %q", test.kind, test.name, token, key)
		}
	}
}

func FuzzMarks(f *testing.F) {
	f.Add("ingress", "ssh")
	f.Add("", "pin-0123456789")
	f.Add("É", strings.Repeat("k", maxRuleKeyLength))
	f.Fuzz(func(t *testing.T, frontend, key string) {
		parseMark(ownership.Rule, key)
		if CheckRuleKey(key) != nil {
			return
		}
		for _, token := range []Token{InlineToken(frontend), NewToken()} {
			name := token.RuleName(key)
			pinned, _ := parseMark(ownership.NATRule, token.PinName())
			ruled, label := parseMark(ownership.Rule, name)
			if _, err := armid.ParseName(name); err != nil || pinned != token || ruled != token || label != key {
				t.Fatalf("%q reads as %q and %q, its pin as %q; %v", name, ruled, label, pinned, err)
			}
		}
	})
}

func publicIPWith(name string, tags map[string]string) *PublicIP {
	return &PublicIP{ID: armid.ID{Name: name}, Document: Document{tags: tags}}
}

func TestOwnershipTags(t *testing.T) {
	type tags = map[string]string
	for _, test := range []struct {
		ip   *PublicIP
		want string
	}{
		{publicIPWith("mine", nil), "[] []"},
		{publicIPWith("mine", tags{"K8s-Azure-Service": "default/web, dns/coredns"}), "[k8s-azure-service] [default/web dns/coredns]"},
		{publicIPWith("mine", tags{ServiceTag: "", ClusterTag: "kubernetes"}), "[] []"},
		{publicIPWith("mine", tags{"service": "team/payments"}), "[] []"},
		{publicIPWith("mine", tags{"service": "default/web", LegacyClusterTag: "prod"}), "[service] [default/web]"},
		{publicIPWith("prod-"+cloudName, tags{"service": "default/web"}), "[service] [default/web]"},
		{publicIPWith("prod-"+cloudName, tags{"service": "payments"}), "[] []"},
	} {
		if got := fmt.Sprint(test.ip.OwnershipTags(), test.ip.TaggedServices()); got != test.want {
			t.Errorf("%s with %v gives %s, want %s", test.ip, test.ip.tags, got, test.want)
		}
	}
}

func FuzzControllerNames(f *testing.F) {
	f.Add("kubernetes", "")
	f.Add("my-cluster", "-IPv6")
	f.Add("É", "-nodes-IPv6")
	f.Fuzz(func(t *testing.T, cluster, suffix string) {
		PrivateAnnotations(cluster+suffix, Address{})
		if reserved, _ := Reserved(ownership.Frontend, cloudName+suffix); reserved.Owner != ownership.Controller {
			t.Fatalf("a frontend of the controller's with %q is %+v", suffix, reserved)
		}
		if _, err := armid.ParseName(cluster); err != nil || strings.TrimSpace(cluster) != cluster || len(cluster) >= len(cloudName) {
			return
		}
		if gotCluster, got, _ := publicIPWith(cluster+"-"+cloudName+"-IPv6", nil).MadeByController(); gotCluster != cluster || got != cloudName {
			t.Fatalf("an address of cluster %q reads as %q, %q", cluster, gotCluster, got)
		}
	})
}

func TestSubnetAnnotationRepeatsTheControllersFrontendName(t *testing.T) {
	at := Address{Subnet: armid.ID{ChildName: "nodes"}, Private: netip.MustParseAddr("10.0.0.9")}
	for name, want := range map[string]string{
		"ingress": "nodes", cloudName: "", cloudName + "-IPv6": "", cloudName + "-Nodes": "Nodes", cloudName + "-nodes-IPv6": "nodes", cloudName + "-no_": "nodes",
	} {
		got := PrivateAnnotations(name, at)
		if got[AnnotationSubnet] != want || got[AnnotationInternal] != "true" || got[AnnotationIPv4] != "10.0.0.9" {
			t.Errorf("frontend %q gives %v, want the subnet %q", name, got, want)
		}
	}
}

func TestEitherAddressAnnotationHidesLoadBalancerIP(t *testing.T) {
	svc := workload.Service{LoadBalancerIP: "192.0.2.1"}
	bare := RequestedAddresses(svc)
	svc.Annotations = map[string]string{AnnotationIPv6: "2001:DB8::1"}
	if got := fmt.Sprint(slices.Concat(bare, RequestedAddresses(svc))); got != "[192.0.2.1 2001:db8::1]" {
		t.Errorf("got %s", got)
	}
}
