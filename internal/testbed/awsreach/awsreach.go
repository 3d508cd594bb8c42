// Package awsreach judges where traffic could go in the AWS stand-in's account. It sends nothing: it follows the
// listeners, targets and security group rules, by what AWS's guides say of Network and Application Load Balancers.
//
// Left out: network ACLs, routes within the VPC, proxy protocol, and whether a target answers its health check.
package awsreach

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
)

// Transport is what a security group rule calls a protocol.
type Transport string

// The transports.
const (
	TCP Transport = "tcp"
	UDP Transport = "udp"
)

// carried gives, for each protocol of a listener, the transports that it takes.
var carried = map[string][]Transport{"TCP": {TCP}, "TLS": {TCP}, "UDP": {UDP}, "TCP_UDP": {TCP, UDP}, "HTTP": {TCP}, "HTTPS": {TCP}}

// Service is what the judge must know of a Kubernetes Service.
type Service struct {
	Name string
	// Pods are the addresses of its ready Pods.
	Pods  []netip.Addr
	Ports []Port
}

// Port is one port of a Service: where its Pods listen, and where its nodes do. Node is zero for a ClusterIP Service.
type Port struct {
	Transport Transport
	Pod, Node int
}

// Trip is a client's try to reach a Service through one port of a load balancer.
type Trip struct {
	Client          netip.Addr
	LoadBalancerARN string
	Port            int
	Service         Service
	// Path is that of a request to an Application Load Balancer, "/" by default. The request names no host.
	Path string
}

// Judge returns nil if the trip ends at a Pod of the Service. If not, the error says why in one sentence.
//
// A target whose health checks are blocked does not count, although AWS would use it if no other were healthy.
func Judge(account *awsapi.Account, trip Trip) error {
	lb, err := account.LoadBalancer(trip.LoadBalancerARN)
	if err != nil {
		return fmt.Errorf("there is no load balancer %s", trip.LoadBalancerARN)
	}
	if err := checkEntrance(account, *lb, trip.Client); err != nil {
		return err
	}
	listener, listens := account.ListenersOf(lb.ARN)[trip.Port]
	if !listens {
		return fmt.Errorf("the load balancer has no listener on port %d", trip.Port)
	}
	group, err := account.TargetGroup(groupFor(account, listener, trip))
	if err != nil {
		return fmt.Errorf("the listener on port %d has no target group", trip.Port)
	}
	transports := slices.DeleteFunc(slices.Clone(carried[listener.Protocol]), func(t Transport) bool { return !trip.Service.takes(t) })
	if len(transports) == 0 {
		return fmt.Errorf("the listener on port %d is for %s, and Service %s has no such port", trip.Port, listener.Protocol, trip.Service.Name)
	}
	for _, transport := range transports {
		if err := (route{account: account, lb: *lb, group: *group}).carry(trip, transport); err != nil {
			return err
		}
	}
	return nil
}

func (s Service) takes(transport Transport) bool {
	return slices.ContainsFunc(s.Ports, func(p Port) bool { return p.Transport == transport })
}

// checkEntrance tests whether the client's packets get to the load balancer at all.
func checkEntrance(account *awsapi.Account, lb awsapi.LoadBalancer, client netip.Addr) error {
	vpc := account.VPC(lb.VPCID)
	outside := !vpc.CIDR.Contains(client) && !vpc.IPv6CIDR.Contains(client)
	hasPublicSubnet := slices.ContainsFunc(lb.Subnets(), func(id string) bool { return account.Subnet(id).Public })
	switch {
	case lb.FailureReason != "":
		return fmt.Errorf("the load balancer has failed: %s", lb.FailureReason)
	case client.Is6() && lb.IPAddressType != "dualstack":
		return errors.New("the load balancer has no IPv6 address")
	case outside && lb.Scheme == awsapi.Internal:
		return fmt.Errorf("the load balancer is internal, and %s is outside its VPC", client)
	case outside && !hasPublicSubnet:
		return errors.New("no subnet of the load balancer has a route to an internet gateway")
	case outside && client.Is6() && lb.Attributes[awsapi.DenyInternetGateway] == "true":
		return fmt.Errorf("the attribute %s keeps IPv6 clients from the internet out", awsapi.DenyInternetGateway)
	}
	return nil
}

// groupFor returns the target group of the first rule that the trip meets, or else the listener's own.
func groupFor(account *awsapi.Account, listener awsapi.Listener, trip Trip) string {
	for _, rule := range account.RulesOf(listener.ARN) {
		if !slices.ContainsFunc(rule.Conditions, func(c awsapi.Condition) bool { return !trip.meets(c) }) {
			return rule.TargetGroupARN
		}
	}
	return listener.TargetGroupARN
}

// meets knows the conditions on the client's kind of address and on the path. No trip meets another.
func (t Trip) meets(condition awsapi.Condition) bool {
	if condition.Field != "path-pattern" {
		return condition.IPAddressType == family(t.Client)
	}
	return slices.ContainsFunc(condition.Values, func(pattern string) bool {
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
		return regexp.MustCompile("^" + expression + "$").MatchString(cmp.Or(t.Path, "/"))
	})
}

func family(ip netip.Addr) string {
	if ip.Is6() {
		return "ipv6"
	}
	return "ipv4"
}

// carry follows one transport from the client to a target. One target that works is enough.
func (r route) carry(trip Trip, transport Transport) error {
	client := end{ip: trip.Client}
	if !r.entrance().letsIn(r.account, client, transport, trip.Port) {
		return fmt.Errorf("the load balancer's security groups do not let %s in on %s port %d", trip.Client, transport, trip.Port)
	}
	switch {
	case len(trip.Service.Pods) == 0:
		return fmt.Errorf("the Service %s has no ready Pod", trip.Service.Name)
	case len(r.group.Targets) == 0:
		return fmt.Errorf("the target group %s has no targets", r.group.Name)
	}
	var obstacle error
	for _, target := range r.group.Targets {
		if !r.leadsTo(trip.Service, target, transport) {
			continue
		}
		if obstacle = r.deliver(trip.Client, target, transport); obstacle == nil {
			return nil
		}
	}
	return cmp.Or(obstacle, fmt.Errorf("none of the targets %v is a Pod or a node port of Service %s", r.group.Targets, trip.Service.Name))
}

func (r route) leadsTo(service Service, target awsapi.Target, transport Transport) bool {
	ip, _ := netip.ParseAddr(target.ID)
	return slices.ContainsFunc(service.Ports, func(port Port) bool {
		toNode := r.group.TargetType == "instance" && port.Node == target.Port
		toPod := slices.Contains(service.Pods, ip) && port.Pod == target.Port
		return port.Transport == transport && (toNode || toPod)
	})
}
