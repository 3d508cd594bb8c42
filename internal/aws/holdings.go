package aws

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"golang.org/x/sync/errgroup"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

const (
	ec2PageSize = 1000
	// interfacePrefix starts the description of every load balancer's network interfaces.
	interfacePrefix = "ELB "
)

// VPCID is the kind of a VPC's ID.
const VPCID IDKind = "vpc-"

// Scope is one cluster's share of a VPC.
type Scope struct {
	Cluster string
	VPCID   string
}

func (s Scope) String() string { return fmt.Sprintf("cluster %q in %s", s.Cluster, s.VPCID) }

func (s Scope) made(origin Origin) bool { return !origin.IsZero() && origin.Cluster == s.Cluster }

// Holdings is all that load balancing has in a VPC, whoever's it is, with the
// cluster's Services as they were just afterwards. Its methods are pure.
type Holdings struct {
	Scope Scope
	// LoadBalancers are of every type. Only Classic ones and orphans have their listeners.
	LoadBalancers []LoadBalancer
	TargetGroups  []TargetGroup
	Census        service.Census
	// Doubt says why the census proves no Service of the scope gone, and is nil if it does.
	Doubt error

	sweep ownership.Sweep
	// assumed says that Census rests on the word that the cluster is deleted.
	assumed        bool
	securityGroups []securityGroup
	// interfaces are the load balancers', by their description.
	interfaces map[string][]attachedInterface
	// The rest is read only for what may be an orphan.
	members   []attachedInterface
	protected map[ARN]bool
	bound     map[ARN]service.Name
	// bereft are the IDs of what belonged to an orphan that this run has deleted.
	bereft map[string]bool
}

// Holdings reads the scope, and judges it on the sweep's terms. Its requests grow
// with the pages of each list, and by two for each orphaned load balancer.
func (c *Client) Holdings(ctx context.Context, scope Scope, sweep ownership.Sweep, cluster Cluster) (*Holdings, error) {
	h, err := c.readVPC(ctx, scope)
	if err != nil {
		return nil, err
	}
	h.sweep = sweep
	if h.hear(ctx, cluster); h.Doubt == nil && !h.assumed {
		h.Doubt = c.prove(ctx, scope, h.LoadBalancers, h.Census, cluster.Nodes)
	}
	if h.Doubt != nil {
		return h, nil
	}
	return h, c.readClaims(ctx, h, cluster)
}

// hear lists the Services. It must come after every read of what is judged by them.
func (h *Holdings) hear(ctx context.Context, cluster Cluster) {
	read := cluster.Census(ctx, service.Name{}, snapshot.Fresh)
	h.Census, h.assumed = h.sweep.Census(read), h.sweep.Assumes(read)
	h.Doubt = h.Census.Gap()
}

func (c *Client) readVPC(ctx context.Context, scope Scope) (*Holdings, error) {
	h := &Holdings{Scope: scope, protected: map[ARN]bool{}}
	var classics []LoadBalancer
	var reads errgroup.Group
	reads.Go(func() error {
		all, err := c.describeLoadBalancers(ctx, &elb.DescribeLoadBalancersInput{PageSize: sdk.Int32(pageSize)})
		if err == nil {
			h.LoadBalancers, err = withTags(ctx, c, inVPC(all, scope.VPCID), loadBalancerTags)
		}
		return err
	})
	reads.Go(func() (err error) {
		classics, err = c.describeClassics(ctx, scope.VPCID)
		return err
	})
	reads.Go(func() error {
		return c.readTargetGroups(ctx, h, &elb.DescribeTargetGroupsInput{PageSize: sdk.Int32(pageSize)})
	})
	reads.Go(func() (err error) {
		h.securityGroups, err = c.describeSecurityGroups(ctx, scope.VPCID)
		return err
	})
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	h.LoadBalancers = append(h.LoadBalancers, classics...)

	// Interfaces outlive their load balancer, so they are read after it.
	interfaces, err := c.describeAttached(ctx, scope.VPCID, "description", interfacePrefix+"*")
	h.interfaces = map[string][]attachedInterface{}
	for _, nic := range interfaces {
		h.interfaces[nic.Description] = append(h.interfaces[nic.Description], nic)
	}
	return h, err
}

func (c *Client) readTargetGroups(ctx context.Context, h *Holdings, input *elb.DescribeTargetGroupsInput) error {
	all, err := c.describeTargetGroups(ctx, input)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(group TargetGroup) bool { return group.VPCID != h.Scope.VPCID })
	h.TargetGroups, err = withTags(ctx, c, distinct(all, func(g TargetGroup) string { return string(g.ARN) }), targetGroupTags)
	return err
}

// readClaims reads what else could need the things whose Service is gone. It drops a load balancer that has vanished.
func (c *Client) readClaims(ctx context.Context, h *Holdings, cluster Cluster) error {
	gone := h.abandoned()
	if len(gone) == 0 {
		return nil
	}
	var remaining []LoadBalancer
	for _, lb := range h.LoadBalancers {
		var err error
		if gone[lb.ID()] && lb.Type != typeClassic {
			if lb.Listeners, err = c.describeListeners(ctx, lb.ARN); err == nil {
				h.protected[lb.ARN], err = c.isProtected(ctx, lb.ARN)
			}
		}
		if err == nil {
			remaining = append(remaining, lb)
		} else if !isGone(err) {
			return err
		}
	}
	h.LoadBalancers = remaining

	var groupIDs []string
	for _, group := range h.securityGroups {
		if gone[group.id] {
			groupIDs = append(groupIDs, group.id)
		}
	}
	var err error
	h.members, err = c.describeAttached(ctx, h.Scope.VPCID, "group-id", groupIDs...)
	h.hearBindings(ctx, cluster)
	return err
}

// hearBindings asks which target groups living Services are bound to. A dead
// Service's may be: that is how its load balancer is handed on.
func (h *Holdings) hearBindings(ctx context.Context, cluster Cluster) {
	if h.Doubt != nil || h.assumed || len(h.TargetGroups) == 0 {
		return
	}
	var err error
	if h.bound, err = cluster.BoundServices(ctx); err != nil {
		h.Doubt = fmt.Errorf("a living Service may be bound to what a dead one left: %w", err)
	}
}

func (c *Client) isProtected(ctx context.Context, arn ARN) (bool, error) {
	output, err := c.elb.DescribeLoadBalancerAttributes(ctx, &elb.DescribeLoadBalancerAttributesInput{LoadBalancerArn: arn.pointer()})
	if err != nil {
		return false, explain(err)
	}
	return slices.ContainsFunc(output.Attributes, func(attribute elbtypes.LoadBalancerAttribute) bool {
		return sdk.ToString(attribute.Key) == "deletion_protection.enabled" && sdk.ToString(attribute.Value) == "true"
	}), nil
}

func inVPC(all []LoadBalancer, vpcID string) []LoadBalancer {
	return distinct(slices.DeleteFunc(all, func(lb LoadBalancer) bool { return lb.VPCID != vpcID }), LoadBalancer.ID)
}

// distinct sorts a list that was read in pages, which repeat an item if they shift under a create or a delete.
func distinct[T any](items []T, id func(T) string) []T {
	slices.SortFunc(items, func(a, b T) int { return strings.Compare(id(a), id(b)) })
	return slices.CompactFunc(items, func(a, b T) bool { return id(a) == id(b) })
}

// Addresses returns those that the load balancer answers on, whether fixed or chosen by AWS.
func (h *Holdings) Addresses(lb LoadBalancer) []netip.Addr {
	addresses := lb.Zones.Addresses()
	for _, nic := range h.interfaces[lb.interfaceDescription()] {
		if _, mapped := lb.Zones[nic.SubnetID]; !mapped {
			continue
		}
		addresses = append(addresses, nic.IPv6...)
		if lb.Scheme == Internal {
			addresses = append(addresses, nic.Private[:min(1, len(nic.Private))]...)
		} else if nic.PublicIP.IsValid() {
			addresses = append(addresses, nic.PublicIP)
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses)
}

// Entry describes the load balancer itself, with the verdict of the built-in rules.
// A loan that has no listener yet is still Terraform's.
func (h *Holdings) Entry(lb LoadBalancer) ownership.Entry {
	entry := lb.Entries(h.Census)[0]
	entry.Addresses = h.Addresses(lb)
	return entry
}

// RequestedAddresses returns the Elastic IPs, by allocation ID, and the other
// addresses that a Service's annotations ask for.
func RequestedAddresses(svc service.Service) []string {
	requested := listAnnotation(svc, annotationAllocations)
	for _, text := range slices.Concat(listAnnotation(svc, annotationPrivateIPs), listAnnotation(svc, annotationIPv6)) {
		if addr, err := address.Parse(text); err == nil {
			text = addr.String()
		}
		requested = append(requested, text)
	}
	return requested
}

// FixedAddresses returns the addresses that the load balancer was given, spelled as RequestedAddresses spells them.
func (lb LoadBalancer) FixedAddresses() []string {
	var fixed []string
	for _, zone := range lb.Zones.Sorted() {
		if zone.AllocationID != "" {
			fixed = append(fixed, zone.AllocationID)
		}
		for _, addr := range []netip.Addr{zone.PrivateIP, zone.IPv6} {
			if addr.IsValid() {
				fixed = append(fixed, addr.String())
			}
		}
	}
	return fixed
}
