package main

import (
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const (
	dns      = "dns/coredns"
	chosenIP = "192.168.2.10"
)

func tellMetalLB(s *show) {
	s.step("Two charts install their Services, and MetalLB picks the addresses.")
	taken := s.serve(shop, nil)
	s.say("%s is served on %s, and %s on %s.", shop, taken, dns, s.serve(dns, nil, 53))

	s.step("Terraform asks for an address. It sets one annotation, and waits until the Service's status shows it.")
	requestAddress(s, chosenIP)
	s.apply()
	s.expectServed(dns, chosenIP)
	s.quietPlan()

	s.step("Asking MetalLB for a taken address would cost the Service the one it has, so the provider checks first.")
	requestAddress(s, taken)
	s.refusedApply()
	s.expectServed(dns, chosenIP)
}

func requestAddress(s *show, address string) {
	s.declare("dns", fmt.Sprintf(`
resource "lbfrontend_service_address" "dns" {
  service   = %q
  addresses = [%q]
}`, dns, address))
}

func (s *show) expectServed(service, address string) {
	object, err := s.bed.Cluster.Service(s.ctx, service)
	s.must(err)
	s.expect(slices.Equal(kube.Served(object), []string{address}), service+" is served on "+address)
	s.say("%s is served on %s.", service, address)
}
