package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

const storefront = "shop/web"

func tellGCP(s *show) {
	external := gcpcluster.Flavour{Profile: gcpcluster.GKE}.Service(storefront, nil).Annotations

	s.step("The controller gives a Service an address, and releases it with the Service.")
	first := s.serve(storefront, external)
	s.deleteService(storefront)
	ip := s.serve(storefront, external)
	s.expect(ip != first, "the address is lost")
	s.say("%s had %s. It is deleted and created again, and now has %s.", storefront, first, ip)

	s.step("Terraform retains the address. The Service and its forwarding rule are not touched.")
	s.declare("web", `
resource "lbfrontend_gcp_service_frontend" "web" {
  service      = "shop/web"
  retain       = "address"
  address_name = "web"
}`)
	s.apply()
	s.say("A new Service asks for it with these annotations:")
	annotations := s.annotations("lbfrontend_gcp_service_frontend.web", "service_annotations")
	s.deleteService(storefront)
	s.expect(s.serve(storefront, annotations) == ip, "the address is the same")
	s.say("%s is deleted and created again, and still has %s.", storefront, ip)
	s.quietPlan()

	refuseAWrongTier(s)
	prepareEndpointGroups(s)
}

func refuseAWrongTier(s *show) {
	s.step("The controller deletes the old rule before it tries a new address. So the provider checks first.")
	cheap, err := s.bed.GCP.Insert(journal.Test, gcpapi.Regional(gcpapi.Region, gcpapi.Addresses, "cheap"), gcpapi.Object{Tier: "STANDARD"})
	s.must(err)
	s.declare("move", fmt.Sprintf(`
resource "lbfrontend_service_address" "web" {
  service   = "shop/web"
  addresses = [%q]
  force     = true
}`, cheap.Address))
	s.refusedApply()
	s.undeclare("move")
	s.expect(len(s.bed.Cluster.Proxy.Requests().Writes()) == 0, "the Service is untouched")
}

func prepareEndpointGroups(s *show) {
	s.step("A backend service needs its endpoint groups at once. The provider makes them before the Service exists.")
	s.declare("api", `
resource "lbfrontend_gcp_endpoint_groups" "api" {
  service      = "shop/api"
  service_port = 80
  subnetwork   = "nodes"
  name         = "api"
}`)
	s.apply()
	groups := slices.DeleteFunc(s.bed.GCP.All(gcpapi.EndpointGroups), func(group gcpapi.Object) bool { return group.Name != "api" })
	s.expect(len(groups) == len(gcpapi.Zones(gcpapi.Region)), "each zone has a group")
	s.say("There is one in each of %s. The controller fills them once the Service has this annotation:", strings.Join(gcpapi.Zones(gcpapi.Region), ", "))
	s.annotations("lbfrontend_gcp_endpoint_groups.api", "service_annotations")
}
