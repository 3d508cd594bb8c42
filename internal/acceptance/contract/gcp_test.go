package contract

import (
	"net/netip"
	"slices"
	"testing"

	"google.golang.org/api/compute/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func TestGCPKeepsAPromotedAddressAndLosesAnEphemeralOne(t *testing.T) {
	g := newGoogle(t)
	pool := g.pool()
	kept, lost := g.ephemeral("kept", pool), g.ephemeral("lost", pool)

	g.expect(refusedLike("invalid"), g.reserve("cheap", compute.Address{Address: kept, NetworkTier: "STANDARD"}))
	g.expect(accepted, g.reserve("kept", compute.Address{Address: kept}))
	g.expect(refusedLike("invalid"), g.reserve("twice", compute.Address{Address: kept}))
	check.Same(t, "the number of users", len(g.reserved("kept").Users), 1)

	g.deleteRule("kept")
	g.deleteRule("lost")
	g.expect(refusedLike("invalid"), g.reserve("late", compute.Address{Address: lost}))
	g.expect(accepted, g.forward("again", compute.ForwardingRule{Target: pool, PortRange: "80-80", IPAddress: kept}))
}

// The controllers do this at each sync. It is why the provider itself must ask who uses an Address.
func TestGCPDeletesAnAddressThatARuleUses(t *testing.T) {
	g := newGoogle(t)
	ip := g.ephemeral("rule", g.pool())
	g.expect(accepted, g.reserve("passing", compute.Address{Address: ip}))
	g.expect(accepted, g.finish(g.Addresses.Delete(g.project, g.region, g.named("passing")).Do()))
	g.expect(accepted, g.reserve("lasting", compute.Address{Address: ip}))
}

func TestGCPSharesAnAddressOnlyBetweenRangesThatDoNotOverlap(t *testing.T) {
	g := newGoogle(t)
	pool := g.pool()
	g.expect(accepted, g.reserve("shared", compute.Address{}))
	on := func(ports, tier string) compute.ForwardingRule {
		return compute.ForwardingRule{Target: pool, PortRange: ports, IPAddress: g.reserved("shared").Address, NetworkTier: tier}
	}
	g.expect(accepted, g.forward("web", on("80-443", "PREMIUM")))
	g.expect(refusedLike("invalid"), g.forward("inside", on("222-222", "PREMIUM")))
	g.expect(refusedLike("invalid"), g.forward("cheap", on("22-22", "STANDARD")))
	g.expect(accepted, g.forward("beside", on("22-22", "PREMIUM")))
	g.expect(refused("resourceinusebyanotherresource"), g.finish(g.TargetPools.Delete(g.project, g.region, g.named("pool")).Do()))
}

func TestGCPGivesAnInternalAddressOnce(t *testing.T) {
	g := newGoogle(t)
	at := func(ip string) compute.Address {
		return compute.Address{AddressType: "INTERNAL", Subnetwork: g.subnet.SelfLink, Address: ip}
	}
	g.expect(accepted, g.reserve("first", at("")))
	g.expect(refusedLike("ipinusebyanotherresource"), g.reserve("second", at(g.reserved("first").Address)))
	g.expect(refusedLike("invalid"), g.reserve("gateway", at(netip.MustParsePrefix(g.subnet.IpCidrRange).Addr().Next().String())))
}

func TestGCPAnswersTheProvidersOwnReads(t *testing.T) {
	g, ctx := newGoogle(t), t.Context()
	region := model.Region{Project: g.project, Name: g.region}
	zones, err := g.client.Zones(ctx, region)
	check.Must(t, err)
	group := compute.NetworkEndpointGroup{
		Name: g.named("group"), NetworkEndpointType: "GCE_VM_IP_PORT", Network: g.subnet.Network, Subnetwork: g.subnet.SelfLink,
		Description: `{"cluster-uid":"contract","namespace":"shop","service-name":"web","port":"80"}`,
	}
	groups := g.NetworkEndpointGroups
	g.expect(accepted, g.made(g.finish(groups.Insert(g.project, zones[0], &group).Do()), group.Name, groups.Delete(g.project, zones[0], group.Name).Do))
	g.expect(refusedLike("alreadyexists"), g.finish(groups.Insert(g.project, zones[0], &group).Do()))

	// The list of machines has a field mask, which the stand-in does not check.
	all, err := g.client.Everywhere(ctx, g.project, snapshot.Fresh, model.Rules, model.Addresses, model.TargetPools, model.BackendServices, model.HealthChecks,
		model.HTTPHealthChecks, model.Firewalls, model.InstanceGroups, model.EndpointGroups, model.ServiceAttachments, model.Instances)
	check.Must(t, err)
	isGroup := func(o model.Object) bool {
		return o.ID.Name == group.Name && o.ID.Zone == zones[0] && o.Note.Port == 80
	}
	check.Same(t, "whether the group is listed", slices.ContainsFunc(all, isGroup), true)

	for _, absent := range []model.ID{region.ID(model.Addresses, g.named("absent")), model.InZone(g.project, zones[0], model.Instances, g.named("absent"))} {
		_, err = g.client.Get(ctx, absent, snapshot.Fresh)
		check.Same(t, "whether it is known to be absent", api.NotFound(err), true)
	}
}
