package model

import (
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ID names the rule among those of all security groups.
func (r GroupReference) ID(holder SecurityGroup) string { return holder.ID + ": " + r.String() }

// How the controllers mark the security groups and rules that carry no Service's name.
const (
	classicGroupPrefix      = "k8s-elb-"
	managedGroupDescription = "[k8s] Managed SecurityGroup for LoadBalancer"
	tagSharedResource       = "elbv2.k8s.aws/resource"
	sharedBackendGroup      = "backend-sg"
	controllerRulePrefix    = "elbv2.k8s.aws/"
	cloudProviderRulePrefix = "kubernetes.io/rule/nlb/"
	allProtocols            = "-1"
)

// SecurityGroup is a security group, with those of its rules that name another.
type SecurityGroup struct {
	ID, Name, Description string
	Tags                  Tags
	References            []GroupReference
	// NodeRules are the inbound rules by which a controller admits a range of addresses. Their Source is that range.
	NodeRules []GroupReference
}

// GroupReference is a rule of one security group that names another, and so keeps it from being deleted.
type GroupReference struct {
	Source, Description string
	Outbound            bool
	// Permission is the rule, cut down to this one source.
	Permission ec2types.IpPermission
}

// Origin says which controller made the group. The nodes' groups bear the
// cluster's tag too, so the cloud provider's are told by name or description.
func (g SecurityGroup) Origin() Origin {
	switch origin, cluster := g.Tags.Origin(), g.Tags.cluster(CloudProvider); {
	case !origin.IsZero():
		return origin
	case g.Tags[tagSharedResource] == sharedBackendGroup && g.Tags[TagControllerCluster] != "":
		return Origin{Controller: LoadBalancerController, Cluster: g.Tags[TagControllerCluster]}
	case g.Tags[tagSharedResource] == sharedBackendGroup:
		return Origin{Controller: AutoMode, Cluster: g.Tags[TagAutoModeCluster]}
	case cluster != "" && (g.CloudName() != "" || g.Description == managedGroupDescription):
		return Origin{Controller: CloudProvider, Cluster: cluster, Workload: workload.KindService}
	}
	return Origin{}
}

// CloudName is that of the Service whose Classic Load Balancer the group was made for, if any.
func (g SecurityGroup) CloudName() string {
	rest, named := strings.CutPrefix(g.Name, classicGroupPrefix)
	if cloudName, ok := workload.CloudNamePrefix(rest); named && ok {
		return cloudName
	}
	return ""
}

// MadeByController says whether this is the rule by which a controller lets a
// load balancer's group in to the cluster's nodes.
func (r GroupReference) MadeByController(holder, source SecurityGroup, cluster string) bool {
	_, nodes := holder.Tags[TagClusterPrefix+cluster]
	classicRule := nodes && source.CloudName() != "" && sdk.ToString(r.Permission.IpProtocol) == allProtocols && r.Description == ""
	return !r.Outbound && (classicRule || strings.HasPrefix(r.Description, controllerRulePrefix))
}

// IsNodeRule says whether a rule's description is one that a controller writes.
func IsNodeRule(description string) bool {
	return strings.HasPrefix(description, controllerRulePrefix) || strings.HasPrefix(description, cloudProviderRulePrefix)
}

// LoadBalancerName returns the load balancer that the cloud provider made a node rule for. It is "" for a rule that all of them share.
func (r GroupReference) LoadBalancerName() string {
	_, name, _ := strings.Cut(r.Description, "=")
	if !strings.HasPrefix(r.Description, cloudProviderRulePrefix) {
		return ""
	}
	return name
}

// IsOnlyFor says whether the group is tagged for this cluster, and for no other.
func (g SecurityGroup) IsOnlyFor(cluster string) bool {
	tagged := slices.DeleteFunc(g.Tags.Keys(), func(key string) bool { return !strings.HasPrefix(key, TagClusterPrefix) })
	return slices.Equal(tagged, []string{TagClusterPrefix + cluster})
}

func (r GroupReference) String() string {
	traffic := "all"
	if protocol := sdk.ToString(r.Permission.IpProtocol); protocol != allProtocols {
		traffic = fmt.Sprintf("%s:%d-%d", protocol, sdk.ToInt32(r.Permission.FromPort), sdk.ToInt32(r.Permission.ToPort))
	}
	if r.Outbound {
		return traffic + " to " + r.Source
	}
	return traffic + " from " + r.Source
}

// NoSecurityGroup is the refusal of an argument that names a security group which the VPC does not have.
func NoSecurityGroup(vpcID, groupID string, argument refusal.Path) *refusal.Error {
	return &refusal.Error{
		Summary:  "No such security group",
		Detail:   fmt.Sprintf("The load balancer's VPC, %s, has no security group %s.", vpcID, groupID),
		Unless:   "Unless this run creates that security group first, the apply fails.",
		Cure:     "Check the ID.",
		Argument: argument, Live: true,
	}
}
