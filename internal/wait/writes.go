package wait

import (
	"context"
	"slices"
	"sync"
)

// sent are the writes of one operation. The error of an operation that is cut short lists them.
type sent struct {
	mu     sync.Mutex
	writes []string
	// outer is the watcher of the operation around this one, if any.
	outer *sent
}

type sentKey struct{}

// WatchWrites returns a context that notes each [Writing], and a function that lists the writes so far.
func WatchWrites(ctx context.Context) (watched context.Context, soFar func() []string) {
	outer, _ := ctx.Value(sentKey{}).(*sent)
	s := &sent{outer: outer}
	return context.WithValue(ctx, sentKey{}, s), func() []string {
		s.mu.Lock()
		defer s.mu.Unlock()
		return slices.Clone(s.writes)
	}
}

// Unwatched returns a context whose writes no caller so far takes for its own.
func Unwatched(ctx context.Context) context.Context {
	return context.WithValue(ctx, sentKey{}, (*sent)(nil))
}

// Writing notes that a write is about to be sent. What is a short order, such as `delete load balancer "edge"`.
func Writing(ctx context.Context, what string) {
	for s, _ := ctx.Value(sentKey{}).(*sent); s != nil; s = s.outer {
		s.add(what)
	}
}

func (s *sent) add(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.writes, what) {
		s.writes = append(s.writes, what)
	}
}
