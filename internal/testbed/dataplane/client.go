package dataplane

import (
	"context"
	"net/netip"
	"time"
)

// Interval is the pause between two requests of a client. A shorter gap may go unseen.
const Interval = 10 * time.Millisecond

// Visit is what a client saw.
type Visit struct {
	// Backends are those that answered, in turn.
	Backends []string
	// Gap is the sum of the times from a request that failed to the next that was answered.
	Gap time.Duration
}

// Watch sends requests to the target until stop is called. Stop sends a last one.
func (p *Plane) Watch(ctx context.Context, target netip.AddrPort) (stop func() Visit) {
	var visit Visit
	var downSince time.Time
	ask := func() {
		asked := time.Now()
		backend, err := p.Get(ctx, target)
		if !downSince.IsZero() {
			visit.Gap += asked.Sub(downSince)
		}
		downSince = time.Time{}
		switch {
		case err != nil:
			downSince = asked
		case len(visit.Backends) == 0 || visit.Backends[len(visit.Backends)-1] != backend:
			visit.Backends = append(visit.Backends, backend)
		}
	}
	ask()
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stopping:
				ask()
				return
			case <-ctx.Done():
				return
			case <-time.After(Interval):
				ask()
			}
		}
	}()
	return func() Visit {
		close(stopping)
		<-stopped
		return visit
	}
}
