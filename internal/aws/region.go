package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"golang.org/x/sync/errgroup"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// wholeRegion is the key of a snapshot that has no parts.
type wholeRegion struct{}

// snapshots are the reads that the resources of one run share. Listeners cost a
// request for each load balancer; everything else is read once, when first needed.
type snapshots struct {
	networkLBs    *snapshot.Cache[wholeRegion, []LoadBalancer]
	listeners     *snapshot.Cache[ARN, []Listener]
	bindingGroups *snapshot.Cache[wholeRegion, []TargetGroup]
	lbInterfaces  *snapshot.Cache[wholeRegion, []Interface]
	elasticIPs    *snapshot.Cache[wholeRegion, []ElasticIP]
	subnetLists   *snapshot.Cache[string, []Subnet]
}

func newSnapshots(c *Client) snapshots {
	return snapshots{
		networkLBs:    regionCache(c.readNetworkLBs),
		listeners:     snapshot.New(c.describeListeners),
		bindingGroups: regionCache(c.readBindingGroups),
		lbInterfaces:  regionCache(c.readLBInterfaces),
		elasticIPs:    regionCache(c.describeElasticIPs),
		subnetLists:   snapshot.New(c.readSubnets),
	}
}

func regionCache[V any](read func(context.Context) (V, error)) *snapshot.Cache[wholeRegion, V] {
	return snapshot.New(func(ctx context.Context, _ wholeRegion) (V, error) { return read(ctx) })
}

func (c *Client) readNetworkLBs(ctx context.Context) ([]LoadBalancer, error) {
	all, err := c.AllLoadBalancers(ctx)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(lb LoadBalancer) bool { return !lb.IsNetwork() })

	return withTags(ctx, c, all, loadBalancerTags)
}

func (c *Client) readBindingGroups(ctx context.Context) ([]TargetGroup, error) {
	all, err := c.describeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{PageSize: sdk.Int32(pageSize)})
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(group TargetGroup) bool { return !strings.HasPrefix(group.Name, ownPrefix) })
	return withTags(ctx, c, all, targetGroupTags)
}

func (c *Client) readLBInterfaces(ctx context.Context) ([]Interface, error) {
	all, err := c.NetworkLoadBalancers(ctx, snapshot.Shared)
	if err != nil {
		return nil, err
	}
	var descriptions []string
	for _, lb := range all {
		if lb.hasChosenAddresses() {
			descriptions = append(descriptions, lb.ARN.InterfaceDescription())
		}
	}
	return c.describeInterfaces(ctx, "description", descriptions...)
}

// readSubnets asks by ID, as the cloud provider does, so that the order is the
// one it will see. Subnets that do not exist are left out.
func (c *Client) readSubnets(ctx context.Context, joinedIDs string) ([]Subnet, error) {
	ids := strings.Split(joinedIDs, ",")
	found, err := c.describeSubnets(ctx, &ec2.DescribeSubnetsInput{SubnetIds: ids})
	if hasCode(err, "InvalidSubnetID.NotFound", "InvalidSubnetID.Malformed") {
		return c.describeSubnets(ctx, &ec2.DescribeSubnetsInput{Filters: []ec2types.Filter{{Name: new("subnet-id"), Values: ids}}})
	}
	return found, err
}

func (c *Client) subnets(ctx context.Context, ids []string, freshness snapshot.Freshness) ([]Subnet, error) {
	if len(ids) == 0 {
		return nil, nil // An empty list would ask for every subnet.
	}
	return c.subnetLists.Get(ctx, strings.Join(slices.Sorted(slices.Values(ids)), ","), freshness)
}

// NetworkLoadBalancers lists the region's Network Load Balancers by name, with
// tags and without listeners. Callers must not modify them.
func (c *Client) NetworkLoadBalancers(ctx context.Context, freshness snapshot.Freshness) ([]LoadBalancer, error) {
	return c.networkLBs.Get(ctx, wholeRegion{}, freshness)
}

// LoadBalancer returns one Network Load Balancer with its listeners, or
// ErrNotFound. Absence from a list is always confirmed by asking for the ARN.
func (c *Client) LoadBalancer(ctx context.Context, ref Reference, freshness snapshot.Freshness) (LoadBalancer, error) {
	if err := c.checkRegion(ref.String(), ref.Region); err != nil {
		return LoadBalancer{}, err
	}
	if ref.ARN == "" || freshness == snapshot.Shared {
		all, err := c.NetworkLoadBalancers(ctx, freshness)
		if err != nil {
			return LoadBalancer{}, err
		}
		if at := slices.IndexFunc(all, ref.Matches); at >= 0 {
			return c.WithListeners(ctx, all[at], freshness)
		}
	}
	switch {
	case ref.ARN != "":
		return c.readLoadBalancer(ctx, ref.ARN)
	case freshness == snapshot.Shared:
		return c.LoadBalancer(ctx, ref, snapshot.Fresh)
	}
	return LoadBalancer{}, c.noLoadBalancer(ref.String())
}

func (c *Client) checkRegion(name, region string) error {
	if region == "" || region == c.region {
		return nil
	}
	return &refusal.Error{
		Summary: "Load balancer in another region",
		Detail:  fmt.Sprintf("%s is in %s, and the provider is configured for %s.", name, region, c.region),
		Cure:    "Use a provider configuration whose aws.region is " + region + ".",
	}
}

// otherAccount explains AWS's answer about an ARN that is not the caller's, which it calls invalid.
func otherAccount(arn ARN, answer error) error {
	return &refusal.Error{
		Summary: "Load balancer in another account",
		Detail:  fmt.Sprintf("AWS refuses the ARN %s, as it does when the provider is not signed in to account %s.", arn, arn.account()),
		Cure:    "Check the ARN, and the provider's profile, assume_role and AWS_* variables.",
		Cause:   answer,
	}
}

func (c *Client) noLoadBalancer(name string) error {
	return notFound("Load balancer not found",
		fmt.Sprintf("This account has no Network Load Balancer %s in %s.", name, c.region),
		"Check the value, and the provider's account and region.")
}

// readLoadBalancer believes "not found" only when the list agrees, since a young
// load balancer is known to some of AWS's servers before others.
func (c *Client) readLoadBalancer(ctx context.Context, arn ARN) (lb LoadBalancer, err error) {
	if err := c.checkRegion(string(arn), arn.region()); err != nil {
		return LoadBalancer{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, lagTime)
	defer cancel()
	err = wait.Until(ctx, fmt.Sprintf("AWS to agree on whether load balancer %q exists", arn.Name()), func(ctx context.Context) error {
		var absence error
		if lb, absence = c.readParts(ctx, arn); !errors.Is(absence, ErrNotFound) {
			return absence
		}
		all, err := c.AllLoadBalancers(ctx)
		if slices.ContainsFunc(all, Reference{ARN: arn}.Matches) {
			return wait.Again(errors.New("it is listed, and not found by its ARN"))
		}
		return cmp.Or(err, absence)
	})
	return lb, err
}

// readParts reads the three parts of a load balancer side by side, so that all
// are one round trip old when a write is decided on them.
func (c *Client) readParts(ctx context.Context, arn ARN) (LoadBalancer, error) {
	var (
		found     []LoadBalancer
		tags      map[ARN]Tags
		listeners []Listener
		reads     errgroup.Group
	)
	reads.Go(func() (err error) {
		found, err = c.describeLoadBalancers(ctx, &elb.DescribeLoadBalancersInput{LoadBalancerArns: []string{string(arn)}})
		return err
	})
	reads.Go(func() (err error) {
		tags, err = c.describeTags(ctx, []ARN{arn})
		return err
	})
	reads.Go(func() (err error) {
		listeners, err = c.listeners.Fresh(ctx, arn)
		return err
	})
	err := reads.Wait()
	if hasCode(err, "ValidationError") {
		return LoadBalancer{}, otherAccount(arn, err)
	}
	if isGone(err) || err == nil && (len(found) == 0 || tags[arn] == nil) {
		return LoadBalancer{}, c.noLoadBalancer(string(arn))
	}
	if err != nil {
		return LoadBalancer{}, err
	}
	lb := found[0]
	lb.Tags, lb.Listeners = tags[arn], listeners
	return lb, nil
}

// unchanged is the last step before a write that other reads have led up to. It
// returns wait.Again unless the load balancer is still as the decision saw it.
func (c *Client) unchanged(ctx context.Context, seen LoadBalancer) error {
	now, err := c.readParts(ctx, seen.ARN)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	sameListener := func(a, b Listener) bool { return a.ARN == b.ARN && slices.Equal(a.TargetGroups, b.TargetGroups) }
	if err != nil || !maps.Equal(now.Zones, seen.Zones) || !maps.Equal(now.Tags, seen.Tags) ||
		!slices.Equal(now.SecurityGroups, seen.SecurityGroups) || !slices.EqualFunc(now.Listeners, seen.Listeners, sameListener) {
		return wait.Again(fmt.Errorf("somebody else is changing load balancer %q", seen.Name))
	}
	return nil
}

// WithListeners adds the listeners to a load balancer from a list. One that has
// vanished since gives ErrNotFound.
func (c *Client) WithListeners(ctx context.Context, lb LoadBalancer, freshness snapshot.Freshness) (LoadBalancer, error) {
	listeners, err := c.listeners.Get(ctx, lb.ARN, freshness)
	if isGone(err) {
		return c.readLoadBalancer(ctx, lb.ARN)
	}
	lb.Listeners = listeners
	return lb, err
}

// withBoundServices names the Service of each listener that a binding made.
func (c *Client) withBoundServices(ctx context.Context, lb LoadBalancer, freshness snapshot.Freshness) (LoadBalancer, error) {
	if !slices.ContainsFunc(lb.Listeners, func(l Listener) bool { return l.bindingGroup() != "" }) {
		return lb, nil
	}
	groups, err := c.bindingGroups.Get(ctx, wholeRegion{}, freshness)
	if err != nil {
		return LoadBalancer{}, err
	}
	bound := make(map[ARN]workload.Name, len(groups))
	for _, group := range groups {
		bound[group.ARN] = group.BoundService()
	}
	lb.Listeners = slices.Clone(lb.Listeners)
	for i, listener := range lb.Listeners {
		lb.Listeners[i].BoundService = bound[listener.bindingGroup()]
	}
	return lb, nil
}

func (lb LoadBalancer) hasChosenAddresses() bool {
	for _, zone := range lb.Zones {
		if !zone.Address().IsValid() || lb.AddressType == DualStack && !zone.IPv6.IsValid() {
			return true
		}
	}
	return false
}

// ServedZones returns the zones with the addresses that AWS chose filled in,
// which only the network interfaces show.
func (c *Client) ServedZones(ctx context.Context, lb LoadBalancer, freshness snapshot.Freshness) (Zones, error) {
	if !lb.hasChosenAddresses() {
		return lb.Zones, nil
	}
	if freshness == snapshot.Fresh {
		interfaces, err := c.interfacesOf(ctx, lb.ARN)
		return lb.zonesWith(interfaces), err
	}
	interfaces, err := c.lbInterfaces.Shared(ctx, wholeRegion{})
	return lb.zonesWith(interfaces), err
}

func (c *Client) interfacesOf(ctx context.Context, arn ARN) ([]Interface, error) {
	return c.describeInterfaces(ctx, "description", arn.InterfaceDescription())
}

func (lb LoadBalancer) zonesWith(interfaces []Interface) Zones {
	zones := maps.Clone(lb.Zones)
	for _, nic := range interfaces {
		zone, mapped := zones[nic.SubnetID]
		if !mapped || nic.Description != lb.ARN.InterfaceDescription() {
			continue
		}
		chosen := nic.served(lb.Scheme)
		zone.PublicIP, zone.PrivateIP, zone.IPv6 = cmp.Or(zone.PublicIP, chosen.PublicIP), cmp.Or(zone.PrivateIP, chosen.PrivateIP), cmp.Or(zone.IPv6, chosen.IPv6)
		zones[nic.SubnetID] = zone
	}
	return zones
}

// ElasticIPs lists the region's Elastic IPs.
func (c *Client) ElasticIPs(ctx context.Context, freshness snapshot.Freshness) ([]ElasticIP, error) {
	return c.elasticIPs.Get(ctx, wholeRegion{}, freshness)
}

// BindingGroups lists the target groups that bindings made, with their tags.
func (c *Client) BindingGroups(ctx context.Context, freshness snapshot.Freshness) ([]TargetGroup, error) {
	return c.bindingGroups.Get(ctx, wholeRegion{}, freshness)
}

// LoadBalancerInterfaces lists the interfaces of the Network Load Balancers that have an address of AWS's choice.
func (c *Client) LoadBalancerInterfaces(ctx context.Context, freshness snapshot.Freshness) ([]Interface, error) {
	return c.lbInterfaces.Get(ctx, wholeRegion{}, freshness)
}
