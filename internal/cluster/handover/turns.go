package handover

import (
	"context"
	"slices"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// Turns makes the handovers of one run that share a candidate go one after the other. The zero Turns is ready for use.
type Turns struct {
	taken sync.Map // by candidate, a channel that is closed at the end of the turn
}

// take waits until no other handover works on one of the candidates.
func (t *Turns) take(ctx context.Context, candidates []Candidate) (end func(), err error) {
	var names, held []string
	for _, c := range candidates {
		names = append(names, c.String())
	}
	ended := make(chan struct{})
	end = func() {
		for _, name := range held {
			t.taken.Delete(name)
		}
		close(ended)
	}
	// All take them in the same order, so no two wait for each other.
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if err := t.takeOne(ctx, name, ended); err != nil {
			end()
			return nil, err
		}
		held = append(held, name)
	}
	return end, nil
}

func (t *Turns) takeOne(ctx context.Context, name string, ended chan struct{}) error {
	for {
		stored, busy := t.taken.LoadOrStore(name, ended)
		if !busy {
			return nil
		}
		other, _ := stored.(chan struct{})
		select {
		case <-other:
		case <-ctx.Done():
			return &wait.EndedError{For: "another handover of " + name, Cause: ctx.Err()}
		}
	}
}
