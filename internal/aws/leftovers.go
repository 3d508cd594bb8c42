package aws

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
)

// artifact is one thing in the VPC that the scope's controllers made.
type artifact struct {
	ownership.Blocker
	origin Origin
	// users are the IDs of the load balancers that use it.
	users []string
	// shields are the entries besides its own by whose ignore rules it is left alone.
	shields []ownership.Entry
}

func newArtifact(kind ownership.Kind, name, id string, origin Origin, cloudName string) artifact {
	made := ownership.Made{Kind: kind, Name: name, ID: id, Service: origin.Service, For: ownership.ServicePhrase(origin.Service, cloudName)}
	switch origin.Workload {
	case ForService:
	case "":
		made.For = "all of the cluster's load balancers"
	default:
		made.For = Origin{Workload: origin.Workload, Stack: origin.Stack}.String()
	}
	return artifact{Blocker: ownership.Blocker{Made: made, CloudName: cloudName}, origin: origin}
}

func (a artifact) entry() ownership.Entry {
	entry := ownership.Entry{
		Key: ownership.Key{Kind: a.Kind, ID: a.ID}, Name: a.Name, Addresses: a.Addresses,
		Builtin: ownership.Attribution{Owner: ownership.Controller, Service: a.Service, Reason: "made for " + a.For},
	}
	if a.Kind == ownership.SecurityGroup {
		entry.Alias = a.ID
	}
	return entry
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
	origin, cloudName := lb.Origin(), ""
	if origin.Controller == CloudProvider {
		cloudName, _ = service.CloudNamePrefix(lb.Name)
	}
	made := newArtifact(ownership.LoadBalancer, lb.Name, lb.ID(), origin, cloudName)
	made.Addresses = h.Addresses(lb)
	// The inventory calls the whole a frontend, and no zone shows the addresses that AWS chose.
	made.shields = []ownership.Entry{{Key: ownership.Key{Kind: ownership.Frontend}, Name: lb.Name, Addresses: made.Addresses}}
	for _, entry := range lb.Entries(service.Census{}) {
		if len(entry.Uses) > 0 { // A tag or a security group never keeps a load balancer.
			made.shields = append(made.shields, entry)
		}
	}
	return made
}

// abandoned returns the IDs of the artifacts whose workload is proved gone. Only
// a deleted cluster proves that of an Ingress or a Gateway. What the cloud
// provider makes for a load balancer shows no UID, but is never used for a
// namesake's, so it is as dead as that load balancer.
func (h *Holdings) abandoned() map[string]bool {
	gone := map[string]bool{}
	if h.Doubt != nil {
		return gone
	}
	for _, made := range h.artifacts() {
		_, presence := made.Lookup(h.Census)
		usersGone := len(made.users) > 0 && !slices.ContainsFunc(made.users, func(id string) bool { return !gone[id] })
		if presence == service.Absent || h.assumed || made.origin.Controller == CloudProvider && made.CloudName == "" && (usersGone || h.bereft[made.ID]) {
			gone[made.ID] = true
		}
	}
	return gone
}

// sweepVerdict is the fate of the abandoned artifacts, with what the guard needs to check it.
type sweepVerdict struct {
	ownership.Leftovers
	entries []ownership.Entry
	intent  ownership.Intent
}

// Leftovers returns what the scope's controllers made for Services that are gone.
func (h *Holdings) Leftovers() ownership.Leftovers {
	if h.Doubt != nil {
		return ownership.Leftovers{Doubts: []string{fmt.Sprintf("No Service of %s counts as gone: %v.", h.Scope, h.Doubt)}}
	}
	found := h.judgeSweep().Leftovers
	others := map[string]bool{}
	for _, lb := range h.LoadBalancers {
		if origin := lb.Origin(); !origin.IsZero() && !h.Scope.made(origin) && h.sweep.Covers(lb.ID()) {
			if _, ignored := h.sweep.Ignore.Match(h.Entry(lb)); !ignored {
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

func (h *Holdings) judgeSweep() sweepVerdict {
	judged := sweepVerdict{intent: ownership.Intent{Orphans: ownership.Set{}, Ignore: h.sweep.Ignore}}
	gone, claims, targetGroups := h.abandoned(), h.claims(), h.targetGroupEntries()
	candidates := map[ownership.Key]ownership.Made{}
	for _, made := range slices.Concat(h.controllerRules(gone), h.artifacts()) {
		entry := made.entry()
		entry.Abandoned, entry.Claims, entry.Uses = gone[made.ID], claims.on[made.ID], claims.uses[made.ID]
		judged.entries = append(judged.entries, entry)
		spared, ignored := h.sweep.Ignores(made.Made, slices.Concat([]ownership.Entry{entry}, made.shields, targetGroups[made.ID])...)
		switch _, presence := made.Lookup(h.Census); {
		case !h.sweep.Covers(made.ID):
		case !entry.Abandoned && presence == service.Present && h.sweep.Confined():
			judged.Spared = append(judged.Spared, ownership.Spared{Made: made.Made, Why: made.For + " exists", Wanted: true})
		case !entry.Abandoned:
		case ignored:
			judged.Spared = append(judged.Spared, spared)
		default:
			candidates[entry.Key], judged.intent.Orphans[entry.Key] = made.Made, true
		}
	}
	decision := ownership.Decide(judged.entries, judged.intent)
	going := ownership.KeysOf(decision.Remove)
	for _, entry := range decision.Remove {
		// A rule is revoked only to free its source.
		if entry.Key.Kind != ownership.Rule || going[entry.Uses[0]] {
			judged.Orphans = append(judged.Orphans, candidates[entry.Key])
		}
	}
	slices.SortStableFunc(judged.Orphans, func(a, b ownership.Made) int {
		return slices.Index(sweepOrder, a.Kind) - slices.Index(sweepOrder, b.Kind)
	})
	for _, kept := range decision.Kept {
		spared := h.sweep.Spare(candidates[kept.Key], kept)
		// What stays only for its load balancer's sake is no matter of its own.
		spared.Wanted = spared.Wanted || len(kept.Claims) == 0 || slices.Contains(kept.Claims, madeByTerraform) || slices.Contains(kept.Claims, madeInAdvance)
		judged.Spared = append(judged.Spared, spared)
	}
	return judged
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
			rule.shields = []ownership.Entry{newArtifact(ownership.SecurityGroup, holder.name, holder.id, Origin{}, "").entry()}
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
