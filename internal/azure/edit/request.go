package edit

import (
	"fmt"
	"slices"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// AtLoadBalancer is the argument that an error about the load balancer belongs to.
func (r Request) AtLoadBalancer() refusal.Path {
	if r.Own != nil {
		return refusal.At("name")
	}
	return slices.Concat(r.Frontends, r.Prior, []FrontendSpec{{}})[0].Argument("load_balancer_id")
}

// Request is all that one resource asks of a load balancer in one operation. A
// create has no Prior, and a destroy no Frontends. Its methods are the
// pure decisions behind an apply and a plan check.
type Request struct {
	LoadBalancer armid.ID
	Frontends    []FrontendSpec
	Prior        []FrontendSpec
	Ignore       ownership.IgnoreRules

	// Listed are the unmanaged entries that the plan showed as going.
	Listed ownership.Set

	// Known are the Services that the state shows on each frontend. They claim it until they are proved gone.
	Known owners.Known
	// Own is set by the resource that declares the load balancer itself.
	Own *LoadBalancerSpec

	// UntaggedAt is when the resource last took ownership tags off a public IP.
	UntaggedAt time.Time

	// Released are the addresses whose claims were dropped earlier in this run, and those of repointed frontends.
	Released []model.Address
}

// Owns reports whether the token is one of this resource's, now or before.
func (r Request) Owns(token model.Token) bool {
	has := func(spec FrontendSpec) bool { return spec.Token == token }
	return token != "" && (slices.ContainsFunc(r.Frontends, has) || slices.ContainsFunc(r.Prior, has))
}

// WaitsFor reports whether all that the request declares can wait for the controller to make the load balancer.
func (r Request) WaitsFor(missing *model.LoadBalancer) bool {
	return r.Own == nil && len(r.Frontends) > 0 && !slices.ContainsFunc(r.Frontends, func(spec FrontendSpec) bool { return !spec.awaitsController(missing) })
}

// Declares reports whether one of the request's frontends is at the address.
func (r Request) Declares(at model.Address) bool {
	return slices.ContainsFunc(r.Frontends, func(spec FrontendSpec) bool { return spec.Address.Same(at) })
}

// DeclaredBefore reports whether one of the prior frontends is at the address.
func (r Request) DeclaredBefore(at model.Address) bool {
	return slices.ContainsFunc(r.Prior, func(spec FrontendSpec) bool { return spec.Address.Same(at) })
}

// mayReuse reports whether this resource has held the address, or another has given it up.
func (r Request) mayReuse(lb *model.LoadBalancer, at model.Address) bool {
	return r.DeclaredBefore(at) || slices.ContainsFunc(r.Released, at.Same) || lb.Notes(model.Left, at)
}

// OnlyAdds reports whether all that served before the request would go on serving as it does.
func (r Request) OnlyAdds() bool {
	lost := func(prior FrontendSpec) bool { return !slices.ContainsFunc(r.Frontends, prior.keptBy) }
	return len(r.Listed) == 0 && !slices.ContainsFunc(r.Prior, lost)
}

// OnlyCreatesAtPrivateAddresses reports whether the request is that of a new frontend resource, which gives its private address.
func (r Request) OnlyCreatesAtPrivateAddresses() bool {
	isOther := func(spec FrontendSpec) bool { return spec.AdoptOnly || !spec.Address.Private.IsValid() }
	return r.Own == nil && len(r.Prior) == 0 && len(r.Frontends) > 0 && !slices.ContainsFunc(r.Frontends, isOther)
}

// IsAddition reports whether a spec is new, and needs neither the address nor the name of a prior one.
func (r Request) IsAddition(lb *model.LoadBalancer, spec FrontendSpec) bool {
	named := lb.Part(spec.NameKey())
	isPrior := slices.ContainsFunc(r.Prior, func(prior FrontendSpec) bool { return prior.Token == spec.Token })
	return !isPrior && !r.DeclaredBefore(spec.Address) && (named == nil || !r.DeclaredBefore(named.Address))
}

// Dropped returns the prior specs whose address is no longer declared.
func (r Request) Dropped() []FrontendSpec {
	return slices.DeleteFunc(slices.Clone(r.Prior), func(spec FrontendSpec) bool { return r.Declares(spec.Address) })
}

// Repointed returns the addresses that were given to frontends which Terraform made
// for other ones. Such a frontend is known by the spec's name, with its pin or rules.
func (r Request) Repointed(view *owners.View) []model.Address {
	var addresses []model.Address
	for _, spec := range r.Frontends {
		if frontend := view.LoadBalancer.Part(spec.NameKey()); frontend != nil && !r.Declares(frontend.Address) && HolderOf(view, frontend) == spec.Token {
			addresses = append(addresses, frontend.Address)
		}
	}
	return addresses
}

// marksOn returns the keys of the pin, rules and probes that bear the token.
func marksOn(lb *model.LoadBalancer, token model.Token) ownership.Set {
	marks := ownership.Set{}
	for _, part := range lb.Parts(ownership.NATRule, ownership.Rule, ownership.Probe) {
		if token != "" && part.Token == token {
			marks[part.Key] = true
		}
	}
	return marks
}

// removeFrom takes out of the document what package ownership allows to be removed.
func removeFrom(view *owners.View, intent ownership.Intent) (*model.LoadBalancer, ownership.Intent, error) {
	return view.LoadBalancer.Without(Decide(view, intent).Remove), intent, nil
}

// Decide spares a load balancer's last frontend, which Azure refuses to remove.
func Decide(view *owners.View, intent ownership.Intent) ownership.Decision {
	if intent.DropsNothing() {
		return ownership.Decision{}
	}
	decision := ownership.Decide(view.Entries(), intent)
	frontend := view.LoadBalancer.LastFrontend(ownership.KeysOf(decision.Remove), view.PublicIPs)
	if frontend == nil {
		return decision
	}
	last := view.Entry(frontend)
	decision.Remove = slices.DeleteFunc(decision.Remove, func(e ownership.Entry) bool { return e.Key == last.Key })
	decision.Kept = append(decision.Kept, ownership.Kept{
		Owned:   ownership.Owned{Entry: last, Attribution: intent.Attribute(last)},
		Holders: []ownership.Claim{LastFrontendClaim},
	})
	return decision
}

// LastFrontendClaim keeps the only frontend, or the only IPv4 one, of a load balancer that stays.
var LastFrontendClaim = ownership.Claim{Holder: "its load balancer (Azure does not remove the last frontend, or the last IPv4 frontend next to IPv6 ones)"}

// RemoveListed removes the entries that the plan listed and that are still unmanaged and unclaimed.
func (r Request) RemoveListed(view *owners.View) (*model.LoadBalancer, ownership.Intent, error) {
	return removeFrom(view, r.listing(view))
}

func (r Request) listing(view *owners.View) ownership.Intent {
	intent := r.Declaration(view)
	intent.Listed = ownership.Set{}
	for key, candidate := range view.RemovalCandidates(view.Entries(), intent) {
		if candidate && r.Listed[key] {
			intent.Listed[key] = true
		}
	}
	return intent
}

// KeptListed says why entries that the plan showed as going are still there in the view that follows their removal.
func (r Request) KeptListed(view *owners.View) []refusal.Warning {
	intent := r.Declaration(view)
	intent.Listed = r.Listed
	decision := Decide(view, intent)
	var warnings []refusal.Warning
	for _, kept := range decision.Kept {
		warnings = append(warnings, refusal.Warning{
			Summary:  "Entry left in place",
			Detail:   fmt.Sprintf("The plan showed the removal of %s from load balancer %q. It stays because %s.", kept.Entry, view.LoadBalancer.ID.Name, kept.Why()),
			Cure:     "Run terraform plan to see what is still unmanaged.",
			Argument: refusal.At("unmanaged"),
		})
	}
	return warnings
}

// Declaration returns what the resource declares, as things stand, with no right to change any of it.
func (r Request) Declaration(view *owners.View) ownership.Intent {
	lb := view.LoadBalancer
	declared := r.Own.Declared()
	for _, spec := range r.Frontends {
		if frontend := lb.FrontendAt(spec.Address); frontend != nil {
			declared[frontend.Key] = true
		}
		if !droppedAndIgnored(view, spec, lb.Part(spec.Token.PinKey()), r.Ignore) {
			declared[spec.Token.PinKey()] = true
		}
		for key := range spec.Rules {
			name := spec.Token.RuleName(key)
			declared[ownership.FoldedKey(ownership.Rule, name)] = true
			declared[ownership.FoldedKey(ownership.Probe, name)] = true
		}
	}
	return ownership.Intent{Adopted: declared, Remembered: view.Remembered(r.Known), Ignore: r.Ignore}
}
