package edits_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/edits"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

var (
	serviceAddress  = edits.Subject{Type: "lbfrontend_service_address", Most: 2, Always: []string{"service"}}
	addressHandover = edits.Subject{Type: "lbfrontend_address_handover", Most: 1, Always: []string{"service"}}
)

// metalLBWorld has the real controller, and Services on the low addresses of its pool.
type metalLBWorld struct {
	*story.Story
	words    edits.Words
	services []string
	visitor  bool
}

func newMetalLB(s *story.Story) world { return startMetalLB(s) }

func newMetalLBForHandovers(s *story.Story) world {
	w := startMetalLB(s)
	for _, name := range w.services {
		s.Must(s.Cluster.SetPodsRunning(s.T.Context(), name, true))
	}
	w.words["candidates.key"], w.words["active"] = []string{"old", "new"}, quoted("old", "new")
	w.words["standby_addresses"], w.words["controller_timeout"] = quoted("192.0.2.30", "192.0.2.31", "192.0.2.32"), quoted("30s", "1m")
	return w
}

func startMetalLB(s *story.Story) *metalLBWorld {
	s.MetalLB("192.0.2.1-192.0.2.60")
	// mode = "verify" waits for a move that nobody makes here.
	w := &metalLBWorld{Story: s, words: commonWords(edits.Words{"probe": never, "controller": quoted("metallb"), "mode": quoted("apply"), "sharing_key": quoted("red", "blue")})}
	for i := range 5 {
		name := fmt.Sprint("default/standing-", i)
		s.Serve(kube.LoadBalancer(name, nil))
		w.services, w.words["service"] = append(w.services, name), append(w.words["service"], strconv.Quote(name))
	}
	for i := range 20 {
		w.words["addresses"] = append(w.words["addresses"], strconv.Quote(fmt.Sprint("192.0.2.", 40+i)))
	}
	return w
}

func (w *metalLBWorld) Words() edits.Words { return w.words }

func (w *metalLBWorld) Served() (ports []port) {
	for _, name := range w.services {
		for _, address := range kube.Served(w.Service(name)) {
			ports = append(ports, port{address: address, what: name})
		}
	}
	return ports
}

// Made is empty, since the resource only sets fields, whose values outlive it.
func (*metalLBWorld) Made() []string { return nil }

func (w *metalLBWorld) Stir(cli.State, *rand.Rand) {
	const name = "default/visitor"
	w.visitor = !w.visitor
	if w.visitor {
		w.Serve(kube.LoadBalancer(name, nil))
	} else {
		w.DeleteService(name)
	}
}

func (*metalLBWorld) Clear() {}
