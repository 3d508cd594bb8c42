package model

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// The provider keeps no memory but the names that it gives to what it makes:
//
//	lbfrontend-pin-<token>     a pin
//	lbfrontend-<token>-<key>   a rule, and its probe
//	lbfrontend-held-<digest>   a [Note]
//	lbfrontend-left-<digest>   a [Note]
//
// These names are stored in users' clouds, so every later release must read them.
const (
	markPrefix = "lbfrontend-"

	inlineTokenPrefix = "lb"
	tokenBytes        = 5
	maxRuleKeyLength  = 56 // what is left of Azure's 80 characters
)

var (
	pinPattern  = regexp.MustCompile(`(?i)^lbfrontend-pin-((?:lb)?[0-9a-f]{10})$`)
	rulePattern = regexp.MustCompile(`(?i)^lbfrontend-((?:lb)?[0-9a-f]{10})-(.+)$`)
)

// Token tells one resource's pin, rules and probes from another's.
type Token string

// ForeignToken stands for a name that has the provider's prefix and no token
// that this release can read. It is never any resource's own.
const ForeignToken Token = "?"

// NewToken returns the token of a new frontend resource.
func NewToken() Token {
	random := make([]byte, tokenBytes)
	_, _ = rand.Read(random) // It never fails.
	return Token(hex.EncodeToString(random))
}

// InlineToken returns the token of a load balancer resource's frontend. A load
// balancer has one such resource, so the key is enough to tell them apart, and
// an update that was interrupted finds its own work again.
func InlineToken(key string) Token { return Token(inlineTokenPrefix + digest(key)) }

func digest(text string) string {
	sum := sha256.Sum256([]byte(strings.ToLower(text)))
	return hex.EncodeToString(sum[:tokenBytes])
}

// SpareName returns the name for a frontend on the address whose own name is in use.
func (a Address) SpareName(name string) string {
	const longest = 80 - len("-") - 2*tokenBytes
	return name[:min(len(name), longest)] + "-" + digest(a.Key())
}

// Inline reports whether the token is that of a load balancer resource's frontend.
func (t Token) Inline() bool { return strings.HasPrefix(string(t), inlineTokenPrefix) }

// PinName returns the name of the token's pin.
func (t Token) PinName() string { return markPrefix + "pin-" + string(t) }

// PinKey is the key of the token's pin.
func (t Token) PinKey() ownership.Key { return ownership.FoldedKey(ownership.NATRule, t.PinName()) }

// IsPin reports whether the part is the pin of some resource.
func (p *Part) IsPin() bool {
	return p.Key.Kind == ownership.NATRule && p.Token != "" && p.Token != ForeignToken
}

// RuleName is the name of the rule that a resource declares under a key.
func (t Token) RuleName(key string) string { return markPrefix + string(t) + "-" + key }

// parseMark returns the token in a part's name, and the key if it is a rule or a probe.
func parseMark(kind ownership.Kind, name string) (Token, string) {
	if len(name) < len(markPrefix) || !strings.EqualFold(name[:len(markPrefix)], markPrefix) {
		return "", ""
	}
	if match := pinPattern.FindStringSubmatch(name); match != nil && kind == ownership.NATRule {
		return Token(strings.ToLower(match[1])), ""
	}
	if match := rulePattern.FindStringSubmatch(name); match != nil && (kind == ownership.Rule || kind == ownership.Probe) {
		return Token(strings.ToLower(match[1])), match[2]
	}
	return ForeignToken, ""
}

// CheckRuleKey refuses a key of `rules` that cannot be part of a rule's name.
func CheckRuleKey(key string) error {
	if len(key) > maxRuleKeyLength || !armid.ChildName.MatchString(key) {
		return fmt.Errorf("the key %q becomes part of the rule's name in Azure. Use 1 to %d letters, digits, underscores, hyphens and dots. "+
			"Start with a letter or digit. Do not end with a hyphen or dot", key, maxRuleKeyLength)
	}
	return nil
}
