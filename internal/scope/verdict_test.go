package scope_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scopetest"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func made(kind ownership.Kind, id string, of workload.Ref) scope.Made {
	return scope.Made{Kind: kind, Name: id, ID: id, Workload: of, For: of.String()}
}

func thing(m scope.Made, uses ...scope.Made) scope.Thing {
	entry := m.Entry()
	for _, used := range uses {
		entry.Uses = append(entry.Uses, used.Entry().Key)
	}
	return scope.Thing{Made: m, Entry: entry}
}

func TestTheVerdictOfASweep(t *testing.T) {
	frontend := made(ownership.Frontend, "Frontend", missing)
	rule, live := made(ownership.Rule, "rule", missing), made(ownership.Rule, "live", alive)
	orphans, proof := []scope.Thing{thing(rule, frontend), thing(frontend)}, scope.Prove(answers, identified)
	shared := append(slices.Clone(orphans), thing(live, frontend))

	for name, test := range map[string]struct {
		proof  scope.Proof
		terms  scope.Terms
		things []scope.Thing
		remove []string
		why    string
	}{
		"orphans go, each before what it uses": {proof, scope.Terms{}, orphans, []string{"rule", "Frontend"}, ""},
		"nothing goes without a proof":         {scope.Proof{}, scope.Terms{}, orphans, nil, ""},
		"a plan's IDs match in any case":       {proof, scope.Terms{}.Only("RULE", "frontend"), orphans, []string{"rule", "Frontend"}, ""},
		"a plan that listed nothing":           {proof, scope.Terms{}.Only(), orphans, nil, ""},
		"what was not listed keeps its part":   {proof, scope.Terms{}.Only("Frontend"), orphans, nil, `needed by rule "rule"`},
		"a live rule keeps the frontend":       {proof, scope.Terms{}, shared, []string{"rule"}, `needed by rule "live" of Service shop/web`},
		"a listed Service that came back":      {proof, scope.Terms{}.Only("live"), shared, nil, "Service shop/web exists"},
		"an ignored rule keeps the frontend":   {proof, scope.Terms{Ignore: scopetest.IgnoreName(ownership.Rule, "r*")}, orphans, nil, "It matches"},
	} {
		verdict := scope.Judge(test.proof, test.terms, test.things, nil)
		check.Same(t, name, scope.Leftovers{Orphans: verdict.Orphans}.IDs(), test.remove)
		check.Contains(t, scopetest.Reasons(verdict.Leftovers), test.why)
	}
}

func TestADeletedClustersSweepStopsAtAnythingNew(t *testing.T) {
	found := scope.Leftovers{Orphans: []scope.Made{made(ownership.Rule, "old", missing), made(ownership.Rule, "new", missing)}}
	check.Equal(t, found.Since([]string{"old", "new"}).IDs(), []string{"old", "new"})
	check.Equal(t, found.Since([]string{"old"}).IDs(), nil)
	check.Contains(t, scopetest.Reasons(found.Since(nil)), "did not exist when you applied cluster_deleted")
}

// stuck is a scope that its controller never clears.
type stuck struct {
	scope.Scope
	blockers []scope.Made
}

func (stuck) String() string { return "the scope" }

func (s stuck) Blockers(context.Context, workload.Witness, ownership.IgnoreRules) ([]scope.Made, error) {
	return s.blockers, nil
}

func TestAGateThatTimesOutSaysWhoseEachBlockerIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := fakecluster.New()
		cluster.Put(web)
		byUID := made(ownership.Rule, "rule", workload.CloudRef(web.CloudName(), workload.Name{}))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()

		check.Must(t, scope.AwaitClear(ctx, stuck{}, cluster, nil))
		err := scope.AwaitClear(ctx, stuck{blockers: []scope.Made{byUID, made(ownership.Frontend, "old", missing)}}, cluster, nil)
		check.Fails(t, err, `"rule" of Service shop/web, which still exists`, "Service shop/old, which the configured cluster does not have")
	})
}
