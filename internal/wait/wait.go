// Package wait holds the provider's waits. Each ends with its context, and logs
// what it waits for.
package wait

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// Longest bounds a wait whose context has no deadline.
const Longest = time.Hour

const (
	firstInterval   = 100 * time.Millisecond
	longestInterval = 5 * time.Second
)

// EndedError reports a wait that timed out or was cancelled.
type EndedError struct {
	For   string
	Cause error // the context's error
	Last  error // the last reason given to Again, if any
}

func (e *EndedError) Error() string {
	verb := "interrupted while"
	if errors.Is(e.Cause, context.DeadlineExceeded) {
		verb = "timed out"
	}
	if e.Last == nil {
		return fmt.Sprintf("%s waiting for %s", verb, e.For)
	}
	return fmt.Sprintf("%s waiting for %s: %v", verb, e.For, e.Last)
}

func (e *EndedError) Unwrap() error { return e.Cause }

type againError struct {
	reason error
	after  time.Duration
}

func (e *againError) Error() string { return e.reason.Error() }

// Again tells Until to make another attempt, and why.
func Again(reason error) error { return AgainAfter(0, reason) }

// AgainAfter is Again with a least delay, such as a server's Retry-After.
func AgainAfter(delay time.Duration, reason error) error {
	return &againError{reason: reason, after: delay}
}

// Until calls attempt, with a growing and jittered delay, for as long as it
// returns Again. What completes the phrase "waiting for".
func Until(ctx context.Context, what string, attempt func(context.Context) error) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = firstInterval, longestInterval

	var last error
	for {
		err := attempt(ctx)
		again, ok := errors.AsType[*againError](err)
		switch {
		case err != nil && ctx.Err() != nil && errors.Is(err, ctx.Err()):
			return &EndedError{For: what, Cause: ctx.Err(), Last: last}
		case !ok:
			return err
		case ctx.Err() == nil || last == nil:
			last = again.reason
		}
		tflog.Debug(ctx, "Waiting for "+what, map[string]any{"reason": last.Error()})
		if !sleep(ctx, again.after+delays.NextBackOff()) {
			return &EndedError{For: what, Cause: ctx.Err(), Last: last}
		}
	}
}

// Briefly is Until for something that may never come. It stops when its patience runs out, or half of the
// time that the context has left, and then returns the last reason that was given to Again.
func Briefly(ctx context.Context, what string, patience time.Duration, attempt func(context.Context) error) error {
	patience, started := Patience(ctx, patience), time.Now()
	return Until(ctx, what, func(ctx context.Context) error {
		err := attempt(ctx)
		again, ok := errors.AsType[*againError](err)
		if ok && time.Since(started) >= patience {
			return again.reason
		}
		return err
	})
}

// Patience returns the time given, or half of what the context has left if that is less.
func Patience(ctx context.Context, most time.Duration) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return min(most, time.Until(deadline)/2)
	}
	return most
}

// For waits out a fixed time.
func For(ctx context.Context, what string, duration time.Duration) error {
	if duration <= 0 {
		return nil
	}
	tflog.Info(ctx, "Waiting for "+what, map[string]any{"duration": duration.String()})
	if !sleep(ctx, duration) {
		return &EndedError{For: what, Cause: ctx.Err()}
	}
	return nil
}

func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, ok := ctx.Deadline(); ok {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, Longest)
}

func sleep(ctx context.Context, duration time.Duration) bool {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
