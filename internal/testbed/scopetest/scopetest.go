// Package scopetest holds what the tests of each cloud's sweep and inventory share.
package scopetest

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Addresses parses addresses.
func Addresses(texts ...string) []netip.Addr {
	addrs := make([]netip.Addr, len(texts))
	for i, text := range texts {
		addrs[i] = netip.MustParseAddr(text)
	}
	return addrs
}

// IgnoreName returns one ignore rule, by name.
func IgnoreName(kind ownership.Kind, glob string) ownership.IgnoreRules {
	pattern, err := ownership.ParsePattern(glob)
	if err != nil {
		panic(err)
	}
	return ownership.IgnoreRules{{Kind: kind, Name: pattern}}
}

// IgnoreAddress returns one ignore rule, by address.
func IgnoreAddress(kind ownership.Kind, addr netip.Addr) ownership.IgnoreRules {
	return ownership.IgnoreRules{{Kind: kind, Addresses: netip.PrefixFrom(addr, addr.BitLen())}}
}

// AsPlanned confines a sweep to the orphans that a plan found.
func AsPlanned(sweep scope.Terms, found scope.Leftovers) scope.Terms {
	var ids []string
	for _, orphan := range found.Orphans {
		ids = append(ids, orphan.ID)
	}
	return sweep.Only(ids...)
}

// WantOrphans demands orphans of exactly these kinds, in this order.
func WantOrphans(t *testing.T, found scope.Leftovers, want string) {
	t.Helper()
	var kinds []string
	for _, orphan := range found.Orphans {
		kinds = append(kinds, string(orphan.Kind))
	}
	if got := strings.Join(kinds, " "); got != want {
		t.Fatalf("orphans = %q, want %q\n%s", got, want, Reasons(found))
	}
}

// Reasons says what was not judged, and why each spared thing stays.
func Reasons(found scope.Leftovers) string {
	var lines []string
	for _, doubt := range found.Doubts {
		lines = append(lines, doubt.Detail+" "+doubt.Cure)
	}
	for _, spared := range found.Spared {
		lines = append(lines, fmt.Sprintf("The %s stays. %s", spared.Made, spared.Why))
	}
	return strings.Join(lines, "\n")
}

// WantBlockers demands blockers of exactly these kinds, in this order.
func WantBlockers(t *testing.T, blockers []scope.Made, want string) {
	t.Helper()
	var kinds []string
	for _, blocker := range blockers {
		kinds = append(kinds, string(blocker.Kind))
	}
	if got := strings.Join(kinds, " "); got != want {
		t.Fatalf("blockers = %q, want %q: %v", got, want, blockers)
	}
}

// Findings returns each finding as "code subject".
func Findings(inv inventory.Inventory, codes ...inventory.Code) []string {
	var found []string
	for _, finding := range inv.Findings {
		if len(codes) == 0 || slices.Contains(codes, finding.Code) {
			found = append(found, string(finding.Code)+" "+finding.Subject)
		}
	}
	return found
}

// Deleted is the word that the cluster is gone, once it has been checked.
var Deleted, _ = scope.ConfirmDeleted(workload.Incomplete(workload.ErrNoCluster), func() (string, error) { return "", nil })

// ImportIDs returns the import IDs by the address of the resource block that follows each.
func ImportIDs(t *testing.T, text string) map[string]string {
	t.Helper()
	ids, blocks := map[string]string{}, ParseBlocks(t, text)
	for i := 0; i < len(blocks); i += 2 {
		ids[strings.Join(blocks[i+1].Labels, ".")] = Literal(t, blocks[i], "id").AsString()
	}
	return ids
}

// ParseBlocks parses HCL.
func ParseBlocks(t *testing.T, text string) hclsyntax.Blocks {
	t.Helper()
	file, diagnostics := hclsyntax.ParseConfig([]byte(text), "imports.tf", hcl.InitialPos)
	if diagnostics.HasErrors() {
		t.Fatalf("%v in:\n%s", diagnostics, text)
	}
	check.Equal(t, string(hclwrite.Format([]byte(text))), text)
	body, _ := file.Body.(*hclsyntax.Body)
	return body.Blocks
}

// Literal evaluates an argument with no variable or function in scope.
func Literal(t *testing.T, block *hclsyntax.Block, name string) cty.Value {
	t.Helper()
	value, diagnostics := block.Body.Attributes[name].Expr.Value(nil)
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	return value
}
