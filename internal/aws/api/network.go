package api

import (
	"cmp"
	"context"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
)

// filterBatchSize is the most values that EC2 takes in the filters of one request.
const filterBatchSize = 200

// DescribeSubnets returns the subnets in the order in which EC2 gives them.
func (c *Client) DescribeSubnets(ctx context.Context, input *ec2.DescribeSubnetsInput) ([]model.Subnet, error) {
	return collect(ctx, ec2.NewDescribeSubnetsPaginator(c.ec2, input),
		func(page *ec2.DescribeSubnetsOutput) []ec2types.Subnet { return page.Subnets },
		decodeSubnet)
}

// describeElasticIPs returns all of the region's Elastic IPs. The call has no pages.
func (c *Client) describeElasticIPs(ctx context.Context) ([]model.ElasticIP, error) {
	output, err := c.ec2.describeAddresses(ctx, &ec2.DescribeAddressesInput{})
	if err != nil {
		return nil, Explain(err)
	}
	all := make([]model.ElasticIP, len(output.Addresses))
	for i, in := range output.Addresses {
		all[i] = model.ElasticIP{
			AllocationID: sdk.ToString(in.AllocationId),
			Address:      reportedAddress(in.PublicIp),
			Associated:   cmp.Or(sdk.ToString(in.AssociationId), sdk.ToString(in.NetworkInterfaceId)) != "",
			InterfaceID:  sdk.ToString(in.NetworkInterfaceId),
			InstanceID:   sdk.ToString(in.InstanceId),
		}
	}
	return all, nil
}

// DescribeInterfaces returns the interfaces that have any of the values for a
// filter. Unlike a list of IDs, a filter does not fail on one that has vanished.
func (c *Client) DescribeInterfaces(ctx context.Context, filter string, values ...string) ([]model.Interface, error) {
	return c.interfacesWhere(ctx, nil, filter, values)
}

// InterfacesIn is describeInterfaces for one VPC.
func (c *Client) InterfacesIn(ctx context.Context, vpcID, filter string, values ...string) ([]model.Interface, error) {
	return c.interfacesWhere(ctx, []ec2types.Filter{filterOf("vpc-id", vpcID)}, filter, values)
}

func (c *Client) interfacesWhere(ctx context.Context, also []ec2types.Filter, filter string, values []string) ([]model.Interface, error) {
	var all []model.Interface
	for batch := range slices.Chunk(values, filterBatchSize-len(also)) {
		input := &ec2.DescribeNetworkInterfacesInput{
			Filters: append(slices.Clone(also), filterOf(filter, batch...)), MaxResults: sdk.Int32(ec2PageSize), IncludeManagedResources: alsoManaged,
		}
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
	return distinct(all, func(nic model.Interface) string { return nic.ID }), nil
}

func filterOf(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}

// DescribeSecurityGroups reads the security groups of a VPC.
func (c *Client) DescribeSecurityGroups(ctx context.Context, vpcID string) ([]model.SecurityGroup, error) {
	input := &ec2.DescribeSecurityGroupsInput{Filters: []ec2types.Filter{filterOf("vpc-id", vpcID)}, MaxResults: sdk.Int32(ec2PageSize)}
	groups, err := collect(ctx, ec2.NewDescribeSecurityGroupsPaginator(c.ec2, input),
		func(page *ec2.DescribeSecurityGroupsOutput) []ec2types.SecurityGroup { return page.SecurityGroups },
		decodeSecurityGroup)
	return distinct(groups, func(g model.SecurityGroup) string { return g.ID }), err
}

// MissingSecurityGroups returns those of the IDs that the VPC has no security group for.
func (c *Client) MissingSecurityGroups(ctx context.Context, vpcID string, ids []string) ([]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	groups, err := c.DescribeSecurityGroups(ctx, vpcID)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		return slices.ContainsFunc(groups, func(group model.SecurityGroup) bool { return group.ID == id })
	}), nil
}
