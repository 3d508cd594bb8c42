package aws

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// artifact is one thing in the VPC that the scope's controllers made.
type artifact struct {
	scope.Thing
	origin Origin
	// users are the IDs of the load balancers that use it.
	users []string
}

func newArtifact(kind ownership.Kind, name, id string, origin Origin, cloudName string) artifact {
	made := scope.Made{Kind: kind, Name: name, ID: id, Workload: origin.Ref()}
	made.Workload.CloudName = cloudName
	switch origin.Workload {
	case workload.KindService:
		made.For = made.Workload.String()
	case "":
		made.For = "all of the cluster's load balancers"
	default:
		made.For = Origin{Workload: origin.Workload, Stack: origin.Stack}.String()
	}
	thing := scope.Thing{Made: made, Entry: made.Entry()}
	if kind == ownership.SecurityGroup {
		thing.Entry.Alias = id
	}
	return artifact{Thing: thing, origin: origin}
}

// artifacts lists load balancers, then target groups, then security groups.
func (h *Holdings) artifacts() []artifact {
	var all []artifact
	groupUsers := map[string][]string{}
	for _, lb := range h.LoadBalancers {
		for _, id := range lb.SecurityGroups {
			groupUsers[id] = append(groupUsers[id], lb.ID())
		}
		if h.Scope.made(lb.Origin()) {
			all = append(all, h.loadBalancerArtifact(lb))
		}
	}
	for _, group := range h.TargetGroups {
		if origin := group.Tags.Origin(); h.Scope.made(origin) {
			made := newArtifact(ownership.TargetGroup, group.Name, string(group.ARN), origin, "")
			for _, arn := range group.LoadBalancers {
				made.users = append(made.users, string(arn))
			}
			all = append(all, made)
		}
	}
	for _, group := range h.securityGroups {
		if origin := group.origin(); h.Scope.made(origin) {
			made := newArtifact(ownership.SecurityGroup, group.name, group.id, origin, group.cloudName())
			made.users = groupUsers[group.id]
			all = append(all, made)
		}
	}
	return all
}

func (h *Holdings) loadBalancerArtifact(lb LoadBalancer) artifact {
	made := newArtifact(ownership.LoadBalancer, lb.Name, lb.ID(), lb.Origin(), lb.Workload().CloudName)
	made.Addresses = h.Addresses(lb)
	made.Entry.Addresses = made.Addresses
	made.Entry.Parts = newTenancy(lb, workload.Census{}, nil).whole(lb, h.Proof.Gone(made.Workload), nil).Parts
	// The inventory calls the whole a frontend, and no zone shows the addresses that AWS chose.
	made.Related = []ownership.Entry{{Key: ownership.Key{Kind: ownership.Frontend}, Name: lb.Name, Addresses: made.Addresses}}
	return made
}

// abandoned returns the IDs of the artifacts whose workload is proved gone. The census has only Services, so
// only a deleted cluster proves that of an Ingress or a Gateway. What the cloud provider makes for a load
// balancer shows no UID, but is never used for another, so it is as dead as that load balancer.
func (h *Holdings) abandoned() map[string]bool {
	gone := map[string]bool{}
	if !h.Proof.Holds() {
		return gone
	}
	for _, made := range h.artifacts() {
		followsUsers := made.origin.Controller == CloudProvider && made.Workload.CloudName == ""
		usersGone := len(made.users) > 0 && !slices.ContainsFunc(made.users, func(id string) bool { return !gone[id] })
		stranded := followsUsers && (usersGone || h.stranded[made.ID])
		if stranded || h.Proof.Gone(made.Workload) {
			gone[made.ID] = true
		}
	}
	return gone
}

// Leftovers returns what the scope's controllers made for Services that are gone.
func (h *Holdings) Leftovers() scope.Leftovers {
	if !h.Proof.Holds() {
		return scope.Leftovers{Doubts: []string{fmt.Sprintf("No Service of %s counts as gone: %v.", h.Scope, h.Proof.Doubt())}}
	}
	found := h.judge().Leftovers
	others := map[string]bool{}
	for _, lb := range h.LoadBalancers {
		if origin := lb.Origin(); !origin.IsZero() && !h.Scope.made(origin) && h.terms.Covers(lb.ID()) {
			if _, ignored := h.terms.Ignore.Match(h.Entry(lb)); !ignored {
				others[origin.Cluster] = true
			}
		}
	}
	for _, cluster := range slices.Sorted(maps.Keys(others)) {
		whose := fmt.Sprintf("another cluster, %q,", cluster)
		if cluster == "" {
			whose = "no cluster"
		}
		found.Doubts = append(found.Doubts, fmt.Sprintf(
			"The load balancers in %s that are tagged for %s are left alone: this cluster says nothing of their Services.", h.Scope.VPCID, whose))
	}
	return found
}

func (h *Holdings) judge() scope.Verdict {
	gone, claims, targetGroups := h.abandoned(), h.claims(), h.targetGroupEntries()
	var things []scope.Thing
	for _, made := range slices.Concat(h.controllerRules(gone), h.artifacts()) {
		thing, claimed := made.Thing, claims.on[made.ID]
		thing.Stranded, thing.Entry.Claims, thing.Entry.Uses = gone[made.ID], claimed, claims.uses[made.ID]
		thing.Related = append(thing.Related, targetGroups[made.ID]...)
		// With no claim of its own, it stays only because its load balancer does.
		thing.Wanted = len(claimed) == 0 || slices.Contains(claimed, madeByTerraform) || slices.Contains(claimed, madeInAdvance)
		things = append(things, thing)
	}
	slices.SortStableFunc(things, func(a, b scope.Thing) int { return slices.Index(sweepOrder, a.Kind) - slices.Index(sweepOrder, b.Kind) })
	return scope.Judge(h.Proof, h.terms, things, nil)
}

// targetGroupEntries are by load balancer. An ignored target group keeps its own, without which it would get no traffic.
func (h *Holdings) targetGroupEntries() map[string][]ownership.Entry {
	entries := map[string][]ownership.Entry{}
	for _, group := range h.TargetGroups {
		for _, arn := range group.LoadBalancers {
			entries[string(arn)] = append(entries[string(arn)], ownership.Entry{Key: ownership.Key{Kind: ownership.TargetGroup}, Name: group.Name})
		}
	}
	return entries
}

// sweepOrder puts each kind before those that it uses.
var sweepOrder = []ownership.Kind{ownership.LoadBalancer, ownership.TargetGroup, ownership.Rule, ownership.SecurityGroup}

// controllerRules returns the rules that let an abandoned security group in to
// the nodes, and adds them to gone.
func (h *Holdings) controllerRules(gone map[string]bool) []artifact {
	var rules []artifact
	for holder, reference := range h.references() {
		if gone[reference.source] && reference.controllers {
			rule := newArtifact(ownership.Rule, reference.String(), reference.id(holder), reference.group.origin(), reference.group.cloudName())
			rule.Parent, rule.Incidental = holder.name, true
			rule.Related = []ownership.Entry{newArtifact(ownership.SecurityGroup, holder.name, holder.id, Origin{}, "").Entry}
			rules, gone[rule.ID] = append(rules, rule), true
		}
	}
	return rules
}

// resolvedReference is a rule with the security group that it names.
type resolvedReference struct {
	groupReference
	group       securityGroup
	controllers bool
}

func (r groupReference) id(holder securityGroup) string { return holder.id + ": " + r.String() }

// references yields each rule that names one of the VPC's groups, with the group that holds the rule.
func (h *Holdings) references() iter.Seq2[securityGroup, resolvedReference] {
	byID := make(map[string]securityGroup, len(h.securityGroups))
	for _, group := range h.securityGroups {
		byID[group.id] = group
	}
	return func(yield func(securityGroup, resolvedReference) bool) {
		for _, holder := range h.securityGroups {
			for _, reference := range holder.references {
				source, known := byID[reference.source]
				if known && !yield(holder, resolvedReference{reference, source, reference.madeByController(holder, source, h.Scope.Cluster)}) {
					return
				}
			}
		}
	}
}
