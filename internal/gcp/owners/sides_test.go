package owners_test

import (
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	lost            = "a0123456789abcdef0123456789abcde"
	blueID, greenID = "00000000000000b1", "00000000000000c2"
)

var (
	region, global = model.Region{Project: "acme", Name: "europe-west1"}, model.Region{Project: "acme"}
	network        = global.ID(model.Networks, "main")
	blue, green    = machine("blue", "gke-blue-node", "own", "common"), machine("green", "gke-green-node", "common")
)

func machine(name string, tags ...string) model.Object {
	return model.Object{ID: model.InZone("acme", "europe-west1-b", model.Instances, name), Network: network, Tags: tags}
}

func made(id model.ID, o model.Object) model.Object {
	o.ID, o.Origin = id, model.OriginOf(id, model.Note{})
	return o
}

func firewall(tag string) model.Object {
	return made(global.ID(model.Firewalls, "k8s-fw-"+lost), model.Object{Network: network, Tags: []string{tag}})
}

func TestOneSignOfTheClusterAndNoneOfAnotherMakesALoadBalancerOurs(t *testing.T) {
	poolID := region.ID(model.TargetPools, lost)
	rule := made(region.ID(model.Rules, lost), model.Object{Uses: []model.ID{poolID}})
	pool := func(clusterID string, machines ...model.ID) []model.Object {
		check := made(global.ID(model.HTTPHealthChecks, "k8s-"+clusterID+"-node"), model.Object{})
		return []model.Object{rule, made(poolID, model.Object{Machines: machines, Uses: []model.ID{check.ID}}), check}
	}
	elsewhere := firewall("gke-blue-node")
	elsewhere.Network = global.ID(model.Networks, "other")

	cluster := owners.NewCluster("uid", []string{blueID}, []model.ID{blue.ID}, []model.Object{blue, green})
	check.Equal(t, owners.ClusterOf(cluster.Marks()), cluster)
	for name, c := range map[string]struct {
		objects []model.Object
		want    owners.Side
	}{
		"its ID":                              {pool(blueID), owners.Ours},
		"its machine":                         {pool("none", blue.ID), owners.Ours},
		"GKE's tag":                           {[]model.Object{rule, firewall("gke-blue-node")}, owners.Ours},
		"a tag of its own, with no address":   {[]model.Object{firewall("own")}, owners.Ours},
		"a tag of its own, with an address":   {[]model.Object{rule, firewall("own")}, owners.Unclear},
		"a tag that two clusters have":        {[]model.Object{firewall("common")}, owners.Unclear},
		"its ID, and another's machine":       {pool(blueID, green.ID), owners.Unclear},
		"its machine, and another's ID":       {pool(greenID, blue.ID), owners.Unclear},
		"another's ID":                        {pool(greenID), owners.Outside},
		"another's tag":                       {[]model.Object{firewall("gke-green-node")}, owners.Outside},
		"its tag, in another network":         {[]model.Object{elsewhere}, owners.Outside},
		"no sign, and nothing in the network": {pool("none"), owners.Outside},
	} {
		project, first := owners.NewProject(append(c.objects, blue, green)), c.objects[0].ID
		check.Same(t, name, project.Sides(cluster, network, workload.Census{})[first], c.want)
		if project.Sides(owners.Cluster{}, network, workload.Census{})[first] == owners.Ours {
			t.Errorf("%s: a cluster of which nothing is known owns it", name)
		}
	}
}

func TestARunningClusterIsFoundByAnyOfItsIDsAndInAnyNetwork(t *testing.T) {
	const shortID = "b1u3b1u3"
	named := func(name, tag string) model.Object {
		return made(global.ID(model.Firewalls, name), model.Object{Network: network, Tags: []string{tag}})
	}
	for _, tag := range []string{"gke-blue-node", "own"} {
		firewalls := []model.Object{named("k8s-"+blueID+"-node-hc", tag), named("k8s2-"+shortID+"-l4-shared-hc-fw", tag)}
		for _, id := range []string{blueID, shortID} {
			for _, scope := range []model.ID{network, global.ID(model.Networks, "mian")} {
				cluster, what := owners.Cluster{IDs: []string{id}}, tag+" "+id+" "+scope.Name
				check.Same(t, what, owners.NewProject(append(firewalls, green, blue)).LivingMachine(cluster, scope), blue.ID.Title())
				check.Same(t, what+", deleted", owners.NewProject(append(firewalls, green)).LivingMachine(cluster, scope), "")
			}
		}
	}
}
