package azure

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// hold returns the change that makes one claim true.
func (u Update) hold(claim Claim) change {
	h := holding{Update: u, claim: claim}
	return change{steps: []step{h.admit, h.shed, h.vacateName, h.declare}}
}

// holding is the steps of hold.
type holding struct {
	Update
	claim Claim
}

// admit refuses a claim that cannot be held. It edits nothing.
func (h holding) admit(v *View) (*LoadBalancer, ownership.Intent, error) {
	lb := v.LoadBalancer
	frontend := lb.FrontendAt(h.claim.Address)
	err := h.claim.checkAKS(lb, frontend)
	switch {
	case err != nil:
	case frontend != nil:
		err = h.checkAdoption(v, frontend)
	case h.creates(lb):
		err = cmp.Or(h.claim.checkName(), h.claim.checkPrivacy(lb))
	case !h.claim.AdoptOnly:
		err = h.claim.checkPrivacy(lb)
	}
	return lb, ownership.Intent{}, err
}

func (h holding) creates(lb *LoadBalancer) bool {
	return !h.claim.AdoptOnly && !h.claim.barredByAKS(lb) && lb.FrontendAt(h.claim.Address) == nil
}

// shed removes the resource's pins, rules and probes that no longer belong where
// they are: the claim's own that it has stopped declaring or that are on another
// frontend, and those that a renamed inline frontend had on this one.
func (h holding) shed(v *View) (*LoadBalancer, ownership.Intent, error) {
	lb := v.LoadBalancer
	frontend := lb.FrontendAt(h.claim.Address)
	wanted := h.claim.marks(lb)
	stale := ownership.Set{}
	for _, part := range lb.Parts(ownership.NATRule, ownership.Rule, ownership.Probe) {
		here := frontend != nil && part.Used(ownership.Frontend) == frontend.Key
		misplaced := !here && part.Key.Kind != ownership.Probe
		own := part.Token != "" && part.Token == h.claim.Token
		outdated := own && (!wanted[part.Key] || misplaced)
		leftByRename := !own && here && h.owns(part.Token)
		if outdated || leftByRename {
			stale[part.Key] = true
			if probe := ownership.FoldedKey(ownership.Probe, part.Name); !own && lb.Part(probe) != nil {
				stale[probe] = true
			}
		}
	}
	// A probe that a kept rule stops using is still claimed here, and goes in declare.
	return v.remove(ownership.Intent{Prior: stale, Ignore: h.Ignore})
}

// vacateName removes a frontend that has the claim's name and another address,
// if this resource has let go of it. That is so of an inline frontend whose
// address changed, of a replaced last frontend, which the destroy had to leave,
// and of a frontend that somebody gave another address.
func (h holding) vacateName(v *View) (*LoadBalancer, ownership.Intent, error) {
	lb := v.LoadBalancer
	holder := lb.Part(h.claim.nameKey())
	if holder == nil || !h.creates(lb) {
		return lb, ownership.Intent{}, nil
	}
	released := h.declaredBefore(holder.Address) || slices.ContainsFunc(h.released, holder.Address.Same)
	if !released || h.declares(holder.Address) {
		refused := h.claim.nameTaken(holder, "")
		if token := v.soleHolder(holder); token != "" && !h.owns(token) {
			refused.Cause = &pinnedError{token: token}
		}
		return nil, ownership.Intent{}, refused
	}
	intent := ownership.Intent{Prior: ownership.SetOf(holder.Key), Remembered: v.Remembered(h.Known), Ignore: h.Ignore}
	decision := ownership.Decide(v.Entries(), intent)
	if len(decision.Kept) > 0 {
		return nil, intent, h.claim.nameTaken(holder, decision.Kept[0].Why())
	}
	return lb.without(decision.Remove), intent, nil
}

// soleHolder returns the token of the resource that holds the frontend, if nothing else needs it.
func (v *View) soleHolder(frontend *Part) Token {
	token := v.Holder(frontend)
	if len(v.Services(frontend)) > 0 || slices.ContainsFunc(v.Users(frontend), func(p *Part) bool { return p.Token != token }) {
		return ""
	}
	return token
}

// declare adds the frontend if it is missing, and sets the pin, rules and probes.
// A frontend that is there is taken as it is.
func (h holding) declare(v *View) (*LoadBalancer, ownership.Intent, error) {
	lb, claim := v.LoadBalancer, h.claim
	intent := ownership.Intent{Declared: claim.marks(lb), Ignore: h.Ignore}
	frontend := lb.FrontendAt(claim.Address)
	if h.creates(lb) {
		frontend = buildFrontend(claim.frontendName(), claim.Address)
		intent.Declared[frontend.Key] = true
		lb = lb.with(frontend)
	}
	if frontend == nil {
		return lb, intent, claim.checkNothingToHold(lb)
	}

	var refusals []error
	if claim.lacksPin(lb, frontend) {
		refusals = append(refusals, claim.checkPin(v, frontend))
		lb = lb.with(buildPin(claim.Token, lb.Part(claim.Token.pinKey()), lb.FrontendID(frontend), claim.PinPort))
	}
	for _, key := range slices.Sorted(maps.Keys(claim.Rules)) {
		if edited := claim.withRule(lb, frontend, key); edited != lb {
			refusals = append(refusals, claim.checkRule(v, frontend, key))
			lb = edited
		}
	}
	if lb == v.LoadBalancer {
		return lb, intent, nil
	}
	if err := errors.Join(append(refusals, claim.checkLimits(lb))...); err != nil {
		return nil, intent, err
	}
	intent.Prior = lb.marks(claim.Token)
	maps.DeleteFunc(intent.Prior, func(key ownership.Key, _ bool) bool { return intent.Declared[key] })
	return v.of(lb).remove(intent)
}

// marks returns the keys of the pin, rules and probes that the claim declares.
func (c Claim) marks(lb *LoadBalancer) ownership.Set {
	marks := ownership.Set{}
	if c.retain(lb) == RetainFrontend {
		marks[c.Token.pinKey()] = true
	}
	for key, rule := range c.Rules {
		marks[ownership.FoldedKey(ownership.Rule, c.Token.ruleName(key))] = true
		if rule.Probe != (Probe{}) {
			marks[ownership.FoldedKey(ownership.Probe, c.Token.ruleName(key))] = true
		}
	}
	return marks
}

// lacksPin reports whether a pin is to be written. The frontend may be nil.
func (c Claim) lacksPin(lb *LoadBalancer, frontend *Part) bool {
	pin := lb.Part(c.Token.pinKey())
	inPlace := pin != nil && frontend != nil && pin.Ports == c.pinPorts() && pin.Used(ownership.Frontend) == frontend.Key
	return c.retain(lb) == RetainFrontend && !inPlace
}

func (c Claim) pinPorts() Ports { return Ports{Protocol: UDP, From: c.PinPort, To: c.PinPort} }

// lacksRule reports whether a rule or a probe is to be written. The frontend may be nil.
func (c Claim) lacksRule(lb *LoadBalancer, frontend *Part) bool {
	for key := range c.Rules {
		if frontend == nil || c.withRule(lb, frontend, key) != lb {
			return true
		}
	}
	return false
}

// withRule returns lb with one of the claim's rules and its probe, or lb itself if it has them.
func (c Claim) withRule(lb *LoadBalancer, frontend *Part, key string) *LoadBalancer {
	rule, name := c.Rules[key], c.Token.ruleName(key)
	var probeKey ownership.Key
	var probeID ID
	if rule.Probe != (Probe{}) {
		probeKey, probeID = ownership.FoldedKey(ownership.Probe, name), lb.ID.Child(ProbeType, name)
		if existing := lb.Part(probeKey); existing == nil || existing.probe != rule.Probe {
			lb = lb.with(rule.Probe.build(name, existing))
		}
	}
	if existing := lb.Part(ownership.FoldedKey(ownership.Rule, name)); !rule.isOn(existing, frontend, probeKey) {
		lb = lb.with(rule.build(name, existing, lb.FrontendID(frontend), probeID))
	}
	return lb
}
