package handover_test

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const undone = "failed, and was undone.*" + nginx + " is served there again"

func TestASuccessorThatFailsTheProbeGivesTheAddressBack(t *testing.T) {
	w := onMetalLB(t)
	before := kube.Served(w.Service(traefik))
	w.give("nginx").Quiet()
	w.plane.SetBroken(traefik, true)

	w.give("traefik", `probe = { port = 80, path = "/", timeout = "1s" }`).Refused(story.Want{Attribute: "active", Text: undone + ".*status 503"})
	w.answers(nginx)
	w.WaitServed(traefik, before...)
	noHandoverIsOpen(w.Story, nginx, traefik)
	w.config("nginx").Plan().Empty()
}

func TestASuccessorThatIsNeverServedGivesTheAddressBack(t *testing.T) {
	w := onMetalLB(t)
	// After the checks, the chart of traefik names a pool that does not exist.
	spoil := sync.OnceFunc(func() {
		w.UpdateService(traefik, func(service *corev1.Service) { service.Annotations["metallb.io/address-pool"] = "missing" })
	})
	t.Cleanup(w.Cluster.Proxy.Before(func(r kube.Request) int {
		if r.IsWrite() && r.Namespace == "ingress-nginx" && strings.Contains(r.Body, metalLBKey) {
			spoil()
		}
		return 0
	}))
	w.give("traefik", `controller_timeout = "8s"`).Refused(saying(undone))
	w.answers(nginx)
	noHandoverIsOpen(w.Story, nginx, traefik)
}

// From its nth write on, the provider can write nothing, as if it had been killed. It cannot even undo.
func TestAfterAnyWriteTheNextApplyGoesForwardOrBack(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		start         func(*testing.T) *world
		from, to      string
		backend, next string
	}{
		"in one cluster, forward": {onMetalLB, "nginx", "traefik", traefik, "traefik"},
		"in one cluster, back":    {onMetalLB, "nginx", "traefik", nginx, "nginx"},
		"between two, forward":    {onTwoMetalLBs, "blue", "green", greenNginx, "green"},
		"between two, back":       {onTwoMetalLBs, "blue", "green", nginx, "blue"},
	} {
		t.Run(name, func(t *testing.T) {
			w := test.start(t)
			w.w = w.Attached()
			allowWrites := limitWrites(w)
			for nth := int32(0); ; nth++ {
				w.give(test.from).OK()
				wasCut := allowWrites(nth)
				w.give(test.to)
				if !wasCut() {
					check.Same(t, "the move has several writes", nth >= 4, true)
					return
				}
				w.give(test.next).OK()
				w.answers(test.backend)
				w.w.Plan().Empty()
			}
		})
	}
}

// limitWrites returns a function that lets only so many more writes reach the clusters. Its result ends that, and says if one was refused.
func limitWrites(w *world) (allow func(int32) (wasCut func() bool)) {
	var left atomic.Int32
	var limited atomic.Bool
	for _, cluster := range w.Clusters() {
		w.T.Cleanup(cluster.Proxy.Before(func(r kube.Request) int {
			if !r.IsWrite() || !limited.Load() {
				return 0
			}
			if remaining := left.Add(-1); remaining < 0 {
				return http.StatusForbidden
			}
			return 0
		}))
	}
	return func(writes int32) func() bool {
		left.Store(writes)
		limited.Store(true)
		return func() bool {
			limited.Store(false)
			return left.Load() < 0
		}
	}
}
