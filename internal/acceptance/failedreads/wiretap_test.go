package failedreads_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
)

// maxFailures is how often a read fails before the resource's time is up. The Azure SDK alone tries six times.
const maxFailures = 8

// wiretap records the reads of one run, and fails the broken one.
type wiretap struct {
	broken breakage

	mu       sync.Mutex
	phase    story.Phase
	timeIsUp context.CancelFunc
	seen     []occurrence
	counts   map[read]int
	failures int
}

// enter begins a phase, and returns its context. Each phase has its own time, as each command has.
func (w *wiretap) enter(ctx context.Context, phase story.Phase) context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.phase, w.counts, w.failures = phase, map[read]int{}, min(w.failures, 1)
	ctx, w.timeIsUp = context.WithCancel(ctx)
	return deadline{ctx}
}

// recorded returns the reads in an order that does not depend on which of two came first.
func (w *wiretap) recorded() []occurrence {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.SortedFunc(slices.Values(w.seen), func(a, b occurrence) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
}

func (w *wiretap) on(speaks protocol) func(http.ResponseWriter, *http.Request) bool {
	return func(out http.ResponseWriter, r *http.Request) bool {
		made, isRead := speaks.readOf(r)
		if !isRead {
			return false
		}
		failures, timeIsUp := w.note(made)
		switch {
		case failures == 0:
			return false
		case w.broken.fault == timeout || failures > maxFailures:
			timeIsUp()
			panic(http.ErrAbortHandler)
		default:
			speaks.fail(out, w.broken.fault)
			return true
		}
	}
}

// note records a read. It returns zero if the read is to succeed, and otherwise how often it has now failed.
func (w *wiretap) note(made read) (failures int, timeIsUp func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.counts[made]++
	at := occurrence{read: made, phase: w.phase, nth: w.counts[made]}
	w.seen = append(w.seen, at)
	if at == w.broken.at || made == w.broken.at.read && w.failures > 0 {
		w.failures++
		return w.failures, w.timeIsUp
	}
	return 0, nil
}

// deadline is a context whose time is up when the test says so. No run waits for a clock.
type deadline struct{ context.Context }

func (d deadline) Err() error {
	if d.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

// Value hides the inner context, so that the contexts below take their error from this one.
func (deadline) Value(any) any { return nil }
