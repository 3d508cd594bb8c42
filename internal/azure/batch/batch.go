package batch

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Result is a read that shows the change made, or the reason why it was not.
type Result struct {
	View *owners.View
	Err  error
}

// caller is one call of submit.
type caller struct {
	abandoned <-chan struct{}
	setback   atomic.Pointer[error] // the latest reason for a retry
	// writing tells the caller of a write that has one of its changes.
	writing func(what string)
}

// job is a change that waits for its write.
type job struct {
	edit.Change
	*caller
	done chan Result
	// adds says that the write that is being drafted has something of this job's.
	adds bool
}

// batch is the jobs that share one write.
type batch struct {
	reader  *read.Reader
	id      armid.ID
	pending []*job
	sent    bool
}

// run writes the jobs together. If Azure refuses that, it halves them until the
// one at fault stands alone.
func (b *batch) run(ctx context.Context) {
	err := b.reader.Converge(ctx, b.id, b.next, b.noteRetry)
	_, answered := errors.AsType[*api.Error](err)
	_, trespass := errors.AsType[*ownership.TrespassError](err)
	if half := len(b.pending) / 2; half > 0 && b.sent && (answered || trespass) {
		for _, jobs := range [][]*job{b.pending[:half:half], b.pending[half:]} {
			(&batch{reader: b.reader, id: b.id, pending: jobs, sent: true}).run(ctx)
		}
		return
	}
	for _, j := range b.pending {
		j.done <- Result{Err: err}
	}
}

func (b *batch) noteRetry(err error) {
	for _, j := range b.pending {
		j.setback.Store(&err)
	}
}

// next finishes the jobs that a fresh read shows to be done or impossible, and
// returns the write for the rest.
func (b *batch) next(ctx context.Context) (*model.Write, error) {
	read, err := b.read(ctx)
	if err != nil {
		return nil, api.Retry(err)
	}
	live := read.LoadBalancer
	if err := api.CheckWritable(live.Document, b.id); err != nil {
		return nil, err
	}

	// After a failed operation the document shows the change, but it is not in effect.
	mustWrite := !live.Exists() || b.sent && live.State.Failed()
	draft := edit.NewDraft(read)
	b.pending = slices.DeleteFunc(b.pending, func(j *job) bool {
		select {
		case <-j.abandoned:
			return true
		default:
		}
		j.adds = false
		if b.sent && draft.Changed() && !mustWrite && madeIn(read, j) {
			return settleMade(j, read, draft)
		}
		before := draft.View()
		err := draft.Add(j.Change)
		j.adds = mustWrite || draft.View() != before
		finished := err != nil || !draft.Changed() && !mustWrite
		if finished {
			j.done <- Result{View: read, Err: err}
		}
		return finished
	})
	if len(b.pending) == 0 {
		return nil, nil
	}
	b.sent = true
	write, err := draft.Write()
	if err != nil {
		return nil, err
	}
	for _, j := range b.pending {
		if j.adds {
			j.writing(write.String())
		}
	}
	return write, nil
}

// madeIn reports whether a job has nothing to do in a view.
func madeIn(view *owners.View, j *job) bool {
	trial := edit.NewDraft(view)
	return trial.Add(j.Change) == nil && !trial.Changed()
}

// settleMade finishes a job that the read shows to be made, unless the write that is being drafted would undo it.
// Such a job sits this write out and gets the next, or the two would cancel each other for ever.
func settleMade(j *job, read *owners.View, draft *edit.Draft) (finished bool) {
	if !madeIn(draft.View(), j) {
		return false
	}
	j.done <- Result{View: read}
	return true
}

func (b *batch) read(ctx context.Context) (*owners.View, error) {
	view, err := b.reader.View(ctx, b.id, snapshot.Fresh)
	if creator := model.First(b.pending, func(j *job) bool { return j.Blank != nil }); creator != nil && api.NotFound(err) {
		return owners.NewView(creator.Blank, nil, b.reader.Witness.Census(ctx, snapshot.Fresh)), nil
	}
	if err != nil || !slices.ContainsFunc(b.pending, func(j *job) bool { return j.Removes }) {
		return view, err
	}
	var known []workload.Name
	for _, j := range b.pending {
		known = append(known, j.Known...)
	}
	return b.reader.Examine(ctx, view, snapshot.Fresh, known...)
}
