package dialect

import (
	"context"
	"net/netip"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
)

// Side is one of the two Services of a handover, with its cluster.
type Side struct {
	Sources
	Service *cluster.Live
}

// Passage is the way of some addresses from one Service to another.
type Passage struct {
	Addresses []netip.Addr
	// From has no Service if none holds the addresses. Its Service may have left them already.
	From, To Side
	// Crosses says that the two are in different clusters.
	Crosses bool
	// Returns says that the addresses go back to a Service whose handover did not end.
	Returns bool
}

// A Custodian is a Dialect whose addresses are objects in a cloud. A handover must keep such an object
// safe, and take it off one load balancer before another can have it. Other dialects need none of this.
type Custodian interface {
	// CheckPassage stands in for Check. It refuses a passage that cannot work, or that would destroy something.
	CheckPassage(ctx context.Context, passage Passage) error
	// Marks returns what a Service needs at the addresses, besides its request.
	Marks(ctx context.Context, side Side, addresses []netip.Addr) (cluster.Fields, error)
	// Aside returns the request by which the holder leaves, when it has no free address to go to.
	Aside(ctx context.Context, passage Passage) (cluster.Fields, error)
	// MayRest reports whether a Service that leaves the first addresses may be left on the second.
	MayRest(leaving, resting []netip.Addr) bool

	// Secure makes sure that no controller deletes the addresses, or the others that change hands with them. Known are
	// those that an earlier call has secured.
	Secure(ctx context.Context, passage Passage, others, known []netip.Addr) error
	// Clear runs when the holder has left, and waits until the successor can have the addresses.
	Clear(ctx context.Context, passage Passage) error
	// Finish runs when the successor is served.
	Finish(ctx context.Context, passage Passage) error
}
