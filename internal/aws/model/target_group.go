package model

import (
	"fmt"
	"net/netip"
	"regexp"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// TargetType says what a target group's targets are.
type TargetType string

// The target types that a TargetGroupBinding can fill.
const (
	TargetPods  TargetType = "ip"
	TargetNodes TargetType = "instance"
)

// TargetALB is the type of a target group by which a Network Load Balancer forwards to an Application Load Balancer.
const TargetALB TargetType = "alb"

// Target is a pod's address, an instance's ID or a load balancer's ARN, with a port.
type Target struct {
	ID   string
	Port int32
}

// NewTarget gives an address its one spelling, so that targets can be compared.
func NewTarget(id string, port int32) Target {
	if addr, err := netip.ParseAddr(id); err == nil {
		id = addr.String()
	}
	return Target{ID: id, Port: port}
}

var targetGroupARN = regexp.MustCompile(`^arn:aws[a-z-]*:elasticloadbalancing:[a-z0-9-]+:\d{12}:targetgroup/[A-Za-z0-9-]{1,32}/[0-9a-f]+$`)

// ParseTargetGroupARN reads the ARN of a target group.
func ParseTargetGroupARN(text string) (ARN, error) {
	if !targetGroupARN.MatchString(text) {
		return "", fmt.Errorf("%q is not the ARN of a target group. Such an ARN looks like arn:aws:elasticloadbalancing:<region>:<account>:targetgroup/<name>/<id>", text)
	}
	return ARN(text), nil
}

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
