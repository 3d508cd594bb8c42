package api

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

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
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
	networkLBs    *snapshot.Cache[wholeRegion, []model.LoadBalancer]
	withALBs      *snapshot.Cache[wholeRegion, []model.LoadBalancer]
	listeners     *snapshot.Cache[model.ARN, []model.Listener]
	bindingGroups *snapshot.Cache[wholeRegion, []model.TargetGroup]
	lbInterfaces  *snapshot.Cache[wholeRegion, []model.Interface]
	elasticIPs    *snapshot.Cache[wholeRegion, []model.ElasticIP]
	subnetLists   *snapshot.Cache[string, []model.Subnet]
}

func newSnapshots(client *Client) snapshots {
	return snapshots{
		networkLBs:    regionCache("listing the Network Load Balancers", client.readNetworkLBs),
		withALBs:      regionCache("listing the load balancers", client.readWithALBs),
		listeners:     snapshot.New(snapshot.ForKey[model.ARN]("listing the listeners of"), client.DescribeListeners),
		bindingGroups: regionCache("listing the target groups", client.readBindingGroups),
		lbInterfaces:  regionCache("listing the load balancers' network interfaces", client.readLBInterfaces),
		elasticIPs:    regionCache("listing the Elastic IPs", client.describeElasticIPs),
		subnetLists:   snapshot.New(snapshot.ForKey[string]("reading the subnets"), client.readSubnets),
	}
}

func regionCache[V any](what string, read func(context.Context) (V, error)) *snapshot.Cache[wholeRegion, V] {
	return snapshot.New(snapshot.Always[wholeRegion](what), func(ctx context.Context, _ wholeRegion) (V, error) { return read(ctx) })
}

func (c *Client) readNetworkLBs(ctx context.Context) ([]model.LoadBalancer, error) {
	all, err := c.AllLoadBalancers(ctx)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(lb model.LoadBalancer) bool { return !lb.IsNetwork() })

	return withTags(ctx, c, all, loadBalancerTags)
}

func (c *Client) readWithALBs(ctx context.Context) ([]model.LoadBalancer, error) {
	all, err := c.AllLoadBalancers(ctx)
	if err != nil {
		return nil, err
	}
	return withTags(ctx, c, all, loadBalancerTags)
}

func (c *Client) readBindingGroups(ctx context.Context) ([]model.TargetGroup, error) {
	all, err := c.describeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{PageSize: sdk.Int32(pageSize)})
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(group model.TargetGroup) bool { return !strings.HasPrefix(group.Name, model.OwnPrefix) })
	return withTags(ctx, c, all, targetGroupTags)
}

func (c *Client) readLBInterfaces(ctx context.Context) ([]model.Interface, error) {
	all, err := c.NetworkLoadBalancers(ctx, snapshot.Shared)
	if err != nil {
		return nil, err
	}
	var descriptions []string
	for _, lb := range all {
		if lb.HasChosenAddresses() {
			descriptions = append(descriptions, lb.ARN.InterfaceDescription())
		}
	}
	return c.DescribeInterfaces(ctx, "description", descriptions...)
}

// readSubnets asks by ID, as the cloud provider does, so that the order is the
// one it will see. Subnets that do not exist are left out.
func (c *Client) readSubnets(ctx context.Context, joinedIDs string) ([]model.Subnet, error) {
	ids := strings.Split(joinedIDs, ",")
	found, err := c.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{SubnetIds: ids})
	if HasCode(err, "InvalidSubnetID.NotFound", "InvalidSubnetID.Malformed") {
		return c.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{Filters: []ec2types.Filter{{Name: new("subnet-id"), Values: ids}}})
	}
	return found, err
}

// Subnets reads the subnets that have these IDs.
func (c *Client) Subnets(ctx context.Context, ids []string, freshness snapshot.Freshness) ([]model.Subnet, error) {
	if len(ids) == 0 {
		return nil, nil // An empty list would ask for every subnet.
	}
	return c.subnetLists.Get(ctx, strings.Join(slices.Sorted(slices.Values(ids)), ","), freshness)
}

// NetworkLoadBalancers lists the region's Network Load Balancers by name, with
// tags and without listeners. Callers must not modify them.
func (c *Client) NetworkLoadBalancers(ctx context.Context, freshness snapshot.Freshness) ([]model.LoadBalancer, error) {
	return c.networkLBs.Get(ctx, wholeRegion{}, freshness)
}

// LoadBalancersOfAnyType is NetworkLoadBalancers with the Application Load Balancers too.
func (c *Client) LoadBalancersOfAnyType(ctx context.Context, freshness snapshot.Freshness) ([]model.LoadBalancer, error) {
	return c.withALBs.Get(ctx, wholeRegion{}, freshness)
}

// LoadBalancer returns one Network Load Balancer with its listeners, or
// ErrNotFound. Absence from a list is always confirmed by asking for the ARN.
func (c *Client) LoadBalancer(ctx context.Context, ref model.Reference, freshness snapshot.Freshness) (model.LoadBalancer, error) {
	if err := c.checkRegion(ref.String(), ref.Region); err != nil {
		return model.LoadBalancer{}, err
	}
	if ref.ARN == "" || freshness == snapshot.Shared {
		all, err := c.NetworkLoadBalancers(ctx, freshness)
		if err != nil {
			return model.LoadBalancer{}, err
		}
		if at := slices.IndexFunc(all, ref.Matches); at >= 0 {
			return c.WithListeners(ctx, all[at], freshness)
		}
	}
	switch {
	case ref.ARN != "":
		return c.ReadLoadBalancer(ctx, ref.ARN)
	case freshness == snapshot.Shared:
		return c.LoadBalancer(ctx, ref, snapshot.Fresh)
	}
	return model.LoadBalancer{}, c.NoLoadBalancer(ref.String())
}

func (c *Client) checkRegion(name, region string) error {
	if region == "" || region == c.region {
		return nil
	}
	return &refusal.Error{
		Summary: "Load balancer in another region",
		Detail:  fmt.Sprintf("Load balancer %s is in %s, but the provider is configured for %s.", name, region, c.region),
		Cure:    "Use a provider configuration whose aws.region is " + region + ".",
	}
}

// otherAccount explains AWS's answer about an ARN that is not the caller's, which it calls invalid.
func otherAccount(arn model.ARN, answer error) error {
	return &refusal.Error{
		Summary: "Load balancer in another account",
		Detail:  fmt.Sprintf("AWS refuses the ARN %s. This usually means that the provider is not signed in to account %s.", arn, arn.Account()),
		Cure:    "Check the ARN, and the provider's profile, assume_role and AWS_* variables.",
		Cause:   answer,
	}
}

// NoLoadBalancer returns the ErrNotFound for a name, and says where it was looked for.
func (c *Client) NoLoadBalancer(name string) error {
	return NotFound("Load balancer not found",
		fmt.Sprintf("This account has no Network Load Balancer %s in %s.", name, c.region),
		"Check the value, and the provider's account and region.")
}

// ReadLoadBalancer accepts "not found" only when the list agrees, since a new
// load balancer is known to some of AWS's servers before others.
func (c *Client) ReadLoadBalancer(ctx context.Context, arn model.ARN) (lb model.LoadBalancer, err error) {
	if err := c.checkRegion(string(arn), arn.Region()); err != nil {
		return model.LoadBalancer{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, lagTime)
	defer cancel()
	err = wait.Until(ctx, fmt.Sprintf("AWS to agree on whether load balancer %q exists", arn.Name()), func(ctx context.Context) error {
		var absence error
		lb, absence = c.ReadParts(ctx, arn)
		if !errors.Is(absence, ErrNotFound) {
			return absence
		}
		all, err := c.AllLoadBalancers(ctx)
		if slices.ContainsFunc(all, model.Reference{ARN: arn}.Matches) {
			return wait.Again(errors.New("AWS lists it, but does not find it by its ARN"))
		}
		return cmp.Or(err, absence)
	})
	return lb, err
}

// ReadParts reads the three parts of a load balancer side by side, so that all
// are one round trip old when a write is decided on them.
func (c *Client) ReadParts(ctx context.Context, arn model.ARN) (model.LoadBalancer, error) {
	var (
		found     []model.LoadBalancer
		tags      map[model.ARN]model.Tags
		listeners []model.Listener
		reads     errgroup.Group
	)
	reads.Go(func() (err error) {
		found, err = c.describeLoadBalancers(ctx, &elb.DescribeLoadBalancersInput{LoadBalancerArns: []string{string(arn)}})
		return err
	})
	reads.Go(func() (err error) {
		tags, err = c.describeTags(ctx, []model.ARN{arn})
		return err
	})
	reads.Go(func() (err error) {
		listeners, err = c.listeners.Fresh(ctx, arn)
		return err
	})
	err := reads.Wait()
	if HasCode(err, "ValidationError") {
		return model.LoadBalancer{}, otherAccount(arn, err)
	}
	if IsGone(err) || err == nil && (len(found) == 0 || tags[arn] == nil) {
		return model.LoadBalancer{}, c.NoLoadBalancer(string(arn))
	}
	if err != nil {
		return model.LoadBalancer{}, err
	}
	lb := found[0]
	lb.Tags, lb.Listeners = tags[arn], listeners
	return lb, nil
}

// Unchanged is the last step before a write that other reads have led up to. It
// returns wait.Again unless the load balancer is still as the decision saw it.
func (c *Client) Unchanged(ctx context.Context, seen model.LoadBalancer) error {
	now, err := c.ReadParts(ctx, seen.ARN)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	sameListener := func(a, b model.Listener) bool { return a.ARN == b.ARN && slices.Equal(a.TargetGroups, b.TargetGroups) }
	same := maps.Equal(now.Zones, seen.Zones) && maps.Equal(now.Tags, seen.Tags) && now.SourceNAT == seen.SourceNAT &&
		slices.Equal(now.SecurityGroups, seen.SecurityGroups) && slices.EqualFunc(now.Listeners, seen.Listeners, sameListener)
	if err != nil || !same {
		return wait.Again(fmt.Errorf("somebody else is changing load balancer %q", seen.Name))
	}
	return nil
}

// WithListeners adds the listeners to a load balancer from a list. One that has
// vanished since gives ErrNotFound.
func (c *Client) WithListeners(ctx context.Context, lb model.LoadBalancer, freshness snapshot.Freshness) (model.LoadBalancer, error) {
	listeners, err := c.listeners.Get(ctx, lb.ARN, freshness)
	if IsGone(err) {
		return c.ReadLoadBalancer(ctx, lb.ARN)
	}
	lb.Listeners = listeners
	return lb, err
}

// WithBoundServices names the Service of each listener that a binding made.
func (c *Client) WithBoundServices(ctx context.Context, lb model.LoadBalancer, freshness snapshot.Freshness) (model.LoadBalancer, error) {
	if !slices.ContainsFunc(lb.Listeners, func(l model.Listener) bool { return l.BindingGroup() != "" }) {
		return lb, nil
	}
	groups, err := c.bindingGroups.Get(ctx, wholeRegion{}, freshness)
	if err != nil {
		return model.LoadBalancer{}, err
	}
	bound := make(map[model.ARN]workload.Name, len(groups))
	for _, group := range groups {
		bound[group.ARN] = group.BoundService()
	}
	lb.Listeners = slices.Clone(lb.Listeners)
	for i, listener := range lb.Listeners {
		lb.Listeners[i].BoundService = bound[listener.BindingGroup()]
	}
	return lb, nil
}

// ServedZones returns the zones with the addresses that AWS chose filled in,
// which only the network interfaces show.
func (c *Client) ServedZones(ctx context.Context, lb model.LoadBalancer, freshness snapshot.Freshness) (model.Zones, error) {
	if !lb.HasChosenAddresses() {
		return lb.Zones, nil
	}
	if freshness == snapshot.Fresh || !lb.IsNetwork() {
		interfaces, err := c.InterfacesOf(ctx, lb.ARN)
		return lb.ZonesWith(interfaces), err
	}
	interfaces, err := c.lbInterfaces.Shared(ctx, wholeRegion{})
	return lb.ZonesWith(interfaces), err
}

// InterfacesOf reads the network interfaces of one load balancer.
func (c *Client) InterfacesOf(ctx context.Context, arn model.ARN) ([]model.Interface, error) {
	return c.DescribeInterfaces(ctx, "description", arn.InterfaceDescription())
}

// ElasticIPs lists the region's Elastic IPs.
func (c *Client) ElasticIPs(ctx context.Context, freshness snapshot.Freshness) ([]model.ElasticIP, error) {
	return c.elasticIPs.Get(ctx, wholeRegion{}, freshness)
}

// BindingGroups lists the target groups that bindings made, with their tags.
func (c *Client) BindingGroups(ctx context.Context, freshness snapshot.Freshness) ([]model.TargetGroup, error) {
	return c.bindingGroups.Get(ctx, wholeRegion{}, freshness)
}

// LoadBalancerInterfaces lists the interfaces of the Network Load Balancers that have an address of AWS's choice.
func (c *Client) LoadBalancerInterfaces(ctx context.Context, freshness snapshot.Freshness) ([]model.Interface, error) {
	return c.lbInterfaces.Get(ctx, wholeRegion{}, freshness)
}
