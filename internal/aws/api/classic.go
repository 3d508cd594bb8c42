package api

import (
	"context"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	classictypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
)

// DescribeClassics returns a VPC's Classic Load Balancers, or the named ones, with tags and listeners.
func (c *Client) DescribeClassics(ctx context.Context, vpcID string, names ...string) ([]model.LoadBalancer, error) {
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
	var tagged []model.LoadBalancer
	err = inTagBatches(inVPC(all, vpcID), func(batch []model.LoadBalancer) error {
		found, err := c.withClassicTags(ctx, batch)
		tagged = append(tagged, found...)
		return err
	})
	return tagged, err
}

func (c *Client) withClassicTags(ctx context.Context, batch []model.LoadBalancer) ([]model.LoadBalancer, error) {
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
