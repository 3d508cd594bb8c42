package contract

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

// pin is an inbound NAT rule with no target, as the provider writes it.
func pin(frontendID string) arm.Doc {
	return arm.Rule("lbfrontend-pin-contract", frontendID, 65534).Set("properties.protocol", "Udp")
}

func TestAzureLetsAPinHoldAFrontendAndItsAddress(t *testing.T) {
	a := newAzure(t)
	address := a.publicIP(t, "pinned")
	id := a.loadBalancer(t, "pinned", arm.PublicFrontend("web", address), arm.PublicFrontend("spare", a.publicIP(t, "spare")))
	web := arm.ChildID(id, arm.Frontends, "web")
	deleteAddress := func() error { return a.write(t.Context(), http.MethodDelete, address, nil) }

	check.Must(t, a.edit(t, id, adding(arm.NATRules, pin(web))))
	if got := a.get(t, address).Text("properties.ipConfiguration.id"); !strings.EqualFold(got, web) {
		t.Errorf("the public IP says that it is on %q, want %s", got, web)
	}
	a.expect(t, accepted, a.edit(t, id, adding(arm.Rules, arm.Rule("same-port-over-tcp", web, 65534))))
	a.expect(t, accepted, a.edit(t, id, removing(arm.Rules, "same-port-over-tcp")))

	a.expect(t, refused("InvalidResourceReference"), a.edit(t, id, removing(arm.Frontends, "web")))
	a.expect(t, refused("PublicIPAddressCannotBeDeleted"), deleteAddress())

	a.expect(t, accepted, a.edit(t, id, func(lb arm.Doc) { lb.Remove(arm.NATRules, pin(web).Name()).Remove(arm.Frontends, "web") }))
	a.expect(t, accepted, deleteAddress())
}

func TestAzureTakesAnUnusedProbeAndAnotherAddressUnderARule(t *testing.T) {
	a := newAzure(t)
	next := a.publicIP(t, "next")
	id := a.loadBalancer(t, "noted", arm.PublicFrontend("web", a.publicIP(t, "noted")))
	a.expect(t, accepted, a.edit(t, id, adding(arm.Probes, arm.Probe("lbfrontend-held-contract", 65534))))

	check.Must(t, a.edit(t, id, adding(arm.Rules, arm.Rule("ssh", arm.ChildID(id, arm.Frontends, "web"), 22))))
	a.expect(t, accepted, a.edit(t, id, func(lb arm.Doc) {
		lb.Child(arm.Frontends, "web").Set("properties.publicIPAddress", arm.Ref(next))
	}))
}

func TestAzureHonoursConditions(t *testing.T) {
	a := newAzure(t)
	address := a.publicIP(t, "conditional")
	for name, id := range map[string]string{"a public IP": address, "a load balancer": a.loadBalancer(t, "conditional")} {
		t.Run(name, func(t *testing.T) {
			ctx, stale := t.Context(), a.get(t, id)
			check.Must(t, a.edit(t, id, func(doc arm.Doc) { doc.SetTag("by", "another") }))
			fresh := a.get(t, id)

			a.expect(t, refused("PreconditionFailed"), a.write(ctx, http.MethodPut, id, stale, "If-Match", stale.Text("etag")))
			a.expect(t, refused("PreconditionFailed"), a.write(ctx, http.MethodPut, id, stale, "If-None-Match", "*"))
			a.expect(t, refused("PreconditionFailed"), a.write(ctx, http.MethodDelete, id, nil, "If-Match", stale.Text("etag")))
			a.expect(t, accepted, a.write(ctx, http.MethodPut, id, fresh.SetTag("by", "us"), "If-Match", fresh.Text("etag")))
			a.expect(t, accepted, a.write(ctx, http.MethodDelete, id, nil, "If-Match", a.get(t, id).Text("etag")))

			// A write that has lost a race with a deletion must not bring the object back.
			a.expect(t, refusedLike("PreconditionFailed"), a.write(ctx, http.MethodPut, id, fresh, "If-Match", fresh.Text("etag")))
			_, err := a.do(ctx, http.MethodGet, id, nil)
			a.expect(t, refusedLike("ResourceNotFound"), err)
			a.expect(t, accepted, a.write(ctx, http.MethodPut, id, fresh.Set("etag", nil), "If-None-Match", "*"))
		})
	}
}

// The controller writes pools on their own, and If-Match on the load balancer has to notice.
func TestAzureChangesTheETagWithAPool(t *testing.T) {
	a := newAzure(t)
	id := a.loadBalancer(t, "pooled", arm.PublicFrontend("web", a.publicIP(t, "pooled")))
	stale := a.get(t, id)
	check.Must(t, a.write(t.Context(), http.MethodPut, arm.ChildID(id, arm.Pools, "nodes"), arm.Pool("nodes")))
	a.expect(t, refused("PreconditionFailed"), a.write(t.Context(), http.MethodPut, id, stale, "If-Match", stale.Text("etag")))
}

func TestAzureTakesBackWhatItGave(t *testing.T) {
	a := newAzure(t)
	subnet := a.subnet(t, "network")
	id := a.create(t, arm.LoadBalancers, "echo", standard().Add(arm.Frontends, arm.PrivateFrontend("dynamic", subnet, "")).Add(arm.Pools, arm.Pool("nodes")))
	member := arm.PrivateFrontend("primary", subnet, "").Set("properties.loadBalancerBackendAddressPools", []any{arm.Ref(arm.ChildID(id, arm.Pools, "nodes"))})
	a.create(t, arm.NetworkInterfaces, "node", arm.Doc{}.Add(arm.IPConfigurations, member))

	check.Must(t, a.edit(t, id, adding(arm.Frontends, arm.PrivateFrontend("top", subnet, "10.0.0.14"))))
	after := a.get(t, id)
	if got := after.Child(arm.Frontends, "dynamic").Text("properties.privateIPAddress"); got != "10.0.0.4" {
		t.Errorf("the dynamic frontend is on %q, want the subnet's lowest address, kept through the write", got)
	}
	if got := after.Child(arm.Pools, "nodes").List("properties.backendIPConfigurations"); len(got) != 1 {
		t.Errorf("the pool has the members %v, want the one interface", got)
	}
	a.expect(t, refusedLike("InUseResourceCannotBeDeleted"), a.edit(t, id, removing(arm.Pools, "nodes")))

	stranger := arm.Doc{"name": "stranger"}.Set("properties.networkInterfaceIPConfiguration", arm.Ref(arm.ChildID(
		a.create(t, arm.NetworkInterfaces, "stranger", arm.Doc{}.Add(arm.IPConfigurations, arm.PrivateFrontend("primary", subnet, "10.0.0.12"))),
		arm.IPConfigurations, "primary")))
	a.expect(t, refused("ModificationOfNICIpConfigBackendPoolNotSupported"), a.write(t.Context(), http.MethodPut, arm.ChildID(id, arm.Pools, "nodes"),
		arm.Pool("nodes").Set("properties.loadBalancerBackendAddresses", []any{stranger})))

	check := strings.TrimSuffix(subnet, "/subnets/small") + "/CheckIPAddressAvailability?api-version=" + networkVersion + "&ipAddress="
	if taken := a.get(t, check+"10.0.0.14"); taken.Flag("available") || !slices.Contains(taken.Texts("availableIPAddresses"), "10.0.0.6") {
		t.Errorf("of a frontend's address Azure says %v", taken)
	}
	if free := a.get(t, check+"10.0.0.13"); !free.Flag("available") {
		t.Errorf("of a free address Azure says %v", free)
	}
	_, err := a.do(t.Context(), http.MethodGet, check+"10.0.0.200", nil)
	a.expect(t, refusedLike("PrivateIPAddressNotInAnySubnet"), err)
}

func TestAzureKeepsAnAddressThroughAChangeOfTags(t *testing.T) {
	a := newAzure(t)
	id := a.publicIP(t, "tagged")
	check.Must(t, a.edit(t, id, func(ip arm.Doc) { ip.SetTag("k8s-azure-service", "shop/web").SetTag("team", "web") }))
	a.loadBalancer(t, "tagged", arm.PublicFrontend("web", id))
	before := a.get(t, id)

	check.Must(t, a.edit(t, id, func(ip arm.Doc) { delete(ip.At("tags"), "k8s-azure-service") }))
	after := a.get(t, id)
	for _, path := range []string{"properties.ipAddress", "properties.ipConfiguration.id", "tags.team"} {
		if got := after.Text(path); got == "" || got != before.Text(path) {
			t.Errorf("%s is %q, and was %q", path, got, before.Text(path))
		}
	}
	if after.Value("tags.k8s-azure-service") != nil {
		t.Errorf("the tags are still %v", after.At("tags"))
	}
}
