package owners

import (
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
)

// Cluster is what tells one cluster's things from those of the others in its network. The zero Cluster owns nothing.
type Cluster struct {
	// IDs are those that its controllers put into names.
	IDs []string
	// Machines are those of its Nodes, and Tags the network tags that no other machine has.
	Machines []model.ID
	Tags     []string
}

// NewCluster describes a living cluster. IngressIDs are the values in its ConfigMap ingress-uid, and all are the project's machines.
func NewCluster(uid string, ingressIDs []string, nodes []model.ID, all []model.Object) Cluster {
	c := Cluster{IDs: append([]string{model.ClusterHash(uid)}, ingressIDs...), Machines: nodes}
	isNode, shared := setOf(nodes), map[string]bool{}
	for _, machine := range all {
		for _, tag := range machine.Tags {
			if isNode[machine.ID] {
				c.Tags = append(c.Tags, tag)
			} else {
				shared[tag] = true
			}
		}
	}
	// The tag that GKE makes names the cluster, so a machine that has it is a Node that has not joined yet.
	c.Tags = slices.DeleteFunc(distinct(c.Tags), func(tag string) bool { return shared[tag] && !isGKETag(tag) })
	c.IDs = slices.DeleteFunc(distinct(c.IDs), func(id string) bool { return id == "" })
	return c
}

func isGKETag(tag string) bool {
	return strings.HasPrefix(tag, "gke-") && strings.HasSuffix(tag, "-node")
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

func setOf[K comparable](keys []K) map[K]bool {
	set := make(map[K]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}

// IsKnown reports whether anything is known of the cluster.
func (c Cluster) IsKnown() bool { return len(c.IDs) > 0 }

// Has reports whether an ID in a name is the cluster's. Some names have only the first half of one.
func (c Cluster) Has(id string) bool {
	return id != "" && slices.ContainsFunc(c.IDs, func(own string) bool { return strings.HasPrefix(own, id) })
}

// IsOther reports whether both clusters are known, and have no ID in common.
func (c Cluster) IsOther(other Cluster) bool {
	return c.IsKnown() && other.IsKnown() && !slices.ContainsFunc(other.IDs, c.Has)
}

// The prefixes of the marks. States store them, so they stay.
const (
	idMark      = "id:"
	tagMark     = "tag:"
	machineMark = "machine:"
)

// maxMarkedMachines keeps the state small. The tags stand for the rest.
const maxMarkedMachines = 20

// Marks returns the cluster in the form in which a state stores it.
func (c Cluster) Marks() []string {
	var marks []string
	for _, id := range c.IDs {
		marks = append(marks, idMark+id)
	}
	for _, tag := range c.Tags {
		marks = append(marks, tagMark+tag)
	}
	for _, machine := range c.Machines[:min(len(c.Machines), maxMarkedMachines)] {
		marks = append(marks, machineMark+machine.String())
	}
	return marks
}

// ClusterOf reads what Marks returned.
func ClusterOf(marks []string) Cluster {
	var c Cluster
	for _, mark := range marks {
		switch prefix, value, _ := strings.Cut(mark, ":"); prefix + ":" {
		case idMark:
			c.IDs = append(c.IDs, value)
		case tagMark:
			c.Tags = append(c.Tags, value)
		case machineMark:
			c.Machines = append(c.Machines, model.IDOf(value))
		}
	}
	return c
}
