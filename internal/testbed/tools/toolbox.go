package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Tests replace their environment and may change folder, but installs and builds need the caller's own
// proxies and caches. Both are noted before any test runs.
var (
	callerEnv           = os.Environ()
	root, errNoCheckout = findRoot()
)

// Root returns the top folder of the checkout.
func Root() (string, error) { return root, errNoCheckout }

func findRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "internal", "testbed", "tools")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", errors.New("the testbed must be started from inside the provider's checkout")
		}
		dir = filepath.Dir(dir)
	}
}

// CallerEnvironment returns the variables with which this process started.
func CallerEnvironment() []string { return slices.Clone(callerEnv) }

// toolbox is a folder of installed programs, and the environment in which to install more.
type toolbox struct {
	dir      string
	env      []string
	progress io.Writer
}

func checkoutToolbox() (toolbox, error) {
	return toolbox{dir: filepath.Join(root, ".tools"), env: callerEnv, progress: os.Stderr}, errNoCheckout
}

func (b toolbox) getenv(name string) string {
	for _, variable := range slices.Backward(b.env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// run runs a program in dir and returns its output, which is also part of any error.
func (b toolbox) run(ctx context.Context, dir string, extraEnv []string, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, slices.Concat(b.env, extraEnv)
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return string(output), nil
}

// announce reports on work that takes more than a moment, until the returned function is called.
func (b toolbox) announce(activity string) (done func()) {
	started, stop := time.Now(), make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for delay := 3 * time.Second; ; delay = 30 * time.Second {
			select {
			case <-stop:
				return
			case <-time.After(delay):
				fmt.Fprintf(b.progress, "%s (%s so far)\n", activity, time.Since(started).Round(time.Second))
			}
		}
	})
	return func() {
		close(stop)
		reporter.Wait()
	}
}

// lock takes a lock that other processes respect and that ends with its holder.
func (b toolbox) lock(ctx context.Context, name string) (unlock func(), err error) {
	dir := filepath.Join(b.dir, "locks")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	release := func() { _ = file.Close() }
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return release, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || ctx.Err() != nil {
			release()
			return nil, fmt.Errorf("locking %s: %w", file.Name(), errors.Join(err, ctx.Err()))
		}
		time.Sleep(100 * time.Millisecond)
	}
}

var (
	resultsMu sync.Mutex
	results   = map[string]*result{}
)

type result struct {
	mu   sync.Mutex
	path string
}

// once remembers a path for the life of the process. Failures are not remembered, since a caller's
// cancellation is one.
func once(key string, get func() (string, error)) (string, error) {
	resultsMu.Lock()
	if results[key] == nil {
		results[key] = &result{}
	}
	r := results[key]
	resultsMu.Unlock()

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.path == "" {
		path, err := get()
		if err != nil {
			return "", err
		}
		r.path = path
	}
	return r.path, nil
}
