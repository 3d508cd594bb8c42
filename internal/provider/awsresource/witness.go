package awsresource

import (
	"context"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// witness is the cluster as the AWS adapter sees it.
type witness struct {
	clients *clients.Set
}

// Cluster returns the provider's cluster as the AWS adapter sees it, for the resources of other packages.
func Cluster(set *clients.Set) aws.Cluster { return witness{clients: set} }

// Census falls back to reading the one Service where listing is forbidden.
func (w witness) Census(ctx context.Context, of service.Name, freshness snapshot.Freshness) service.Census {
	list, get := w.clients.Witness().Census, w.clients.Witness().Service
	if freshness == snapshot.Fresh {
		list, get = w.clients.Witness().FreshCensus, w.clients.Witness().FreshService
	}
	census := list(ctx)
	if cluster.Forbidden(census.Gap()) && !of.IsZero() {
		if svc, presence, _ := get(ctx, of); presence == service.Present {
			return service.Incomplete(census.Gap(), svc)
		}
	}
	return census
}

func (w witness) Nodes(ctx context.Context) ([]service.Node, error) {
	return w.clients.Witness().Nodes(ctx)
}

// BoundServices counts a Service that cannot be seen as live.
func (w witness) BoundServices(ctx context.Context) (map[aws.ARN]service.Name, error) {
	client, err := w.clients.Cluster(ctx)
	if err != nil {
		return nil, err
	}
	bindings, err := client.Bindings(ctx)
	if err != nil {
		return nil, err
	}
	census := client.FreshCensus(ctx)
	bound := map[aws.ARN]service.Name{}
	for _, binding := range bindings {
		if _, presence := census.Lookup(binding.Service()); presence != service.Absent {
			bound[aws.ARN(binding.TargetGroupARN)] = binding.Service()
		}
	}
	return bound, nil
}
