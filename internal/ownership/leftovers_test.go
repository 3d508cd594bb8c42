package ownership_test

import (
	"errors"
	"net/netip"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
)

var (
	webService  = service.Service{Name: web, UID: "01234567-89ab-cdef-0123-456789abcdef"}
	unreachable = service.Incomplete(errors.New("connection refused"))
)

func TestSweepCovers(t *testing.T) {
	var whole ownership.Sweep
	for name, test := range map[string]struct {
		sweep            ownership.Sweep
		covers, confined bool
	}{
		"everything":       {whole, true, false},
		"it, by any case":  {whole.Only("/Rules/A"), true, true},
		"something else":   {whole.Only("/rules/b"), false, true},
		"an empty listing": {whole.Only(), false, true},
	} {
		if covers, confined := test.sweep.Covers("/RULES/a"), test.sweep.Confined(); covers != test.covers || confined != test.confined {
			t.Errorf("a sweep of %s: covers is %t and confined %t", name, covers, confined)
		}
	}
}

func TestWordThatTheClusterIsDeletedYieldsToAServiceSeenAlive(t *testing.T) {
	deleted := ownership.Sweep{Deleted: func(gap error) bool { return errors.Is(gap, unreachable.Gap()) }}
	for name, test := range map[string]struct {
		sweep ownership.Sweep
		read  service.Census
		want  service.Presence
	}{
		"no word":       {ownership.Sweep{}, unreachable, service.Unknown},
		"no answer":     {deleted, unreachable, service.Absent},
		"a part answer": {deleted, service.Incomplete(unreachable.Gap(), webService), service.Present},
		"a refusal":     {deleted, service.Incomplete(errors.New("forbidden")), service.Unknown},
		"a full answer": {deleted, service.Complete([]service.Service{webService}), service.Present},
	} {
		if _, got := test.sweep.Census(test.read).Lookup(web); got != test.want {
			t.Errorf("with %s the presence is %v, want %v", name, got, test.want)
		}
	}
}

func TestWhyALeftoverIsSpared(t *testing.T) {
	sweep := ownership.Sweep{Ignore: ownership.IgnoreRules{{Kind: ownership.Frontend, Name: pattern("legacy-*")}}}
	claimedBy := func(name string, claim ownership.Claim) ownership.Spared {
		frontend := entry(ownership.Frontend, name)
		frontend.Claims = []ownership.Claim{claim}
		return sweep.Spare(ownership.Made{Kind: ownership.Frontend}, ownership.Kept{Owned: ownership.Owned{Entry: frontend}, Holders: frontend.Claims})
	}
	byItsFrontend, _ := sweep.Ignores(ownership.Made{Kind: ownership.Rule}, entry(ownership.Rule, "r"), entry(ownership.Frontend, "legacy-1"))

	for _, test := range []struct {
		got    ownership.Spared
		why    string
		wanted bool
	}{
		{claimedBy("a", ownership.Claim{Holder: "a link"}), "it is still needed by a link", false},
		{claimedBy("a", ownership.Claim{Holder: "Service default/web", Service: web}), "it is still needed by Service default/web", true},
		{claimedBy("legacy-1", ownership.Claim{Holder: "a link"}), `it matches { kind = "frontend", name = "legacy-*" }`, true},
		{byItsFrontend, `its frontend "legacy-1" matches { kind = "frontend", name = "legacy-*" }`, true},
	} {
		if test.got.Why != test.why || test.got.Wanted != test.wanted {
			t.Errorf("got %q, %t; want %q, %t", test.got.Why, test.got.Wanted, test.why, test.wanted)
		}
	}
}

func TestBlockerIsLookedUpByUIDFirst(t *testing.T) {
	census := service.Complete([]service.Service{webService})
	for name, test := range map[string]struct {
		blocker ownership.Blocker
		want    service.Presence
	}{
		"its UID":         {ownership.Blocker{CloudName: webService.CloudName()}, service.Present},
		"an earlier UID":  {ownership.Blocker{Made: ownership.Made{Service: web}, CloudName: "affffffff"}, service.Absent},
		"its name":        {ownership.Blocker{Made: ownership.Made{Service: web}}, service.Present},
		"no name nor UID": {ownership.Blocker{}, service.Unknown},
	} {
		if _, got := test.blocker.Lookup(census); got != test.want {
			t.Errorf("with %s the presence is %v, want %v", name, got, test.want)
		}
	}
}

func TestPhrases(t *testing.T) {
	made := ownership.Made{Kind: ownership.PublicIP, Name: "a", Parent: "kubernetes", Addresses: []netip.Addr{netip.MustParseAddr("192.0.2.1")}}
	for want, got := range map[string]string{
		`public IP "a" (192.0.2.1) on "kubernetes"`: made.String(),
		"a Service":                              ownership.ServicePhrase(service.Name{}, ""),
		"Service default/web":                    ownership.ServicePhrase(web, ""),
		"the Service with UID 01234567-...":      ownership.ServicePhrase(service.Name{}, webService.CloudName()),
		"Service default/web (UID 01234567-...)": ownership.ServicePhrase(web, webService.CloudName()),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
