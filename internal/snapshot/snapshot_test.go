package snapshot_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

const readTime = time.Second

// slowCache takes readTime over each read, whose value is its number.
type slowCache struct {
	*snapshot.Cache[string, int64]
	reads, cancelled atomic.Int64
}

func newSlowCache() *slowCache {
	c := &slowCache{}
	c.Cache = snapshot.New(snapshot.ForKey[string]("counting"), func(ctx context.Context, _ string) (int64, error) {
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		number := c.reads.Add(1)
		select {
		case <-time.After(readTime):
			return number, nil
		case <-ctx.Done():
			c.cancelled.Add(1)
			return 0, ctx.Err()
		}
	})
	return c
}

func (c *slowCache) want(t *testing.T, key string, freshness snapshot.Freshness, want int64) {
	t.Helper()
	if got, err := c.Get(t.Context(), key, freshness); got != want || err != nil {
		t.Errorf("got read %d, %v; want read %d", got, err, want)
	}
}

// giveUp asks, and stops waiting long before the read ends.
func (c *slowCache) giveUp(t *testing.T, key string, freshness snapshot.Freshness) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), readTime/10)
	defer cancel()
	_, err := c.Get(ctx, key, freshness)
	if !errors.Is(err, context.DeadlineExceeded) || !strings.HasPrefix(err.Error(), "counting "+key+": ") {
		t.Errorf("got %v, want the caller's own timeout, with the name of the read", err)
	}
}

func TestOneReadServesEveryCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newSlowCache()
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() { c.want(t, "a", snapshot.Shared, 1) })
		}
		callers.Wait()
		c.want(t, "a", snapshot.Shared, 1)
		c.want(t, "b", snapshot.Shared, 2)
		c.want(t, "a", snapshot.Fresh, 3)
		c.want(t, "a", snapshot.Shared, 3)
		c.Forget("a")
		c.want(t, "a", snapshot.Shared, 4)
		c.want(t, "b", snapshot.Shared, 2)
	})
}

func TestFreshCallersShareTheReadThatFollowsOneInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newSlowCache()
		var callers sync.WaitGroup
		callers.Go(func() { c.want(t, "a", snapshot.Fresh, 1) })
		synctest.Wait()
		for range 50 {
			callers.Go(func() { c.want(t, "a", snapshot.Fresh, 2) })
		}
		callers.Wait()
	})
}

func TestFailureIsSharedUntilAFreshRead(t *testing.T) {
	unreachable := errors.New("unreachable")
	answers := []error{unreachable, nil}
	cache := snapshot.New(snapshot.ForKey[string]("counting"), func(context.Context, string) (bool, error) {
		err := answers[0]
		answers = answers[1:]
		return err == nil, err
	})
	for i, step := range []struct {
		freshness snapshot.Freshness
		want      error
	}{{snapshot.Shared, unreachable}, {snapshot.Shared, unreachable}, {snapshot.Fresh, nil}, {snapshot.Shared, nil}} {
		if _, err := cache.Get(t.Context(), "a", step.freshness); !errors.Is(err, step.want) {
			t.Errorf("call %d gives %v, want %v", i, err, step.want)
		}
	}
}

func TestReadOutlivesTheCallerThatBeganIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newSlowCache()
		go c.giveUp(t, "a", snapshot.Shared)
		synctest.Wait()
		c.want(t, "a", snapshot.Shared, 1)
	})
}

func TestAbandonedReadIsCancelledAndNeverShared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newSlowCache()
		c.giveUp(t, "a", snapshot.Shared)
		c.want(t, "a", snapshot.Shared, 2)
		if got := c.cancelled.Load(); got != 1 {
			t.Errorf("%d reads were cancelled, want 1", got)
		}
	})
}

func TestAbandonedPlaceInTheQueueIsNotHandedOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newSlowCache()
		go c.want(t, "a", snapshot.Fresh, 1)
		synctest.Wait()
		c.giveUp(t, "a", snapshot.Fresh)
		c.want(t, "a", snapshot.Fresh, 2)
	})
}

// This one runs on real threads, for the race detector.
func TestFreshAlwaysShowsTheCallersOwnWrite(t *testing.T) {
	var version atomic.Int64
	cache := snapshot.New(snapshot.ForKey[string]("counting"), func(ctx context.Context, _ string) (int64, error) {
		seen := version.Load()
		time.Sleep(50 * time.Microsecond)
		return seen, ctx.Err()
	})
	impatient, cancel := context.WithCancel(t.Context())
	cancel()

	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for round := range 100 {
				written := version.Add(1)
				if got, err := cache.Fresh(t.Context(), "a"); got < written || err != nil {
					t.Errorf("after write %d, a fresh read gives %d, %v", written, got, err)
				}
				if got, err := cache.Shared(t.Context(), "a"); got < written || err != nil {
					t.Errorf("after a fresh read of write %d, the shared one gives %d, %v", written, got, err)
				}
				_, _ = cache.Fresh(impatient, "a")
				if round%10 == 0 {
					cache.Forget("a")
				}
			}
		})
	}
	callers.Wait()
}

func TestAFinishedReadServesACallerWhoseTimeIsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newSlowCache()
		c.want(t, "a", snapshot.Shared, 1)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		// A select picks at random among the cases that are ready.
		for range 64 {
			if got, err := c.Shared(ended, "a"); got != 1 || err != nil {
				t.Fatalf("got read %d, %v; want read 1", got, err)
			}
		}
	})
}
