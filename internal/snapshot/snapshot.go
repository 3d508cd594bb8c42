// Package snapshot lets the resources of one Terraform run share their reads.
package snapshot

import (
	"context"
	"fmt"
	"sync"
)

// Cache holds the latest read of each object. Values are shared between
// callers, who must not modify them. A failed read is shared like any other, so
// an unreachable endpoint is tried once per plan, not once per resource.
type Cache[K comparable, V any] struct {
	what What[K]
	read func(context.Context, K) (V, error)

	mu      sync.Mutex
	objects map[K]*object[V]
}

// object has at most one read in flight and one queued behind it.
type object[V any] struct {
	latest *flight[V]
	queued *flight[V]
}

type flight[V any] struct {
	done    chan struct{}
	cancel  context.CancelFunc
	waiters int
	value   V
	err     error
}

// What says what the read of a key does, such as "listing the cluster's Nodes".
type What[K any] func(K) string

// Always is the What of a read that needs no key to explain it.
func Always[K any](what string) What[K] { return func(K) string { return what } }

// ForKey is the What that ends with the key, as "reading Service" does.
func ForKey[K any](what string) What[K] {
	return func(key K) string { return fmt.Sprintf("%s %v", what, key) }
}

// New returns a Cache that fetches objects with read. Each read runs until it ends or until every caller that waits for
// it has given up. A caller that gives up never sees the read's own error, so what tells it which read was late.
func New[K comparable, V any](what What[K], read func(context.Context, K) (V, error)) *Cache[K, V] {
	return &Cache[K, V]{what: what, read: read, objects: map[K]*object[V]{}}
}

// Shared returns the latest read of key, and reads only if there is none.
func (c *Cache[K, V]) Shared(ctx context.Context, key K) (V, error) {
	c.mu.Lock()
	obj := c.object(key)
	f := obj.latest
	if f == nil {
		f = c.enqueue(ctx, key, obj)
	}
	return c.await(ctx, key, obj, f)
}

// Fresh returns a read of key that began after this call, and makes it the
// shared one. Concurrent callers share a request.
func (c *Cache[K, V]) Fresh(ctx context.Context, key K) (V, error) {
	c.mu.Lock()
	obj := c.object(key)
	return c.await(ctx, key, obj, c.enqueue(ctx, key, obj))
}

// Get is Shared or Fresh, as the caller's Freshness says.
func (c *Cache[K, V]) Get(ctx context.Context, key K, freshness Freshness) (V, error) {
	if freshness == Fresh {
		return c.Fresh(ctx, key)
	}
	return c.Shared(ctx, key)
}

// Freshness chooses between the shared read and a new one.
type Freshness int

// Refreshes and plan checks read Shared. Writes, waits and data sources read Fresh.
const (
	Shared Freshness = iota
	Fresh
)

// Forget drops what is known of key, so that the next call reads it again.
func (c *Cache[K, V]) Forget(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.objects, key)
}

func (c *Cache[K, V]) object(key K) *object[V] {
	if c.objects[key] == nil {
		c.objects[key] = &object[V]{}
	}
	return c.objects[key]
}

// enqueue returns a flight that has not begun to read. The caller holds c.mu.
func (c *Cache[K, V]) enqueue(ctx context.Context, key K, obj *object[V]) *flight[V] {
	if obj.queued != nil {
		return obj.queued
	}
	readCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	f := &flight[V]{done: make(chan struct{}), cancel: cancel}
	previous := obj.latest
	obj.queued, obj.latest = f, f
	go func() {
		defer cancel()
		defer close(f.done)
		if previous != nil {
			<-previous.done
		}
		c.mu.Lock()
		if obj.queued == f {
			obj.queued = nil
		}
		c.mu.Unlock()
		f.value, f.err = c.read(readCtx, key)
	}()
	return f
}

// await releases c.mu, which the caller holds, and waits for f.
func (c *Cache[K, V]) await(ctx context.Context, key K, obj *object[V], f *flight[V]) (V, error) {
	f.waiters++
	c.mu.Unlock()
	select {
	case <-f.done:
	case <-ctx.Done():
	}
	// A finished read serves even a caller whose time is up, such as one that explains its timeout.
	select {
	case <-f.done:
		return f.value, f.err
	default:
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	f.waiters--
	if f.waiters == 0 {
		// An abandoned read ends in an error that says nothing about the object.
		f.cancel()
		if obj.queued == f {
			obj.queued = nil
		}
		if obj.latest == f {
			obj.latest = nil
		}
	}
	var zero V
	return zero, fmt.Errorf("%s: %w", c.what(key), ctx.Err())
}
