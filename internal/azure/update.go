package azure

import (
	"fmt"
	"slices"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Update is all that one resource asks of a load balancer in one operation. A
// create has no Prior, and a destroy no Claims. Its unexported methods are the
// pure decisions, from which Client.Apply and Client.Check are built.
type Update struct {
	LoadBalancer ID
	Claims       []Claim
	Prior        []Claim
	Ignore       ownership.IgnoreRules

	// Listed are the unmanaged entries that the plan showed as going.
	Listed ownership.Set

	// Known are the Services that the state shows on each frontend. They claim it until they are proved gone.
	Known Known
	// Shell is set by the resource that declares the load balancer itself.
	Shell *Shell

	// UntaggedAt is when the resource last took ownership tags off a public IP.
	UntaggedAt time.Time

	// released are the addresses whose claims were dropped earlier in this run, and those of repointed frontends.
	released []Address
}

// owns reports whether the token is one of this resource's, now or before.
func (u Update) owns(token Token) bool {
	has := func(c Claim) bool { return c.Token == token }
	return token != "" && (slices.ContainsFunc(u.Claims, has) || slices.ContainsFunc(u.Prior, has))
}

func (u Update) declares(at Address) bool {
	return slices.ContainsFunc(u.Claims, func(c Claim) bool { return c.Address.Same(at) })
}

func (u Update) declaredBefore(at Address) bool {
	return slices.ContainsFunc(u.Prior, func(c Claim) bool { return c.Address.Same(at) })
}

// dropped returns the prior claims whose address is no longer declared.
func (u Update) dropped() []Claim {
	return slices.DeleteFunc(slices.Clone(u.Prior), func(c Claim) bool { return u.declares(c.Address) })
}

// repointed returns the addresses that were given to frontends which Terraform made
// for other ones. Such a frontend is known by the claim's name, with its pin or rules.
func (u Update) repointed(v *View) []Address {
	var addresses []Address
	for _, claim := range u.Claims {
		if frontend := v.LoadBalancer.Part(claim.nameKey()); frontend != nil && !u.declares(frontend.Address) && v.Holder(frontend) == claim.Token {
			addresses = append(addresses, frontend.Address)
		}
	}
	return addresses
}

// marks returns the keys of the pin, rules and probes that bear the token.
func (lb *LoadBalancer) marks(token Token) ownership.Set {
	marks := ownership.Set{}
	for _, part := range lb.Parts(ownership.NATRule, ownership.Rule, ownership.Probe) {
		if token != "" && part.Token == token {
			marks[part.Key] = true
		}
	}
	return marks
}

// remove takes out of the document what package ownership lets go.
func (v *View) remove(intent ownership.Intent) (*LoadBalancer, ownership.Intent, error) {
	return v.LoadBalancer.without(v.decide(intent).Remove), intent, nil
}

// decide spares a load balancer's last frontend, which Azure refuses to remove.
func (v *View) decide(intent ownership.Intent) ownership.Decision {
	if intent.DropsNothing() {
		return ownership.Decision{}
	}
	decision := ownership.Decide(v.Entries(), intent)
	frontend := v.LoadBalancer.LastFrontend(ownership.KeysOf(decision.Remove))
	if frontend == nil {
		return decision
	}
	last := v.Entry(frontend)
	decision.Remove = slices.DeleteFunc(decision.Remove, func(e ownership.Entry) bool { return e.Key == last.Key })
	decision.Kept = append(decision.Kept, ownership.Kept{
		Owned:   ownership.Owned{Entry: last, Attribution: intent.Attribute(last)},
		Holders: []ownership.Claim{lastFrontendClaim},
	})
	return decision
}

var lastFrontendClaim = ownership.Claim{Holder: "its load balancer, whose last frontend Azure refuses to remove"}

// removeListed removes the entries that the plan listed and that are still unmanaged and unclaimed.
func (u Update) removeListed(v *View) (*LoadBalancer, ownership.Intent, error) {
	return v.remove(u.listing(v))
}

func (u Update) listing(v *View) ownership.Intent {
	intent := u.declaration(v)
	intent.Listed = ownership.Set{}
	for key, candidate := range v.removalCandidates(v.Entries(), intent) {
		if candidate && u.Listed[key] {
			intent.Listed[key] = true
		}
	}
	return intent
}

// keptListed says why entries that the plan showed as going are still there in the view that follows their removal.
func (u Update) keptListed(v *View) []refusal.Warning {
	intent := u.declaration(v)
	intent.Listed = u.Listed
	decision := v.decide(intent)
	var warnings []refusal.Warning
	for _, kept := range decision.Kept {
		warnings = append(warnings, refusal.Warning{
			Summary:  "Entry left in place",
			Detail:   fmt.Sprintf("The %s stays on load balancer %q because %s.", kept.Entry, v.LoadBalancer.ID.Name, kept.Why()),
			Argument: refusal.At("unmanaged"),
		})
	}
	return warnings
}

// declaration returns what the resource declares, as things stand, with no right to change any of it.
func (u Update) declaration(v *View) ownership.Intent {
	lb := v.LoadBalancer
	declared := u.Shell.declared()
	for _, claim := range u.Claims {
		if frontend := lb.FrontendAt(claim.Address); frontend != nil {
			declared[frontend.Key] = true
		}
		if !v.letGo(claim, lb.Part(claim.Token.pinKey()), u.Ignore) {
			declared[claim.Token.pinKey()] = true
		}
		for key := range claim.Rules {
			name := claim.Token.ruleName(key)
			declared[ownership.FoldedKey(ownership.Rule, name)] = true
			declared[ownership.FoldedKey(ownership.Probe, name)] = true
		}
	}
	return ownership.Intent{Adopted: declared, Remembered: v.Remembered(u.Known), Ignore: u.Ignore}
}
