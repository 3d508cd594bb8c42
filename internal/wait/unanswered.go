package wait

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// unanswered are the reads of one operation whose latest try got no good answer. A timeout surfaces wherever
// the operation happens to be waiting, which is seldom in the read that used up the time.
type unanswered struct {
	mu sync.Mutex
	// open counts the tries of each read that have not ended, and failed says how the last one ended.
	open   map[string]int
	failed map[string]bool
}

type unansweredKey struct{}

// WatchReads returns a context that notes each [Reading], and a function that names the reads with no good answer so far.
func WatchReads(ctx context.Context) (watched context.Context, withNoAnswer func() []string) {
	u := &unanswered{open: map[string]int{}, failed: map[string]bool{}}
	return context.WithValue(ctx, unansweredKey{}, u), func() []string {
		u.mu.Lock()
		defer u.mu.Unlock()
		return slices.DeleteFunc(slices.Sorted(maps.Keys(u.open)), func(what string) bool { return u.open[what] == 0 && !u.failed[what] })
	}
}

// Reading notes that a read begins. It counts as answered if the server says something that makes sense, even a refusal.
func Reading(ctx context.Context, what string) (end func(answered bool)) {
	u, watched := ctx.Value(unansweredKey{}).(*unanswered)
	if !watched || ctx.Err() != nil {
		return func(bool) {}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.open[what]++
	return func(answered bool) {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.open[what]--
		u.failed[what] = !answered
	}
}
