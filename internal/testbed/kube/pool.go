package kube

import (
	"context"
	"sync"
	"testing"
)

// Pool lends clusters to tests, because starting one costs several seconds of processor time. The zero value
// is ready to use. It holds as many clusters as tests have needed at once, which go test's -parallel bounds.
type Pool struct {
	mu   sync.Mutex
	idle []*Cluster
}

// Lease returns an empty cluster that is the test's alone until the test ends.
func (p *Pool) Lease(t testing.TB) *Cluster {
	t.Helper()
	cluster, err := p.take(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.idle = append(p.idle, cluster)
	})
	return cluster
}

func (p *Pool) take(ctx context.Context) (*Cluster, error) {
	p.mu.Lock()
	if len(p.idle) == 0 {
		p.mu.Unlock()
		return Start(ctx)
	}
	cluster := p.idle[0]
	p.idle = p.idle[1:]
	p.mu.Unlock()

	if err := cluster.Wipe(ctx); err != nil {
		cluster.Stop()
		return nil, err
	}
	return cluster, nil
}

// Close stops the clusters. Call it when the tests have ended.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, cluster := range p.idle {
		cluster.Stop()
	}
	p.idle = nil
}
