package soak_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

const (
	churnNamespace = "churn"
	churnStep      = 250 * time.Millisecond
	// places is how many Services churn at once, those that are terminating included.
	places = 8
	// writesBeforeKill lets the controller get some work done on a busy machine, as the clock alone would not.
	writesBeforeKill = 8
)

// churn creates, changes and deletes Services, and kills their controller every few seconds. Now and then a
// Service is forced out while the controller is down, which leaves its parts in the cloud.
type churn struct {
	*story.Story

	controller *process.Process
	// startup is how long the controller needs before it does any work. No kill comes in that time.
	startup time.Duration
	// draw returns a Service of that name. The port is its place's own, and so are the next few.
	draw func(random *rand.Rand, name string, port int32) *corev1.Service
	// also, if set, is a further step.
	also func(context.Context, *rand.Rand) error
	// leftover, if set, hears of each entry that a controller made for a Service that is now gone.
	leftover func(journal.Key)

	running atomic.Bool

	mu     sync.Mutex
	names  [places]string
	leased map[string]bool
	counts struct{ created, changed, deleted, abandoned, kills int }
	// markers holds, by Service, the texts of which the names of its parts in the cloud have one.
	markers map[string][]string

	judging sync.Mutex
	read    int                  // how much of the journal
	parts   map[journal.Key]bool // that a controller made, and that are not yet known as leftovers
}

func newChurn(s *story.Story, controller *process.Process) *churn {
	return &churn{Story: s, controller: controller, leased: map[string]bool{}, markers: map[string][]string{}, parts: map[journal.Key]bool{}}
}

func (c *churn) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.counts
	return fmt.Sprintf("%d kills; Services: %d created, %d changed, %d deleted, %d forced out", n.kills, n.created, n.changed, n.deleted, n.abandoned)
}

// run churns until stop ends.
func (c *churn) run(stop context.Context) error {
	c.running.Store(true)
	defer c.running.Store(false)
	ctx, random := context.WithoutCancel(stop), dice(100)
	nextKill, mark := time.Now().Add(2*time.Second), c.Journal.Len()
	for ; stop.Err() == nil; time.Sleep(churnStep) {
		err := c.step(ctx, random)
		if err == nil && time.Now().After(nextKill) && len(c.Journal.Since(mark).By(journal.Controller).Writes()) >= writesBeforeKill {
			err = c.killController(ctx, random)
			nextKill, mark = time.Now().Add(c.startup+time.Duration(2000+random.IntN(3000))*time.Millisecond), c.Journal.Len()
		}
		if err == nil && c.also != nil {
			err = c.also(ctx, random)
		}
		if err != nil {
			return fmt.Errorf("churning: %w", err)
		}
	}
	return nil
}

func (c *churn) step(ctx context.Context, random *rand.Rand) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	place := random.IntN(places)
	name, port := c.names[place], int32(1000+10*place)
	if name == "" {
		return c.create(ctx, random, place, port)
	}
	service, err := c.Cluster.Service(ctx, name)
	switch {
	case err != nil:
		c.names[place] = ""
		return client.IgnoreNotFound(err)
	case service.DeletionTimestamp != nil:
		return nil
	case c.leased[name] || random.IntN(2) == 0:
		c.counts.changed++
		return c.Cluster.UpdateService(ctx, name, func(s *corev1.Service) { s.Spec.Ports = drawPorts(random, port) })
	default:
		c.counts.deleted++
		return c.Cluster.DeleteService(ctx, name)
	}
}

func drawPorts(random *rand.Rand, first int32) []corev1.ServicePort {
	return kube.LoadBalancer("any/any", nil, []int32{first + random.Int32N(3), first + 5}[:1+random.IntN(2)]...).Spec.Ports
}

func (c *churn) create(ctx context.Context, random *rand.Rand, place int, port int32) error {
	c.counts.created++
	name := fmt.Sprintf("%s/s%d", churnNamespace, c.counts.created)
	created, err := c.Cluster.CreateService(ctx, c.draw(random, name, port))
	if err == nil {
		// Each controller names things after the UID. Those of AWS and GKE also name some after the Service.
		c.names[place], c.markers[name] = name, []string{azurecluster.Prefix(created), "-" + churnNamespace + "-" + created.Name + "-"}
	}
	return err
}

func (c *churn) killController(ctx context.Context, random *rand.Rand) error {
	c.controller.Kill()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts.kills++
	if name := c.names[random.IntN(places)]; name != "" && !c.leased[name] && random.IntN(2) == 0 {
		err := c.Cluster.StripFinalizers(ctx, name)
		if err == nil {
			c.counts.abandoned++
			err = c.Cluster.DeleteService(ctx, name)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return c.controller.Restart()
}

// refuseSomeReads has the cluster fail or forbid some of the provider's reads, none of which may pass for an
// absent Service. The function that it returns ends that, and says how many it refused.
func (c *churn) refuseSomeReads() (end func() int) {
	var mu sync.Mutex
	random, refused := dice(300), 0
	remove := c.Cluster.Proxy.Before(func(r kube.Request) int {
		mu.Lock()
		defer mu.Unlock()
		if r.IsWrite() || refused > 0 && random.IntN(40) > 0 {
			return 0
		}
		refused++
		return oneOf(random, http.StatusInternalServerError, http.StatusServiceUnavailable, http.StatusForbidden)
	})
	return func() int {
		remove()
		mu.Lock()
		defer mu.Unlock()
		return refused
	}
}

// lease returns a Service that is served and has no annotation, if there is one, and spares it until end
// deletes it.
func (c *churn) lease() (service *corev1.Service, end func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range c.names {
		if name == "" || c.leased[name] {
			continue
		}
		service, err := c.Cluster.Service(c.T.Context(), name)
		if err != nil || service.DeletionTimestamp != nil || len(service.Annotations) > 0 || len(kube.Served(service)) == 0 {
			continue
		}
		c.leased[name] = true
		return service, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.counts.deleted++
			if err := c.Cluster.DeleteService(c.T.Context(), name); err != nil {
				c.T.Error(err)
			}
		}
	}
	return nil, nil
}

func (c *churn) services() ([]corev1.Service, error) {
	list, err := c.Cluster.Client.CoreV1().Services(churnNamespace).List(c.T.Context(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// tellJournal must precede each of the provider's writes. It asks the API server which Services are gone,
// and lets the provider remove what they left.
func (c *churn) tellJournal() {
	c.judging.Lock()
	defer c.judging.Unlock()
	c.mu.Lock()
	gone := maps.Clone(c.markers)
	c.mu.Unlock()
	services, err := c.services()
	if err != nil {
		return // The journal then stays the stricter.
	}
	for _, service := range services {
		delete(gone, service.Namespace+"/"+service.Name)
	}
	markers := slices.Concat(slices.Collect(maps.Values(gone))...)

	requests := c.Journal.Since(c.read)
	c.read += len(requests)
	for _, request := range requests {
		for _, change := range request.Changes {
			if change.After == nil {
				delete(c.parts, change.Key)
			} else if change.Before == nil && request.Actor == journal.Controller {
				c.parts[change.Key] = true
			}
		}
	}
	for key := range c.parts {
		text := key.Object + " " + key.Name
		if slices.ContainsFunc(markers, func(marker string) bool { return strings.Contains(text, marker) }) {
			delete(c.parts, key)
			c.Journal.ServiceGone(journal.Selector(key))
			if c.leftover != nil {
				c.leftover(key)
			}
		}
	}
}

// settle waits until the controller has caught up with every Service, by the given judgment of a live one.
func (c *churn) settle(served func(*corev1.Service) error) {
	c.T.Helper()
	c.Must(c.controller.Restart()) // It forgets its back-offs.
	c.Eventually("the controller to catch up", func() error {
		services, err := c.services()
		for _, service := range services {
			switch {
			case service.DeletionTimestamp != nil:
				err = errors.Join(err, fmt.Errorf("%s is terminating", service.Name))
			case service.Spec.Type != corev1.ServiceTypeLoadBalancer:
			case len(kube.Served(&service)) == 0:
				err = errors.Join(err, fmt.Errorf("%s is pending", service.Name))
			default:
				err = errors.Join(err, served(&service))
			}
		}
		return err
	})
}

// requireServed is the same judgment with no time to catch up.
func (c *churn) requireServed(served func(*corev1.Service) error) {
	c.T.Helper()
	services, err := c.services()
	c.Must(err)
	for _, service := range services {
		if service.Spec.Type == corev1.ServiceTypeLoadBalancer {
			c.Must(served(&service))
		}
	}
}

func portsOf(service *corev1.Service) []int {
	var ports []int
	for _, port := range service.Spec.Ports {
		ports = append(ports, int(port.Port))
	}
	return slices.Sorted(slices.Values(ports))
}
