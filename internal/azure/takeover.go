package azure

import (
	"errors"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Standing returns the frontend as the claim of whichever resource holds it, if any, and how that stands.
func (f Found) Standing() (Claim, Status) { return f.standing(f.View.Holder(f.Frontend)) }

func (f Found) standing(token Token) (Claim, Status) {
	claim := Claim{Token: token, Name: f.Frontend.Name, Address: f.Frontend.Address, PinPort: DefaultPinPort, Established: true}
	status := f.View.Status(claim, f.View.PublicIPs.Get(claim.Address.PublicIP), nil)
	claim.Retain, claim.Rules = status.Retain, status.Rules
	return claim, status
}

// Takeover returns the claim with which an import declares the frontend as it
// stands. It continues under the token of a resource that held it, unless that
// is a load balancer resource's, which keeps its own pin and rules.
func (f Found) Takeover() Claim {
	claim, _ := f.Standing()
	if claim.Token == "" || claim.Token.Inline() {
		claim, _ = f.standing(NewToken())
	}
	return claim
}

// ServiceTakeover is Takeover for a resource that follows a Service. That has
// no rules, so a token that has some is an lbfrontend_azure_frontend's, and stays so.
func (f Found) ServiceTakeover() Claim {
	claim := f.Takeover()
	if len(claim.Rules) > 0 {
		claim, _ = f.standing(NewToken())
	}
	claim.AdoptOnly = true
	return claim
}

// Importable returns the frontends that a bulk import offers: those that are
// not the platform's, ignored, or declared in a load balancer resource.
func Importable(views []*View, ignore ownership.IgnoreRules) []Found {
	var importable []Found
	for _, v := range views {
		for _, frontend := range v.LoadBalancer.Parts(ownership.Frontend) {
			entry := v.Entry(frontend)
			if _, ignored := ignore.Match(entry); !ignored && entry.Builtin.Owner != ownership.Platform && !v.Holder(frontend).Inline() {
				importable = append(importable, Found{View: v, Frontend: frontend})
			}
		}
	}
	return importable
}

// Served is a Service's frontend, and the Query that finds it and no other.
type Served struct {
	Query
	Found
}

// ServedIn returns the Services on importable frontends. It leaves out, with a warning, one that no Query can single out.
func ServedIn(views []*View, ignore ownership.IgnoreRules) ([]Served, []refusal.Warning) {
	var served []Served
	var warnings []refusal.Warning
	for _, found := range Importable(views, ignore) {
		v := found.View
		for _, name := range v.ServiceNames(found.Frontend) {
			s := subject{Query: Query{Group: v.LoadBalancer.ID.Group, Service: name}}
			if s.service, s.presence = v.Census.Lookup(name); !s.matches(v, found.Frontend) {
				continue
			}
			_, err := s.choose(views)
			if err != nil {
				s.Family = address.FamilyOf(v.IP(found.Frontend.Address))
				_, err = s.choose(views)
			}
			if refused, ok := errors.AsType[*refusal.Error](err); ok {
				warnings = append(warnings, refusal.Warning{Summary: refused.Summary, Detail: refused.Detail, Cure: "The Service is left out."})
			} else {
				served = append(served, Served{Query: s.Query, Found: found})
			}
		}
	}
	return served, warnings
}

// Takeover returns what an import of the whole load balancer declares: the
// frontends, tags and pools that nobody accounts for, and the frontends that a
// load balancer resource held under their own names.
func (v *View) Takeover(ignore ownership.IgnoreRules) Update {
	lb := v.LoadBalancer
	shell := &Shell{Location: NormalizeLocation(lb.Location), SKU: lb.SKU, Tags: map[string]string{}}
	u := Update{LoadBalancer: lb.ID, Shell: shell, Ignore: ignore}
	for _, owned := range ownership.Classify(v.Entries(), ownership.Intent{Ignore: ignore}) {
		free := owned.Owner == ownership.Unmanaged
		switch kind := owned.Key.Kind; {
		case kind == ownership.Tag && free:
			shell.Tags[owned.Name] = owned.Value
		case kind == ownership.Pool && free:
			shell.Pools = append(shell.Pools, owned.Name)
		case kind == ownership.Frontend:
			frontend, token := lb.Part(owned.Key), InlineToken(owned.Name)
			if free || v.Holder(frontend) == token {
				claim, _ := Found{View: v, Frontend: frontend}.standing(token)
				claim.Key = frontend.Name
				u.Claims = append(u.Claims, claim)
			}
		}
	}
	return u
}
