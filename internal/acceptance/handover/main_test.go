// Package handover_test tells the stories of lbfrontend_address_handover, and those of Gateways as holders of an address.
package handover_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/handover"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/dataplane"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/metallb"
)

func TestMain(m *testing.M) { story.Main(m) }

const (
	nginx   = "ingress-nginx/controller"
	traefik = "traefik/traefik"
	// greenNginx is how the data plane names nginx in the second cluster.
	greenNginx = "green:" + nginx

	ingress = "lbfrontend_address_handover.ingress"

	pool       = "192.168.2.1-192.168.2.20"
	metalLBKey = "metallb.io/loadBalancerIPs"
	withProbe  = `probe = { port = 80, path = "/healthz" }`
)

var (
	inOneCluster  = fmt.Sprintf("nginx = { service = %q }\ntraefik = { service = %q }", nginx, traefik)
	inTwoClusters = fmt.Sprintf("blue = { service = %[1]q }\ngreen = { service = %[1]q, cluster = \"green\" }", nginx)

	updates = map[string]string{ingress: "update"}
)

// world is a story with a data plane, and one address that its handover moves.
type world struct {
	*story.Story
	plane      *dataplane.Plane
	w          *story.Workspace
	address    string
	candidates string
	// beside is the rest of the configuration.
	beside string
}

func newWorld(s *story.Story, candidates string) *world {
	plane := s.DataPlane()
	return &world{Story: s, plane: plane, w: s.Workspace(), candidates: candidates}
}

// onMetalLB has nginx on an address of the controller's choice, and traefik on another.
func onMetalLB(t *testing.T) *world {
	t.Helper()
	s := story.New(t)
	s.MetalLB(pool)
	w := newWorld(s, inOneCluster)
	w.plane.Follow(s.WatchServices().ByStatus)
	w.address = install(s, kube.LoadBalancer(nginx, nil))
	install(s, kube.LoadBalancer(traefik, nil))
	return w
}

// onTwoMetalLBs has the address in a pool that both clusters have, and other pools that differ.
func onTwoMetalLBs(t *testing.T) *world {
	t.Helper()
	const shared = "192.168.9.9"
	s := story.New(t)
	green := s.AddCluster("green")
	w := newWorld(s, inTwoClusters)
	w.address = shared
	for side, own := range map[*story.Story]string{s: pool, green: "192.168.3.1-192.168.3.20"} {
		side.MetalLB(own)
		side.Must(metallb.CreatePool(t.Context(), side.Cluster, "shared", map[string]any{"addresses": []any{shared + "/32"}, "autoAssign": false}))
		w.plane.Follow(side.WatchServices().ByStatus)
		install(side, kube.LoadBalancer(nginx, nil))
	}
	w.give("blue").OK()
	return w
}

// install creates a Service with a ready pod, and returns its first address.
func install(s *story.Story, service *corev1.Service, want ...string) string {
	s.T.Helper()
	s.Must(s.Cluster.SetPodsRunning(s.T.Context(), service.Namespace+"/"+service.Name, true))
	return s.Serve(service, want...)[0]
}

func declare(label, address, active, candidates string, more ...string) string {
	return fmt.Sprintf("resource \"lbfrontend_address_handover\" %q {\naddresses = [%q]\nactive = %q\ncandidates = {\n%s\n}\n%s\n}\n",
		label, address, active, candidates, strings.Join(more, "\n"))
}

func (w *world) config(active string, more ...string) *story.Workspace {
	return w.w.Config(w.beside + declare("ingress", w.address, active, w.candidates, more...))
}

func (w *world) give(active string, more ...string) story.Result {
	w.T.Helper()
	return w.config(active, more...).Apply()
}

func (w *world) target() netip.AddrPort {
	return netip.AddrPortFrom(netip.MustParseAddr(w.address), 80)
}

// answers waits until that backend, and no other, has the address.
func (w *world) answers(backend string) {
	w.T.Helper()
	w.Eventually(backend+" to answer at "+w.address, func() error {
		if got := w.plane.Backends(w.target()); !slices.Equal(got, []string{backend}) {
			return fmt.Errorf("%q answer", got)
		}
		return nil
	})
}

// moves applies, and demands that a client sees the one backend and then the other, and never both.
func (w *world) moves(active, from, to string, more ...string) story.Result {
	w.T.Helper()
	w.answers(from)
	stop := w.plane.Watch(w.T.Context(), w.target())
	result := w.give(active, more...).OK()
	w.answers(to)
	check.Same(w.T, "the backends that a client saw", stop().Backends, []string{from, to})
	check.Same(w.T, "served_by", w.w.State()[ingress]["served_by"], active)
	w.w.Plan().Does(nil)
	return result
}

// noWrites returns a check that the provider has written nothing since this call.
func (w *world) noWrites() func() {
	count := func() int {
		writes := len(w.Journal.Requests().By(journal.Provider).Writes())
		for _, cluster := range w.Clusters() {
			writes += len(cluster.Proxy.Requests().Writes())
		}
		return writes
	}
	before := count()
	return func() {
		w.T.Helper()
		check.Same(w.T, "the number of writes", count(), before)
	}
}

// refuses demands a warning at plan and an error at apply, and that nothing is written.
func (w *world) refuses(active string, want story.Want, more ...string) {
	w.T.Helper()
	defer w.noWrites()()
	w.config(active, more...).Plan().OK().Warned(want)
	w.w.ApplySaved().Refused(want)
}

func noHandoverIsOpen(s *story.Story, services ...string) {
	s.T.Helper()
	for _, name := range services {
		check.Same(s.T, "what "+name+" is handing over", s.Service(name).Annotations[handover.LeavingAnnotation], "")
	}
}

func saying(text string) story.Want { return story.Want{Text: text} }
