package owners

import (
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Side says whose a controller's object is.
type Side int

const (
	// Outside is for what no controller made, what is another cluster's, and what is not in the network.
	Outside Side = iota
	// Unclear is for what is in the network, and has no sign of its cluster or signs of two.
	Unclear
	Ours
)

// Project is the objects of a project, with what leads from one to another.
type Project struct {
	Objects  []model.Object
	Machines []model.Object

	byID     map[model.ID]*model.Object
	families map[string][]*model.Object
}

// NewProject keeps the machines apart from the other objects.
func NewProject(objects []model.Object) *Project {
	p := &Project{byID: map[model.ID]*model.Object{}, families: map[string][]*model.Object{}}
	for _, o := range objects {
		if o.ID.Collection == model.Instances {
			p.Machines = append(p.Machines, o)
		} else {
			p.Objects = append(p.Objects, o)
		}
	}
	for i := range p.Objects {
		o := &p.Objects[i]
		p.byID[o.ID] = o
		if !o.Origin.IsZero() {
			p.families[o.Origin.Family] = append(p.families[o.Origin.Family], o)
		}
	}
	return p
}

// Get returns nil for an object that was not read.
func (p *Project) Get(id model.ID) *model.Object { return p.byID[id] }

// Family returns the objects that were made together with one, which is among them.
func (p *Project) Family(o *model.Object) []*model.Object { return p.families[o.Origin.Family] }

// Reach returns the objects, and all that they refer to, however indirectly.
func (p *Project) Reach(from ...*model.Object) []*model.Object {
	reached := slices.Clone(from)
	for i := 0; i < len(reached); i++ {
		for _, id := range reached[i].Uses {
			if used := p.byID[id]; used != nil && !slices.Contains(reached, used) {
				reached = append(reached, used)
			}
		}
	}
	return reached
}

// Sides tells the objects of one cluster in one network from all others.
func (p *Project) Sides(cluster Cluster, network model.ID, census workload.Census) map[model.ID]Side {
	judge := newJudge(p, cluster, census)
	sides := map[model.ID]Side{}
	for _, family := range p.families {
		side := judge.sideOf(family, network)
		for _, o := range family {
			sides[o.ID] = side
		}
	}
	return sides
}

// signs are what some objects show of their cluster.
type signs struct{ ours, theirs bool }

func (s *signs) add(ours, theirs bool) { s.ours, s.theirs = s.ours || ours, s.theirs || theirs }

type judge struct {
	project *Project
	cluster Cluster
	census  workload.Census
	// byMachine and byTag say whose the machines that exist are.
	byMachine map[model.ID]signs
	byTag     map[string]signs
	// foreignTags are on a firewall that names another cluster.
	foreignTags map[string]bool
}

func newJudge(p *Project, cluster Cluster, census workload.Census) judge {
	j := judge{project: p, cluster: cluster, census: census, byMachine: map[model.ID]signs{}, byTag: map[string]signs{}, foreignTags: p.foreignTags(cluster)}
	isNode, ownTags := setOf(cluster.Machines), setOf(cluster.Tags)
	for _, machine := range p.Machines {
		ours := isNode[machine.ID] || slices.ContainsFunc(machine.Tags, func(tag string) bool { return ownTags[tag] && !j.foreignTags[tag] })
		j.byMachine[machine.ID] = signs{ours: ours, theirs: !ours}
		for _, tag := range machine.Tags {
			seen := j.byTag[tag]
			seen.add(ours, !ours)
			j.byTag[tag] = seen
		}
	}
	return j
}

func (p *Project) foreignTags(cluster Cluster) map[string]bool {
	tags := map[string]bool{}
	for _, o := range p.Objects {
		for _, tag := range o.Tags {
			tags[tag] = tags[tag] || o.Origin.Cluster != "" && !cluster.Has(o.Origin.Cluster)
		}
	}
	return tags
}

// sideOf judges a family as a whole, since a name that is made from a Service's UID says nothing of the cluster.
func (j judge) sideOf(family []*model.Object, network model.ID) Side {
	var seen signs
	inNetwork, elsewhere := false, false
	hasRule := slices.ContainsFunc(family, func(o *model.Object) bool { return o.ID.Collection == model.Rules })
	for _, o := range j.project.Reach(family...) {
		inNetwork, elsewhere = inNetwork || o.Network == network, elsewhere || !o.Network.IsZero() && o.Network != network
		if id := o.Origin.Cluster; id != "" {
			seen.add(j.cluster.Has(id), !j.cluster.Has(id))
		}
		seen.add(j.machinesBehind(o))
		seen.add(j.hasOwnTag(o, hasRule), false)
	}
	made := family[0].Origin.Workload
	switch {
	case elsewhere && !inNetwork:
		return Outside
	case made.CloudName != "" && j.census.Has(made):
		return Ours
	case !j.cluster.IsKnown() || seen.ours == seen.theirs:
		if inNetwork || seen.ours {
			return Unclear
		}
		return Outside
	case seen.ours:
		return Ours
	default:
		return Outside
	}
}

// machinesBehind looks at the machines of a target pool, and at those that a firewall is for. A cluster
// that was restored from another's backup has the same IDs, and only its machines tell the two apart.
func (j judge) machinesBehind(o *model.Object) (ours, theirs bool) {
	var pool, firewall signs
	for _, machine := range o.Machines {
		pool.add(j.byMachine[machine].ours || slices.Contains(j.cluster.Machines, machine), j.byMachine[machine].theirs)
	}
	for _, tag := range o.Tags {
		firewall.add(j.byTag[tag].ours, j.byTag[tag].theirs)
	}
	// With only an ID to go by, no machine is known to be the cluster's.
	knowsMachines := len(j.cluster.Machines) > 0
	return pool.ours, knowsMachines && (pool.theirs && !pool.ours || firewall.theirs && !firewall.ours)
}

// hasOwnTag is the weakest sign. Another cluster may use the same tag, and have no machine now. So where an
// address is at stake, only the tag that GKE makes for one cluster counts.
func (j judge) hasOwnTag(firewall *model.Object, hasRule bool) bool {
	return firewall.Origin.Cluster == "" && slices.ContainsFunc(firewall.Tags, func(tag string) bool {
		return slices.Contains(j.cluster.Tags, tag) && !j.foreignTags[tag] && (!hasRule || isGKETag(tag))
	})
}
