package journal

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
)

// hook is something that a test has set up to happen in the middle of a request.
type hook struct {
	place string
	fired atomic.Bool
}

// ExpectHook makes Check fail unless fired is called first. A test whose race
// never took place proves nothing, and would go on passing after a change to
// the order of the provider's reads.
func (j *Journal) ExpectHook() (fired func()) {
	expected := &hook{place: callingTest()}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.hooks = append(j.hooks, expected)
	return func() { expected.fired.Store(true) }
}

// UnfiredHooks says where each hook that has not fired was set up.
func (j *Journal) UnfiredHooks() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	var places []string
	for _, expected := range j.hooks {
		if !expected.fired.Load() {
			places = append(places, expected.place)
		}
	}
	return places
}

// callingTest returns the lines of test files that led to this call, innermost first.
func callingTest() string {
	var places []string
	for skip := 1; ; skip++ {
		_, file, line, ok := runtime.Caller(skip)
		if !ok {
			return strings.Join(places, ", from ")
		}
		if strings.HasSuffix(file, "_test.go") {
			places = append(places, fmt.Sprintf("%s:%d", filepath.Base(file), line))
		}
	}
}
