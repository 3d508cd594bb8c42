package ownership_test

import (
	"maps"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func TestWhatStopsTheDeletionOfAWholeObject(t *testing.T) {
	rule := entry(ownership.Rule, "rule")
	with := func(e ownership.Entry, change func(*ownership.Entry)) ownership.Entry {
		change(&e)
		return e
	}
	controllers := ownedBy(ownership.Controller, rule)
	abandoned := with(controllers, func(e *ownership.Entry) { e.Abandoned = true })
	claimed := with(rule, func(e *ownership.Entry) { e.Claims = []ownership.Claim{{Holder: "a Service"}} })
	pin := with(ownedBy(ownership.Terraform, rule), func(e *ownership.Entry) { e.Pin = true })
	ignore := ownership.IgnoreRules{{Kind: ownership.Rule, Name: pattern("*")}}
	forced := ownership.Intent{Forced: true}

	for name, test := range map[string]struct {
		part   ownership.Entry
		intent ownership.Intent
		stops  bool
	}{
		"somebody's rule":                            {rule, ownership.Intent{}, true},
		"somebody's rule, listed":                    {rule, ownership.Intent{Listed: keys(rule)}, false},
		"somebody's rule, by force":                  {rule, forced, false},
		"its own rule":                               {rule, ownership.Intent{Prior: keys(rule)}, false},
		"the platform's rule":                        {ownedBy(ownership.Platform, rule), ownership.Intent{Listed: keys(rule)}, true},
		"the platform's rule, by force":              {ownedBy(ownership.Platform, rule), forced, false},
		"a controller's rule, by force":              {controllers, forced, true},
		"a rule of a workload that went":             {abandoned, ownership.Intent{}, false},
		"an ignored rule, by force":                  {abandoned, ownership.Intent{Forced: true, Ignore: ignore}, true},
		"a claimed rule, by force":                   {claimed, forced, true},
		"a rule that the state remembers a claim on": {rule, ownership.Intent{Prior: keys(rule), Remembered: map[ownership.Key][]ownership.Claim{rule.Key: claimed.Claims}}, true},
		"another resource's pin, by force":           {pin, forced, true},
		"its own pin":                                {pin, ownership.Intent{Prior: keys(pin)}, false},
		"somebody's probe":                           {entry(ownership.Probe, "probe"), ownership.Intent{}, false},
		"an ignored tag":                             {entry(ownership.Tag, "cost"), ownership.Intent{Ignore: ownership.IgnoreRules{{Kind: ownership.Tag, Name: pattern("*")}}}, false},
	} {
		whole := entry(ownership.LoadBalancer, "edge")
		whole.Parts = []ownership.Entry{test.part}
		test.intent.Prior = maps.Collect(maps.All(test.intent.Prior))
		test.intent.Prior[whole.Key] = true

		_, kept := ownership.Decide([]ownership.Entry{whole}, test.intent).Keeps(whole.Key)
		check.Same(t, name+": whether the decision keeps it", kept, test.stops)
		check.Same(t, name+": whether the guard stops it", ownership.Guard([]ownership.Entry{whole}, nil, test.intent) != nil, test.stops)
	}
}
