package inventory_test

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

// TestMain keeps the caller's own credentials, and every host but loopback, out of the tests.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "lbfrontend-inventory-")
	if err == nil {
		defer func() { _ = os.RemoveAll(home) }()
		err = process.Isolate(home)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

var errUnreachable = errors.New("connection refused")

// deleted is the word that the cluster is gone, as the provider gives it.
func deleted(gap error) bool { return errors.Is(gap, errUnreachable) }

// knownCluster is a cluster of which the test says what there is.
type knownCluster struct {
	mu       sync.Mutex
	services []service.Service
	nodes    []service.Node
	gap      error
	made     int
}

// newService returns a Service on port 80 with a UID of its own. It is not in the cluster yet.
func (c *knownCluster) newService(name string) service.Service {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.made++
	return service.Service{
		Name: named(name), UID: fmt.Sprintf("%08x-0000-4000-8000-000000000000", c.made), Type: service.LoadBalancer,
		Annotations: map[string]string{}, Ports: []service.Port{{Protocol: service.TCP, Number: 80}},
	}
}

// put adds the Service, in place of any of that name.
func (c *knownCluster) put(svc service.Service) {
	c.remove(svc.Name)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.services = append(c.services, svc)
}

func (c *knownCluster) remove(name service.Name) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.services = slices.DeleteFunc(c.services, func(svc service.Service) bool { return svc.Name == name })
}

func (c *knownCluster) fail(gap error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.gap = gap
}

func (c *knownCluster) census() service.Census {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gap != nil {
		return service.Incomplete(c.gap)
	}
	return service.Complete(c.services)
}

func (c *knownCluster) Nodes(context.Context) ([]service.Node, error) { return c.nodes, nil }

func named(text string) service.Name {
	namespace, name, _ := strings.Cut(text, "/")
	return service.Name{Namespace: namespace, Name: name}
}

func addresses(texts ...string) []netip.Addr {
	addrs := make([]netip.Addr, len(texts))
	for i, text := range texts {
		addrs[i] = netip.MustParseAddr(text)
	}
	return addrs
}

func ignoreName(kind ownership.Kind, glob string) ownership.IgnoreRules {
	pattern, err := ownership.ParsePattern(glob)
	if err != nil {
		panic(err)
	}
	return ownership.IgnoreRules{{Kind: kind, Name: pattern}}
}

func ignoreAddress(kind ownership.Kind, addr netip.Addr) ownership.IgnoreRules {
	return ownership.IgnoreRules{{Kind: kind, Addresses: netip.PrefixFrom(addr, addr.BitLen())}}
}

// asPlanned confines a sweep to the orphans that a plan found.
func asPlanned(sweep ownership.Sweep, found ownership.Leftovers) ownership.Sweep {
	var ids []string
	for _, orphan := range found.Orphans {
		ids = append(ids, orphan.ID)
	}
	return sweep.Only(ids...)
}

// wantOrphans demands orphans of exactly these kinds, in this order.
func wantOrphans(t *testing.T, found ownership.Leftovers, want string) {
	t.Helper()
	var kinds []string
	for _, orphan := range found.Orphans {
		kinds = append(kinds, string(orphan.Kind))
	}
	if got := strings.Join(kinds, " "); got != want {
		t.Fatalf("orphans = %q, want %q\n%s", got, want, reasons(found))
	}
}

func reasons(found ownership.Leftovers) string {
	lines := slices.Clone(found.Doubts)
	for _, spared := range found.Spared {
		lines = append(lines, fmt.Sprintf("%s stays, because %s", spared.Made, spared.Why))
	}
	return strings.Join(lines, "\n")
}

func wantBlockers(t *testing.T, blockers []ownership.Blocker, want string) {
	t.Helper()
	var kinds []string
	for _, blocker := range blockers {
		kinds = append(kinds, string(blocker.Kind))
	}
	if got := strings.Join(kinds, " "); got != want {
		t.Fatalf("blockers = %q, want %q: %v", got, want, blockers)
	}
}

// findings returns each finding as "code subject".
func findings(inv inventory.Inventory, codes ...inventory.Code) []string {
	var found []string
	for _, finding := range inv.Findings {
		if len(codes) == 0 || slices.Contains(codes, finding.Code) {
			found = append(found, string(finding.Code)+" "+finding.Subject)
		}
	}
	return found
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// contains ignores where the text is wrapped.
func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
