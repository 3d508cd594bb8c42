package soak_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

var (
	targetPool = gcpcluster.Flavour{Profile: gcpcluster.SelfManaged}

	gcpLives = []life{
		{name: "gcp_service_frontend", start: gcpFrontendLife, sample: sample{kill, "create"}},
		{name: "gcp_endpoint_groups", start: endpointGroupsLife},
		{name: "gcp_service_address", start: gcpMoveLife},
		{name: "gcp_orphan_sweep", start: gcpSweepLife},
		{name: "gcp_address_handover", start: gcpHandoverLife},
	}
)

func cutGCP(t *testing.T, c *cutter) gcpWorld {
	g := gcpWorld{story.NewGCP(t)}
	g.Cloud.BeforeEachWrite(c.onWrite)
	return g
}

// releaseAll deletes the Addresses that the provider has left reserved, as a person may.
func (g gcpWorld) releaseAll() {
	for _, reserved := range g.Cloud.All(gcpapi.Addresses) {
		if strings.HasPrefix(reserved.Name, "lbfrontend-") {
			g.Must(g.Cloud.Delete(journal.Test, reserved.ID()))
		}
	}
}

func gcpFrontendLife(t *testing.T, c *cutter) (*story.Story, []stage) {
	g := cutGCP(t, c)
	g.Start(targetPool.Profile)
	var ip string
	return g.Story, []stage{
		{name: "create", before: func() string {
			ip = g.install(targetPool, "shop/web")
			return block("lbfrontend_gcp_service_frontend.web", is("service", "shop/web"), is("retain", "address"), "release_on_destroy = true")
		}, check: func(cli.State) {
			g.DeleteService("shop/web")
			check.Same(t, "the number of Addresses", len(g.Names(gcpapi.Addresses)), 1)
			check.Equal(t, g.Cloud.All(gcpapi.Addresses)[0].Address, ip)
		}},
		{name: "destroy", check: func(cli.State) { check.Equal(t, g.Names(gcpapi.Addresses), nil) }},
	}
}

func endpointGroupsLife(t *testing.T, c *cutter) (*story.Story, []stage) {
	g := cutGCP(t, c)
	declare := func(stageName, name string) stage {
		return stage{
			name:   stageName,
			config: block("lbfrontend_gcp_endpoint_groups.web", is("service", "shop/web"), "service_port = 80", is("subnetwork", "nodes"), is("name", name)),
			check:  func(cli.State) { check.Equal(t, g.Names(gcpapi.EndpointGroups), []string{name, name, name}) },
		}
	}
	return g.Story, []stage{
		declare("create", "one"), declare("rename", "two"),
		{name: "destroy", check: func(cli.State) { check.Equal(t, g.Names(gcpapi.EndpointGroups), nil) }},
	}
}

func gcpMoveLife(t *testing.T, c *cutter) (*story.Story, []stage) {
	g := cutGCP(t, c)
	g.Start(targetPool.Profile)
	target := g.Reserve("target", gcpapi.Object{})
	return g.Story, []stage{
		{name: "move", before: func() string {
			g.install(targetPool, "shop/web")
			return block("lbfrontend_service_address.web", is("service", "shop/web"), fmt.Sprintf("addresses = [%q]", target))
		}, check: func(cli.State) { g.WaitForwarded("shop/web", target) }},
		{name: "destroy", check: func(cli.State) {
			g.WaitForwarded("shop/web", target)
			g.DeleteService("shop/web")
			g.releaseAll()
		}},
	}
}

func gcpSweepLife(t *testing.T, c *cutter) (*story.Story, []stage) {
	g := cutGCP(t, c)
	controller := g.Start(targetPool.Profile)
	g.install(targetPool, "shop/live")
	live := g.Names("")
	return g.Story, sweepLife([]string{gcpScope}, func() {
		g.install(targetPool, "shop/dead")
		controller.Kill()
		g.AbandonService("shop/dead")
		for _, name := range slices.DeleteFunc(g.Names(""), func(name string) bool { return slices.Contains(live, name) }) {
			g.Journal.ServiceGone(journal.Selector{Name: name})
		}
	}, func() {
		check.Equal(t, g.Names(""), live)
		g.Must(controller.Restart())
	})
}

func gcpHandoverLife(t *testing.T, c *cutter) (*story.Story, []stage) {
	g := cutGCP(t, c)
	g.Start(targetPool.Profile)
	plane := g.DataPlane()
	plane.Follow(g.WatchServices().OnGoogle(g.Cloud))
	address := g.Serve(running(g.Story, firstHolder, nil))[0]
	g.Serve(running(g.Story, secondHolder, nil))
	stages := handoverStages(g.Story, plane, address)
	// Both addresses stay reserved. They are the user's from then on.
	return g.Story, append(stages, stage{name: "adopt the reservations", check: func(cli.State) {
		for _, reserved := range g.Cloud.All(gcpapi.Addresses) {
			g.Must(g.Cloud.Delete(journal.Test, reserved.ID()))
			g.Reserve(reserved.Name, gcpapi.Object{Address: reserved.Address})
		}
	}})
}
