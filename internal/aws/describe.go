package aws

import (
	"cmp"
	"context"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
)

// The limits of Elastic Load Balancing.
const (
	pageSize     = 400
	tagBatchSize = 20
)

// pager is what the SDK's paginators have in common.
type pager[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Page, error)
}

// collect reads every page and decodes its items.
func collect[Page, Options, Item, Value any](
	ctx context.Context, pages pager[Page, Options], items func(Page) []Item, decode func(Item) Value,
) ([]Value, error) {
	var all []Value
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, explain(err)
		}
		for _, item := range items(page) {
			all = append(all, decode(item))
		}
	}
	return all, nil
}

// describeLoadBalancers returns load balancers of every type, without tags or listeners.
func (c *Client) describeLoadBalancers(ctx context.Context, input *elb.DescribeLoadBalancersInput) ([]LoadBalancer, error) {
	return collect(ctx, elb.NewDescribeLoadBalancersPaginator(c.elb, input),
		func(page *elb.DescribeLoadBalancersOutput) []elbtypes.LoadBalancer { return page.LoadBalancers },
		decodeLoadBalancer)
}

// AllLoadBalancers lists the region's load balancers of every type but Classic, without tags or listeners.
func (c *Client) AllLoadBalancers(ctx context.Context) ([]LoadBalancer, error) {
	all, err := c.describeLoadBalancers(ctx, &elb.DescribeLoadBalancersInput{PageSize: sdk.Int32(pageSize)})
	return distinct(all, LoadBalancer.ID), err
}

// describeListeners returns a load balancer's listeners by ascending port.
func (c *Client) describeListeners(ctx context.Context, arn ARN) ([]Listener, error) {
	input := &elb.DescribeListenersInput{LoadBalancerArn: arn.pointer(), PageSize: sdk.Int32(pageSize)}
	listeners, err := collect(ctx, elb.NewDescribeListenersPaginator(c.elb, input),
		func(page *elb.DescribeListenersOutput) []elbtypes.Listener { return page.Listeners },
		decodeListener)
	slices.SortFunc(listeners, func(a, b Listener) int { return cmp.Compare(a.Port, b.Port) })
	return listeners, err
}

// describeTargetGroups returns target groups without their tags.
func (c *Client) describeTargetGroups(ctx context.Context, input *elb.DescribeTargetGroupsInput) ([]TargetGroup, error) {
	return collect(ctx, elb.NewDescribeTargetGroupsPaginator(c.elb, input),
		func(page *elb.DescribeTargetGroupsOutput) []elbtypes.TargetGroup { return page.TargetGroups },
		decodeTargetGroup)
}

// describeTags returns the tags of each object that still exists.
func (c *Client) describeTags(ctx context.Context, arns []ARN) (map[ARN]Tags, error) {
	tags := make(map[ARN]Tags, len(arns))
	return tags, inTagBatches(arns, func(batch []ARN) error {
		input := &elb.DescribeTagsInput{}
		for _, arn := range batch {
			input.ResourceArns = append(input.ResourceArns, string(arn))
		}
		output, err := c.elb.DescribeTags(ctx, input)
		if err != nil {
			return err
		}
		for _, description := range output.TagDescriptions {
			found := make(Tags, len(description.Tags))
			for _, tag := range description.Tags {
				found[sdk.ToString(tag.Key)] = sdk.ToString(tag.Value)
			}
			tags[ARN(sdk.ToString(description.ResourceArn))] = found
		}
		return nil
	})
}

// inTagBatches reads tags for as many objects at a time as AWS allows. One object that has vanished fails
// its whole batch, and the error does not reliably say which, so such a batch is halved until it stands alone.
func inTagBatches[T any](objects []T, read func([]T) error) error {
	batches := slices.Collect(slices.Chunk(objects, tagBatchSize))
	for len(batches) > 0 {
		batch := batches[0]
		batches = batches[1:]
		switch err := read(batch); {
		case isGone(err) && len(batch) > 1:
			batches = append(batches, batch[:len(batch)/2], batch[len(batch)/2:])
		case err != nil && !isGone(err):
			return explain(err)
		}
	}
	return nil
}

// withTags fills in the objects' tags, and drops those that vanished after they were listed.
func withTags[T any](ctx context.Context, c *Client, objects []T, fields func(*T) (ARN, *Tags)) ([]T, error) {
	arns := make([]ARN, len(objects))
	for i := range objects {
		arns[i], _ = fields(&objects[i])
	}
	tags, err := c.describeTags(ctx, arns)
	if err != nil {
		return nil, err
	}
	var tagged []T
	for _, object := range objects {
		arn, field := fields(&object)
		if found, exists := tags[arn]; exists {
			*field = found
			tagged = append(tagged, object)
		}
	}
	return tagged, nil
}

func loadBalancerTags(lb *LoadBalancer) (ARN, *Tags) { return lb.ARN, &lb.Tags }

func targetGroupTags(group *TargetGroup) (ARN, *Tags) { return group.ARN, &group.Tags }

func (a ARN) pointer() *string { return sdk.String(string(a)) }
