package edit

import (
	"cmp"
	"net/netip"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Status is how a spec stands on a load balancer.
type Status struct {
	Frontend *model.Part     // nil if no frontend has the address
	ID       armid.ID        // of the frontend
	PublicIP *model.PublicIP // nil unless the address is a public IP that exists

	// IP is invalid for a private address whose frontend Terraform has to make again.
	IP netip.Addr

	// Pin is the spec's pin, wherever it is. The controller drags it along when it repoints a frontend.
	Pin *model.Part

	// Rules are the spec's that are on the frontend.
	Rules map[string]model.Rule

	// Retain is what is in effect. Where several values fit, it is the spec's own.
	Retain model.Retain

	Services    []workload.Name
	Annotations map[string]string
	Entries     []ownership.Entry // the frontend, the rules on it and their probes

	// Vanished means that nothing of the spec is left, and that Terraform is to create it again.
	// A private address counts while it is free: a new spec might choose another.
	Vanished bool
}

// StatusOn returns how a spec stands, given its public IP.
func StatusOn(view *owners.View, spec FrontendSpec, ip *model.PublicIP, ignore ownership.IgnoreRules) Status {
	lb := view.LoadBalancer
	s := Status{Frontend: lb.FrontendAt(spec.Address), PublicIP: ip, IP: spec.Address.Private}
	if pin := lb.Part(spec.Token.PinKey()); !droppedAndIgnored(view, spec, pin, ignore) {
		s.Pin = pin
	}
	switch {
	case ip != nil:
		s.IP, s.Annotations = ip.IP, model.PublicAnnotations(ip)
	case s.Frontend != nil && spec.Address.IsPrivate():
		s.Annotations = model.PrivateAnnotations(s.Frontend.Name, s.Frontend.Address)
	case spec.Address.IsPrivate():
		s.Annotations = model.PrivateAnnotations(spec.Name, spec.Address)
	}
	if s.Frontend == nil {
		if spec.landedElsewhere(lb, ip) {
			s.ID = ip.HeldBy()
		}
		awaitsController := spec.awaitsController(lb) && (ip != nil || spec.Address.PublicIP.IsZero())
		s.Vanished = !awaitsController && !hasPinOrRules(view, spec, ignore)
		if spec.Address.IsPrivate() && !awaitsController {
			s.IP = netip.Addr{}
		}
	} else {
		s.Vanished = takenByAnother(view, spec, s.Frontend) && !hasPinOrRules(view, spec, ignore)
		s.ID, s.Services, s.Rules = lb.FrontendID(s.Frontend), view.ServiceNames(s.Frontend), rulesOf(view, spec, s.Frontend, ignore)
		for _, part := range view.Scope(s.Frontend) {
			s.Entries = append(s.Entries, view.Entry(part))
		}
	}
	s.Retain = s.retainInEffect(lb, spec)
	return s
}

// takenByAnother reports whether the frontend is one that another resource made on the spec's
// private address, as it may while that is free.
func takenByAnother(view *owners.View, spec FrontendSpec, frontend *model.Part) bool {
	holder := HolderOf(view, frontend)
	return spec.Address.IsPrivate() && holder != "" && holder != spec.Token && frontend.CloudName == "" && frontend.Key != spec.NameKey()
}

// droppedAndIgnored reports whether a pin, rule or probe of the spec's was dropped and ignored in one edit. The part may be nil.
func droppedAndIgnored(view *owners.View, spec FrontendSpec, part *model.Part, ignore ownership.IgnoreRules) bool {
	if part == nil {
		return false
	}
	_, ignored := ignore.Match(view.Entry(part))
	return ignored && !spec.marks(view.LoadBalancer)[part.Key]
}

func hasPinOrRules(view *owners.View, spec FrontendSpec, ignore ownership.IgnoreRules) bool {
	for key := range marksOn(view.LoadBalancer, spec.Token) {
		if !droppedAndIgnored(view, spec, view.LoadBalancer.Part(key), ignore) {
			return true
		}
	}
	return false
}

func rulesOf(view *owners.View, spec FrontendSpec, frontend *model.Part, ignore ownership.IgnoreRules) map[string]model.Rule {
	spellings := map[ownership.Key]string{}
	for key := range spec.Rules {
		spellings[ownership.FoldedKey(ownership.Rule, spec.Token.RuleName(key))] = key
	}
	rules := map[string]model.Rule{}
	for _, part := range view.Users(frontend) {
		if part.Key.Kind != ownership.Rule || part.Token == "" || part.Token != spec.Token || droppedAndIgnored(view, spec, part, ignore) {
			continue
		}
		rule := part.Rule
		if probe := view.LoadBalancer.Part(part.Used(ownership.Probe)); probe != nil {
			rule.Probe = probe.Probe
		}
		rules[cmp.Or(spellings[part.Key], part.Label)] = rule
	}
	return rules
}

func (s Status) retainInEffect(lb *model.LoadBalancer, spec FrontendSpec) model.Retain {
	pinned := s.Pin != nil && s.Frontend != nil && s.Pin.Used(ownership.Frontend) == s.Frontend.Key
	switch {
	case s.PublicIP.Bound():
		return model.RetainNone
	case pinned:
		return model.RetainFrontend
	case spec.Address.IsPrefix():
		return spec.RetainOrDefault(lb) // No controller can take its frontend.
	case spec.Retain == model.RetainNone, spec.Retain == model.RetainAddress:
		return spec.Retain
	case s.PublicIP != nil || len(s.Rules) > 0:
		return model.RetainAddress
	default:
		return model.RetainNone
	}
}

// HolderOf returns the token of the resource that holds the frontend, if one does. A pin's comes first.
func HolderOf(view *owners.View, frontend *model.Part) model.Token {
	var holder model.Token
	for _, user := range view.Users(frontend) {
		if user.Token != "" && user.Token != model.ForeignToken && (holder == "" || user.Key.Kind == ownership.NATRule) {
			holder = user.Token
		}
	}
	return holder
}
