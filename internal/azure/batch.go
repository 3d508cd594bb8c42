package azure

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// step is a pure edit of a load balancer. It returns the view's own document if
// there is nothing to do, as it must once its edit has been written.
type step func(*View) (*LoadBalancer, ownership.Intent, error)

// change is a sequence of steps that is written whole or not at all.
type change struct {
	steps []step

	// removes asks for an examined view.
	removes bool

	// blank is what to start from if the load balancer does not exist.
	blank *LoadBalancer
}

// revise applies the steps, each under the guard, so that a change that
// trespasses fails by itself and spoils no shared write.
func (ch change) revise(view *View) (*View, []ownership.Intent, error) {
	var intents []ownership.Intent
	for _, edit := range ch.steps {
		lb, intent, err := edit(view)
		if err != nil {
			return nil, nil, err
		}
		if lb == view.LoadBalancer {
			continue
		}
		if err := ownership.Guard(view.Entries(), lb.contents(), intent); err != nil {
			return nil, nil, err
		}
		view, intents = view.of(lb), append(intents, intent)
	}
	return view, intents, nil
}

// outcome is a read that shows the change made, or the reason why it was not.
type outcome struct {
	view *View
	err  error
}

// job is a change that waits for its write.
type job struct {
	change
	done      chan outcome
	abandoned <-chan struct{}
	setback   *atomic.Pointer[error] // the latest reason for a retry
}

// batch is the jobs that share one write.
type batch struct {
	client  *Client
	id      ID
	pending []*job
	sent    bool
}

// run writes the jobs together. If Azure refuses that, it halves them until the
// one at fault stands alone.
func (b *batch) run(ctx context.Context) {
	err := b.client.converge(ctx, b.id, b.next, b.noteSetback)
	_, answered := errors.AsType[*APIError](err)
	_, trespass := errors.AsType[*ownership.TrespassError](err)
	if half := len(b.pending) / 2; half > 0 && b.sent && (answered || trespass) {
		for _, jobs := range [][]*job{b.pending[:half:half], b.pending[half:]} {
			(&batch{client: b.client, id: b.id, pending: jobs}).run(ctx)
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
	draft, merged := read, ownership.Intent{Declared: ownership.Set{}, Prior: ownership.Set{}, Listed: ownership.Set{}, Orphans: ownership.Set{}}
	b.pending = slices.DeleteFunc(b.pending, func(j *job) bool {
		select {
		case <-j.abandoned:
			return true
		default:
		}
		revised, intents, err := j.revise(draft)
		if err != nil || revised == read && !mustWrite {
			j.done <- outcome{view: read, err: err}
			return true
		}
		for _, intent := range intents {
			maps.Copy(merged.Declared, intent.Declared)
			maps.Copy(merged.Prior, intent.Prior)
			maps.Copy(merged.Listed, intent.Listed)
			maps.Copy(merged.Orphans, intent.Orphans)
		}
		draft = revised
		return false
	})
	if len(b.pending) == 0 {
		return nil, nil
	}

	body := draft.LoadBalancer.body()
	written, err := parseLoadBalancer(body)
	if err != nil {
		return nil, err
	}
	b.sent = true
	return &write{id: b.id, etag: live.etag, body: body, before: read.Entries(), after: written.contents(), intent: merged}, nil
}

func (b *batch) read(ctx context.Context) (*View, error) {
	view, err := b.client.View(ctx, b.id, snapshot.Fresh)
	if creator := first(b.pending, func(j *job) bool { return j.blank != nil }); creator != nil && NotFound(err) {
		return NewView(creator.blank, nil, b.client.cluster.FreshCensus(ctx)), nil
	}
	if err == nil && slices.ContainsFunc(b.pending, func(j *job) bool { return j.removes }) {
		return b.client.Examine(ctx, view, snapshot.Fresh)
	}
	return view, err
}
