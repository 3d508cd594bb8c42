package aws

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ErrAmbiguous is the cause of a refusal to choose between several load balancers.
var ErrAmbiguous = errors.New("more than one load balancer matches")

// Selector picks a Network Load Balancer. Every part that is set must match.
type Selector struct {
	Reference Reference
	Name      string
	Address   netip.Addr
	Cluster   string
	Service   workload.Name
	// Bindings lets Service also match a load balancer that the Service is bound to.
	Bindings bool
}

// ParseSelector reads an import ID: a Reference, or <cluster>/<namespace>/<service>.
func ParseSelector(id string) (Selector, error) {
	ref, err := ParseReference(id)
	if err == nil || strings.Contains(withoutClusterARN(id), ":") || otherDNSName.MatchString(hostOf(id)) {
		return Selector{Reference: ref}, err
	}
	cluster, name, err := ParseServiceID(id)
	if err != nil {
		return Selector{}, fmt.Errorf("%w; a load balancer's ARN or DNS name also works", err)
	}
	return Selector{Cluster: cluster, Service: name}, nil
}

// ParseServiceID reads <cluster>/<namespace>/<service>.
func ParseServiceID(id string) (cluster string, name workload.Name, err error) {
	cluster, rest, _ := strings.Cut(strings.TrimSuffix(withoutClusterARN(id), "/"), "/")
	if cluster = strings.TrimSpace(cluster); cluster == "" || strings.Count(rest, "/") != 1 {
		return "", workload.Name{}, fmt.Errorf("%q is not of the form <cluster>/<namespace>/<service>", id)
	}
	name, err = workload.ParseName(rest)
	return cluster, name, err
}

func (s Selector) String() string {
	var parts []string
	if ref := s.Reference.String(); ref != "" {
		parts = append(parts, ref)
	}
	if s.Name != "" {
		parts = append(parts, fmt.Sprintf("named %q", s.Name))
	}
	if s.Address.IsValid() {
		parts = append(parts, "with the address "+s.Address.String())
	}
	if !s.Service.IsZero() {
		parts = append(parts, "for Service "+s.Service.String())
	}
	if s.Cluster != "" {
		parts = append(parts, fmt.Sprintf("of cluster %q", s.Cluster))
	}
	return strings.Join(parts, " ")
}

// Find returns the one load balancer that matches, with its listeners. It fails
// with ErrNotFound or ErrAmbiguous, and only ever on a fresh read.
func (c *Client) Find(ctx context.Context, selector Selector, freshness snapshot.Freshness) (LoadBalancer, error) {
	if selector == (Selector{Reference: selector.Reference, Bindings: selector.Bindings}) {
		return c.LoadBalancer(ctx, selector.Reference, freshness)
	}
	matches, err := c.Matching(ctx, selector, freshness)
	switch {
	case err != nil:
		return LoadBalancer{}, err
	case len(matches) == 1:
		return c.WithListeners(ctx, matches[0], freshness)
	case freshness == snapshot.Shared:
		return c.Find(ctx, selector, snapshot.Fresh)
	case len(matches) == 0:
		return LoadBalancer{}, c.noMatch(ctx, selector)
	}
	return LoadBalancer{}, ambiguous(selector, matches)
}

// Matching lists the load balancers that match, without their listeners.
func (c *Client) Matching(ctx context.Context, selector Selector, freshness snapshot.Freshness) ([]LoadBalancer, error) {
	all, err := c.NetworkLoadBalancers(ctx, freshness)
	if err != nil {
		return nil, err
	}
	matches := slices.DeleteFunc(slices.Clone(all), func(lb LoadBalancer) bool { return !selector.admits(lb) })
	if len(matches) == 0 && selector.Bindings && !selector.Service.IsZero() {
		if matches, err = c.boundTo(ctx, selector.Service, all, freshness); err != nil {
			return nil, err
		}
	}
	if !selector.Address.IsValid() {
		return matches, nil
	}
	return c.holding(ctx, matches, selector.Address, freshness)
}

func (s Selector) admits(lb LoadBalancer) bool {
	origin := lb.Origin()
	return (s.Reference.String() == "" || s.Reference.Matches(lb)) &&
		(s.Name == "" || strings.EqualFold(s.Name, lb.Name)) &&
		(s.Cluster == "" || s.Cluster == origin.Cluster) &&
		(s.Service.IsZero() || s.Service == origin.Service)
}

func (c *Client) boundTo(ctx context.Context, name workload.Name, all []LoadBalancer, freshness snapshot.Freshness) ([]LoadBalancer, error) {
	groups, err := c.BindingGroups(ctx, freshness)
	return slices.DeleteFunc(slices.Clone(all), func(lb LoadBalancer) bool {
		return !slices.ContainsFunc(groups, func(group TargetGroup) bool {
			return group.BoundService() == name && slices.Contains(group.LoadBalancers, lb.ARN)
		})
	}), err
}

// holding keeps the load balancers that have the address, whether fixed or chosen by AWS.
func (c *Client) holding(ctx context.Context, candidates []LoadBalancer, addr netip.Addr, freshness snapshot.Freshness) ([]LoadBalancer, error) {
	interfaces, err := c.LoadBalancerInterfaces(ctx, freshness)
	return slices.DeleteFunc(candidates, func(lb LoadBalancer) bool {
		return !slices.Contains(lb.zonesWith(interfaces).Addresses(), addr)
	}), err
}

// noMatch points to a namesake in another cluster, since a mistyped cluster name is the usual cause.
func (c *Client) noMatch(ctx context.Context, selector Selector) error {
	if selector.Cluster != "" && !selector.Service.IsZero() {
		if others, err := c.Matching(ctx, Selector{Service: selector.Service}, snapshot.Shared); err == nil && len(others) > 0 {
			return notFound("Load balancer not found",
				fmt.Sprintf("This account has no Network Load Balancer %s in %s, but it has %s.", selector, c.Region(), others[0].Describe()),
				"Check the cluster name.")
		}
	}
	return c.noLoadBalancer(selector.String())
}

func ambiguous(selector Selector, matches []LoadBalancer) error {
	lines := make([]string, len(matches))
	for i, lb := range matches {
		lines[i] = fmt.Sprintf("\n  - %s: %s", lb.Describe(), lb.ARN)
	}
	return &refusal.Error{
		Summary: "More than one load balancer matches",
		Detail:  fmt.Sprintf("There are %d Network Load Balancers %s:%s", len(matches), selector, strings.Join(lines, "")),
		Cure: "If they are of different clusters, name the cluster. If one was left behind by a deleted Service, " +
			"lbfrontend_orphan_sweep removes it.",
		Cause: ErrAmbiguous,
	}
}

// Describe names the load balancer and who holds it, as it reads in a sentence.
func (lb LoadBalancer) Describe() string {
	if origin := lb.Origin(); !origin.IsZero() {
		return fmt.Sprintf("load balancer %q (held by %s for %s)", lb.Name, origin.Controller, origin)
	}
	return fmt.Sprintf("load balancer %q", lb.Name)
}

// ServiceFrontend returns the load balancer of a Service that was read from the
// cluster, with every address that it answers on. The Service's status has only a
// hostname, so that is what is looked up; without one the result is ErrNotFound.
func (c *Client) ServiceFrontend(ctx context.Context, svc workload.Service, freshness snapshot.Freshness) (LoadBalancer, []netip.Addr, error) {
	if len(svc.Hostnames) == 0 {
		return LoadBalancer{}, nil, notFound("Service has no load balancer",
			fmt.Sprintf("The status of Service %s names no load balancer yet.", svc.Name), "")
	}
	all, err := c.NetworkLoadBalancers(ctx, freshness)
	if err != nil {
		return LoadBalancer{}, nil, err
	}
	for _, lb := range all {
		if lb.serves(svc) {
			zones, err := c.ServedZones(ctx, lb, freshness)
			return lb, zones.Addresses(), err
		}
	}
	if freshness == snapshot.Shared {
		return c.ServiceFrontend(ctx, svc, snapshot.Fresh)
	}
	return LoadBalancer{}, nil, notFound("Load balancer not found",
		fmt.Sprintf("Service %s is served by %s, which is no Network Load Balancer of this account in %s.", svc.Name, svc.Hostnames[0], c.Region()),
		"Check the provider's account and region. A Classic Load Balancer has no fixed addresses.")
}

// serves says whether the Service's status names the load balancer. One controller lower-cases the name.
func (lb LoadBalancer) serves(svc workload.Service) bool {
	return slices.ContainsFunc(svc.Hostnames, func(host string) bool { return strings.EqualFold(host, lb.DNSName) })
}
