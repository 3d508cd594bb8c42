package ownership_test

import (
	"flag"
	"fmt"
	"log"
	"net/netip"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// TestMain seeds the properties. Run them with -rapid.seed=0 to try new cases.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

// The universe is small, so that the live object and the intent often meet on one key.
var (
	someKinds = []ownership.Kind{ownership.Frontend, ownership.Rule, ownership.Tag}
	someNames = []string{"web", "Legacy-1", "legacy-2"}

	anyKey = rapid.Custom(func(t *rapid.T) ownership.Key {
		return ownership.FoldedKey(rapid.SampledFrom(someKinds).Draw(t, "kind"), rapid.SampledFrom(someNames).Draw(t, "name"))
	})

	anyEntry = rapid.Custom(func(t *rapid.T) ownership.Entry {
		e := entry(rapid.SampledFrom(someKinds).Draw(t, "kind"), rapid.SampledFrom(someNames).Draw(t, "name"))
		e = at(fmt.Sprint("10.0.0.", rapid.IntRange(0, 3).Draw(t, "host")), e)
		e.Builtin.Owner = rapid.SampledFrom([]ownership.Owner{"", ownership.Controller, ownership.Platform, ownership.Terraform}).Draw(t, "owner")
		e.Abandoned = e.Builtin.Owner == ownership.Controller && rapid.Bool().Draw(t, "abandoned")
		e.Uses = rapid.SliceOfN(anyKey, 0, 2).Draw(t, "uses")
		if rapid.IntRange(0, 4).Draw(t, "claimed") == 4 {
			e.Claims = []ownership.Claim{{Holder: "a Service", Workload: workload.ServiceRef(web)}}
		}
		return e
	})

	anyObject = rapid.SliceOfNDistinct(anyEntry, 0, 7, func(e ownership.Entry) ownership.Key { return e.Key })

	anyIgnoreRule = rapid.Custom(func(t *rapid.T) ownership.IgnoreRule {
		return ownership.IgnoreRule{
			Kind:      rapid.SampledFrom(someKinds).Draw(t, "kind"),
			Name:      rapid.SampledFrom([]ownership.Pattern{{}, pattern("LEGACY-*"), pattern("w?b")}).Draw(t, "name"),
			Addresses: rapid.SampledFrom([]netip.Prefix{{}, netip.MustParsePrefix("10.0.0.2/31")}).Draw(t, "addresses"),
		}
	})

	anyIntent = rapid.Custom(func(t *rapid.T) ownership.Intent {
		set := func(label string, most int) ownership.Set {
			return ownership.SetOf(rapid.SliceOfN(anyKey, 0, most).Draw(t, label)...)
		}
		return ownership.Intent{
			Declared: set("declared", 2), Adopted: set("adopted", 1), Prior: set("prior", 9), Listed: set("listed", 9), Orphans: set("orphans", 9),
			Ignore: rapid.SliceOfN(anyIgnoreRule, 0, 2).Draw(t, "ignore"),
		}
	})
)

// apply is what an adapter makes of a decision: it removes those entries, and writes the declared ones.
func apply(live []ownership.Entry, in ownership.Intent) []ownership.Entry {
	going := ownership.KeysOf(ownership.Decide(live, in).Remove)
	after := slices.DeleteFunc(slices.Clone(live), func(e ownership.Entry) bool { return going[e.Key] })
	for i, e := range after {
		if in.Declared[e.Key] && !in.Adopted[e.Key] {
			after[i].Value = "as declared"
		}
	}
	return after
}

// checkPromise states the first promise without the package's own notion of an owner.
func checkPromise(t *rapid.T, before, after []ownership.Entry, in ownership.Intent) {
	for _, e := range before {
		i := slices.IndexFunc(after, func(other ownership.Entry) bool { return other.Key == e.Key })
		if i >= 0 {
			if after[i].Value != e.Value && (!in.Declared[e.Key] || in.Adopted[e.Key]) {
				t.Fatalf("%s is changed", e)
			}
			continue
		}
		for why, stays := range map[string]bool{
			"declared":           in.Declared[e.Key] || in.Adopted[e.Key],
			"the platform's":     e.Builtin.Owner == ownership.Platform,
			"the controller's":   e.Builtin.Owner == ownership.Controller && (!e.Abandoned || !in.Orphans[e.Key]),
			"another resource's": e.Builtin.Owner == ownership.Terraform && !in.Prior[e.Key],
			"not asked for":      e.Builtin.Owner == "" && !in.Prior[e.Key] && !in.Listed[e.Key],
			"ignored":            slices.ContainsFunc(in.Ignore, func(rule ownership.IgnoreRule) bool { return rule.Matches(e) }),
			"claimed":            len(e.Claims) > 0,
			"in use":             slices.ContainsFunc(after, func(user ownership.Entry) bool { return slices.Contains(user.Uses, e.Key) }),
		} {
			if stays {
				t.Fatalf("%s is removed, although it is %s", e, why)
			}
		}
	}
}

func TestNoDecisionTouchesWhatIsAnothers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live, in := anyObject.Draw(t, "live"), anyIntent.Draw(t, "intent")
		after := apply(live, in)
		checkPromise(t, live, after, in)
		if err := ownership.Guard(live, after, in); err != nil {
			t.Fatal(err)
		}
	})
}

func TestApplyingTwiceEqualsApplyingOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live, in := anyObject.Draw(t, "live"), anyIntent.Draw(t, "intent")
		if again := ownership.Decide(apply(live, in), in).Remove; len(again) > 0 {
			t.Fatalf("a second apply removes %s", again)
		}
	})
}

func TestOrderDecidesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live, in := anyObject.Draw(t, "live"), anyIntent.Draw(t, "intent")
		shuffled := rapid.Permutation(live).Draw(t, "shuffled")
		if a, b := ownership.Decide(live, in).Remove, ownership.Decide(shuffled, in).Remove; fmt.Sprint(keys(a...)) != fmt.Sprint(keys(b...)) {
			t.Fatalf("%s go in one order, and %s in another", a, b)
		}
	})
}

func TestGuardStopsEveryFaultyWrite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live, in := anyObject.Filter(func(live []ownership.Entry) bool { return len(live) > 0 }).Draw(t, "live"), anyIntent.Draw(t, "intent")
		victim := rapid.SampledFrom(live).Draw(t, "victim")
		after := slices.DeleteFunc(apply(live, in), func(e ownership.Entry) bool { return e.Key == victim.Key })
		if rapid.Bool().Draw(t, "rewritten, not lost") {
			victim.Value = "mangled"
			after = append(after, victim)
		}
		if ownership.Guard(live, after, in) == nil {
			checkPromise(t, live, after, in)
		}
	})
}
