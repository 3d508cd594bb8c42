// Package scope holds the policy for all that one cluster's controllers have made in a cloud: when a
// workload counts as gone, which leftovers a sweep removes, when the teardown gate opens, and when a
// cluster counts as deleted. It knows no cloud. A cloud says what exists, whose it is and who uses it.
package scope

import (
	"context"
	"fmt"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Scope is one cluster's share of a cloud, such as a resource group or a VPC.
type Scope interface {
	fmt.Stringer
	// Leftovers reads the scope and judges it. It writes nothing.
	Leftovers(ctx context.Context, witness workload.Witness, terms Terms) (Leftovers, error)
	// Sweep removes what the terms cover, if a fresh read shows that it is still an orphan. It returns what is left of that.
	Sweep(ctx context.Context, witness workload.Witness, terms Terms) (Leftovers, error)
	// Blockers reads what the controllers have yet to remove. An error that may pass is wait.Again.
	Blockers(ctx context.Context, witness workload.Witness, ignore ownership.IgnoreRules) ([]Made, error)
	// SignOfWrongScope says why the scope may be mistyped, or returns nothing.
	SignOfWrongScope(ctx context.Context, witness workload.Witness) (string, error)
	// LivingMachine names a machine of the cluster that the cloud still shows, or returns nothing.
	LivingMachine(ctx context.Context) (string, error)
}

// Terms are what a configuration says about a sweep.
type Terms struct {
	Ignore ownership.IgnoreRules
	// Deleted takes the place of the cloud's evidence, for as long as the cluster does not answer.
	Deleted Deletion

	listed map[string]bool
}

// Only returns the terms confined to the things with these IDs.
func (t Terms) Only(ids ...string) Terms {
	t.listed = make(map[string]bool, len(ids))
	for _, id := range ids {
		t.listed[strings.ToLower(id)] = true
	}
	return t
}

// Covers reports whether the sweep may consider the thing with that ID.
func (t Terms) Covers(id string) bool { return t.listed == nil || t.listed[strings.ToLower(id)] }

// Ignores says which ignore rule spares a thing. The entries are its own, and those of what it is a part of or contains.
func (t Terms) Ignores(made Made, entries ...ownership.Entry) (Spared, bool) {
	for _, entry := range entries {
		rule, ignored := t.Ignore.Match(entry)
		if !ignored {
			continue
		}
		why := fmt.Sprintf("It matches %s.", rule)
		if entry.Key.Kind != made.Kind {
			why = fmt.Sprintf("Its %s matches %s.", entry, rule)
		}
		return Spared{Made: made, Why: why, Wanted: true}, true
	}
	return Spared{}, false
}
