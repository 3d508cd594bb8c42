package model

import (
	"cmp"

	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
)

// TypeClassic stands for a Classic Load Balancer, which has a name and no ARN.
const TypeClassic elbtypes.LoadBalancerTypeEnum = "classic"

// InterfacePrefix starts the description of every load balancer's network interfaces.
const InterfacePrefix = "ELB "

// ID is the ARN, or the name of a Classic Load Balancer.
func (lb LoadBalancer) ID() string { return cmp.Or(string(lb.ARN), lb.Name) }

// InterfaceDescription is what EC2 calls the network interfaces of a load balancer of any type.
func (lb LoadBalancer) InterfaceDescription() string {
	if lb.Type == TypeClassic {
		return InterfacePrefix + lb.Name
	}
	return lb.ARN.InterfaceDescription()
}
