package binding

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// portKey is one port of one load balancer, or a target group.
type portKey struct {
	arn  model.ARN
	port int32
}

// Turn is one resource's turn at a port. Terraform runs the destroy of one binding
// beside the create of another, and on the same port they would take each other's parts.
type Turn struct {
	*portRecord
}

// portRecord is what one run remembers of a port.
type portRecord struct {
	lock *semaphore.Weighted
	// made is the name of the binding that this run created.
	made string
}

// Turns orders the work of one run's bindings on each port. The zero Turns is ready for use.
type Turns struct {
	// ports holds a *portRecord by portKey.
	ports sync.Map
}

// Await waits until no other resource of this run works on the binding's port.
func (t *Turns) Await(ctx context.Context, client *api.Client, id ID) (Turn, error) {
	key := portKey{arn: id.LoadBalancer.ARN, port: id.Port}
	if key.arn == "" {
		lb, _ := client.LoadBalancer(ctx, id.LoadBalancer, snapshot.Shared) // The caller's own read reports any fault.
		key.arn = lb.ARN
	}
	return t.await(ctx, key, fmt.Sprintf("port %d", id.Port))
}

func (t *Turns) await(ctx context.Context, key portKey, what string) (Turn, error) {
	stored, _ := t.ports.LoadOrStore(key, &portRecord{lock: semaphore.NewWeighted(1)})
	record, _ := stored.(*portRecord)
	if err := record.lock.Acquire(ctx, 1); err != nil {
		return Turn{}, fmt.Errorf("waiting for another binding on %s: %w", what, err)
	}
	return Turn{record}, nil
}

// End lets the next resource have the port.
func (t Turn) End() { t.lock.Release(1) }

// Created records that the binding of this name is now a new resource's.
func (t Turn) Created(name string) { t.made = name }

// TakenOver says whether a create of this run has taken over the binding of this
// name. With create_before_destroy, the destroy that follows is of the same parts.
func (t Turn) TakenOver(name string) bool { return t.made != "" && t.made == name }
