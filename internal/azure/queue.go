package azure

import (
	"context"
	"sync"
	"time"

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

// queues lets changes to one load balancer that wait at the same time share a write.
type queues struct {
	mu   sync.Mutex
	byID map[string]*queue
}

type queue struct {
	waiting     []*job
	lastArrival time.Time
	running     bool
	lastWave    int
	lastWrite   time.Time
}

// submit applies the changes in order, and returns their outcomes in that order.
func (c *Client) submit(ctx context.Context, id ID, changes ...change) []outcome {
	from := &caller{abandoned: ctx.Done()}
	jobs := make([]*job, len(changes))
	for i, ch := range changes {
		jobs[i] = &job{change: ch, caller: from, done: make(chan outcome, 1)}
	}
	if q, idle := c.queues.add(id, jobs); idle {
		go c.drain(context.WithoutCancel(ctx), id, q)
	}

	outcomes := make([]outcome, len(jobs))
	for i, j := range jobs {
		select {
		case outcomes[i] = <-j.done:
		case <-ctx.Done():
			outcomes[i] = j.giveUp(&wait.EndedError{For: "the change to " + id.Name, Cause: ctx.Err(), Last: value(from.setback.Load())})
		}
	}
	return outcomes
}

// giveUp returns the failure, unless the change was made in time after all.
func (j *job) giveUp(failure error) outcome {
	select {
	case o := <-j.done:
		if o.err == nil {
			return o
		}
	default:
	}
	return outcome{err: failure}
}

func (qs *queues) add(id ID, jobs []*job) (q *queue, idle bool) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if qs.byID == nil {
		qs.byID = map[string]*queue{}
	}
	if qs.byID[id.Key()] == nil {
		qs.byID[id.Key()] = &queue{}
	}
	q = qs.byID[id.Key()]
	idle = !q.running
	q.waiting, q.lastArrival, q.running = append(q.waiting, jobs...), time.Now(), true
	return q, idle
}

func (c *Client) drain(ctx context.Context, id ID, q *queue) {
	for jobs := c.queues.take(q); len(jobs) > 0; jobs = c.queues.take(q) {
		batchCtx, cancel := untilAllAbandon(ctx, jobs)
		(&batch{client: c, id: id, pending: jobs}).run(batchCtx)
		cancel()
		c.queues.mu.Lock()
		q.lastWrite, q.lastArrival = time.Now(), time.Now()
		c.queues.mu.Unlock()
	}
}

// take returns the next wave, or nothing once the queue has been marked idle.
func (qs *queues) take(q *queue) []*job {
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
