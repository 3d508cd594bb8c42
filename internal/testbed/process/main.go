package process

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

const interruptedStatus = 130

// Main runs the body of a command and exits. Ctrl-C and a closed terminal cancel the context
// instead of ending the process, so that run's deferred calls clean up.
func Main(run func(context.Context) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx)
	isInterrupted := ctx.Err() != nil
	stop()
	switch {
	case err == nil:
		os.Exit(0)
	case isInterrupted:
		fmt.Fprintln(os.Stderr, "\nInterrupted, and cleaned up.")
		os.Exit(interruptedStatus)
	default:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
