package main

import (
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

const (
	nginx   = "ingress-nginx/controller"
	traefik = "traefik/traefik"
)

func tellHandover(s *show) {
	s.step("ingress-nginx runs on an address that the controller chose, and customers have put it in their firewalls. Traefik is installed beside it.")
	address := s.serve(nginx, nil)
	s.say("%s is served on %s, and %s on %s.", nginx, address, traefik, s.serve(traefik, nil))
	// A handover takes the controller's tags off the public IPs that change hands.
	for _, ip := range s.bed.ARM.List(s.bed.AzureCluster.Group, arm.PublicIPAddresses) {
		s.bed.Journal.Allow(journal.Selector{Object: ip.ID(), Kind: "tag"})
	}

	s.step("One apply moves the address. A client sends requests all the while.")
	handOver(s, address, "traefik")
	s.whileAClientAsks(address, traefik, s.apply)
	s.quietPlan()

	s.step("One word moves it back.")
	handOver(s, address, "nginx")
	s.whileAClientAsks(address, nginx, s.apply)

	s.step("This time Traefik answers every request with an error. The probe sees that, and nginx gets the address back.")
	s.bed.Plane.SetBroken(traefik, true)
	handOver(s, address, "traefik")
	s.whileAClientAsks(address, nginx, s.refusedApply)
}

func handOver(s *show, address, active string) {
	s.declare("ingress", fmt.Sprintf(`
resource "lbfrontend_address_handover" "ingress" {
  addresses = [%q]
  active    = %q
  candidates = {
    nginx   = { service = %q }
    traefik = { service = %q }
  }
  probe = { port = 80, path = "/", timeout = "2s" }
}`, address, active, nginx, traefik))
}

func (s *show) whileAClientAsks(address, last string, do func()) {
	stop := s.bed.Plane.Watch(s.ctx, netip.AddrPortFrom(netip.MustParseAddr(address), 80))
	do()
	visit := stop()
	s.expect(len(visit.Backends) > 0 && visit.Backends[len(visit.Backends)-1] == last, last+" answers at "+address)
	s.say("The client was answered by %s. It got no good answer for %s. Real Azure takes longer.", strings.Join(visit.Backends, ", then by "), visit.Gap.Round(10*time.Millisecond))
}
