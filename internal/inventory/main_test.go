package inventory_test

import (
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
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
func asPlanned(sweep scope.Terms, found scope.Leftovers) scope.Terms {
	var ids []string
	for _, orphan := range found.Orphans {
		ids = append(ids, orphan.ID)
	}
	return sweep.Only(ids...)
}

// wantOrphans demands orphans of exactly these kinds, in this order.
func wantOrphans(t *testing.T, found scope.Leftovers, want string) {
	t.Helper()
	var kinds []string
	for _, orphan := range found.Orphans {
		kinds = append(kinds, string(orphan.Kind))
	}
	if got := strings.Join(kinds, " "); got != want {
		t.Fatalf("orphans = %q, want %q\n%s", got, want, reasons(found))
	}
}

func reasons(found scope.Leftovers) string {
	lines := slices.Clone(found.Doubts)
	for _, spared := range found.Spared {
		lines = append(lines, fmt.Sprintf("%s stays, because %s", spared.Made, spared.Why))
	}
	return strings.Join(lines, "\n")
}

func wantBlockers(t *testing.T, blockers []scope.Made, want string) {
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

// deleted is the word that the cluster is gone, once it has been checked.
var deleted, _ = scope.ConfirmDeleted(workload.Incomplete(workload.ErrNoCluster), func() (string, error) { return "", nil })
