package edits_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/edits"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

var (
	gcpServiceFrontend = edits.Subject{Type: "lbfrontend_gcp_service_frontend", Most: 2, Always: []string{"service", "retain"}}
	gcpEndpointGroups  = edits.Subject{Type: "lbfrontend_gcp_endpoint_groups", Most: 2}
	gcpSweep           = edits.Subject{Type: sweep.Type, Most: 1, Always: []string{"gcp"}}
)

// gkeWorld has both real controllers, and a Service of each flavour.
type gkeWorld struct {
	*story.GCP
	words    edits.Words
	services []string
	stirs    int
}

func newGKE(s *story.Story) world {
	w := &gkeWorld{GCP: s.WithGCP()}
	w.Start(gcpcluster.GKE)
	w.words = commonWords(edits.Words{
		"retain": quoted("address", "none"), "address_name": quoted("red", "green", "blue", "black"), "ip_family": quoted("IPv4"),
		"project": quoted(gcpapi.Project), "region": quoted(gcpapi.Region), "zones": quoted(gcpapi.Zones(gcpapi.Region)...),
		"name": quoted("edge", "core", "side", "back"), "service_port": {"80", "443"}, "subnetwork": quoted("nodes", string(gcpcluster.NodeSubnet)),
		"network": quoted("main", string(gcpcluster.Network)), "cluster_ids": never, "cluster_deleted": {"false"},
		"azure": never, "aws": never, "kubernetes": never,
	})
	delete(w.words, "gcp")
	for i, flavour := range gcpcluster.Flavours {
		name := fmt.Sprint("shop/standing-", i)
		w.serve(flavour, name)
		w.services, w.words["service"] = append(w.services, name), append(w.words["service"], strconv.Quote(name))
	}
	return w
}

func (w *gkeWorld) serve(flavour gcpcluster.Flavour, name string) {
	w.WaitForwarded(name, w.Serve(flavour.Service(name, nil, 80, 443))...)
}

func (w *gkeWorld) Words() edits.Words { return w.words }

func (w *gkeWorld) Served() (ports []port) {
	for _, name := range w.services {
		for _, address := range w.Forwarded(name) {
			ports = append(ports, port{address: address, what: name})
		}
	}
	return ports
}

func (w *gkeWorld) Made() (made []string) {
	for _, change := range w.Journal.Requests().By(journal.Provider).Changes() {
		if o, exists := w.Cloud.Get(gcpapi.ID(change.Key.Object)); exists && strings.Contains(o.Description, "lbfrontend") {
			made = append(made, o.Name)
		}
	}
	return made
}

// Stir gives each visitor a new name. GKE's controller can hang on a Service whose namesake it has only just cleaned up.
func (w *gkeWorld) Stir(_ cli.State, random *rand.Rand) {
	name, comes := fmt.Sprint("shop/visitor-", w.stirs/2), w.stirs%2 == 0
	w.stirs++
	if comes {
		w.serve(pick(random, gcpcluster.Flavours), name)
		return
	}
	w.DeleteService(name)
	w.Eventually("the controller to collect the endpoint groups", func() error {
		if left := strings.Join(w.Names(gcpapi.EndpointGroups), " "); strings.Contains(left, "-visitor-") {
			return fmt.Errorf("there are still %s", left)
		}
		return nil
	})
}

func (*gkeWorld) Clear() {}
