package clients

import (
	"context"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
)

// Witness is the cluster as cloud-side features see it: a source of names and
// proof that may have nothing to say. A connection that is missing, unknown or
// invalid gives the same answers as a cluster that cannot be reached.
type Witness struct {
	set *Set
}

// Witness returns the cluster as a Witness.
func (s *Set) Witness() Witness { return Witness{set: s} }

// Census returns the shared list of Services.
func (w Witness) Census(ctx context.Context) service.Census {
	client, err := w.set.Cluster(ctx)
	if err != nil {
		return service.Incomplete(err)
	}
	return client.Census(ctx)
}

// FreshCensus returns a list of Services that was read after this call.
func (w Witness) FreshCensus(ctx context.Context) service.Census {
	client, err := w.set.Cluster(ctx)
	if err != nil {
		return service.Incomplete(err)
	}
	return client.FreshCensus(ctx)
}

// Service looks one Service up in the shared read. The error says why its presence is unknown.
func (w Witness) Service(ctx context.Context, name service.Name) (service.Service, service.Presence, error) {
	client, err := w.set.Cluster(ctx)
	if err != nil {
		return service.Service{}, service.Unknown, err
	}
	return client.Service(ctx, name)
}

// FreshService reads one Service anew. The error says why its presence is unknown.
func (w Witness) FreshService(ctx context.Context, name service.Name) (service.Service, service.Presence, error) {
	client, err := w.set.Cluster(ctx)
	if err != nil {
		return service.Service{}, service.Unknown, err
	}
	return client.FreshService(ctx, name)
}

// Nodes returns the cluster's Nodes.
func (w Witness) Nodes(ctx context.Context) ([]service.Node, error) {
	client, err := w.set.Cluster(ctx)
	if err != nil {
		return nil, err
	}
	return client.Nodes(ctx)
}

// LatestWarning returns the Service's latest warning event, or nothing.
func (w Witness) LatestWarning(ctx context.Context, name service.Name) string {
	client, err := w.set.Cluster(ctx)
	if err != nil {
		return ""
	}
	return client.LatestWarning(ctx, name)
}
