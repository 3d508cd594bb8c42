package aws_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsreach"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// moving is a binding of port 443 that has healthy targets, and must never be without.
type moving struct {
	*story.AWS
	w   *story.Workspace
	arn string
	// more is in every configuration of the binding.
	more string
	// stopWatching ends the demand for healthy targets.
	stopWatching func()
}

func startMoving(a *story.AWS, more string) *moving {
	a.T.Helper()
	group := a.ClientGroup("clients", 443)
	lb := a.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "edge", SecurityGroups: []string{group}, Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}})
	m := &moving{AWS: a, w: a.Attached(), arn: lb.ARN, more: fmt.Sprintf("allow_from_security_groups = [%q]\n%s\n", group, more)}
	m.config("web/api", "").Apply().OK()
	a.Reachable(lb.ARN, 443, "web/api")

	// Only a request changes the targets, so a look before each one misses nothing.
	var gaps atomic.Int32
	look := func(awsapi.Request) {
		account := a.Cloud.Account()
		if len(awsreach.Healthy(account, account.ListenersOf(lb.ARN)[443].TargetGroupARN)) == 0 {
			gaps.Add(1)
		}
	}
	remove := a.Cloud.BeforeEach(awsapi.Match{}, look)
	m.stopWatching = sync.OnceFunc(func() {
		remove()
		look(awsapi.Request{})
		equal(a.T, "the moments with no healthy target", gaps.Load(), 0)
	})
	a.T.Cleanup(m.stopWatching)
	return m
}

func (m *moving) config(service, more string) *story.Workspace {
	return m.w.Config(binding("api", fmt.Sprintf("%q", m.arn), 443, service, m.more+more))
}

// rests demands that the move has ended in that cluster, with one TargetGroupBinding.
func (m *moving) rests(in *story.AWS, service string) {
	m.T.Helper()
	waitForwarded(in, m.arn, 443, service)
	equal(m.T, "the partner of a move", wantBindings(in, 1)[0].Annotations["lbfrontend/moving-with"], "")
	m.w.Plan().Empty()
}

const inGreen = `cluster = "green"`

func TestABindingMovesToAnotherServiceWithNoGap(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	createBackends(a, "web/api", "web/next", "shop/api")
	m := startMoving(a, "")
	for _, service := range []string{"web/next", "web/api", "web/next", "shop/api"} {
		m.config(service, "").Apply().Quiet()
		m.rests(a, service)
	}
	m.stopWatching()
	m.w.Destroy().Quiet()
	wantBindings(a, 0)
}

func TestABindingMovesToAnotherClusterAndBackWithNoGap(t *testing.T) {
	a := story.NewAWS(t)
	green := a.AddCluster("green")
	for _, cluster := range []*story.AWS{a, green} {
		cluster.StartController()
		createBackends(cluster, "web/api")
	}
	m := startMoving(a, "")

	m.config("web/api", inGreen).Apply().Quiet()
	m.rests(green, "web/api")
	wantBindings(a, 0)
	a.Attached().Config(binding("api", fmt.Sprintf("%q", m.arn), 443, "web/api", m.more+inGreen) + importBlock(api, "green:"+m.arn+":443")).Plan().Does(actions{api: "import"})

	for _, unreachable := range []*story.AWS{a, green} {
		unreachable.Cluster.Proxy.Refuse()
		m.config("web/api", "").Apply().Refused(story.Want{Text: "Cannot (reach the|read the binding's other) cluster"})
		a.Must(unreachable.Cluster.Proxy.Accept())
	}
	m.w.Apply().Quiet()
	m.rests(a, "web/api")
	wantBindings(green, 0)

	failAfterDeletion(a, 0, m.config("web/api", inGreen))
	m.config("web/api", "").Apply().Does(actions{api: "update"})
	m.rests(a, "web/api")
	wantBindings(green, 0)
}

// failAfterDeletion applies a move, and lets the cluster refuse whatever follows the old TargetGroupBinding's deletion.
// It waits until the cluster has only so many left.
func failAfterDeletion(a *story.AWS, left int, w *story.Workspace) {
	a.T.Helper()
	var deleted atomic.Bool
	defer a.Cluster.Proxy.Before(func(r kube.Request) int {
		if deleted.Load() {
			return http.StatusForbidden
		}
		if r.Verb == "delete" {
			deleted.Store(true)
		}
		return 0
	})()
	w.Apply().Refused(naming("Cannot update the binding"))
	a.Eventually("the old TargetGroupBinding to go", func() error {
		if found := len(a.Bindings()); found != left {
			return fmt.Errorf("the cluster has %d", found)
		}
		return nil
	})
}

func TestNodePortsOfTwoClustersAreToldApart(t *testing.T) {
	a := story.NewAWS(t)
	green := a.AddCluster("green")
	for _, cluster := range []*story.AWS{a, green} {
		cluster.StartController()
		service := kube.LoadBalancer("web/api", nil, 8080)
		service.Spec.Type, service.Spec.Ports[0].NodePort = corev1.ServiceTypeNodePort, 30080
		cluster.CreateService(service)
	}
	m := startMoving(a, `target_type = "instance"`)
	m.config("web/api", inGreen).Apply().Quiet()
	wantBindings(a, 0)
	wantBindings(green, 1)
}

func TestABindingStaysIfTheNewServiceCannotServe(t *testing.T) {
	a := story.NewAWS(t)
	green := a.AddCluster("green")
	for _, cluster := range []*story.AWS{a, green} {
		cluster.StartController()
		createBackends(cluster, "web/api")
	}
	idle := kube.LoadBalancer("web/idle", nil, 8080)
	idle.Spec.Type, idle.Spec.Selector = corev1.ServiceTypeClusterIP, nil
	a.CreateService(idle)
	m := startMoving(a, "")

	mark := a.Cluster.Proxy.Len()
	refusedAtApply(m.config("web/idle", "timeouts { update = \"4s\" }"), on("service", naming("no ready endpoint")))
	equal(t, "the writes", len(a.Cluster.Proxy.Since(mark).Writes()), 0)

	// Nothing admits the load balancer to the nodes of green, so its targets never get healthy.
	a.OpenNodes()
	m.more = "allow_from_security_groups = []\n"
	m.config("web/api", "").Apply().OK()
	m.config("web/api", inGreen+"\ntimeouts { update = \"24s\" }").Apply().Refused(naming("did not move", "still goes to Service web/api"))
	wantBindings(green, 0)
	m.config("web/api", "")
	m.rests(a, "web/api")
}

// From its nth write on, the provider can write nothing to a cluster, as if it had been killed.
func TestAMoveThatIsCutShortIsEndedByTheNextApply(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	createBackends(a, "web/api", "web/next", "shop/api")
	m := startMoving(a, "")
	var left atomic.Int32
	const unlimited = 1 << 20
	left.Store(unlimited)
	t.Cleanup(a.Cluster.Proxy.Before(func(r kube.Request) int {
		if !r.IsWrite() {
			return 0
		}
		if remaining := left.Add(-1); remaining < 0 {
			return http.StatusForbidden
		}
		return 0
	}))
	// The first pair goes on after the cut, and the second goes back.
	for _, way := range [][2]string{{"web/next", "web/next"}, {"shop/api", "web/api"}} {
		for nth := int32(1); ; nth++ {
			m.config("web/api", "").Apply().OK()
			left.Store(nth)
			m.config(way[0], "").Apply()
			if wasCut := left.Swap(unlimited) < 0; !wasCut {
				equal(t, "the move has several writes", nth >= 4, true)
				break
			}
			m.config(way[1], "").Apply().OK()
			m.rests(a, way[1])
		}
	}
}
