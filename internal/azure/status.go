package azure

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Status is how a claim stands on a load balancer.
type Status struct {
	Frontend *Part     // nil if no frontend has the address
	ID       ID        // of the frontend
	PublicIP *PublicIP // nil unless the address is a public IP that exists

	// IP is invalid for a private address whose frontend Terraform has to make again.
	IP netip.Addr

	// Pin is the claim's pin, wherever it is. The controller drags it along when it repoints a frontend.
	Pin *Part

	// Rules are the claim's that are on the frontend.
	Rules map[string]Rule

	// Retain is what is in effect. Where several values fit, it is the claim's own.
	Retain Retain

	Services    []workload.Name
	Annotations map[string]string
	Entries     []ownership.Entry // the frontend, the rules on it and their probes

	// Vanished means that nothing of the claim is left, and that Terraform is to make it anew.
	// A private address counts while it is free: a new claim might choose another.
	Vanished bool
}

// Status reads how a claim stands. The public IP is read apart if it is not on the load balancer.
func (c *Reader) Status(ctx context.Context, v *View, claim Claim, ignore ownership.IgnoreRules) (Status, error) {
	id := claim.Address.PublicIP
	ip := v.PublicIPs.Get(id)
	if ip == nil && !id.IsZero() {
		var err error
		if ip, err = c.PublicIP(ctx, id, snapshot.Shared); err != nil && !NotFound(err) {
			return Status{}, denied(err, claim.atAddress(), "read", id)
		}
	}
	status := v.Status(claim, ip, ignore)
	if !status.Vanished || !claim.Address.Private.IsValid() || status.Frontend != nil || v.LoadBalancer.Part(claim.nameKey()) != nil {
		return status, nil
	}
	var err error
	status.Vanished, err = c.taken(ctx, claim.Address.Subnet, claim.Address.Private)
	return status, err
}

// Status returns how a claim stands, given its public IP.
func (v *View) Status(claim Claim, ip *PublicIP, ignore ownership.IgnoreRules) Status {
	lb := v.LoadBalancer
	s := Status{Frontend: lb.FrontendAt(claim.Address), PublicIP: ip, IP: claim.Address.Private}
	if pin := lb.Part(claim.Token.pinKey()); !v.letGo(claim, pin, ignore) {
		s.Pin = pin
	}
	switch {
	case ip != nil:
		s.IP, s.Annotations = ip.IP, PublicAnnotations(ip)
	case s.Frontend != nil && claim.Address.IsPrivate():
		s.Annotations = PrivateAnnotations(s.Frontend.Name, s.Frontend.Address)
	case claim.Address.IsPrivate():
		s.Annotations = PrivateAnnotations(claim.Name, claim.Address)
	}
	if s.Frontend == nil {
		awaitsController := lb.ManagedByAKS() && !claim.AllowAKSWrites && (ip != nil || claim.Address.PublicIP.IsZero())
		s.Vanished = !awaitsController && !v.bearsMarks(claim, ignore)
		if claim.Address.IsPrivate() && !awaitsController {
			s.IP = netip.Addr{}
		}
	} else {
		s.Vanished = v.usurped(claim, s.Frontend) && !v.bearsMarks(claim, ignore)
		s.ID, s.Services, s.Rules = lb.FrontendID(s.Frontend), v.ServiceNames(s.Frontend), v.rules(claim, s.Frontend, ignore)
		for _, part := range v.Scope(s.Frontend) {
			s.Entries = append(s.Entries, v.Entry(part))
		}
	}
	s.Retain = s.retainInEffect(claim)
	return s
}

// usurped reports whether the frontend is one that another resource made on the claim's
// private address, as it may while that is free.
func (v *View) usurped(claim Claim, frontend *Part) bool {
	holder := v.Holder(frontend)
	return claim.Address.IsPrivate() && holder != "" && holder != claim.Token && frontend.CloudName == "" && frontend.Key != claim.nameKey()
}

// letGo reports whether a pin, rule or probe of the claim's was dropped and ignored in one edit. The part may be nil.
func (v *View) letGo(claim Claim, part *Part, ignore ownership.IgnoreRules) bool {
	if part == nil {
		return false
	}
	_, ignored := ignore.Match(v.Entry(part))
	return ignored && !claim.marks(v.LoadBalancer)[part.Key]
}

func (v *View) bearsMarks(claim Claim, ignore ownership.IgnoreRules) bool {
	for key := range v.LoadBalancer.marks(claim.Token) {
		if !v.letGo(claim, v.LoadBalancer.Part(key), ignore) {
			return true
		}
	}
	return false
}

func (v *View) rules(claim Claim, frontend *Part, ignore ownership.IgnoreRules) map[string]Rule {
	spellings := map[ownership.Key]string{}
	for key := range claim.Rules {
		spellings[ownership.FoldedKey(ownership.Rule, claim.Token.ruleName(key))] = key
	}
	rules := map[string]Rule{}
	for _, part := range v.Users(frontend) {
		if part.Key.Kind != ownership.Rule || part.Token == "" || part.Token != claim.Token || v.letGo(claim, part, ignore) {
			continue
		}
		rule := part.rule
		if probe := v.LoadBalancer.Part(part.Used(ownership.Probe)); probe != nil {
			rule.Probe = probe.probe
		}
		rules[cmp.Or(spellings[part.Key], part.label)] = rule
	}
	return rules
}

func (s Status) retainInEffect(claim Claim) Retain {
	pinned := s.Pin != nil && s.Frontend != nil && s.Pin.Used(ownership.Frontend) == s.Frontend.Key
	switch {
	case s.PublicIP.Managed():
		return RetainNone
	case pinned:
		return RetainFrontend
	case claim.Retain == RetainNone, claim.Retain == RetainAddress:
		return claim.Retain
	case s.PublicIP != nil || len(s.Rules) > 0:
		return RetainAddress
	default:
		return RetainNone
	}
}

// Holder returns the token of the resource that holds the frontend, if one does. A pin's comes first.
func (v *View) Holder(frontend *Part) Token {
	var holder Token
	for _, user := range v.Users(frontend) {
		if user.Token != "" && user.Token != foreignToken && (holder == "" || user.Key.Kind == ownership.NATRule) {
			holder = user.Token
		}
	}
	return holder
}

// Survey returns who owns each of the entries, and which of them `unmanaged =
// "remove"` would take. Claims from outside the load balancer are looked up only
// if they could matter.
func (c *Reader) Survey(ctx context.Context, v *View, u Update, entries []ownership.Entry) ([]ownership.Owned, []ownership.Entry, error) {
	intent := u.declaration(v)
	owned := ownership.Classify(entries, intent)
	if !slices.ContainsFunc(owned, func(o ownership.Owned) bool { return o.Owner == ownership.Unmanaged }) {
		return owned, nil, nil
	}
	removable := func(v *View) []ownership.Entry {
		intent.Listed = ownership.KeysOf(ownership.Removable(v.Entries(), intent, v.removalCandidates(entries, intent)))
		decision := v.decide(intent)
		return decision.Remove
	}
	going := removable(v.Preview())
	if !slices.ContainsFunc(going, func(e ownership.Entry) bool { return e.Key.Kind == ownership.Frontend }) {
		return owned, going, nil
	}
	examined, err := c.Examine(ctx, v, snapshot.Shared, u.Known.Names()...)
	if err != nil {
		return nil, nil, err
	}
	return owned, removable(examined), nil
}
