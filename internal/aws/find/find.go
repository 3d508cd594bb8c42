package find

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ErrAmbiguous is the cause of a refusal to choose between several load balancers.
var ErrAmbiguous = errors.New("more than one load balancer matches")

// LoadBalancer returns the one load balancer that matches, with its listeners. It fails
// with ErrNotFound or ErrAmbiguous, and only ever on a fresh read.
func LoadBalancer(ctx context.Context, client *api.Client, query Query, freshness snapshot.Freshness) (model.LoadBalancer, error) {
	if query == (Query{Reference: query.Reference, Bindings: query.Bindings}) {
		return client.LoadBalancer(ctx, query.Reference, freshness)
	}
	matches, err := Matching(ctx, client, query, freshness)
	switch {
	case err != nil:
		return model.LoadBalancer{}, err
	case len(matches) == 1:
		return client.WithListeners(ctx, matches[0], freshness)
	case freshness == snapshot.Shared:
		return LoadBalancer(ctx, client, query, snapshot.Fresh)
	case len(matches) == 0:
		return model.LoadBalancer{}, noMatch(ctx, client, query)
	}
	return model.LoadBalancer{}, ambiguous(query, matches)
}

// Matching lists the load balancers that match, without their listeners.
func Matching(ctx context.Context, client *api.Client, query Query, freshness snapshot.Freshness) ([]model.LoadBalancer, error) {
	list := client.NetworkLoadBalancers
	if query.takesAnyType() {
		list = client.LoadBalancersOfAnyType
	}
	all, err := list(ctx, freshness)
	if err != nil {
		return nil, err
	}
	matches := slices.DeleteFunc(slices.Clone(all), func(lb model.LoadBalancer) bool { return !query.admits(lb) })
	if len(matches) == 0 && query.Bindings && !query.Workload.Service().IsZero() {
		if matches, err = boundTo(ctx, client, query.Workload.Name, all, freshness); err != nil {
			return nil, err
		}
	}
	if !query.Address.IsValid() {
		return matches, nil
	}
	return holding(ctx, client, matches, query.Address, freshness)
}

func boundTo(ctx context.Context, client *api.Client, name workload.Name, all []model.LoadBalancer, freshness snapshot.Freshness) ([]model.LoadBalancer, error) {
	groups, err := client.BindingGroups(ctx, freshness)
	return slices.DeleteFunc(slices.Clone(all), func(lb model.LoadBalancer) bool {
		return !slices.ContainsFunc(groups, func(group model.TargetGroup) bool {
			return group.BoundService() == name && slices.Contains(group.LoadBalancers, lb.ARN)
		})
	}), err
}

// holding keeps the load balancers that have the address, whether fixed or chosen by AWS.
func holding(ctx context.Context, client *api.Client, candidates []model.LoadBalancer, addr netip.Addr, freshness snapshot.Freshness) ([]model.LoadBalancer, error) {
	interfaces, err := client.LoadBalancerInterfaces(ctx, freshness)
	for _, lb := range candidates {
		if !lb.IsNetwork() && err == nil {
			var more []model.Interface
			more, err = client.InterfacesOf(ctx, lb.ARN)
			interfaces = slices.Concat(interfaces, more)
		}
	}
	return slices.DeleteFunc(candidates, func(lb model.LoadBalancer) bool {
		return !slices.Contains(lb.ZonesWith(interfaces).Addresses(), addr)
	}), err
}

// noMatch points to a workload of that name in another cluster, since a mistyped cluster name is the usual cause.
func noMatch(ctx context.Context, client *api.Client, query Query) error {
	const summary = "Load balancer not found"
	detail := fmt.Sprintf("This account has no %s %s in %s.", query.noun(), query, client.Region())
	if query.Cluster != "" && !query.Workload.IsZero() {
		if others, err := Matching(ctx, client, Query{Workload: query.Workload, FrontendNLB: query.FrontendNLB}, snapshot.Shared); err == nil && len(others) > 0 {
			return api.NotFound(summary, fmt.Sprintf("%s But it has %s.", detail, others[0].Describe()), "Check the cluster name.")
		}
	}
	if query.FrontendNLB {
		return api.NotFound(summary, detail, "Check the name. With frontend_nlb = true, the Ingress needs the annotation alb.ingress.kubernetes.io/enable-frontend-nlb.")
	}
	if query.Workload.Kind == workload.KindGateway {
		return api.NotFound(summary, detail, "Check the name, and the provider's account and region. If the Gateway's controller generates a Service, the provider needs a cluster connection.")
	}
	if query.Workload.Kind == workload.KindIngress {
		return api.NotFound(summary, detail, "Check the name, and the provider's account and region. An Ingress in a group needs ingress_group, or a cluster connection.")
	}
	return api.NotFound(summary, detail, "Check the value, and the provider's account and region.")
}

func ambiguous(query Query, matches []model.LoadBalancer) error {
	candidates := make([]string, len(matches))
	for i, lb := range matches {
		candidates[i] = lb.Describe() + ": " + string(lb.ARN)
	}
	return &refusal.Error{
		Summary: "More than one load balancer matches",
		Detail:  fmt.Sprintf("There are %d %ss %s:\n\n%s", len(matches), query.noun(), query, refusal.List(candidates)),
		Cure: "If they belong to different clusters, set cluster_name. If a deleted Service left one behind, " +
			"remove it with lbfrontend_orphan_sweep.",
		Cause: ErrAmbiguous,
	}
}

// ServiceFrontend returns the load balancer of a Service that was read from the
// cluster, with every address that it answers on. The Service's status has only a
// hostname, so that is what is looked up; without one the result is ErrNotFound.
func ServiceFrontend(ctx context.Context, client *api.Client, svc workload.Service, freshness snapshot.Freshness) (model.LoadBalancer, []netip.Addr, error) {
	if len(svc.Hostnames) == 0 {
		return model.LoadBalancer{}, nil, api.NotFound("Service has no load balancer",
			fmt.Sprintf("The status of Service %s names no load balancer yet.", svc.Name),
			"Wait for the controller. If no load balancer comes, read the Service's events.")
	}
	all, err := client.NetworkLoadBalancers(ctx, freshness)
	if err != nil {
		return model.LoadBalancer{}, nil, err
	}
	for _, lb := range all {
		if Serves(lb, svc.Hostnames) {
			zones, err := client.ServedZones(ctx, lb, freshness)
			return lb, zones.Addresses(), err
		}
	}
	if freshness == snapshot.Shared {
		return ServiceFrontend(ctx, client, svc, snapshot.Fresh)
	}
	return model.LoadBalancer{}, nil, api.NotFound("Load balancer not found",
		fmt.Sprintf("Service %s uses %s. That is not a Network Load Balancer of this account in %s.", svc.Name, svc.Hostnames[0], client.Region()),
		"Check the provider's account and region. A Classic Load Balancer has no fixed addresses.")
}

// Serves says whether a workload's status names the load balancer. One controller lower-cases the name.
func Serves(lb model.LoadBalancer, hostnames []string) bool {
	return slices.ContainsFunc(hostnames, func(host string) bool { return strings.EqualFold(host, lb.DNSName) })
}
