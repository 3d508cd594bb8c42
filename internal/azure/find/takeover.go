package find

import (
	"errors"
	"fmt"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// AsHeld returns the frontend as the spec of whichever resource holds it, if any, and how that stands.
func AsHeld(f owners.Found) (edit.FrontendSpec, edit.Status) {
	return asHeldBy(f, edit.HolderOf(f.View, f.Frontend))
}

func asHeldBy(f owners.Found, token model.Token) (edit.FrontendSpec, edit.Status) {
	spec := edit.FrontendSpec{Token: token, Name: f.Frontend.Name, Address: f.Frontend.Address, PinPort: edit.DefaultPinPort, Established: true}
	status := edit.StatusOn(f.View, spec, f.View.PublicIPs.Get(spec.Address.PublicIP), nil)
	spec.Retain, spec.Rules = status.Retain, status.Rules
	return spec, status
}

// Takeover returns the spec with which an import declares the frontend as it
// stands. It continues under the token of a resource that held it, unless that
// is a load balancer resource's, which keeps its own pin and rules.
func Takeover(f owners.Found) edit.FrontendSpec {
	spec, _ := AsHeld(f)
	if spec.Token == "" || spec.Token.Inline() {
		spec, _ = asHeldBy(f, model.NewToken())
	}
	return spec
}

// ServiceTakeover is Takeover for a resource that follows a Service. That has
// no rules, so a token that has some is an lbfrontend_azure_frontend's, and stays so.
func ServiceTakeover(f owners.Found) edit.FrontendSpec {
	spec := Takeover(f)
	if len(spec.Rules) > 0 {
		spec, _ = asHeldBy(f, model.NewToken())
	}
	spec.AdoptOnly = true
	return spec
}

// Importable returns the frontends that a bulk import offers: those that are
// not the platform's, ignored, or declared in a load balancer resource.
func Importable(views []*owners.View, ignore ownership.IgnoreRules) []owners.Found {
	var importable []owners.Found
	for _, view := range views {
		for _, frontend := range view.LoadBalancer.Parts(ownership.Frontend) {
			entry := view.Entry(frontend)
			if _, ignored := ignore.Match(entry); !ignored && entry.Builtin.Owner != ownership.Platform && !edit.HolderOf(view, frontend).Inline() {
				importable = append(importable, owners.Found{View: view, Frontend: frontend})
			}
		}
	}
	return importable
}

// Served is a Service's frontend, and the Query that finds it and no other.
type Served struct {
	Query
	owners.Found
}

// Label names the Service and its address in one short row.
func (s Served) Label() string { return fmt.Sprintf("%s, %s", s.Found.IP(), s.Workload) }

// ServedIn returns the Services on importable frontends. It leaves out, with a warning, one that no Query can single out.
func ServedIn(views []*owners.View, ignore ownership.IgnoreRules) ([]Served, []refusal.Warning) {
	var served []Served
	var warnings []refusal.Warning
	for _, found := range Importable(views, ignore) {
		view := found.View
		for _, name := range view.ServiceNames(found.Frontend) {
			s := subject{Query: Query{Group: view.LoadBalancer.ID.Group, Workload: workload.ServiceRef(name)}}
			s.service, s.presence = view.Census.Lookup(name)
			if !s.matches(view, found.Frontend) {
				continue
			}
			_, err := s.choose(views)
			if err != nil {
				s.Family = address.FamilyOf(view.IP(found.Frontend.Address))
				_, err = s.choose(views)
			}
			if refused, ok := errors.AsType[*refusal.Error](err); ok {
				warnings = append(warnings, refusal.Warning{Summary: refused.Summary, Detail: refused.Detail, Cure: "The results leave this Service out. " +
					"Import its frontend by ID as an lbfrontend_azure_frontend."})
			} else {
				served = append(served, Served{Query: s.Query, Found: found})
			}
		}
	}
	return served, warnings
}

// TakeoverOf returns what an import of the whole load balancer declares: the
// frontends, tags and pools that have no known owner, and the frontends that a
// load balancer resource held under their own names.
func TakeoverOf(view *owners.View, ignore ownership.IgnoreRules) edit.Request {
	lb := view.LoadBalancer
	own := &edit.LoadBalancerSpec{Location: edit.NormalizeLocation(lb.Location), SKU: lb.SKU, Tags: map[string]string{}}
	request := edit.Request{LoadBalancer: lb.ID, Own: own, Ignore: ignore}
	for _, owned := range ownership.Classify(view.Entries(), ownership.Intent{Ignore: ignore}) {
		free := owned.Owner == ownership.Unmanaged
		switch kind := owned.Key.Kind; {
		case kind == ownership.Tag && free:
			own.Tags[owned.Name] = owned.Value
		case kind == ownership.Pool && free:
			own.Pools = append(own.Pools, owned.Name)
		case kind == ownership.Frontend:
			frontend, token := lb.Part(owned.Key), model.InlineToken(owned.Name)
			if free || edit.HolderOf(view, frontend) == token {
				spec, _ := asHeldBy(owners.Found{View: view, Frontend: frontend}, token)
				spec.Key = frontend.Name
				request.Frontends = append(request.Frontends, spec)
			}
		}
	}
	return request
}
