package aws

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// filterBatchSize is the most values that EC2 takes in the filters of one request.
const filterBatchSize = 200

// Subnet is a subnet of a VPC.
type Subnet struct {
	ID    string
	VPCID string
	// Zone is the Availability Zone.
	Zone string
	IPv4 netip.Prefix
	IPv6 []netip.Prefix
}

// ElasticIP is a public address that the account holds.
type ElasticIP struct {
	AllocationID string
	Address      netip.Addr
	// Associated is true while anything uses the address, also a deleted load
	// balancer whose interfaces AWS has yet to remove.
	Associated  bool
	InterfaceID string
	InstanceID  string
}

// Interface is a network interface.
type Interface struct {
	ID          string
	Description string
	SubnetID    string
	InstanceID  string
	PublicIP    netip.Addr
	// Private holds the private IPv4 addresses, the primary one first.
	Private []netip.Addr
	IPv6    []netip.Addr
	// SecurityGroups are by ID.
	SecurityGroups []string
}

// Contains says whether the address lies in one of the subnet's ranges.
func (s Subnet) Contains(addr netip.Addr) bool {
	return s.IPv4.Contains(addr) || slices.ContainsFunc(s.IPv6, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// served returns the addresses at which clients reach a load balancer of that scheme through the interface.
func (i Interface) served(scheme Scheme) Zone {
	var zone Zone
	if scheme != Internal {
		zone.PublicIP = i.PublicIP
	} else if len(i.Private) > 0 {
		zone.PrivateIP = i.Private[0]
	}
	if len(i.IPv6) > 0 {
		zone.IPv6 = i.IPv6[0]
	}
	return zone
}

// loadBalancerName is the name of the Network Load Balancer that the interface belongs to, or "".
func (i Interface) loadBalancerName() string {
	rest, ok := strings.CutPrefix(i.Description, "ELB net/")
	if !ok {
		return ""
	}
	name, _, _ := strings.Cut(rest, "/")
	return name
}

// String names the interface and whatever it belongs to.
func (i Interface) String() string {
	switch {
	case i.loadBalancerName() != "":
		return fmt.Sprintf("load balancer %q (network interface %s)", i.loadBalancerName(), i.ID)
	case i.InstanceID != "":
		return fmt.Sprintf("instance %s (network interface %s)", i.InstanceID, i.ID)
	case i.Description != "":
		return fmt.Sprintf("network interface %s (%q)", i.ID, i.Description)
	}
	return "network interface " + i.ID
}

// describeSubnets returns the subnets in the order in which EC2 gives them.
func (c *Client) describeSubnets(ctx context.Context, input *ec2.DescribeSubnetsInput) ([]Subnet, error) {
	return collect(ctx, ec2.NewDescribeSubnetsPaginator(c.ec2, input),
		func(page *ec2.DescribeSubnetsOutput) []ec2types.Subnet { return page.Subnets },
		decodeSubnet)
}

// describeElasticIPs returns all of the region's Elastic IPs. The call has no pages.
func (c *Client) describeElasticIPs(ctx context.Context) ([]ElasticIP, error) {
	output, err := c.ec2.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{})
	if err != nil {
		return nil, explain(err)
	}
	all := make([]ElasticIP, len(output.Addresses))
	for i, in := range output.Addresses {
		all[i] = ElasticIP{
			AllocationID: sdk.ToString(in.AllocationId),
			Address:      reportedAddress(in.PublicIp),
			Associated:   cmp.Or(sdk.ToString(in.AssociationId), sdk.ToString(in.NetworkInterfaceId)) != "",
			InterfaceID:  sdk.ToString(in.NetworkInterfaceId),
			InstanceID:   sdk.ToString(in.InstanceId),
		}
	}
	return all, nil
}

// describeInterfaces returns the interfaces that have any of the values for a
// filter. Unlike a list of IDs, a filter does not fail on one that has vanished.
func (c *Client) describeInterfaces(ctx context.Context, filter string, values ...string) ([]Interface, error) {
	return c.interfacesWhere(ctx, nil, filter, values)
}

// InterfacesIn is describeInterfaces for one VPC.
func (c *Client) InterfacesIn(ctx context.Context, vpcID, filter string, values ...string) ([]Interface, error) {
	return c.interfacesWhere(ctx, []ec2types.Filter{filterOf("vpc-id", vpcID)}, filter, values)
}

func (c *Client) interfacesWhere(ctx context.Context, also []ec2types.Filter, filter string, values []string) ([]Interface, error) {
	var all []Interface
	for batch := range slices.Chunk(values, filterBatchSize-len(also)) {
		input := &ec2.DescribeNetworkInterfacesInput{Filters: append(slices.Clone(also), filterOf(filter, batch...)), MaxResults: sdk.Int32(ec2PageSize)}
		found, err := collect(ctx, ec2.NewDescribeNetworkInterfacesPaginator(c.ec2, input),
			func(page *ec2.DescribeNetworkInterfacesOutput) []ec2types.NetworkInterface {
				return page.NetworkInterfaces
			},
			decodeInterface)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return distinct(all, func(nic Interface) string { return nic.ID }), nil
}

func decodeSubnet(in ec2types.Subnet) Subnet {
	subnet := Subnet{ID: sdk.ToString(in.SubnetId), VPCID: sdk.ToString(in.VpcId), Zone: sdk.ToString(in.AvailabilityZone)}
	subnet.IPv4, _ = netip.ParsePrefix(sdk.ToString(in.CidrBlock)) // An IPv6-only subnet has none.
	for _, association := range in.Ipv6CidrBlockAssociationSet {
		state := association.Ipv6CidrBlockState
		if state != nil && state.State != ec2types.SubnetCidrBlockStateCodeAssociated {
			continue
		}
		if prefix, err := netip.ParsePrefix(sdk.ToString(association.Ipv6CidrBlock)); err == nil {
			subnet.IPv6 = append(subnet.IPv6, prefix)
		}
	}
	return subnet
}

func decodeInterface(in ec2types.NetworkInterface) Interface {
	out := Interface{
		ID:          sdk.ToString(in.NetworkInterfaceId),
		Description: sdk.ToString(in.Description),
		SubnetID:    sdk.ToString(in.SubnetId),
	}
	for _, group := range in.Groups {
		out.SecurityGroups = append(out.SecurityGroups, sdk.ToString(group.GroupId))
	}
	if in.Attachment != nil {
		out.InstanceID = sdk.ToString(in.Attachment.InstanceId)
	}
	if in.Association != nil {
		out.PublicIP = reportedAddress(in.Association.PublicIp)
	}
	if primary := reportedAddress(in.PrivateIpAddress); primary.IsValid() {
		out.Private = append(out.Private, primary)
	}
	for _, entry := range in.PrivateIpAddresses {
		if addr := reportedAddress(entry.PrivateIpAddress); addr.IsValid() && !slices.Contains(out.Private, addr) {
			out.Private = append(out.Private, addr)
		}
	}
	for _, entry := range in.Ipv6Addresses {
		if addr := reportedAddress(entry.Ipv6Address); addr.IsValid() {
			out.IPv6 = append(out.IPv6, addr)
		}
	}
	return out
}
