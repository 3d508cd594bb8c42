package ownership_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

var globs = []struct {
	glob, name string
	want       bool
}{
	{"legacy-*", "legacy-1", true},
	{"legacy-*", "legacy-", true},
	{"legacy-*", "old-legacy-1", false},
	{" LEGACY-* ", "Legacy-1", true},
	{"legacy", "legacy-1", false},
	{"legacy", "legacy\n", false},
	{"web-?", "web-é", true},
	{"web-?", "web-", false},
	{"web-?", "web-10", false},
	{"*", "", true},
	{"kubernetes.io/*", "kubernetes.io/cluster/prod", true},
	{"a.c", "abc", false},
	{"[ab]+(c)|\\", "[ab]+(c)|\\", true},
	{strings.Repeat("*a", 100) + "b", strings.Repeat("a", 500), false},
}

func TestPattern(t *testing.T) {
	for _, test := range globs {
		if got := pattern(test.glob).Matches(test.name); got != test.want {
			t.Errorf("%q on %q gives %t", test.glob, test.name, got)
		}
	}
}

func TestPatternLength(t *testing.T) {
	longest := strings.Repeat("é", ownership.MaxPatternLength)
	for glob, accepted := range map[string]bool{"": false, "  ": false, longest: true, longest + "*": false} {
		if _, err := ownership.ParsePattern(glob); (err == nil) != accepted || err != nil && !strings.Contains(err.Error(), "1 to 256 characters") {
			t.Errorf("%q gives %v", glob, err)
		}
	}
}

// globMatches is a second matcher, which tracks every length of name that the glob so far can cover.
func globMatches(glob string, name []rune) bool {
	covered := make([]bool, len(name)+1)
	covered[0] = true
	for _, symbol := range glob {
		next := make([]bool, len(covered))
		for n := range next {
			if symbol == '*' {
				next[n] = covered[n] || n > 0 && next[n-1]
			} else {
				next[n] = n > 0 && covered[n-1] && (symbol == '?' || strings.EqualFold(string(symbol), string(name[n-1])))
			}
		}
		covered = next
	}
	return covered[len(name)]
}

func FuzzPattern(f *testing.F) {
	for _, test := range globs {
		f.Add(test.glob, test.name)
	}
	f.Fuzz(func(t *testing.T, glob, name string) {
		parsed, err := ownership.ParsePattern(glob)
		if err == nil && parsed.Matches(name) != globMatches(strings.TrimSpace(glob), []rune(name)) {
			t.Fatalf("%q on %q gives %t", glob, name, parsed.Matches(name))
		}
	})
}

func TestRuleMatchesOnEveryPartThatItHas(t *testing.T) {
	inRange := netip.MustParsePrefix("10.0.8.0/24")
	rule := at("10.0.8.7", entry(ownership.Rule, "lbfrontend-0123456789-ssh"))
	rule.Alias = "ssh"
	for _, test := range []struct {
		rule  ownership.IgnoreRule
		entry ownership.Entry
		want  bool
	}{
		{ownership.IgnoreRule{Kind: ownership.Rule}, rule, true},
		{ownership.IgnoreRule{Kind: ownership.Probe}, rule, false},
		{ownership.IgnoreRule{Kind: ownership.Rule, Name: pattern("*-ssh")}, rule, true},
		{ownership.IgnoreRule{Kind: ownership.Rule, Name: pattern("ssh")}, rule, true},
		{ownership.IgnoreRule{Kind: ownership.Rule, Addresses: inRange}, rule, true},
		{ownership.IgnoreRule{Kind: ownership.Rule, Addresses: inRange, Name: pattern("dns")}, rule, false},
		{ownership.IgnoreRule{Kind: ownership.Rule, Addresses: inRange, Name: pattern("ssh")}, at("10.0.9.7", rule), false},
		{ownership.IgnoreRule{Kind: ownership.Rule, Addresses: inRange}, entry(ownership.Rule, "nowhere"), false},
	} {
		if got := test.rule.Matches(test.entry); got != test.want {
			t.Errorf("%s on %s at %s gives %t", test.rule, test.entry, test.entry.Addresses, got)
		}
	}
}

func TestReasonNamesTheFirstRuleThatMatches(t *testing.T) {
	intent := ownership.Intent{Ignore: ownership.IgnoreRules{
		{Kind: ownership.Tag, Source: "the provider's ignore[0]"},
		{Kind: ownership.Frontend, Name: pattern("legacy-*"), Addresses: netip.MustParsePrefix("10.0.8.0/24"), Source: "ignore[0]"},
		{Kind: ownership.Frontend, Source: "ignore[1]"},
	}}
	const want = `matches ignore[0] { kind = "frontend", name = "legacy-*", address = "10.0.8.0/24" }`
	if got := intent.Attribute(at("10.0.8.7", entry(ownership.Frontend, "legacy-1"))).Reason; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRuleThatCouldNeverMatchIsRefused(t *testing.T) {
	anywhere := netip.MustParsePrefix("0.0.0.0/0")
	for kind, accepted := range map[ownership.Kind]bool{ownership.Frontend: true, ownership.PublicIP: true, ownership.Tag: false, ownership.Probe: false} {
		if err := (ownership.IgnoreRule{Kind: kind, Addresses: anywhere}).Validate(); (err == nil) != accepted {
			t.Errorf("an address on a %s gives %v", kind.Noun(), err)
		}
		if err := (ownership.IgnoreRule{Kind: kind}).Validate(); err != nil {
			t.Errorf("a %s with no address gives %v", kind.Noun(), err)
		}
	}
}
