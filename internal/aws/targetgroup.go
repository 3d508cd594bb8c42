package aws

import (
	sdk "github.com/aws/aws-sdk-go-v2/aws"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// TargetType says what a target group's targets are.
type TargetType string

// The target types that a TargetGroupBinding can fill.
const (
	TargetPods  TargetType = "ip"
	TargetNodes TargetType = "instance"
)

// TargetGroup is a target group as it was read.
type TargetGroup struct {
	ARN           ARN
	Name          string
	VPCID         string
	Protocol      Protocol
	TargetType    TargetType
	IPv6          bool
	LoadBalancers []ARN
	HealthCheck   HealthCheck
	Tags          Tags
}

// BoundService is the Service of the binding that made the target group, if one did.
func (g TargetGroup) BoundService() workload.Name {
	name, _ := workload.ParseName(g.Tags[tagBoundService]) // An absent tag gives the zero name.
	return name
}

func decodeTargetGroup(in elbtypes.TargetGroup) TargetGroup {
	group := TargetGroup{
		ARN:        ARN(sdk.ToString(in.TargetGroupArn)),
		Name:       sdk.ToString(in.TargetGroupName),
		VPCID:      sdk.ToString(in.VpcId),
		Protocol:   Protocol(in.Protocol),
		TargetType: TargetType(in.TargetType),
		IPv6:       in.IpAddressType == elbtypes.TargetGroupIpAddressTypeEnumIpv6,
		HealthCheck: HealthCheck{
			Protocol:           Protocol(in.HealthCheckProtocol),
			Port:               sdk.ToString(in.HealthCheckPort),
			Path:               sdk.ToString(in.HealthCheckPath),
			IntervalSeconds:    sdk.ToInt32(in.HealthCheckIntervalSeconds),
			TimeoutSeconds:     sdk.ToInt32(in.HealthCheckTimeoutSeconds),
			HealthyThreshold:   sdk.ToInt32(in.HealthyThresholdCount),
			UnhealthyThreshold: sdk.ToInt32(in.UnhealthyThresholdCount),
		},
	}
	if in.Matcher != nil {
		group.HealthCheck.Matcher = sdk.ToString(in.Matcher.HttpCode)
	}
	if group.HealthCheck.Protocol == TCP {
		group.HealthCheck.Path, group.HealthCheck.Matcher = "", "" // They may be left over from HTTP.
	}
	for _, arn := range in.LoadBalancerArns {
		group.LoadBalancers = append(group.LoadBalancers, ARN(arn))
	}
	return group
}
