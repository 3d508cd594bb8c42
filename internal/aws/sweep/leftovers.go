package sweep

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// artifact is one thing in the VPC that the scope's controllers made.
type artifact struct {
	scope.Thing
	origin model.Origin
	// users are the IDs of the load balancers that use it.
	users []string
}

func newArtifact(kind ownership.Kind, name, id string, origin model.Origin, cloudName string) artifact {
	made := scope.Made{Kind: kind, Name: name, ID: id, Workload: provable(origin)}
	made.Workload.CloudName = cloudName
	switch origin.Workload {
	case workload.KindService:
		made.For = made.Workload.String()
	case "":
		made.For = "all of the cluster's load balancers"
	default:
		made.For = model.Origin{Workload: origin.Workload, Stack: origin.Stack}.String()
	}
	thing := scope.Thing{Made: made, Entry: made.Entry()}
	if kind == ownership.SecurityGroup {
		thing.Entry.Alias = id
	}
	return artifact{Thing: thing, origin: origin}
}

// artifacts lists load balancers, then target groups, then security groups.
func (p *Picture) artifacts() []artifact {
	var all []artifact
	groupUsers := map[string][]string{}
	for _, lb := range p.LoadBalancers {
		for _, id := range lb.SecurityGroups {
			groupUsers[id] = append(groupUsers[id], lb.ID())
		}
		if p.Scope.Made(lb.Origin()) {
			all = append(all, p.loadBalancerArtifact(lb))
		}
	}
	for _, group := range p.TargetGroups {
		if origin := group.Tags.Origin(); p.Scope.Made(origin) {
			made := newArtifact(ownership.TargetGroup, group.Name, string(group.ARN), origin, "")
			for _, arn := range group.LoadBalancers {
				made.users = append(made.users, string(arn))
			}
			all = append(all, made)
		}
	}
	for _, group := range p.securityGroups {
		if origin := group.Origin(); p.Scope.Made(origin) {
			made := newArtifact(ownership.SecurityGroup, group.Name, group.ID, origin, group.CloudName())
			made.users = groupUsers[group.ID]
			all = append(all, made)
		}
	}
	return all
}

func (p *Picture) loadBalancerArtifact(lb model.LoadBalancer) artifact {
	made := newArtifact(ownership.LoadBalancer, lb.Name, lb.ID(), lb.Origin(), lb.Workload().CloudName)
	made.Addresses = p.Addresses(lb)
	made.Entry.Addresses = made.Addresses
	made.Entry.Parts = owners.NewHold(lb, workload.Census{}, nil).Whole(lb, p.Proof.Gone(made.Workload), nil).Parts
	// The inventory calls the whole a frontend, and no zone shows the addresses that AWS chose.
	made.Related = []ownership.Entry{{Key: ownership.Key{Kind: ownership.Frontend}, Name: lb.Name, Addresses: made.Addresses}}
	return made
}

// abandoned returns the IDs of the artifacts whose workload is proved gone. What the cloud provider makes for a load
// balancer shows no UID, but is never used for another, so it is gone when the Service of that load balancer is.
func (p *Picture) abandoned() map[string]bool {
	gone := map[string]bool{}
	if !p.Proof.Holds() {
		return gone
	}
	for _, made := range p.artifacts() {
		followsUsers := made.origin.Controller == model.CloudProvider && made.Workload.CloudName == ""
		usersGone := len(made.users) > 0 && !slices.ContainsFunc(made.users, func(id string) bool { return !gone[id] })
		ofDeleted := followsUsers && (usersGone || p.ofDeleted[made.ID])
		if ofDeleted || p.Proof.Gone(made.Workload) {
			gone[made.ID] = true
		}
	}
	return gone
}

// Leftovers returns what the scope's controllers made for workloads that are gone.
func (p *Picture) Leftovers() scope.Leftovers {
	found := scope.Leftovers{}
	if !p.Proof.Holds() {
		found.AddDoubt(fmt.Sprintf("The provider could not confirm which Services of %s are gone: %v.", p.Scope, p.Proof.Doubt()),
			"Check that the provider's kubernetes setting points to the cluster of this scope, and that it may list Services, Nodes and TargetGroupBindings.")
		return found
	}
	found = p.judge().Leftovers
	p.addUnlisted(&found)
	return found
}

// LeftoversAndStrangers is Leftovers, with a doubt about load balancers whose tags name no cluster, or another.
func (p *Picture) LeftoversAndStrangers() scope.Leftovers {
	found := p.Leftovers()
	if !p.Proof.Holds() {
		return found
	}
	for _, cluster := range p.otherClusters() {
		switch {
		case cluster == "":
			found.AddDoubt(fmt.Sprintf("Some load balancers in %s were made for a Service, but no cluster is named in their tags. They stay.", p.Scope.VPCID),
				"If their Services are gone, delete them yourself. To stop this warning, add an ignore rule for them.")
		case p.Proof.ClusterDeleted():
			// Only a living cluster can show that cluster_name is right. With one, a neighbour in the VPC is no problem.
			found.AddDoubt(fmt.Sprintf("Some load balancers in %s belong to another cluster, %q. They stay.", p.Scope.VPCID, cluster),
				"Check that cluster_name is the name of the deleted cluster. If it is, there is nothing to do.")
		}
	}
	return found
}

// otherClusters names the clusters of the controllers' load balancers that are outside the scope. An empty name stands for no cluster tag.
func (p *Picture) otherClusters() []string {
	others := map[string]bool{}
	for _, lb := range p.LoadBalancers {
		if origin := lb.Origin(); !origin.IsZero() && !p.Scope.Made(origin) && p.terms.Covers(lb.ID()) {
			if _, ignored := p.terms.Ignore.Match(p.Entry(lb)); !ignored {
				others[origin.Cluster] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(others))
}

func (p *Picture) judge() scope.Verdict {
	gone, claims, targetGroups := p.abandoned(), p.claims(), p.targetGroupEntries()
	var things []scope.Thing
	for _, made := range slices.Concat(p.controllerRules(gone), p.abandonedNodeRules(gone), p.artifacts()) {
		thing, claimed := made.Thing, claims.on[made.ID]
		thing.FollowsOrphan, thing.Entry.Claims, thing.Entry.Uses = gone[made.ID], claimed, claims.uses[made.ID]
		thing.Related = append(thing.Related, targetGroups[made.ID]...)
		thing.Obstacles = claims.obstacles[made.ID]
		// A thing that nothing claims stays only because its load balancer does. That one is reported, if any is.
		thing.Wanted = len(claimed)+len(thing.Obstacles) == 0 || claims.onPurpose[made.ID]
		things = append(things, thing)
	}
	slices.SortStableFunc(things, func(a, b scope.Thing) int { return p.rank(a.Made) - p.rank(b.Made) })
	return scope.Judge(p.Proof, p.terms, things, nil)
}

// targetGroupEntries are by load balancer. An ignored target group keeps its own, without which it would get no traffic.
func (p *Picture) targetGroupEntries() map[string][]ownership.Entry {
	entries := map[string][]ownership.Entry{}
	for _, group := range p.TargetGroups {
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
func (p *Picture) controllerRules(gone map[string]bool) []artifact {
	var rules []artifact
	for holder, reference := range p.references() {
		if gone[reference.Source] && reference.controllers {
			rule := ruleArtifact(holder, reference.GroupReference, reference.group.Origin(), reference.group.CloudName())
			rules, gone[rule.ID] = append(rules, rule), true
		}
	}
	return rules
}

func ruleArtifact(holder model.SecurityGroup, reference model.GroupReference, origin model.Origin, cloudName string) artifact {
	rule := newArtifact(ownership.Rule, reference.String(), reference.ID(holder), origin, cloudName)
	rule.Parent, rule.Secondary = holder.Name, true
	rule.Related = []ownership.Entry{newArtifact(ownership.SecurityGroup, holder.Name, holder.ID, model.Origin{}, "").Entry}
	return rule
}

// resolvedReference is a rule with the security group that it names.
type resolvedReference struct {
	model.GroupReference
	group       model.SecurityGroup
	controllers bool
}

// references yields each rule that names one of the VPC's groups, with the group that holds the rule.
func (p *Picture) references() iter.Seq2[model.SecurityGroup, resolvedReference] {
	byID := make(map[string]model.SecurityGroup, len(p.securityGroups))
	for _, group := range p.securityGroups {
		byID[group.ID] = group
	}
	return func(yield func(model.SecurityGroup, resolvedReference) bool) {
		for _, holder := range p.securityGroups {
			for _, reference := range holder.References {
				source, known := byID[reference.Source]
				if known && !yield(holder, resolvedReference{reference, source, reference.MadeByController(holder, source, p.Scope.Cluster)}) {
					return
				}
			}
		}
	}
}
