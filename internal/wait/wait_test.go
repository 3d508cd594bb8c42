package wait_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

var errBusy = errors.New("it is busy")

func alwaysBusy(context.Context) error { return wait.Again(errBusy) }

func TestUntilEndsWithTheFirstFinalAnswer(t *testing.T) {
	for _, final := range []error{nil, errors.New("refused"), fmt.Errorf("one request: %w", context.DeadlineExceeded)} {
		synctest.Test(t, func(t *testing.T) {
			answers := []error{wait.Again(errBusy), fmt.Errorf("wrapped: %w", wait.Again(errBusy)), final}
			attempts := 0
			err := wait.Until(t.Context(), "it", func(context.Context) error {
				attempts++
				return answers[attempts-1]
			})
			if _, ended := errors.AsType[*wait.EndedError](err); ended || !errors.Is(err, final) || attempts != len(answers) {
				t.Errorf("got %v after %d attempts, want %v after %d", err, attempts, final, len(answers))
			}
		})
	}
}

// delays returns the time between attempts that all give the answer.
func delays(ctx context.Context, count int, answer error) []time.Duration {
	var gaps []time.Duration
	last := time.Now()
	_ = wait.Until(ctx, "it", func(context.Context) error {
		if gaps, last = append(gaps, time.Since(last)), time.Now(); len(gaps) > count {
			return nil
		}
		return answer
	})
	return gaps[1:]
}

func TestDelaysGrowToABoundAndAreJittered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := delays(t.Context(), 30, wait.Again(errBusy))
		if got[0] > 200*time.Millisecond || got[29] < 2*time.Second || slices.Max(got) > 8*time.Second {
			t.Errorf("the delays are %v", got)
		}
		if slices.Equal(got, delays(t.Context(), 30, wait.Again(errBusy))) {
			t.Error("two waits retry in step")
		}
	})
}

func TestAgainAfterIsALeastDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if got := delays(t.Context(), 5, wait.AgainAfter(time.Minute, errBusy)); slices.Min(got) < time.Minute {
			t.Errorf("the delays are %v, want a minute or more", got)
		}
	})
}

func TestHowAWaitEnds(t *testing.T) {
	hang := func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	}
	busyThen := func(next func(context.Context) error) func(context.Context) error {
		attempt := alwaysBusy
		return func(ctx context.Context) error {
			defer func() { attempt = next }()
			return attempt(ctx)
		}
	}
	for name, test := range map[string]struct {
		attempt func(context.Context) error
		want    string
	}{
		"between attempts":     {alwaysBusy, "timed out waiting for the pin: it is busy"},
		"in the first attempt": {hang, "timed out waiting for the pin"},
		"in a later attempt":   {busyThen(hang), "timed out waiting for the pin: it is busy"},
		"in an attempt that asks for another": {
			busyThen(func(ctx context.Context) error { return wait.Again(hang(ctx)) }), "timed out waiting for the pin: it is busy",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 2*wait.Longest)
				defer cancel()
				started := time.Now()
				err := wait.Until(ctx, "the pin", test.attempt)
				if !errors.Is(err, context.DeadlineExceeded) || err.Error() != test.want || time.Since(started) != 2*wait.Longest {
					t.Errorf("got %q after %v, want %q at the deadline", err, time.Since(started), test.want)
				}
			})
		})
	}
}

func TestWaitWithNoDeadlineIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		if err := wait.Until(t.Context(), "it", alwaysBusy); !errors.Is(err, context.DeadlineExceeded) || time.Since(started) != wait.Longest {
			t.Errorf("got %v after %v", err, time.Since(started))
		}
	})
}

func TestFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		started := time.Now()
		time.AfterFunc(3*time.Minute, cancel)
		if err := wait.For(ctx, "the cache", 2*time.Minute); err != nil || time.Since(started) != 2*time.Minute {
			t.Errorf("got %v after %v", err, time.Since(started))
		}
		err := wait.For(ctx, "the cache", 2*time.Minute)
		if !errors.Is(err, context.Canceled) || err.Error() != "interrupted while waiting for the cache" || time.Since(started) != 3*time.Minute {
			t.Errorf("got %v after %v", err, time.Since(started))
		}
		if err := wait.For(ctx, "the cache", -time.Second); err != nil {
			t.Errorf("a time that has passed gives %v", err)
		}
	})
}

func TestOnlyReadsWithNoGoodAnswerAreNamed(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ctx, withNoAnswer := wait.WatchReads(ctx)
	wait.Reading(ctx, "answered")(true)
	wait.Reading(ctx, "failed")(false)
	wait.Reading(ctx, "answered at the second try")(false)
	wait.Reading(ctx, "answered at the second try")(true)
	wait.Reading(ctx, "one of two hangs")
	wait.Reading(ctx, "one of two hangs")(true)
	cancel()
	wait.Reading(ctx, "begun too late")(false)
	check.Equal(t, withNoAnswer(), []string{"failed", "one of two hangs"})
}

func TestEachWriteIsListedOnce(t *testing.T) {
	wait.Writing(t.Context(), "nobody watches this one")
	ctx, soFar := wait.WatchWrites(t.Context())
	for _, what := range []string{"create it", "tag it", "create it"} {
		wait.Writing(ctx, what)
	}
	if got := strings.Join(soFar(), ", "); got != "create it, tag it" {
		t.Errorf("got %q", got)
	}
}
