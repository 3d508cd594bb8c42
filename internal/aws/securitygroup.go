package aws

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// How the controllers mark the security groups and rules that carry no Service's name.
const (
	classicGroupPrefix      = "k8s-elb-"
	managedGroupDescription = "[k8s] Managed SecurityGroup for LoadBalancer"
	tagSharedResource       = "elbv2.k8s.aws/resource"
	sharedBackendGroup      = "backend-sg"
	controllerRulePrefix    = "elbv2.k8s.aws/"
	allProtocols            = "-1"
)

// securityGroup is a security group, with those of its rules that name another.
type securityGroup struct {
	id, name, description string
	tags                  Tags
	references            []groupReference
}

// groupReference is a rule of one security group that names another, and so keeps it from being deleted.
type groupReference struct {
	source, description string
	outbound            bool
	// permission is the rule, cut down to this one source.
	permission ec2types.IpPermission
}

// origin says which controller made the group. The nodes' groups bear the
// cluster's tag too, so the cloud provider's are told by name or description.
func (g securityGroup) origin() Origin {
	switch origin, cluster := g.tags.Origin(), g.tags.cluster(CloudProvider); {
	case !origin.IsZero():
		return origin
	case g.tags[tagSharedResource] == sharedBackendGroup && g.tags[tagControllerCluster] != "":
		return Origin{Controller: LoadBalancerController, Cluster: g.tags[tagControllerCluster]}
	case g.tags[tagSharedResource] == sharedBackendGroup:
		return Origin{Controller: AutoMode, Cluster: g.tags[tagAutoModeCluster]}
	case cluster != "" && (g.cloudName() != "" || g.description == managedGroupDescription):
		return Origin{Controller: CloudProvider, Cluster: cluster, Workload: workload.KindService}
	}
	return Origin{}
}

// cloudName is that of the Service whose Classic Load Balancer the group was made for, if any.
func (g securityGroup) cloudName() string {
	rest, named := strings.CutPrefix(g.name, classicGroupPrefix)
	if cloudName, ok := workload.CloudNamePrefix(rest); named && ok {
		return cloudName
	}
	return ""
}

// madeByController says whether this is the rule by which a controller lets a
// load balancer's group in to the cluster's nodes.
func (r groupReference) madeByController(holder, source securityGroup, cluster string) bool {
	_, nodes := holder.tags[tagClusterPrefix+cluster]
	classicRule := nodes && source.cloudName() != "" && sdk.ToString(r.permission.IpProtocol) == allProtocols && r.description == ""
	return !r.outbound && (classicRule || strings.HasPrefix(r.description, controllerRulePrefix))
}

func (r groupReference) String() string {
	traffic := "all"
	if protocol := sdk.ToString(r.permission.IpProtocol); protocol != allProtocols {
		traffic = fmt.Sprintf("%s:%d-%d", protocol, sdk.ToInt32(r.permission.FromPort), sdk.ToInt32(r.permission.ToPort))
	}
	if r.outbound {
		return traffic + " to " + r.source
	}
	return traffic + " from " + r.source
}

func filterOf(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}

func (c *Client) describeSecurityGroups(ctx context.Context, vpcID string) ([]securityGroup, error) {
	input := &ec2.DescribeSecurityGroupsInput{Filters: []ec2types.Filter{filterOf("vpc-id", vpcID)}, MaxResults: sdk.Int32(ec2PageSize)}
	groups, err := collect(ctx, ec2.NewDescribeSecurityGroupsPaginator(c.ec2, input),
		func(page *ec2.DescribeSecurityGroupsOutput) []ec2types.SecurityGroup { return page.SecurityGroups },
		decodeSecurityGroup)
	return distinct(groups, func(g securityGroup) string { return g.id }), err
}

func decodeSecurityGroup(in ec2types.SecurityGroup) securityGroup {
	group := securityGroup{id: sdk.ToString(in.GroupId), name: sdk.ToString(in.GroupName), description: sdk.ToString(in.Description), tags: decodeEC2Tags(in.Tags)}
	for i, rule := range slices.Concat(in.IpPermissions, in.IpPermissionsEgress) {
		for _, pair := range rule.UserIdGroupPairs {
			if source := sdk.ToString(pair.GroupId); source != group.id {
				group.references = append(group.references, groupReference{
					source: source, description: sdk.ToString(pair.Description), outbound: i >= len(in.IpPermissions),
					permission: ec2types.IpPermission{
						IpProtocol: rule.IpProtocol, FromPort: rule.FromPort, ToPort: rule.ToPort,
						UserIdGroupPairs: []ec2types.UserIdGroupPair{{GroupId: pair.GroupId}},
					},
				})
			}
		}
	}
	return group
}
