package ownership

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// The limits on ignore rules.
const (
	MaxIgnoreRules   = 256 // in one list
	MaxPatternLength = 256 // characters
)

// Pattern is a glob: * stands for any text and ? for one character. Letter case
// is ignored. The zero Pattern matches everything.
type Pattern struct {
	text       string
	expression *regexp.Regexp
}

// ParsePattern reads a glob.
func ParsePattern(text string) (Pattern, error) {
	text = strings.TrimSpace(text)
	if length := utf8.RuneCountInString(text); length == 0 || length > MaxPatternLength {
		return Pattern{}, fmt.Errorf("a name pattern must have 1 to %d characters, and this one has %d", MaxPatternLength, length)
	}
	var source strings.Builder
	for _, character := range text {
		switch character {
		case '*':
			source.WriteString(".*")
		case '?':
			source.WriteString(".")
		default:
			source.WriteString(regexp.QuoteMeta(string(character)))
		}
	}
	expression, err := regexp.Compile("(?is)^" + source.String() + "$")
	if err != nil {
		return Pattern{}, fmt.Errorf("reading the name pattern %q: %w", text, err)
	}
	return Pattern{text: text, expression: expression}, nil
}

// Matches reports whether the whole of name fits the pattern.
func (p Pattern) Matches(name string) bool {
	return p.expression == nil || p.expression.MatchString(name)
}

// IgnoreRule matches the entries that fit all of the parts it has.
type IgnoreRule struct {
	Kind      Kind
	Name      Pattern
	Addresses netip.Prefix
	Source    string // where it was written: "the provider's ignore[0]"
}

// Validate refuses a rule that could never match.
func (r IgnoreRule) Validate() error {
	withoutAddress := []Kind{Tag, Probe, Pool, TargetGroup, SecurityGroup, BackendService, InstanceGroup, EndpointGroup, Firewall}
	if r.Addresses.IsValid() && slices.Contains(withoutAddress, r.Kind) {
		return errors.New("this kind of entry has no address, so this rule would never match. Match it by name")
	}
	return nil
}

// Matches reports whether the rule covers entry.
func (r IgnoreRule) Matches(entry Entry) bool {
	return r.Kind == entry.Key.Kind &&
		(r.Name.Matches(entry.Name) || entry.Alias != "" && r.Name.Matches(entry.Alias)) &&
		(!r.Addresses.IsValid() || slices.ContainsFunc(entry.Addresses, r.Addresses.Contains))
}

func (r IgnoreRule) String() string {
	parts := []string{fmt.Sprintf("kind = %q", r.Kind)}
	if r.Name.text != "" {
		parts = append(parts, fmt.Sprintf("name = %q", r.Name.text))
	}
	if r.Addresses.IsValid() {
		parts = append(parts, fmt.Sprintf("address = %q", r.Addresses))
	}
	return strings.TrimSpace(r.Source + " { " + strings.Join(parts, ", ") + " }")
}

// IgnoreRules are the rules in force for a resource: the provider's and its own.
type IgnoreRules []IgnoreRule

// Match returns the first rule that covers entry.
func (rules IgnoreRules) Match(entry Entry) (IgnoreRule, bool) {
	for _, rule := range rules {
		if rule.Matches(entry) {
			return rule, true
		}
	}
	return IgnoreRule{}, false
}
