package soak_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const gcpScope = `gcp = { network = "main" }`

// Each workspace retains the addresses of Services that come and go, moves a Service between two addresses,
// and keeps changing endpoint groups. One of them sweeps orphans.
func TestSoakGCP(t *testing.T) {
	g := gcpWorld{story.NewGCP(t)}
	churn := newChurn(g.Story, g.Start(gcpcluster.GKE))
	churn.startup = 10 * time.Second
	churn.draw = func(random *rand.Rand, name string, port int32) *corev1.Service {
		return oneOf(random, gcpcluster.Flavours[0], oneOf(random, gcpcluster.Flavours...)).Service(name, nil, port)
	}
	g.Cloud.BeforeEachWrite(churn.tellJournal)
	g.Cloud.SetPageSize(20)

	groups := &groupLedger{gcpWorld: g}
	s := &soak{Story: g.Story, churn: churn, injectFaults: g.injectFaults, served: g.served, hear: groups.hear}
	for i := range s.slots {
		// These Services also keep what all Services share in use, so that no sweep takes it.
		flavour := gcpcluster.Flavour{Profile: gcpcluster.GKE, Internal: i == 0}
		g.install(gcpcluster.Flavour{Profile: gcpcluster.SelfManaged}, fmt.Sprint("steady/pool", i))
		s.slots[i] = []*slot{g.retainingSlot(churn), g.movingSlot(flavour, fmt.Sprint("steady/mover", i))}
		for j := range 4 {
			s.slots[i] = append(s.slots[i], groups.slot(fmt.Sprintf("w%dn%d", i, j)))
		}
	}
	s.slots[1] = append(s.slots[1], sweepSlot(gcpScope))
	s.run()

	for key := range providersEntries(g.Journal.Requests()) {
		if key.Kind != gcpapi.Addresses && !groups.isAnnounced(gcpapi.ID(key.Object)) {
			t.Errorf("the destroys left %v", key)
		}
	}
}

type gcpWorld struct{ *story.GCP }

func (g gcpWorld) install(flavour gcpcluster.Flavour, name string) string {
	served := g.Serve(flavour.Service(name, nil))
	g.WaitForwarded(name, served...)
	return served[0]
}

func (g gcpWorld) injectFaults() func() map[string]int {
	var mu sync.Mutex
	var removers []func()
	hits, writes := map[string]int{}, gcpapi.Match{Actor: journal.Provider, Writes: true}
	for name, fault := range map[string]gcpapi.Fault{
		"lost answer":  {Match: writes, Every: 11, LoseAnswer: true},
		"server error": {Match: writes, Every: 13, Refuse: gcpapi.ErrUnavailable},
		"failed read":  {Match: gcpapi.Match{Actor: journal.Provider}, Every: 97, Refuse: gcpapi.ErrUnavailable},
	} {
		fault.Before = func() {
			mu.Lock()
			defer mu.Unlock()
			hits[name]++
		}
		removers = append(removers, g.Cloud.Inject(fault))
	}
	return func() map[string]int {
		for _, remove := range removers {
			remove()
		}
		return hits
	}
}

// forwards reports whether a rule of the Service takes one of its ports on that address.
func (g gcpWorld) forwards(service *corev1.Service, ip string, port int) bool {
	return slices.ContainsFunc(g.Cloud.All(gcpapi.Rules), func(rule gcpapi.Object) bool {
		return gcpcluster.IsRuleOf(rule, service) && gcpapi.Forwards(rule, netip.MustParseAddrPort(fmt.Sprint(ip, ":", port)))
	})
}

func (g gcpWorld) served(service *corev1.Service) error {
	for _, port := range portsOf(service) {
		if !g.forwards(service, kube.Served(service)[0], port) {
			return fmt.Errorf("no rule serves %s on port %d", service.Name, port)
		}
	}
	return nil
}

// retainingSlot retains the address of a Service that is then deleted. No apply may release it while it is declared.
func (g gcpWorld) retainingSlot(churn *churn) *slot {
	return &slot{address: "lbfrontend_gcp_service_frontend.retained", draw: func(*rand.Rand) declaration {
		service, end := churn.lease()
		if service == nil {
			return declaration{}
		}
		return declaration{
			arguments: []string{is("service", service.Namespace+"/"+service.Name), `retain = "address"`, "release_on_destroy = true"},
			applied:   end,
			verify: func(state cli.Attributes) ([]journal.Selector, error) {
				id := state["retained_address_id"]
				if reserved, _ := g.Cloud.Get(gcpapi.ID(id)); id == "" || reserved.Address != state["retained_ip_address"] {
					return nil, fmt.Errorf("%q does not reserve %s", id, state["retained_ip_address"])
				}
				return []journal.Selector{{Object: id}}, nil
			},
		}
	}}
}

// movingSlot moves a Service between two reserved addresses, while its controller is killed now and then.
func (g gcpWorld) movingSlot(flavour gcpcluster.Flavour, name string) *slot {
	g.install(flavour, name)
	_, short, _ := strings.Cut(name, "/")
	addresses := []string{g.Reserve(short+"-a", flavour.Address()), g.Reserve(short+"-b", flavour.Address())}
	return &slot{address: "lbfrontend_service_address.mover", draw: func(random *rand.Rand) declaration {
		ip := oneOf(random, addresses...)
		return declaration{
			arguments: []string{is("service", name), fmt.Sprintf("addresses = [%q]", ip), "force = true"},
			verify: func(cli.Attributes) ([]journal.Selector, error) {
				service, err := g.Cluster.Service(g.T.Context(), name)
				if err == nil && !g.forwards(service, ip, 80) {
					err = fmt.Errorf("%s is not served at %s", name, ip)
				}
				return nil, err
			},
		}
	}}
}
