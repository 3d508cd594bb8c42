package siblings_test

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func inTheWay(id string, ours bool) error {
	return &refusal.Error{Summary: "Taken", Cure: "Import it.", Live: true, Obstacle: refusal.Obstacle{ID: id, Ours: ours}}
}

// address is a thing that one resource holds, and that another wants.
type address struct{ free atomic.Bool }

func (a *address) take() error {
	if a.free.Load() {
		return nil
	}
	return inTheWay("address", true)
}

func (a *address) giveUpAfter(slow time.Duration) func() error {
	return func() error {
		time.Sleep(slow)
		a.free.Store(true)
		return nil
	}
}

func TestACreateWaitsForADestroyThatStartsSoonHoweverLongItTakes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run, thing := siblings.NewRun(), &address{}
		go func() {
			time.Sleep(time.Second)
			_ = run.Destroy("address", thing.giveUpAfter(time.Hour))
		}()
		check.Must(t, run.Take(t.Context(), thing.take))
	})
}

func TestADestroyThatStartsTooLateKeepsWhatItsSuccessorMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run, thing := siblings.NewRun(), &address{}
		check.Fails(t, run.Take(t.Context(), thing.take), "Taken")
		check.Fails(t, run.Destroy("address", thing.giveUpAfter(0)), "the new resource failed", "moved block")
		check.Same(t, "whether the address was given up", thing.free.Load(), false)
		check.Must(t, run.Destroy("another", func() error { return nil }))
	})
}

func TestTwoUpdatesThatWaitForEachOtherBothEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := siblings.NewRun()
		var updates sync.WaitGroup
		for range 2 {
			updates.Go(func() { check.Fails(t, run.Update(t.Context(), new(address).take), "Taken") })
		}
		updates.Wait()
	})
}

func TestOnlyAnObstacleIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started, failure := time.Now(), errors.Join(inTheWay("address", true), errors.New("forbidden"))
		check.Fails(t, siblings.NewRun().Take(t.Context(), func() error { return failure }), "forbidden")
		check.Same(t, "the wait", time.Since(started), 0)
	})
}

func TestWhatTheStateHasIsNotOfferedForImport(t *testing.T) {
	var roster siblings.Roster
	check.Fails(t, roster.Explain(inTheWay("arn", true)), "Import it.")
	roster.NoteStored("arn")
	check.Fails(t, roster.Explain(inTheWay("arn", true)), "remove create_before_destroy")
}

func TestARefusalFailsAReplacementsPlanUnlessTheRunIsLikelyToEndIt(t *testing.T) {
	for name, test := range map[string]struct {
		refused      error
		fails, warns bool
	}{
		"nothing is wrong":        {nil, false, false},
		"somebody else's":         {inTheWay("address", false), true, false},
		"a sibling's":             {inTheWay("address", true), false, true},
		"a mistyped ID":           {&refusal.Error{Summary: "No such subnet", Live: true}, true, false},
		"the run is to change it": {&refusal.Error{Summary: "Not dual-stack", Live: true, Expected: true}, false, true},
	} {
		warnings, err := siblings.Replacement{Refused: test.refused}.Judge()
		refused, _ := errors.AsType[*refusal.Error](err)
		check.Same(t, name+": fails", refused != nil && !refused.Live, test.fails)
		check.Same(t, name+": warns", len(warnings) > 0, test.warns)
	}
}

func TestClaimsClashInEitherOrder(t *testing.T) {
	for aims, want := range map[[2]siblings.Aim]bool{
		{siblings.Holds, siblings.Holds}: false, {siblings.Holds, siblings.Replaces}: true, {siblings.Replaces, siblings.Replaces}: true,
		{siblings.Holds, siblings.Removes}: true, {siblings.Replaces, siblings.Removes}: false, {siblings.Sets, siblings.Sets}: true,
	} {
		for _, order := range [][2]siblings.Aim{aims, {aims[1], aims[0]}} {
			var claims siblings.Claims
			check.Must(t, claims.Declare("first", order[0], "address"))
			check.Must(t, claims.Declare("first", order[0], "address"))
			check.Same(t, fmt.Sprint(order), claims.Declare("second", order[1], "address") != nil, want)
		}
	}
}
