package azure

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// outcome is a read that shows the change made, or the reason why it was not.
type outcome struct {
	view *View
	err  error
}

// caller is one call of submit.
type caller struct {
	abandoned <-chan struct{}
	setback   atomic.Pointer[error] // the latest reason for a retry
}

// job is a change that waits for its write.
type job struct {
	change
	*caller
	done chan outcome
}

// batch is the jobs that share one write.
type batch struct {
	reader  *Reader
	id      ID
	pending []*job
	sent    bool
}

// run writes the jobs together. If Azure refuses that, it halves them until the
// one at fault stands alone.
func (b *batch) run(ctx context.Context) {
	err := b.reader.converge(ctx, b.id, b.next, b.noteSetback)
	_, answered := errors.AsType[*APIError](err)
	_, trespass := errors.AsType[*ownership.TrespassError](err)
	if half := len(b.pending) / 2; half > 0 && b.sent && (answered || trespass) {
		for _, jobs := range [][]*job{b.pending[:half:half], b.pending[half:]} {
			(&batch{reader: b.reader, id: b.id, pending: jobs, sent: true}).run(ctx)
		}
		return
	}
	for _, j := range b.pending {
		j.done <- outcome{err: err}
	}
}

func (b *batch) noteSetback(err error) {
	for _, j := range b.pending {
		j.setback.Store(&err)
	}
}

// next finishes the jobs that a fresh read shows to be done or impossible, and
// returns the write for the rest.
func (b *batch) next(ctx context.Context) (*write, error) {
	read, err := b.read(ctx)
	if err != nil {
		return nil, retry(err)
	}
	live := read.LoadBalancer
	if err := live.writable(b.id); err != nil {
		return nil, err
	}

	// After a failed operation the document shows the change, but it is not in effect.
	mustWrite := !live.exists() || b.sent && live.state.failed()
	draft := newDraft(read)
	b.pending = slices.DeleteFunc(b.pending, func(j *job) bool {
		select {
		case <-j.abandoned:
			return true
		default:
		}
		err := draft.add(j.change)
		finished := err != nil || !draft.changed() && !mustWrite
		if finished {
			j.done <- outcome{view: read, err: err}
		}
		return finished
	})
	if len(b.pending) == 0 {
		return nil, nil
	}
	b.sent = true
	return draft.write()
}

func (b *batch) read(ctx context.Context) (*View, error) {
	view, err := b.reader.View(ctx, b.id, snapshot.Fresh)
	if creator := first(b.pending, func(j *job) bool { return j.blank != nil }); creator != nil && NotFound(err) {
		return NewView(creator.blank, nil, b.reader.Witness.Census(ctx, snapshot.Fresh)), nil
	}
	if err != nil || !slices.ContainsFunc(b.pending, func(j *job) bool { return j.removes }) {
		return view, err
	}
	var known []workload.Name
	for _, j := range b.pending {
		known = append(known, j.known...)
	}
	return b.reader.Examine(ctx, view, snapshot.Fresh, known...)
}
