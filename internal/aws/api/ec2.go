package api

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

// ec2Calls are the operations of EC2 that the provider uses. If an ec2.Client were in any interface value, even as
// a field, the linker would keep all its 800 operations. The CLI reads the whole binary before each command.
type ec2Calls struct {
	options ec2.Options

	describeAddresses          ec2Call[ec2.DescribeAddressesInput, ec2.DescribeAddressesOutput]
	describeInstances          ec2Call[ec2.DescribeInstancesInput, ec2.DescribeInstancesOutput]
	describeNetworkInterfaces  ec2Call[ec2.DescribeNetworkInterfacesInput, ec2.DescribeNetworkInterfacesOutput]
	describeSecurityGroups     ec2Call[ec2.DescribeSecurityGroupsInput, ec2.DescribeSecurityGroupsOutput]
	describeSubnets            ec2Call[ec2.DescribeSubnetsInput, ec2.DescribeSubnetsOutput]
	deleteSecurityGroup        ec2Call[ec2.DeleteSecurityGroupInput, ec2.DeleteSecurityGroupOutput]
	revokeSecurityGroupIngress ec2Call[ec2.RevokeSecurityGroupIngressInput, ec2.RevokeSecurityGroupIngressOutput]
}

type ec2Call[Input, Output any] func(context.Context, *Input, ...func(*ec2.Options)) (*Output, error)

func callsOf(client *ec2.Client) *ec2Calls {
	return &ec2Calls{
		options: client.Options(),

		describeAddresses:          client.DescribeAddresses,
		describeInstances:          client.DescribeInstances,
		describeNetworkInterfaces:  client.DescribeNetworkInterfaces,
		describeSecurityGroups:     client.DescribeSecurityGroups,
		describeSubnets:            client.DescribeSubnets,
		deleteSecurityGroup:        client.DeleteSecurityGroup,
		revokeSecurityGroupIngress: client.RevokeSecurityGroupIngress,
	}
}

// The paginators need methods.

func (c *ec2Calls) DescribeInstances(ctx context.Context, input *ec2.DescribeInstancesInput, options ...func(*ec2.Options)) (*ec2.DescribeInstancesOutput, error) {
	return c.describeInstances(ctx, input, options...)
}

func (c *ec2Calls) DescribeNetworkInterfaces(ctx context.Context, input *ec2.DescribeNetworkInterfacesInput, options ...func(*ec2.Options)) (*ec2.DescribeNetworkInterfacesOutput, error) {
	return c.describeNetworkInterfaces(ctx, input, options...)
}

func (c *ec2Calls) DescribeSecurityGroups(ctx context.Context, input *ec2.DescribeSecurityGroupsInput, options ...func(*ec2.Options)) (*ec2.DescribeSecurityGroupsOutput, error) {
	return c.describeSecurityGroups(ctx, input, options...)
}

func (c *ec2Calls) DescribeSubnets(ctx context.Context, input *ec2.DescribeSubnetsInput, options ...func(*ec2.Options)) (*ec2.DescribeSubnetsOutput, error) {
	return c.describeSubnets(ctx, input, options...)
}
