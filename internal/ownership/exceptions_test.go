package ownership_test

import (
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func TestEachExceptionAllowsOnlyWhatItNames(t *testing.T) {
	tag, zone := ownedBy(ownership.Controller, entry(ownership.Tag, "service")), entry(ownership.Frontend, "zone")
	rule := ownedBy(ownership.Controller, entry(ownership.Rule, "rule"))
	orphan, retyped, claimedZone := rule, zone, zone
	orphan.Abandoned, retyped.Value, claimedZone.Claims = true, "dual-stack", []ownership.Claim{{Holder: "a Service"}}
	type entries = []ownership.Entry

	for name, test := range map[string]struct {
		before, after entries
		intent        ownership.Intent
		allowed       bool
	}{
		"the zero intent removes nothing":       {entries{zone}, nil, ownership.Intent{}, false},
		"Untagged removes a controller's tag":   {entries{tag}, nil, ownership.Intent{Untagged: keys(tag)}, true},
		"Untagged removes nothing but tags":     {entries{rule}, nil, ownership.Intent{Untagged: keys(rule)}, false},
		"Orphans removes what is abandoned":     {entries{orphan}, nil, ownership.Intent{Orphans: keys(rule)}, true},
		"Orphans needs the proof":               {entries{rule}, nil, ownership.Intent{Orphans: keys(rule)}, false},
		"Listed removes what is unmanaged":      {entries{zone}, nil, ownership.Intent{Listed: keys(zone)}, true},
		"Listed spares a controller's":          {entries{orphan}, nil, ownership.Intent{Listed: keys(rule)}, false},
		"Retyped changes":                       {entries{zone}, entries{retyped}, ownership.Intent{Retyped: keys(zone)}, true},
		"Retyped does not remove":               {entries{zone}, nil, ownership.Intent{Retyped: keys(zone)}, false},
		"Cycled takes a declared entry out":     {entries{zone}, nil, ownership.Intent{Declared: keys(zone), Cycled: keys(zone)}, true},
		"Cycled needs it declared":              {entries{zone}, nil, ownership.Intent{Cycled: keys(zone)}, false},
		"Cycled yields to a claim":              {entries{claimedZone}, nil, ownership.Intent{Declared: keys(zone), Cycled: keys(zone)}, false},
		"Readdressed changes what was declared": {entries{zone}, entries{retyped}, ownership.Intent{Prior: keys(zone), Readdressed: keys(zone)}, true},
		"Readdressed needs it declared before":  {entries{zone}, entries{retyped}, ownership.Intent{Readdressed: keys(zone)}, false},
		"Readdressed yields to a claim":         {entries{claimedZone}, entries{retyped}, ownership.Intent{Prior: keys(zone), Readdressed: keys(zone)}, false},
		"Forced removes no entry by itself":     {entries{zone}, nil, ownership.Intent{Forced: true}, false},
	} {
		check.Same(t, name, ownership.Guard(test.before, test.after, test.intent) == nil, test.allowed)
	}
}

func TestASharedWriteKeepsTheLimitsOfEachIntent(t *testing.T) {
	frontend, other := entry(ownership.Frontend, "legacy"), entry(ownership.Frontend, "other")
	changed := frontend
	changed.Value = "another address"
	read, neighbour := []ownership.Entry{frontend}, ownership.Intent{Declared: keys(other)}

	adopts := ownership.Intent{Declared: keys(frontend), Adopted: keys(frontend)}
	check.Fails(t, ownership.Guard(read, []ownership.Entry{changed}, adopts, neighbour), "not Terraform's to change")
	letsGo := ownership.Intent{Prior: keys(frontend), Ignore: ownership.IgnoreRules{{Kind: ownership.Frontend, Name: pattern("legacy")}}}
	check.Fails(t, ownership.Guard(read, nil, letsGo, neighbour), "not Terraform's to remove")
	check.Must(t, ownership.Guard(read, []ownership.Entry{other}, ownership.Intent{Prior: keys(frontend)}, neighbour))
}
