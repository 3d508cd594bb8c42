// Package gcp_test tells the stories of Google Cloud, with the real cloud-provider-gcp and ingress-gce.
package gcp_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

func TestMain(m *testing.M) { story.Main(m) }

const (
	web = "shop/web"

	frontend = "lbfrontend_gcp_service_frontend.web"
	groups   = "lbfrontend_gcp_endpoint_groups.web"
	assigned = "lbfrontend_service_address.web"
	sweep    = "lbfrontend_orphan_sweep.all"
	gate     = "lbfrontend_teardown_gate.all"

	ofWeb     = `service = "shop/web"`
	retained  = `retain = "address"`
	inNetwork = `gcp = { network = "main" }`
)

var (
	targetPool  = gcpcluster.Flavour{Profile: gcpcluster.SelfManaged}
	gkeExternal = gcpcluster.Flavour{Profile: gcpcluster.GKE}
	gkeInternal = gcpcluster.Flavour{Profile: gcpcluster.GKE, Internal: true}

	zones = gcpapi.Zones(gcpapi.Region)
)

// world is a story whose controllers run.
type world struct {
	*story.GCP
	flavour    gcpcluster.Flavour
	controller *process.Process
	w          *story.Workspace
}

func newWorld(t *testing.T, flavour gcpcluster.Flavour) *world {
	t.Helper()
	g := story.NewGCP(t)
	return &world{GCP: g, flavour: flavour, controller: g.Start(flavour.Profile), w: g.Attached()}
}

// inEachFlavour tells a story against both controllers, external and internal.
func inEachFlavour(t *testing.T, tell func(*world)) {
	t.Parallel()
	for _, flavour := range gcpcluster.Flavours {
		t.Run(flavour.String(), func(t *testing.T) { tell(newWorld(t, flavour)) })
	}
}

// install creates a Service of the world's flavour, and returns its address once the controller is at rest.
func (w *world) install(name string, ports ...int32) string {
	w.T.Helper()
	return w.serve(w.flavour.Service(name, nil, ports...))
}

func (w *world) serve(service *corev1.Service, want ...string) string {
	w.T.Helper()
	served := w.Serve(service, want...)
	w.WaitForwarded(service.Namespace+"/"+service.Name, served...)
	return served[0]
}

// servedAt waits until both the status and the cloud have the Service at that address.
func (w *world) servedAt(service, ip string) {
	w.T.Helper()
	w.WaitServed(service, ip)
	w.WaitForwarded(service, ip)
}

func (w *world) apply(blocks ...string) story.Result {
	w.T.Helper()
	return w.w.Config(strings.Join(blocks, "")).Apply()
}

func (w *world) plan(blocks ...string) story.Result {
	w.T.Helper()
	return w.w.Config(strings.Join(blocks, "")).Plan()
}

// ownAddresses returns the IPs of the Addresses that the provider has made.
func (w *world) ownAddresses() []string {
	var ips []string
	for _, reserved := range w.Cloud.All(gcpapi.Addresses) {
		if strings.Contains(reserved.Description, `"lbfrontend"`) {
			ips = append(ips, reserved.Address)
		}
	}
	return ips
}

// noWrites returns a check that the provider has written nothing since this call.
func (w *world) noWrites() func() {
	count := func() int {
		return len(w.Journal.Requests().By(journal.Provider).Writes()) + len(w.Cluster.Proxy.Requests().Writes())
	}
	before := count()
	return func() {
		w.T.Helper()
		check.Same(w.T, "the number of writes", count(), before)
	}
}

// block returns a resource, or a data source if the address starts with "data.".
func block(address string, arguments ...string) string {
	keyword := "resource"
	if rest, isData := strings.CutPrefix(address, "data."); isData {
		keyword, address = "data", rest
	}
	kind, name, _ := strings.Cut(address, ".")
	return fmt.Sprintf("%s %q %q {\n%s\n}\n", keyword, kind, name, strings.Join(arguments, "\n"))
}

func at(ip string) string { return fmt.Sprintf("addresses = [%q]", ip) }

func importing(address, id string) string {
	return fmt.Sprintf("import {\nto = %s\nid = %q\n}\n", address, id)
}

func saying(text string) story.Want { return story.Want{Text: text} }

func on(attribute, text string) story.Want { return story.Want{Attribute: attribute, Text: text} }

func addressID(name string) gcpapi.ID { return gcpapi.Regional(gcpapi.Region, gcpapi.Addresses, name) }

func does(address, action string) map[string]string { return map[string]string{address: action} }
