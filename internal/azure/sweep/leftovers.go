package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// CheckClusterName is the next step where a failed proof may be about another cluster in the group.
const CheckClusterName = scope.CheckCluster + " If several clusters share the resource group, set cluster_name."

// sweptKinds are what the controller names after a Service, each before those that it uses.
var sweptKinds = []ownership.Kind{ownership.Rule, ownership.Probe, ownership.Frontend}

// Leftovers returns what the controller made for Services that are gone.
func (p *Picture) Leftovers() scope.Leftovers {
	var found scope.Leftovers
	if proof := p.terms.Prove(p.Census, func() scope.Evidence { return scope.Evidence{} }); p.Census.Gap() != nil && !proof.Holds() {
		found.AddDoubt(fmt.Sprintf("The provider could not confirm which Services of %s are gone: %v.", p.Scope, proof.Doubt()), scope.CheckCluster)
		return found
	}
	tagged := taggedServices(p.PublicIPs)
	for _, view := range p.Views {
		if lb := view.LoadBalancer; !view.Proof.Holds() && owners.HasUnaccountedPart(lb, p.Census) {
			found.AddDoubt(fmt.Sprintf("The provider could not confirm which Services of load balancer %q are gone: %v.", lb.ID.Name, view.Proof.Doubt()), CheckClusterName)
		}
		found.Add(judgeLoadBalancer(view, p.terms, tagged).leftovers())
	}
	found.Add(p.leftoverAddresses(found))
	return found
}

// leftoverAddresses judges the public IPs, given the frontends that go and that stay.
func (p *Picture) leftoverAddresses(parts scope.Leftovers) scope.Leftovers {
	going, wanted := map[string]bool{}, map[string]bool{}
	for _, orphan := range parts.Orphans {
		going[strings.ToLower(orphan.ID)] = true
	}
	for _, spared := range parts.Spared {
		wanted[strings.ToLower(spared.ID)] = spared.Wanted
	}
	var found scope.Leftovers
	if p.unlisted != nil {
		found.AddDoubt(fmt.Sprintf("The provider could not list the public IPs, so it sees only those on a frontend: %v.", p.unlisted),
			"Give the provider's identity the permission Microsoft.Network/publicIPAddresses/read on the resource group.")
	}
	proofOf, claimsOn := p.addressProofs(), owners.AddressClaims(p.Census)
	for _, ip := range p.allocated() {
		holder := strings.ToLower(ip.Holder)
		thing := addressThing(ip, claimsOn(ip), going[holder])
		if p.Census.Has(thing.Workload) || !p.terms.Covers(thing.ID) {
			continue
		}
		proof := proofOf(ip)
		if !proof.Holds() && p.View(ip.HeldBy().Parent()) == nil {
			found.AddDoubt(fmt.Sprintf("The provider could not confirm that the Service of %s is gone: %v.", ip, proof.Doubt()), CheckClusterName)
		}
		thing.Wanted = wanted[holder]
		found.Add(scope.Judge(proof, p.terms, []scope.Thing{thing}, nil).Leftovers)
	}
	return found
}

// loadBalancerVerdict judges the parts of one load balancer, and the whole if no frontend would be left.
type loadBalancerVerdict struct {
	parts, whole scope.Verdict
}

func (v loadBalancerVerdict) leftovers() scope.Leftovers {
	found := v.parts.Leftovers
	found.Orphans = slices.Concat(found.Orphans, v.whole.Orphans)
	return found
}

func judgeLoadBalancer(view *owners.View, terms scope.Terms, tagged map[string]workload.Name) loadBalancerVerdict {
	var things []scope.Thing
	described := ownership.Set{}
	for _, part := range view.LoadBalancer.Parts(sweptKinds...) {
		if view.Abandoned(part) {
			things, described[part.Key] = append(things, partThing(view, part, tagged)), true
		}
	}
	if len(things) == 0 {
		return loadBalancerVerdict{}
	}
	others := slices.DeleteFunc(slices.Clone(view.Entries()), func(entry ownership.Entry) bool { return described[entry.Key] })
	verdict := loadBalancerVerdict{parts: scope.Judge(view.Proof, terms, things, others)}
	last := view.LoadBalancer.LastFrontend(ownership.KeysOf(verdict.parts.Remove), view.PublicIPs)
	if last == nil {
		return verdict
	}
	verdict.whole = scope.Judge(view.Proof, terms, []scope.Thing{loadBalancerThing(view)}, nil)
	if len(verdict.whole.Orphans) > 0 {
		return verdict
	}
	why := "The plan did not list it."
	if spared := verdict.whole.Spared; len(spared) > 0 {
		why = spared[0].Why
	}
	frontend := &things[slices.IndexFunc(things, func(thing scope.Thing) bool { return thing.Entry.Key == last.Key })]
	frontend.Obstacles = []string{
		"Azure refuses to remove the last frontend of a load balancer, or the last IPv4 one.", "The load balancer itself stays too.", why,
	}
	verdict.parts = scope.Judge(view.Proof, terms, things, others)
	return verdict
}

// next returns the first write that the verdict calls for: rules and probes go before frontends.
func (v loadBalancerVerdict) next(view *owners.View) (*model.Write, error) {
	lb, going := view.LoadBalancer, v.parts.Remove
	rules := slices.DeleteFunc(slices.Clone(going), func(e ownership.Entry) bool { return e.Key.Kind == ownership.Frontend })
	switch {
	case len(rules) > 0:
		return edit.PutOn(view, lb.Without(rules), v.parts.Intent)
	case len(v.whole.Remove) > 0:
		return model.Deletion(lb.ID, lb.ETag, v.whole.Remove[0], v.whole.Intent), nil
	default:
		return edit.PutOn(view, lb.Without(going), v.parts.Intent)
	}
}
