package aws

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Observation is a load balancer as one resource sees it.
type Observation struct {
	LoadBalancer
	// Served are the zones with the addresses that AWS chose as well.
	Served Zones
	Owned  []ownership.Owned
	// Unmanaged are the entries that the resource would remove if told to.
	Unmanaged []ownership.Entry
	Services  []workload.Name
	// Annotations keep a controller's Service on this load balancer's addresses. They are nil without a controller.
	Annotations map[string]string
}

// tenancyOf asks the cluster only about a load balancer that has a controller.
func tenancyOf(ctx context.Context, lb LoadBalancer, request Request, freshness snapshot.Freshness) tenancy {
	own := request.Desired.keys()
	maps.Copy(own, request.Prior.keys())
	var census workload.Census
	if !lb.Origin().IsZero() {
		census = censusFor(ctx, request.Witness, workload.ServiceRef(lb.Origin().Service), freshness)
	}
	return newTenancy(lb, census, own)
}

// Observe says who owns what on a load balancer that was read with its listeners.
func (c *Client) Observe(ctx context.Context, lb LoadBalancer, request Request, freshness snapshot.Freshness) (Observation, error) {
	lb, err := c.withBoundServices(ctx, lb, freshness)
	if err != nil {
		return Observation{}, err
	}
	seen := Observation{LoadBalancer: lb}
	if seen.Served, err = c.ServedZones(ctx, lb, freshness); err != nil {
		return Observation{}, err
	}
	if seen.Annotations, err = c.annotationsOf(ctx, lb, request.Desired); err != nil {
		return Observation{}, err
	}

	tenant := tenancyOf(ctx, lb, request, freshness)
	entries, intent := tenant.entries(lb), request.intent()
	seen.Owned = ownership.Classify(entries, intent)
	seen.Unmanaged = ownership.Removable(entries, intent, request.Desired.removalCandidates(entries))
	if tenant.held {
		seen.Services = append(seen.Services, tenant.workload().Service())
	}
	for _, listener := range lb.Listeners {
		seen.Services = append(seen.Services, listener.BoundService)
	}
	seen.Services = workload.Distinct(seen.Services)
	return seen, nil
}

// removalCandidates never include listeners, which are others' whoever made them.
func (s Spec) removalCandidates(entries []ownership.Entry) ownership.Set {
	candidates := ownership.Set{}
	for _, entry := range entries {
		kind := entry.Key.Kind
		candidates[entry.Key] = kind == ownership.Tag ||
			kind == ownership.SecurityGroup && len(s.SecurityGroups) > 0 ||
			kind == ownership.Frontend && s.AllowZoneOutage
	}
	return candidates
}

func (c *Client) annotationsOf(ctx context.Context, lb LoadBalancer, declared Spec) (map[string]string, error) {
	origin := lb.Origin()
	if origin.Workload != workload.KindService {
		return nil, nil //nolint:nilnil // nil is the answer "no Service can use it this way"
	}
	if origin.Controller == CloudProvider {
		listed, err := c.subnets(ctx, lb.Zones.SubnetIDs(), snapshot.Shared)
		return addressAnnotations(CloudProvider, lb, listed), err
	}

	annotations := addressAnnotations(origin.Controller, lb, nil)
	annotations[annotationName] = lb.Name
	if declared.LendTo != nil {
		claimForController(annotations)
	}
	if len(declared.Tags) > 0 {
		annotations[annotationTags] = declared.Tags.annotation()
	}
	if len(declared.SecurityGroups) > 0 {
		annotations[annotationSecurityGroups] = strings.Join(slices.Sorted(slices.Values(declared.SecurityGroups)), ",")
	}
	return annotations, nil
}

// Refresh finds a resource's load balancer again. When a controller's has gone, and
// a new one would be adopted or is that of the same Service in the same subnets, that
// is the one: a re-created Service is no change to the configuration. Former is who held it.
func (c *Client) Refresh(ctx context.Context, ref Reference, declared Spec, former Origin) (LoadBalancer, error) {
	lb, absence := c.LoadBalancer(ctx, ref, snapshot.Shared)
	if !errors.Is(absence, ErrNotFound) || former.IsZero() {
		return lb, absence
	}
	all, err := c.NetworkLoadBalancers(ctx, snapshot.Shared)
	if err != nil {
		return LoadBalancer{}, err
	}
	succeeds := func(lb LoadBalancer) bool {
		origin := lb.Origin()
		same := !origin.Service.IsZero() && origin.Service == former.Service && origin.Cluster == former.Cluster
		return declared.adopts(lb) || same && declared.fits(lb)
	}
	if at := slices.IndexFunc(all, succeeds); at >= 0 {
		return c.WithListeners(ctx, all[at], snapshot.Shared)
	}
	return LoadBalancer{}, absence
}
