package model

import (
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
	name, _ := workload.ParseName(g.Tags[TagBoundService]) // An absent tag gives the zero name.
	return name
}
