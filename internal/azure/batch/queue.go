package batch

import (
	"context"
	"sync"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// Terraform starts resources in waves, a few milliseconds apart, and a write to
// a load balancer takes Azure many seconds. A queue therefore lingers until no
// job has come for a moment, and for longer while the last wave was larger.
const (
	lingerPoll    = 10 * time.Millisecond
	lingerQuiet   = 150 * time.Millisecond
	lingerForWave = time.Second
	lingerAtMost  = 3 * time.Second
)

// Queues lets changes to one load balancer that wait at the same time share a write.
type Queues struct {
	mu   sync.Mutex
	byID map[queueKey]*queue
}

// queueKey keeps changes apart that are judged by different clusters.
type queueKey struct {
	reader       *read.Reader
	loadBalancer string
}

type queue struct {
	waiting     []*job
	lastArrival time.Time
	running     bool
	lastWave    int
	lastWrite   time.Time
}

// Submit applies the changes in order, and returns their results in that order.
func (qs *Queues) Submit(ctx context.Context, reader *read.Reader, id armid.ID, changes ...edit.Change) []Result {
	from := &caller{abandoned: ctx.Done(), writing: func(what string) { wait.Writing(ctx, what) }}
	jobs := make([]*job, len(changes))
	for i, ch := range changes {
		jobs[i] = &job{Change: ch, caller: from, done: make(chan Result, 1)}
	}
	q, idle := qs.add(queueKey{reader: reader, loadBalancer: id.Key()}, jobs)
	if idle {
		// The queue also writes for other callers, and those writes must not count as this one's.
		go qs.drain(wait.Unwatched(context.WithoutCancel(ctx)), reader, id, q)
	}

	results := make([]Result, len(jobs))
	for i, j := range jobs {
		select {
		case results[i] = <-j.done:
		case <-ctx.Done():
			results[i] = j.giveUp(&wait.EndedError{For: "the change to " + id.Name, Cause: ctx.Err(), Last: model.Value(from.setback.Load())})
		}
	}
	return results
}

// giveUp returns the failure, unless the change was made in time after all.
func (j *job) giveUp(failure error) Result {
	select {
	case o := <-j.done:
		if o.Err == nil {
			return o
		}
	default:
	}
	return Result{Err: failure}
}

func (qs *Queues) add(key queueKey, jobs []*job) (q *queue, idle bool) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if qs.byID == nil {
		qs.byID = map[queueKey]*queue{}
	}
	if qs.byID[key] == nil {
		qs.byID[key] = &queue{}
	}
	q = qs.byID[key]
	idle = !q.running
	q.waiting, q.lastArrival, q.running = append(q.waiting, jobs...), time.Now(), true
	return q, idle
}

func (qs *Queues) drain(ctx context.Context, reader *read.Reader, id armid.ID, q *queue) {
	for jobs := qs.take(q); len(jobs) > 0; jobs = qs.take(q) {
		batchCtx, cancel := untilAllAbandon(ctx, jobs)
		(&batch{reader: reader, id: id, pending: jobs}).run(batchCtx)
		cancel()
		qs.mu.Lock()
		q.lastWrite, q.lastArrival = time.Now(), time.Now()
		qs.mu.Unlock()
	}
}

// take returns the next wave, or nothing once the queue has been marked idle.
func (qs *Queues) take(q *queue) []*job {
	started := time.Now()
	for {
		qs.mu.Lock()
		quiet := lingerQuiet
		if waveSize(q.waiting) < q.lastWave && time.Since(q.lastWrite) < lingerAtMost {
			quiet = lingerForWave
		}
		jobs := q.waiting
		ready := len(jobs) == 0 || time.Since(q.lastArrival) >= quiet || time.Since(started) >= lingerAtMost
		if ready {
			q.waiting, q.running = nil, len(jobs) > 0
			if q.running {
				q.lastWave = waveSize(jobs)
			}
		}
		qs.mu.Unlock()
		if ready {
			return jobs
		}
		time.Sleep(lingerPoll)
	}
}

// waveSize counts the callers, each of whose jobs are adjacent.
func waveSize(jobs []*job) int {
	size := 0
	for i, j := range jobs {
		if i == 0 || j.caller != jobs[i-1].caller {
			size++
		}
	}
	return size
}

// untilAllAbandon returns a context that ends when no job's caller waits any longer.
func untilAllAbandon(ctx context.Context, jobs []*job) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	signals := make([]<-chan struct{}, len(jobs))
	for i, j := range jobs {
		signals[i] = j.abandoned
	}
	go func() {
		defer cancel()
		for _, abandoned := range signals {
			select {
			case <-abandoned:
			case <-ctx.Done():
			}
		}
	}()
	return ctx, cancel
}
