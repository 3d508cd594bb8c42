package api

import (
	"cmp"
	"context"
	"fmt"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
)

// GroupAttributes returns a target group's attributes.
func (c *Client) GroupAttributes(ctx context.Context, group model.ARN) (model.Attributes, error) {
	output, err := c.elb.DescribeTargetGroupAttributes(ctx, &elb.DescribeTargetGroupAttributesInput{TargetGroupArn: pointerTo(group)})
	if err != nil {
		return nil, Explain(err)
	}
	attributes := make(model.Attributes, len(output.Attributes))
	for _, attribute := range output.Attributes {
		attributes[sdk.ToString(attribute.Key)] = sdk.ToString(attribute.Value)
	}
	return attributes, nil
}

// Targets is how a target group's targets stand.
type Targets struct {
	// Registered leaves out those that are on their way out.
	Registered int
	Healthy    []model.Target
	// All has those on their way out too.
	All []model.Target
	// Trouble is what AWS says of one target that is not healthy, if any.
	Trouble string
}

// Targets reads a target group's targets. One that is gone has none.
func (c *Client) Targets(ctx context.Context, group model.ARN) (targets Targets, err error) {
	output, err := c.elb.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: pointerTo(group)})
	if IsGone(err) {
		return Targets{}, nil
	}
	if err != nil {
		return Targets{}, Explain(err)
	}
	for _, target := range output.TargetHealthDescriptions {
		health := cmp.Or(target.TargetHealth, &elbtypes.TargetHealth{})
		where := cmp.Or(target.Target, &elbtypes.TargetDescription{})
		registered := model.NewTarget(sdk.ToString(where.Id), sdk.ToInt32(where.Port))
		targets.All = append(targets.All, registered)
		switch health.State {
		case elbtypes.TargetHealthStateEnumDraining, elbtypes.TargetHealthStateEnumUnhealthyDraining:
			continue
		case elbtypes.TargetHealthStateEnumHealthy:
			targets.Healthy = append(targets.Healthy, registered)
		default:
			targets.Trouble = cmp.Or(sdk.ToString(health.Description), string(health.State))
		}
		targets.Registered++
	}
	return targets, nil
}

// TargetGroupsNamed reads the target group of that name, with its tags.
func (c *Client) TargetGroupsNamed(ctx context.Context, name string) ([]model.TargetGroup, error) {
	groups, err := c.describeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{Names: []string{name}})
	if err != nil {
		return nil, err
	}
	return withTags(ctx, c, groups, targetGroupTags)
}

// TargetGroup reads one target group, without its tags. If there is none, the error is ErrNotFound.
func (c *Client) TargetGroup(ctx context.Context, arn model.ARN) (model.TargetGroup, error) {
	if err := c.checkRegion(string(arn), arn.Region()); err != nil {
		return model.TargetGroup{}, err
	}
	groups, err := c.describeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{TargetGroupArns: []string{string(arn)}})
	switch {
	case IsGone(err):
		return model.TargetGroup{}, NotFound("Target group not found",
			fmt.Sprintf("This account has no target group %s.", arn), "Check the ARN, and the provider's account.")
	case err != nil:
		return model.TargetGroup{}, err
	case len(groups) != 1:
		return model.TargetGroup{}, fmt.Errorf("AWS answered with %d target groups for %s", len(groups), arn)
	}
	return groups[0], nil
}
