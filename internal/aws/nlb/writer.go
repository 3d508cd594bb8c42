package nlb

import (
	"context"
	"sync"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
)

// Writer creates, changes and deletes load balancers for the resources of one Terraform run.
type Writer struct {
	*api.Client
	// ArrivalTime is how long a create gives a controller to make the load balancer of a Service that asks for the same addresses.
	ArrivalTime time.Duration
	// GraceTime is how long a destroy gives a controller to delete the load balancer of a workload that was not seen alive.
	GraceTime time.Duration

	// adopted holds the ARNs that a create of this run took over. With
	// create_before_destroy, the destroy that follows is of the same load balancer.
	adopted sync.Map
}

// NewWriter returns a Writer with the times that suit real controllers.
func NewWriter(client *api.Client) *Writer {
	return &Writer{Client: client, ArrivalTime: 2 * time.Minute, GraceTime: 10 * time.Second}
}

// withinGrace says whether a controller still has time to act. It never lets that use up a short timeout.
func withinGrace(ctx context.Context, started time.Time, grace time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok {
		grace = min(grace, deadline.Sub(started)/4)
	}
	return time.Since(started) < grace
}
