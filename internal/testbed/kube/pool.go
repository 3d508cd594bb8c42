package kube

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

// Pool lends clusters to tests, because starting one costs several seconds of processor time. The zero value
// is ready to use. It holds as many clusters as tests have needed at once, which go test's -parallel bounds.
type Pool struct {
	mu   sync.Mutex
	idle []*Cluster
}

// Lease returns an empty cluster that is the test's alone until the test ends. It comes
// from the pool that [LenderVariable] names, if there is one.
func (p *Pool) Lease(t testing.TB) *Cluster {
	t.Helper()
	if address := os.Getenv(LenderVariable); address != "" {
		cluster, err := borrow(t.Context(), address)
		check.Must(t, err)
		t.Cleanup(cluster.Stop)
		return cluster
	}
	cluster, err := p.take(t.Context())
	check.Must(t, err)
	t.Cleanup(func() { p.put(cluster) })
	return cluster
}

func (p *Pool) put(cluster *Cluster) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, cluster)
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
