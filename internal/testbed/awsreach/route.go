package awsreach

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
)

// route is the way from a load balancer to the targets of one group.
type route struct {
	account *awsapi.Account
	lb      awsapi.LoadBalancer
	group   awsapi.TargetGroup
}

// hop is the two ends of the way to one target.
type hop struct {
	from, to end
}

var errZoneOff = errors.New("the load balancer is not in its zone")

func (r route) entrance() end { return end{groups: r.lb.SecurityGroups} }

// hopTo starts at the load balancer's interface in the target's zone. Without one the target gets no traffic, even
// with cross-zone load balancing.
func (r route) hopTo(target awsapi.Target) (hop, error) {
	eni := r.interfaceOf(target)
	if eni == nil {
		return hop{}, errors.New("no running machine has it")
	}
	zone := r.account.Subnet(eni.SubnetID).Zone
	i := slices.IndexFunc(r.account.Interfaces, func(own awsapi.Interface) bool {
		return own.LoadBalancer == r.lb.ARN && !own.Detaching() && r.account.Subnet(own.SubnetID).Zone == zone
	})
	if i < 0 {
		return hop{}, fmt.Errorf("%w, %s", errZoneOff, zone)
	}
	way := hop{from: r.endOf(r.account.Interfaces[i]), to: r.endOf(*eni)}
	if ip, err := netip.ParseAddr(target.ID); err == nil {
		way.to.ip = ip
	}
	return way, nil
}

func (r route) interfaceOf(target awsapi.Target) *awsapi.Interface {
	for _, instance := range r.account.Instances {
		eni := r.account.InterfaceOf(instance.ID)
		isTarget := instance.ID == target.ID || slices.Contains(eni.Addresses(), target.ID)
		if isTarget && r.account.Subnet(eni.SubnetID).VPCID == r.group.VPCID {
			return eni
		}
	}
	return nil
}

// endOf gives an interface its primary address of the target group's family.
func (r route) endOf(eni awsapi.Interface) end {
	text := eni.PrivateIP
	if r.group.IPAddressType == "ipv6" {
		text = eni.IPv6
	}
	ip, _ := netip.ParseAddr(text)
	return end{ip: ip, groups: eni.SecurityGroups}
}

func (r route) deliver(client netip.Addr, target awsapi.Target, transport Transport) error {
	way, err := r.hopTo(target)
	if err != nil {
		return fmt.Errorf("the target %s gets no traffic, because %w", target.ID, err)
	}
	traffic := way
	if r.preserves(client) {
		traffic.from.ip = client // A rule that names one of the load balancer's groups still matches.
	}
	if err := traffic.check(r.account, transport, target.Port); err != nil {
		return err
	}
	if err := r.checkHealth(way, target); err != nil {
		return fmt.Errorf("the target %s fails its health checks, because %w", target.ID, err)
	}
	return nil
}

// preserves reports whether the target sees the client's own address. It cannot across address families.
func (r route) preserves(client netip.Addr) bool {
	return r.lb.Type == awsapi.TypeNetwork && r.group.Attributes[awsapi.PreserveClientIP] == "true" && family(client) == r.group.IPAddressType
}

// checkHealth follows a health check, which always comes over TCP from the load balancer's own address.
func (r route) checkHealth(way hop, target awsapi.Target) error {
	port, err := strconv.Atoi(r.group.Health.Port)
	if err != nil {
		port = target.Port
	}
	return way.check(r.account, TCP, port)
}

func (h hop) check(account *awsapi.Account, transport Transport, port int) error {
	switch {
	case !h.from.letsOut(account, h.to, transport, port):
		return fmt.Errorf("the load balancer's security groups do not let %s port %d out to %s", transport, port, h.to.ip)
	case !h.to.letsIn(account, h.from, transport, port):
		return fmt.Errorf("the node's security groups do not let %s in on %s port %d", h.from.ip, transport, port)
	}
	return nil
}

// Health is an [awsapi.HealthJudge]. A target is healthy as soon as its health checks can get to it.
func Health(account *awsapi.Account, group awsapi.TargetGroup, target awsapi.Target) awsapi.TargetHealth {
	users := account.LoadBalancersUsing(group.ARN)
	if len(users) == 0 {
		return awsapi.TargetHealth{State: "unused", Reason: "Target.NotInUse", Description: "Target group is not configured to receive traffic from the load balancer"}
	}
	lb, err := account.LoadBalancer(users[0])
	if err != nil || group.TargetType == "alb" {
		return awsapi.TargetHealth{State: "unavailable", Reason: "Elb.InternalError", Description: "The stand-in does not judge this target"}
	}
	r := route{account: account, lb: *lb, group: group}
	way, err := r.hopTo(target)
	switch {
	case errors.Is(err, errZoneOff):
		return awsapi.TargetHealth{State: "unused", Reason: "Target.NotInUse", Description: "Target is in an Availability Zone that is not enabled for the load balancer"}
	case err != nil || r.checkHealth(way, target) != nil:
		return awsapi.TargetHealth{State: "unhealthy", Reason: "Target.FailedHealthChecks", Description: "Health checks failed"}
	}
	return awsapi.TargetHealth{State: "healthy"}
}

// Healthy returns the healthy targets of a target group. One that does not exist has none.
func Healthy(account *awsapi.Account, groupARN string) []awsapi.Target {
	group, err := account.TargetGroup(groupARN)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(group.Targets), func(target awsapi.Target) bool { return Health(account, *group, target).State != "healthy" })
}
