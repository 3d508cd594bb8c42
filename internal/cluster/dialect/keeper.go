package dialect

import (
	"context"
	"net/netip"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
)

// A Keeper is a Dialect whose controller takes a Service off its address before it tries the next one. If that fails,
// the old address is lost, and status goes on showing it. So only Served tells where such a Service is.
type Keeper interface {
	// Keep runs before a request is written. It makes sure that the Service can get its present addresses back.
	Keep(ctx context.Context, from Sources, svc *cluster.Live, wanted []netip.Addr) (Kept, error)
	// Gap is the longest time for which a move that succeeds leaves the Service with no address.
	Gap() time.Duration
	// Failed reports whether a warning event says that the controller could not do what the Service asks.
	Failed(warning string) bool
}

// Kept is the way back of one move.
type Kept struct {
	Addresses []netip.Addr
	// End runs after the move. If that has succeeded, it gives up what was kept only for the way back.
	End func(ctx context.Context, succeeded bool)
}
