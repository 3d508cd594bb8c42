package arm_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestBackReferencesAreReadOnly(t *testing.T) {
	s, hand := seeded(t)
	hand.Edit(publicLB, func(lb arm.Doc) {
		lb.Child(arm.Frontends, "web").Set("properties.loadBalancingRules", []any{})
		lb.Add(arm.NATRules, arm.Rule("pin", strings.ToUpper(web), 65534))
	})
	frontend := s.Get(web)
	equal(t, "rules", frontend.Children(arm.Rules), []arm.Doc{arm.Ref(arm.ChildID(publicLB, arm.Rules, "http"))})
	equal(t, "NAT rules", frontend.Children(arm.NATRules), []arm.Doc{arm.Ref(arm.ChildID(publicLB, arm.NATRules, "pin"))})
	equal(t, "the public IP's user", s.Get(usedIP).Text("properties.ipConfiguration.id"), web)

	endpoint := hand.PrivateEndpoint(group, "db", subnet, "10.0.0.9")
	equal(t, "private endpoints", s.Get(subnet).List("properties.privateEndpoints"), []arm.Doc{arm.Ref(endpoint)})
	equal(t, "IP configurations", len(s.Get(subnet).Children(arm.IPConfigurations)), 3)
}

func TestSendingBackWhatWasReadChangesOnlyTheETag(t *testing.T) {
	s, hand := seeded(t)
	for _, id := range []string{publicLB, privateLB, usedIP, network, s.As(t, journal.Platform).AKS("nodes", "main")} {
		mark, etag := s.Journal.Len(), s.Get(id).Text("etag")
		hand.Edit(id, func(arm.Doc) {})
		if changes := s.Journal.Since(mark).Changes(); len(changes) > 0 || s.Get(id).Text("etag") == etag {
			t.Errorf("%s: changes %v, want none and a new ETag", id, changes)
		}
	}
}

func TestNeighboursRenewETags(t *testing.T) {
	s, hand := seeded(t)
	before := s.Get(spareIP).Text("etag")
	hand.Add(publicLB, arm.Frontends, arm.PublicFrontend("second", spareIP))
	if s.Get(spareIP).Text("etag") == before {
		t.Error("attaching a public IP kept its ETag")
	}
	before = s.Get(publicLB).Text("etag")
	hand.Put(arm.ChildID(publicLB, arm.Pools, "more"), arm.Doc{})
	if s.Get(publicLB).Text("etag") == before {
		t.Error("a pool's PUT kept the load balancer's ETag")
	}
}

func TestOmissions(t *testing.T) {
	s, hand := seeded(t)
	hand.Edit(publicLB, func(lb arm.Doc) { lb.Child(arm.Frontends, "web").Set("properties.future", "kept") })
	equal(t, "an unknown field", s.Get(web).Text("properties.future"), "kept")

	hand.LoadBalancer(group, "PUBLIC", arm.PublicFrontend("web", usedIP))
	equal(t, "an unknown field left out", s.Get(web).Text("properties.future"), "")
	equal(t, "a collection left out", s.Get(publicLB).Names(arm.Rules), []string{"http"})
}

func TestDynamicAddressesComeFromTheBottomAndStay(t *testing.T) {
	s, hand := seeded(t)
	hand.Edit(privateLB, func(lb arm.Doc) {
		lb.Child(arm.Frontends, "inside").Set("properties.privateIPAddress", "10.0.0.9")
		lb.Add(arm.Frontends, arm.PrivateFrontend("dynamic", subnet, ""), arm.PrivateFrontend("static", subnet, "10.0.0.6"))
	})
	equal(t, "the old dynamic address", s.Address(inside), "10.0.0.5")
	equal(t, "the new one", s.Address(arm.ChildID(privateLB, arm.Frontends, "dynamic")), "10.0.0.7")

	taken := s.Get(network + "/CheckIPAddressAvailability?ipAddress=10.0.0.4")
	equal(t, "alternatives", taken.Texts("availableIPAddresses"), []string{"10.0.0.8", "10.0.0.9", "10.0.0.10", "10.0.0.11", "10.0.0.12"})
	equal(t, "reserved", s.Get(network+"/CheckIPAddressAvailability?ipAddress=fd00::1").Flag("isPlatformReserved"), true)
	equal(t, "free", s.Get(network+"/CheckIPAddressAvailability?ipAddress=10.0.0.14").Flag("available"), true)
}

func TestInterfacesJoinPoolsFromTheirOwnSide(t *testing.T) {
	s, hand := seeded(t)
	const members = "properties.loadBalancerBackendAddresses"
	hand.Edit(arm.ID(group, arm.NetworkInterfaces, "nic"), func(nic arm.Doc) {
		nic.Children(arm.IPConfigurations)[0].Set("properties.loadBalancerBackendAddressPools", []any{arm.Ref(pool)})
	})
	hand.Edit(publicLB, func(arm.Doc) {})
	equal(t, "members", len(s.Get(pool).List(members)), 1)

	err := s.Update(journal.Test, pool, func(doc arm.Doc) {
		doc.List(members)[0].Set("properties.networkInterfaceIPConfiguration.id", "another")
	})
	equal(t, "adding one through the pool", codeOf(err), "ModificationOfNICIpConfigBackendPoolNotSupported")
}

func TestPublicIPFromAPrefix(t *testing.T) {
	s, hand := seeded(t)
	prefix := hand.Prefix(group, "block")
	id := hand.Put(spareIP+"-2", s.Get(spareIP).Set("properties.publicIPPrefix", arm.Ref(prefix)))
	equal(t, "the prefix", s.Get(prefix).Text("properties.ipPrefix"), s.Address(id)+"/30")
}

func TestTheJournalSeesEachKindOfLoss(t *testing.T) {
	for want, edit := range map[string]func(arm.Doc){
		`removed rule "theirs"`:                func(lb arm.Doc) { lb.Remove(arm.Rules, "theirs") },
		`changed frontend "mine"`:              func(lb arm.Doc) { lb.Child(arm.Frontends, "mine").Set("properties.privateIPAddress", "10.0.0.13") },
		`removed tag "team"`:                   func(lb arm.Doc) { lb.Set("tags", nil) },
		`removed field "frontend/mine/future"`: func(lb arm.Doc) { lb.Child(arm.Frontends, "mine").Set("properties.future", nil) },
	} {
		s, _ := seeded(t)
		s.Journal.BeginApply()
		provider := s.As(t, journal.Provider)
		id := provider.LoadBalancer(group, "shared", arm.PrivateFrontend("mine", subnet, "10.0.0.14"), arm.PrivateFrontend("free", subnet, ""))
		s.As(t, journal.Controller).Edit(id, func(lb arm.Doc) {
			lb.SetTag("team", "a").Add(arm.Rules, arm.Rule("theirs", arm.ChildID(id, arm.Frontends, "mine"), 80))
			lb.Child(arm.Frontends, "mine").Set("properties.future", true)
		})
		provider.Edit(id, func(lb arm.Doc) { lb.Remove(arm.Frontends, "free") })
		s.Journal.Check(t)

		provider.Edit(id, edit)
		if err := s.Journal.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("violations = %v, want %s", err, want)
		}
	}
}

func BenchmarkAtAzuresLimits(b *testing.B) {
	s, hand := seeded(b)
	large := arm.ChildID(hand.Network(group, "large", arm.Subnet("large", "10.1.0.0/16")), arm.Subnets, "large")
	id := hand.LoadBalancer(group, "full", numbered(arm.MaxFrontends, func(name string, _ int) arm.Doc { return arm.PrivateFrontend(name, large, "") })...)
	frontends := s.Get(id).Children(arm.Frontends)
	hand.Add(id, arm.Rules, numbered(arm.MaxRules, func(name string, i int) arm.Doc { return arm.Rule(name, frontends[i%len(frontends)].ID(), 1+i) })...)

	b.Run(http.MethodGet, func(b *testing.B) {
		for b.Loop() {
			s.Get(id)
		}
	})
	b.Run(http.MethodPut, func(b *testing.B) {
		for b.Loop() {
			hand.Edit(id, func(arm.Doc) {})
		}
	})
}
