package aws

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// ProveCluster returns nil if the cluster that gave the census is the named one
// in that VPC, and otherwise why that cannot be shown. Only then does a Service's
// absence from the census mean that it is gone. The proof is a Service that one of
// the cluster's load balancers serves, or a Node on one of its instances.
func (c *Client) ProveCluster(
	ctx context.Context, name, vpcID string, census service.Census, nodes func(context.Context) ([]service.Node, error),
) error {
	if gap := census.Gap(); gap != nil {
		return gap
	}
	all, err := c.NetworkLoadBalancers(ctx, snapshot.Shared)
	if err != nil {
		return err
	}
	for _, lb := range all {
		if name != "" && lb.VPCID == vpcID && lb.Origin().Cluster == name && slices.ContainsFunc(census.Services(), lb.serves) {
			return nil
		}
	}

	listed, err := nodes(ctx)
	if err != nil {
		return err
	}
	ours, err := c.runsCluster(ctx, instanceIDs(listed), name, vpcID)
	if err != nil || ours {
		return err
	}
	return fmt.Errorf("none of the connected cluster's Services or Nodes shows it to be cluster %q in %s", name, vpcID)
}

// instanceIDs reads provider IDs of the form aws:///<zone>/<instance>. One batch of them is proof enough.
func instanceIDs(nodes []service.Node) []string {
	var ids []string
	for _, node := range nodes {
		id := node.ProviderID[strings.LastIndex(node.ProviderID, "/")+1:]
		if strings.HasPrefix(node.ProviderID, "aws://") && strings.HasPrefix(id, "i-") && len(ids) < filterBatchSize {
			ids = append(ids, id)
		}
	}
	return ids
}

func (c *Client) runsCluster(ctx context.Context, ids []string, name, vpcID string) (bool, error) {
	if len(ids) == 0 {
		return false, nil
	}
	namesCluster := func(tag ec2types.Tag) bool {
		switch key := sdk.ToString(tag.Key); key {
		case "aws:eks:cluster-name", "eks:cluster-name", tagAutoModeCluster, tagLegacyCluster:
			return sdk.ToString(tag.Value) == name
		default:
			return key == tagClusterPrefix+name
		}
	}
	input := &ec2.DescribeInstancesInput{Filters: []ec2types.Filter{{Name: new("instance-id"), Values: ids}}}
	verdicts, err := collect(ctx, ec2.NewDescribeInstancesPaginator(c.ec2, input),
		func(page *ec2.DescribeInstancesOutput) []ec2types.Reservation { return page.Reservations },
		func(reservation ec2types.Reservation) bool {
			return slices.ContainsFunc(reservation.Instances, func(instance ec2types.Instance) bool {
				return sdk.ToString(instance.VpcId) == vpcID && slices.ContainsFunc(instance.Tags, namesCluster)
			})
		})
	return slices.Contains(verdicts, true), err
}
