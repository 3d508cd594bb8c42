package nlb

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/evidence"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Observation is a load balancer as one resource sees it.
type Observation struct {
	model.LoadBalancer
	// Served are the zones with the addresses that AWS chose as well.
	Served model.Zones
	Owned  []ownership.Owned
	// Unmanaged are the entries that the resource would remove if told to.
	Unmanaged []ownership.Entry
	Services  []workload.Name
	// Annotations keep a controller's Service on this load balancer's addresses. They are nil without a controller.
	Annotations map[string]string
	// Memory is what the next observation has to know of this one.
	Memory edit.Memory
	// LastRead lets a later plan say what its update changes.
	LastRead *edit.LastRead
}

// holdOf asks the cluster only about a load balancer that has a controller.
func holdOf(ctx context.Context, lb model.LoadBalancer, request edit.Request, freshness snapshot.Freshness) owners.Hold {
	own := request.Desired.Keys()
	maps.Copy(own, request.Prior.Keys())
	var census workload.Census
	if !lb.Origin().IsZero() {
		census = evidence.CensusFor(ctx, request.Witness, lb.Origin().Ref(), freshness)
	}
	return owners.NewHold(lb, census, own)
}

// Observe says who owns what on a load balancer that was read with its listeners.
func Observe(ctx context.Context, client *api.Client, lb model.LoadBalancer, request edit.Request, freshness snapshot.Freshness) (Observation, error) {
	lb, err := client.WithBoundServices(ctx, lb, freshness)
	if err != nil {
		return Observation{}, err
	}
	seen := Observation{LoadBalancer: lb}
	if seen.Served, err = client.ServedZones(ctx, lb, freshness); err != nil {
		return Observation{}, err
	}
	hold := holdOf(ctx, lb, request, freshness)
	if err := seen.annotate(ctx, client, hold, request); err != nil {
		return Observation{}, err
	}

	seen.LastRead = edit.NewLastRead(lb, hold)
	entries, intent := hold.Entries(lb), request.Intent()
	seen.Owned = ownership.Classify(entries, intent)
	seen.Unmanaged = ownership.Removable(entries, intent, request.Desired.RemovalCandidates(entries))
	if hold.Held {
		seen.Services = append(seen.Services, hold.Workload().Service())
	}
	for _, listener := range lb.Listeners {
		seen.Services = append(seen.Services, listener.BoundService)
	}
	seen.Services = workload.Distinct(seen.Services)
	return seen, nil
}

// annotate fills in the annotations, which only a Service's load balancer has.
func (seen *Observation) annotate(ctx context.Context, client *api.Client, hold owners.Hold, request edit.Request) (err error) {
	if hold.Origin.Workload != workload.KindService {
		return nil
	}
	var listed []model.Subnet
	if hold.Origin.Controller == model.CloudProvider {
		listed, err = client.Subnets(ctx, seen.Zones.SubnetIDs(), snapshot.Shared)
	}
	seen.Annotations, seen.Memory = edit.ServiceAnnotations(seen.LoadBalancer, hold, request, listed)
	return err
}

// WithAttributes adds the attributes to a load balancer, if one of the specs declares any. They cost a request.
func WithAttributes(ctx context.Context, client *api.Client, lb model.LoadBalancer, specs ...edit.Spec) (_ model.LoadBalancer, err error) {
	if slices.ContainsFunc(specs, func(spec edit.Spec) bool { return len(spec.Attributes) > 0 }) {
		lb.Attributes, err = client.Attributes(ctx, lb.ARN)
	}
	return lb, err
}

// Refresh finds a resource's load balancer again. When a controller's has gone, and
// a new one would be adopted or is that of the same Service in the same subnets, that
// is the one: a re-created Service is no change to the configuration. Former is who held it.
func Refresh(ctx context.Context, client *api.Client, ref model.Reference, declared edit.Spec, former model.Origin) (model.LoadBalancer, error) {
	lb, absence := client.LoadBalancer(ctx, ref, snapshot.Shared)
	if !errors.Is(absence, api.ErrNotFound) || former.IsZero() {
		return lb, absence
	}
	all, err := client.NetworkLoadBalancers(ctx, snapshot.Shared)
	if err != nil {
		return model.LoadBalancer{}, err
	}
	succeeds := func(lb model.LoadBalancer) bool {
		origin := lb.Origin()
		same := !origin.Service.IsZero() && origin.Service == former.Service && origin.Cluster == former.Cluster
		return declared.Adopts(lb) || same && declared.Fits(lb)
	}
	if at := slices.IndexFunc(all, succeeds); at >= 0 {
		return client.WithListeners(ctx, all[at], snapshot.Shared)
	}
	return model.LoadBalancer{}, absence
}
