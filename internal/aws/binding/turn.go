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

// portKey is one port of one load balancer.
type portKey struct {
	loadBalancer model.ARN
	port         int32
}

// Turn is one resource's turn at a port. Terraform runs the destroy of one binding
// beside the create of another, and on the same port they would take each other's parts.
type Turn struct {
	*portRecord
}

// portRecord is what one run remembers of a port.
type portRecord struct {
	lock *semaphore.Weighted
	// made is the name of the target group of the binding that this run created.
	made string
}

// Turns orders the work of one run's bindings on each port. The zero Turns is ready for use.
type Turns struct {
	// ports holds a *portRecord by portKey.
	ports sync.Map
}

// Await waits until no other resource of this run works on the binding's port.
func (t *Turns) Await(ctx context.Context, client *api.Client, id ID) (Turn, error) {
	key := portKey{loadBalancer: id.LoadBalancer.ARN, port: id.Port}
	if key.loadBalancer == "" {
		lb, _ := client.LoadBalancer(ctx, id.LoadBalancer, snapshot.Shared) // The caller's own read reports any fault.
		key.loadBalancer = lb.ARN
	}
	stored, _ := t.ports.LoadOrStore(key, &portRecord{lock: semaphore.NewWeighted(1)})
	record, _ := stored.(*portRecord)
	if err := record.lock.Acquire(ctx, 1); err != nil {
		return Turn{}, fmt.Errorf("waiting for another binding on port %d: %w", id.Port, err)
	}
	return Turn{record}, nil
}

// End lets the next resource have the port.
func (t Turn) End() { t.lock.Release(1) }

// Created records that the binding with this target group is now a new resource's.
func (t Turn) Created(groupName string) { t.made = groupName }

// TakenOver says whether a create of this run has taken over the binding with this
// target group. With create_before_destroy, the destroy that follows is of the same parts.
func (t Turn) TakenOver(groupName string) bool { return t.made != "" && t.made == groupName }
