package aws

import (
	"cmp"
	"context"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	classictypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
)

// typeClassic stands for a Classic Load Balancer, which has a name and no ARN.
const typeClassic elbtypes.LoadBalancerTypeEnum = "classic"

// interfacePrefix starts the description of every load balancer's network interfaces.
const interfacePrefix = "ELB "

// ID is the ARN, or the name of a Classic Load Balancer.
func (lb LoadBalancer) ID() string { return cmp.Or(string(lb.ARN), lb.Name) }

// interfaceDescription is what EC2 calls the network interfaces of a load balancer of any type.
func (lb LoadBalancer) interfaceDescription() string {
	if lb.Type == typeClassic {
		return interfacePrefix + lb.Name
	}
	return lb.ARN.InterfaceDescription()
}

// describeClassics returns a VPC's Classic Load Balancers, or the named ones, with tags and listeners.
func (c *Client) describeClassics(ctx context.Context, vpcID string, names ...string) ([]LoadBalancer, error) {
	input := &classic.DescribeLoadBalancersInput{LoadBalancerNames: names}
	if len(names) == 0 {
		input.PageSize = sdk.Int32(pageSize)
	}
	all, err := collect(ctx, classic.NewDescribeLoadBalancersPaginator(c.classic, input),
		func(page *classic.DescribeLoadBalancersOutput) []classictypes.LoadBalancerDescription {
			return page.LoadBalancerDescriptions
		},
		decodeClassic)
	if err != nil {
		return nil, err
	}
	var tagged []LoadBalancer
	err = inTagBatches(inVPC(all, vpcID), func(batch []LoadBalancer) error {
		found, err := c.withClassicTags(ctx, batch)
		tagged = append(tagged, found...)
		return err
	})
	return tagged, err
}

func (c *Client) withClassicTags(ctx context.Context, batch []LoadBalancer) ([]LoadBalancer, error) {
	input := &classic.DescribeTagsInput{}
	for _, lb := range batch {
		input.LoadBalancerNames = append(input.LoadBalancerNames, lb.Name)
	}
	output, err := c.classic.DescribeTags(ctx, input)
	if err != nil {
		return nil, err
	}
	for _, description := range output.TagDescriptions {
		if at := slices.Index(input.LoadBalancerNames, sdk.ToString(description.LoadBalancerName)); at >= 0 {
			for _, tag := range description.Tags {
				batch[at].Tags[sdk.ToString(tag.Key)] = sdk.ToString(tag.Value)
			}
		}
	}
	return batch, nil
}

func decodeClassic(in classictypes.LoadBalancerDescription) LoadBalancer {
	lb := LoadBalancer{
		Name: sdk.ToString(in.LoadBalancerName), Type: typeClassic, Scheme: Scheme(sdk.ToString(in.Scheme)),
		DNSName: sdk.ToString(in.DNSName), VPCID: sdk.ToString(in.VPCId), SecurityGroups: in.SecurityGroups,
		Zones: Zones{}, Tags: Tags{},
	}
	for _, id := range in.Subnets {
		lb.Zones[id] = Zone{SubnetID: id}
	}
	for _, description := range in.ListenerDescriptions {
		if listener := description.Listener; listener != nil {
			lb.Listeners = append(lb.Listeners, Listener{Port: listener.LoadBalancerPort, Protocol: Protocol(sdk.ToString(listener.Protocol))})
		}
	}
	return lb
}
