package main

import (
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

const (
	clusterInventory = "data.lbfrontend_inventory.cluster"
	clusterSweep     = "lbfrontend_orphan_sweep.cluster"
)

func tellInventory(s *show) {
	s.variable("resource_group", s.bed.AzureCluster.Group)
	leaveAnOrphan(s)
	seeWhoOwnsWhat(s)
	sweepTheOrphan(s)
	importTheRest(s)
}

func leaveAnOrphan(s *show) {
	s.step("While the controller is down, somebody strips a Service's finalizer. Its namesake is internal.")
	s.say("%s is served on %s, and %s on %s.", blog, s.serve(blog, nil), shop, s.serve(shop, nil))
	dead, err := s.bed.Cluster.Service(s.ctx, shop)
	s.must(err)
	s.bed.Controller.Kill()
	s.must(s.bed.Cluster.StripFinalizers(s.ctx, shop))
	s.deleteService(shop)
	s.bed.Journal.ServiceGone(journal.Selector{Name: azurecluster.Prefix(dead) + "*"})
	s.bed.Journal.Allow(journal.Selector{Object: s.bed.AzureCluster.PublicIPID(dead)})
	s.must(s.bed.Controller.Restart())
	address := s.serve(shop, map[string]string{azurecluster.InternalAnnotation: "true"})
	s.say("%s is deleted, created again, and served on %s. The public load balancer still has the old one:", shop, address)
	s.showFrontends()
}

func seeWhoOwnsWhat(s *show) {
	s.step("The inventory joins the cloud's view to the cluster's.")
	s.declare("inventory", `
data "lbfrontend_inventory" "cluster" {
  azure = { resource_group_name = var.resource_group }
}`)
	s.refresh()
	s.say("Its summary:\n\n%s", s.state(clusterInventory)["summary"])
	s.expect(slices.Contains(s.findingCodes(), "stuck_address"), "the address is reported")
}

func sweepTheOrphan(s *show) {
	s.step("Creating a sweep only looks. The next apply removes what it found, each thing proved again first.")
	s.declare("sweep", `
resource "lbfrontend_orphan_sweep" "cluster" {
  azure            = { resource_group_name = var.resource_group }
  delete_addresses = true
}`)
	s.apply()
	var rows [][]string
	for _, orphan := range s.state(clusterSweep).Items("orphans") {
		rows = append(rows, []string{orphan["kind"], orphan["name"], orphan["service"]})
	}
	s.table("ORPHAN\tNAME\tMADE FOR", rows)
	s.apply()
	s.showFrontends()
	s.refresh()
	s.expect(slices.Equal(s.findingCodes(), []string{"unprotected"}), "the orphans are gone")
	s.expect(len(s.bed.ARM.List(s.bed.AzureCluster.Group, arm.PublicIPAddresses)) == 1, "only the living Service's public IP is left")
}

func importTheRest(s *show) {
	s.step("The inventory's import_blocks bring the living Services' frontends under Terraform.")
	s.declare("imports", s.state(clusterInventory)["import_blocks"])
	s.apply()
	s.expect(strings.HasPrefix(s.state("lbfrontend_azure_service_frontend.shop_web")["ip_address"], "10."), "the namesake's frontend is imported")
	s.quietPlan()
}

func (s *show) findingCodes() []string {
	var codes []string
	for _, finding := range s.state(clusterInventory).Items("findings") {
		codes = append(codes, finding["code"])
	}
	return slices.Compact(codes)
}
