// Package process runs the testbed's programs as children that see none of the caller's credentials and
// never outlive their parent.
package process

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	stopGrace = 5 * time.Second
	tailLines = 40
)

// tether is a shell script that becomes the program in "$@", after leaving behind a watcher that kills the
// program's process group once the parent or the program is gone. Unlike deferred code, it also works when
// the parent panics or is killed.
const tether = `(trap '' INT TERM; while kill -0 $PPID && kill -0 $$; do sleep 1; done; kill -KILL -$$) </dev/null >/dev/null 2>&1 &
exec "$@"`

// Command is like [exec.CommandContext], but the program gets a process group of its own, which dies with
// this process. Cancelling ctx interrupts the program, as Ctrl-C would.
func Command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", slices.Concat([]string{"-c", tether, filepath.Base(path), path}, args)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = time.Minute
	return cmd
}

// Launcher writes into dir a script that runs the program at path with an empty environment, tied to its
// parent as by [Command]. It is for libraries that start a program themselves, in a group of its own.
func Launcher(dir, path string) (string, error) {
	script := fmt.Sprintf("#!/bin/sh\nset -- env -i GOGC=400 %s \"$@\"\n%s\n", Quote(path), tether)
	launcher := filepath.Join(dir, filepath.Base(path))

	// A fork elsewhere would inherit the open file, and running the script would fail with "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return launcher, os.WriteFile(launcher, []byte(script), 0o700)
}

// Quote makes one word of text for a POSIX shell.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Spec describes a long-running child.
type Spec struct {
	Path string
	Args []string
	// Env is added to [Environment].
	Env []string
	// Dir is the child's working and home folder, and holds its log.
	Dir string
}

// Process is a child that can be stopped and started again. It is safe for concurrent use.
type Process struct {
	spec Spec

	mu     sync.Mutex
	pid    int
	exited chan struct{}
}

// Start starts the child. It does not wait for it to be ready.
func Start(spec Spec) (*Process, error) {
	p := &Process{spec: spec}
	if err := p.start(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Process) start() error {
	if _, err := exec.LookPath(p.spec.Path); err != nil {
		return err
	}
	env, err := Environment(p.spec.Dir)
	if err != nil {
		return err
	}
	log, err := os.OpenFile(p.LogPath(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := Command(context.Background(), p.spec.Path, p.spec.Args...)
	cmd.Dir, cmd.Env = p.spec.Dir, slices.Concat(env, p.spec.Env)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", p.spec.Path, err)
	}
	exited := make(chan struct{})
	p.pid, p.exited = cmd.Process.Pid, exited
	go func() {
		_ = cmd.Wait() // The log says why it ended.
		close(exited)
	}()
	return nil
}

// Exited returns a channel that is closed when the current run ends.
func (p *Process) Exited() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.exited
}

// Stop asks the child to end, kills it if it lingers, and returns when it is gone.
func (p *Process) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(stopGrace):
		p.kill()
	}
}

// Kill ends the child at once, as a crash would, and returns when it is gone.
func (p *Process) Kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.kill()
}

// Restart kills the child if it is running, and starts it again. The log continues.
func (p *Process) Restart() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.kill()
	return p.start()
}

func (p *Process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

func (p *Process) signal(signal syscall.Signal) {
	select {
	case <-p.exited:
	default:
		_ = syscall.Kill(-p.pid, signal) // It fails only if the child has just ended.
	}
}

// LogPath returns the file that receives the child's output.
func (p *Process) LogPath() string {
	return filepath.Join(p.spec.Dir, filepath.Base(p.spec.Path)+".log")
}

// LogTail returns the end of the child's output, for a failure report.
func (p *Process) LogTail() string {
	return Tail(p.LogPath())
}

// WaitUntil polls ready until it holds. It fails, with the end of the log, if the child or ctx ends first.
func (p *Process) WaitUntil(ctx context.Context, ready func() bool) error {
	for !ready() {
		select {
		case <-p.Exited():
			return fmt.Errorf("%s ended before it was ready:\n%s", filepath.Base(p.spec.Path), p.LogTail())
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready: %w\n%s", filepath.Base(p.spec.Path), ctx.Err(), p.LogTail())
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}

// WaitForLog waits until the child's output, over all its runs, holds text.
func (p *Process) WaitForLog(ctx context.Context, text string) error {
	return p.WaitUntil(ctx, func() bool {
		log, err := os.ReadFile(p.LogPath())
		return err == nil && strings.Contains(string(log), text)
	})
}

// Tail returns the last lines of a log file, or why it cannot be read.
func Tail(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimRight(string(content), "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

// FreePort returns a loopback port on which nothing listened a moment ago.
func FreePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	address, ok := listener.Addr().(*net.TCPAddr)
	if !ok {
		return 0, errors.New("a TCP listener has no TCP address")
	}
	return address.Port, nil
}
