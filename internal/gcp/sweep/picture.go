package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Picture is all that was read of a scope.
type Picture struct {
	*owners.Project
	Scope   Scope
	Cluster owners.Cluster
	Census  workload.Census
	Proof   scope.Proof
	Sides   map[model.ID]owners.Side

	terms scope.Terms
	// needs has what each object stops working without, and users is the other direction.
	needs, users map[model.ID][]*model.Object
}

// Picture reads the cloud before the cluster. So a Service that is missing from the census was not just created.
func (s Scope) Picture(ctx context.Context, witness workload.Witness, terms scope.Terms) (*Picture, error) {
	project, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	p := &Picture{Project: project, Scope: s, terms: terms}
	var kinds []workload.Kind
	if slices.ContainsFunc(p.Objects, func(o model.Object) bool { return o.Origin.Workload.Kind == workload.KindIngress }) {
		kinds = append(kinds, workload.KindIngress)
	}
	p.Census = witness.Census(ctx, snapshot.Fresh, kinds...)
	doubt := p.Census.Gap()
	p.Cluster = s.Remembered
	if doubt == nil {
		var living owners.Cluster
		if living, doubt = identify(ctx, witness, snapshot.Fresh, func() ([]model.Object, error) { return p.Machines, nil }); doubt == nil {
			p.Cluster = living
		}
	}
	if sign := s.misplaced(p.Cluster.Machines, p.Machines); sign != "" && doubt == nil {
		doubt = errors.New(strings.TrimSuffix(strings.ToLower(sign[:1])+sign[1:], "."))
	}
	p.Proof = terms.Prove(p.Census, func() scope.Evidence { return scope.Evidence{Identified: doubt == nil, Against: doubt} })
	p.Sides = p.Project.Sides(p.Cluster, s.Network, p.Census)
	p.link()
	return p, nil
}

// link adds to the references that Google knows of. A rule also needs its Address, and its firewalls.
func (p *Picture) link() {
	p.needs, p.users = map[model.ID][]*model.Object{}, map[model.ID][]*model.Object{}
	type place struct {
		region model.Region
		spot   model.Spot
	}
	addresses, sharedFirewalls := map[place]*model.Object{}, map[string][]*model.Object{}
	for i := range p.Objects {
		switch o := &p.Objects[i]; {
		case o.ID.Collection == model.Addresses:
			addresses[place{o.ID.Region, o.Spot()}] = o
		case o.ID.Collection == model.Firewalls && o.Origin.IsShared():
			sharedFirewalls[o.Origin.Cluster] = append(sharedFirewalls[o.Origin.Cluster], o)
		}
	}
	for i := range p.Objects {
		o := &p.Objects[i]
		needs := p.Reach(o)[1:]
		if o.ID.Collection == model.Rules {
			for _, part := range p.Reach(o) {
				needs = slices.Concat(needs, sharedFirewalls[part.Origin.Cluster], firewallsAmong(p.Family(part)))
			}
			needs = append(needs, addresses[place{o.ID.Region, o.Spot()}])
		}
		for _, needed := range needs {
			if needed != nil && !slices.Contains(p.needs[o.ID], needed) {
				p.needs[o.ID], p.users[needed.ID] = append(p.needs[o.ID], needed), append(p.users[needed.ID], o)
			}
		}
	}
}

func firewallsAmong(family []*model.Object) []*model.Object {
	return slices.DeleteFunc(slices.Clone(family), func(o *model.Object) bool { return o.ID.Collection != model.Firewalls })
}

func made(o *model.Object) scope.Made {
	return scope.Made{
		Kind: o.Key().Kind, Name: o.ID.Title(), ID: o.ID.String(), Addresses: inventory.Valid(o.IP),
		Workload: o.Origin.Workload, For: o.Origin.For(), Secondary: o.Origin.IsShared(),
	}
}

func (p *Picture) entry(o *model.Object) ownership.Entry {
	entry := o.Entry()
	for _, needed := range p.needs[o.ID] {
		entry.Uses = append(entry.Uses, needed.Key())
	}
	return entry
}

func (p *Picture) usersOf(o *model.Object) []ownership.Entry {
	var entries []ownership.Entry
	for _, user := range p.users[o.ID] {
		entries = append(entries, p.entry(user))
	}
	return entries
}

// thing describes one of the cluster's objects for the verdict.
func (p *Picture) thing(o *model.Object, census workload.Census) scope.Thing {
	thing := scope.Thing{Made: made(o), Entry: p.entry(o)}
	if o.Origin.IsShared() {
		// The controllers keep these for as long as the cluster has any load balancer.
		thing.FollowsOrphan = census.Gap() == nil && !slices.ContainsFunc(census.Services(), func(svc workload.Service) bool { return svc.Type == workload.LoadBalancer })
		thing.Wanted = true
		return thing
	}
	// An ignore rule for a frontend covers all that is behind it.
	for _, user := range p.users[o.ID] {
		if user.ID.Collection == model.Rules {
			thing.Related = append(thing.Related, user.Entry())
		}
	}
	switch kind := o.Origin.Workload.Kind; {
	case kind != workload.KindService:
		thing.Obstacles = []string{fmt.Sprintf("The sweep deletes nothing that was made for %s.", kind.WithArticle())}
	case o.ID.Collection == model.Addresses:
		thing.Entry.Claims = owners.WantedBy(*o, census.Services())
		for _, user := range slices.DeleteFunc(slices.Clone(o.Users), func(user model.ID) bool { return p.Get(user) != nil }) {
			thing.Entry.Claims = append(thing.Entry.Claims, ownership.Claim{Holder: user.String()})
		}
	case o.ID.Collection == model.EndpointGroups:
		thing.Entry.Claims = owners.NamedBy(*o, census.Services())
	case o.ID.Collection == model.Rules && !o.IsInternal() && p.Reserved(o) == nil:
		// Only the rule holds the IP, so the Service that asks for it could never get it after a sweep.
		for _, claim := range owners.WantedBy(*o, census.Services()) {
			thing.Obstacles = append(thing.Obstacles, fmt.Sprintf("%s asks for its address, which would be lost. Reserve that address first.", claim.Holder))
		}
	}
	return thing
}

// Reserved returns the Address of a rule's IP, or nil.
func (p *Picture) Reserved(rule *model.Object) *model.Object {
	for _, needed := range p.needs[rule.ID] {
		if needed.ID.Collection == model.Addresses {
			return needed
		}
	}
	return nil
}

func (p *Picture) verdict() scope.Verdict {
	var things []scope.Thing
	var others []ownership.Entry
	for i := range p.Objects {
		if o := &p.Objects[i]; p.Sides[o.ID] == owners.Ours && !model.IsPlatforms(o.Origin.Workload) {
			things = append(things, p.thing(o, p.Census))
		} else if len(p.needs[o.ID]) > 0 {
			others = append(others, p.entry(o))
		}
	}
	return scope.Judge(p.Proof, p.terms, things, others)
}

// keepTies lets an object stay the cluster's after a sweep has deleted what showed that. It returns those objects.
func (p *Picture) keepTies(earlier *Picture) (untied []*model.Object) {
	if earlier == nil || !slices.Equal(earlier.Cluster.IDs, p.Cluster.IDs) {
		return nil
	}
	for i := range p.Objects {
		o := &p.Objects[i]
		if was := earlier.Get(o.ID); p.Sides[o.ID] != owners.Ours && earlier.Sides[o.ID] == owners.Ours && was.Number == o.Number {
			p.Sides[o.ID], untied = owners.Ours, append(untied, o)
		}
	}
	return untied
}

// free returns the orphans that nothing needs any more. A firewall goes last of its family. If the sweep
// is cut short, the firewall's tag may be all that still ties the family to the cluster.
func (p *Picture) free() []*model.Object {
	var free []*model.Object
	waiting := map[string]bool{}
	for _, orphan := range p.verdict().Orphans {
		o := p.Get(model.IDOf(orphan.ID))
		if o.ID.Collection != model.Firewalls {
			waiting[o.Origin.Family] = true
		}
		if len(p.users[o.ID]) == 0 {
			free = append(free, o)
		}
	}
	return slices.DeleteFunc(free, func(o *model.Object) bool { return o.ID.Collection == model.Firewalls && waiting[o.Origin.Family] })
}

// Leftovers judges the picture. The objects were read in an order in which each comes before those that it uses.
func (p *Picture) Leftovers() scope.Leftovers {
	left := p.verdict().Leftovers
	var unclear, ids []string
	hasAny := false
	for i := range p.Objects {
		o := &p.Objects[i]
		side := p.Sides[o.ID]
		hasAny = hasAny || side != owners.Outside
		if _, ignored := p.terms.Ignores(made(o), p.thing(o, workload.Census{}).Entries()...); side != owners.Unclear || ignored {
			continue
		}
		if !p.Census.Has(o.Origin.Workload) || !p.Cluster.IsKnown() {
			unclear, ids = append(unclear, fmt.Sprintf("%s of %s", o, o.Origin.For())), append(ids, o.Origin.Cluster)
		}
	}
	ids = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) bool { return id == "" })
	switch {
	case !p.Proof.Holds() && (hasAny || p.Census.Gap() == nil):
		left.AddDoubt(fmt.Sprintf("The provider could not tell which Services in %s are gone: %v.", p.Scope, p.Proof.Doubt()),
			scope.CheckCluster+" It also reads the namespace kube-system, and the ConfigMap ingress-uid in it.")
	case len(unclear) > 0 && !p.Cluster.IsKnown():
		left.AddDoubt(fmt.Sprintf("The provider never saw this cluster, so it does not know its IDs. The names in %s have these IDs: %s.", p.Scope, strings.Join(ids, ", ")),
			"Find out which of them are the deleted cluster's. A cluster can have one ID of 8 characters and one of 16. Give only those in cluster_ids.")
	case len(unclear) > 0:
		left.AddDoubt(fmt.Sprintf("Nothing shows which cluster in %s these belong to: %s.", p.Scope, refusal.Plain(strings.Join(unclear, ", "))),
			"If no cluster has their Services, delete them yourself. To end this warning, add an ignore rule for them.")
	}
	return left
}

// doubtIDs tells of IDs that the user gave, and that no name has, while names have other IDs.
func (p *Picture) doubtIDs(left *scope.Leftovers) {
	if !p.Cluster.IsKnown() || len(p.Cluster.Machines) > 0 || p.Census.Gap() == nil {
		return
	}
	var others []string
	for _, o := range p.Objects {
		if p.Cluster.Has(o.Origin.Cluster) {
			return
		}
		if o.Origin.Cluster != "" && o.Network == p.Scope.Network {
			others = append(others, o.Origin.Cluster)
		}
	}
	if len(others) > 0 {
		left.AddDoubt(fmt.Sprintf("No name in %s has the ID %s. The names there have these IDs: %s.",
			p.Scope, strings.Join(p.Cluster.IDs, " or "), strings.Join(slices.Compact(slices.Sorted(slices.Values(others))), ", ")),
			"Check cluster_ids. If the sweep has done its work, remove it from the configuration.")
	}
}

// blockers are all that may be the cluster's, less what is ignored and what GKE keeps for itself.
func (p *Picture) blockers() []scope.Made {
	var own, shared []scope.Made
	someStay := false
	for i := range p.Objects {
		o := &p.Objects[i]
		if p.Sides[o.ID] == owners.Outside {
			continue
		}
		_, ignored := p.terms.Ignores(made(o), p.thing(o, workload.Census{}).Entries()...)
		switch {
		case ignored || model.IsPlatforms(o.Origin.Workload):
			someStay = someStay || o.ID.Collection == model.Rules
		case o.Origin.IsShared():
			shared = append(shared, made(o))
		default:
			own = append(own, made(o))
		}
	}
	if someStay {
		return own
	}
	return append(own, shared...)
}
