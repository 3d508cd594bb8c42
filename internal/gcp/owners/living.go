package owners

import (
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// LivingMachine returns a machine of the cluster, or of a group of its machines, or nothing. It takes every
// hint, since the network may be mistyped, and the user may know only one of the cluster's IDs.
func (p *Project) LivingMachine(cluster Cluster, network model.ID) string {
	sides, foreign := p.Sides(cluster, network, workload.Census{}), p.foreignTags(cluster)
	machines, tags := setOf(cluster.Machines), tagSet{}
	for _, tag := range cluster.Tags {
		tags.add(network, tag)
	}
	for _, o := range p.Objects {
		if sides[o.ID] != Ours && !cluster.Has(o.Origin.Cluster) {
			continue
		}
		isGroup := o.ID.Collection == model.InstanceGroups || o.ID.Collection == model.EndpointGroups
		if isGroup && o.Size > 0 {
			return "one in " + o.String()
		}
		for _, machine := range o.Machines {
			machines[machine] = true
		}
		for _, tag := range o.Tags {
			// With only IDs to go by, a tag that looks foreign may be on a firewall that has the cluster's other ID.
			if !foreign[tag] || isGKETag(tag) || len(cluster.Machines) == 0 {
				tags.add(o.Network, tag)
			}
		}
	}
	for _, machine := range p.Machines {
		if machines[machine.ID] || slices.ContainsFunc(machine.Tags, func(tag string) bool { return tags.has(machine.Network, tag) }) {
			return machine.ID.Title()
		}
	}
	return ""
}

// tagSet holds network tags. A tag means something only in its network, except for the one that GKE makes for a cluster.
type tagSet map[networkTag]bool

type networkTag struct {
	network model.ID
	tag     string
}

func tagIn(network model.ID, tag string) networkTag {
	if isGKETag(tag) {
		return networkTag{tag: tag}
	}
	return networkTag{network, tag}
}

func (s tagSet) add(network model.ID, tag string)      { s[tagIn(network, tag)] = true }
func (s tagSet) has(network model.ID, tag string) bool { return s[tagIn(network, tag)] }
