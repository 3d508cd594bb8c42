package aws

import (
	"context"
	"crypto/sha256"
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
// absence from the census mean that it is gone.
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
	return c.prove(ctx, Scope{Cluster: name, VPCID: vpcID}, all, census, nodes)
}

// prove takes a load balancer that is named after a live Service's UID, or a Node on
// one of the cluster's instances. A host name in a Service's status shows nothing: it
// stays there when the load balancer has moved to another cluster.
func (c *Client) prove(
	ctx context.Context, scope Scope, lbs []LoadBalancer, census service.Census, nodes func(context.Context) ([]service.Node, error),
) error {
	if scope.Cluster != "" && slices.ContainsFunc(lbs, func(lb LoadBalancer) bool {
		return lb.VPCID == scope.VPCID && scope.made(lb.Origin()) && lb.namedAfterLiveService(census)
	}) {
		return nil
	}
	listed, err := nodes(ctx)
	var homes []Scope
	if err == nil {
		homes, err = c.clustersOf(ctx, instanceIDs(listed))
	}
	switch {
	case slices.Contains(homes, scope):
		return nil
	case err != nil:
		return fmt.Errorf("none of the connected cluster's Services shows it to be %s, and its Nodes could not be placed: %w", scope, err)
	case len(homes) > 0:
		return fmt.Errorf("the connected cluster's Nodes are tagged for %s, which is not %s", homes[0], scope)
	}
	return fmt.Errorf("none of the connected cluster's Services or Nodes shows it to be %s", scope)
}

// namedAfterLiveService says whether the load balancer has the name that its present
// controller derives from the UID of a Service in the census. The AWS Load Balancer
// Controller ends a name with a hash of the cluster's name, the UID and the scheme.
func (lb LoadBalancer) namedAfterLiveService(census service.Census) bool {
	origin := lb.Origin()
	if origin.Controller == CloudProvider {
		_, presence := census.LookupCloudName(lb.Name)
		return presence == service.Present
	}
	svc, presence := census.Lookup(origin.Service)
	hash := sha256.Sum256([]byte(origin.Cluster + svc.UID + string(lb.Scheme)))
	return presence == service.Present && strings.HasSuffix(lb.Name, fmt.Sprintf("-%.5x", hash))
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

// clustersOf returns each cluster that an instance is tagged for.
func (c *Client) clustersOf(ctx context.Context, instanceIDs []string) ([]Scope, error) {
	if len(instanceIDs) == 0 {
		return nil, nil
	}
	input := &ec2.DescribeInstancesInput{Filters: []ec2types.Filter{filterOf("instance-id", instanceIDs...)}}
	found, err := collect(ctx, ec2.NewDescribeInstancesPaginator(c.ec2, input),
		func(page *ec2.DescribeInstancesOutput) []ec2types.Reservation { return page.Reservations },
		func(reservation ec2types.Reservation) (homes []Scope) {
			for _, instance := range reservation.Instances {
				for _, tag := range instance.Tags {
					if name := clusterNamedBy(tag); name != "" {
						homes = append(homes, Scope{Cluster: name, VPCID: sdk.ToString(instance.VpcId)})
					}
				}
			}
			return homes
		})
	return slices.Concat(found...), err
}

func clusterNamedBy(tag ec2types.Tag) string {
	key := sdk.ToString(tag.Key)
	if slices.Contains([]string{"aws:eks:cluster-name", "eks:cluster-name", tagAutoModeCluster, tagLegacyCluster}, key) {
		return sdk.ToString(tag.Value)
	}
	if name, ok := strings.CutPrefix(key, tagClusterPrefix); ok {
		return name
	}
	return ""
}
