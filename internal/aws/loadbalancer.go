package aws

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Scheme says whether a load balancer is reached from the internet. It is fixed at creation.
type Scheme string

// The schemes.
const (
	InternetFacing Scheme = "internet-facing"
	Internal       Scheme = "internal"
)

// AddressType says which IP versions a load balancer answers on.
type AddressType string

// The address types of a Network Load Balancer.
const (
	IPv4      AddressType = "ipv4"
	DualStack AddressType = "dualstack"
)

// LoadBalancer is an Elastic Load Balancing v2 load balancer as it was read.
type LoadBalancer struct {
	ARN          ARN
	Name         string
	Type         elbtypes.LoadBalancerTypeEnum
	Scheme       Scheme
	AddressType  AddressType
	DNSName      string
	HostedZoneID string
	VPCID        string
	State        elbtypes.LoadBalancerStateEnum
	StateReason  string

	Zones          Zones
	SecurityGroups []string
	Tags           Tags
	// Listeners is filled only by the calls that say so: it costs a request for each load balancer.
	Listeners []Listener

	// These settings are others', and a write that left them out would reset them.
	sourceNATPrefixes elbtypes.EnablePrefixForIpv6SourceNatEnum
	privateLinkRules  elbtypes.EnforceSecurityGroupInboundRulesOnPrivateLinkTrafficEnum
}

// Zone is a load balancer's presence in one subnet. An address is invalid where
// AWS chose it, since Elastic Load Balancing reports only the ones asked for.
type Zone struct {
	SubnetID string
	// Name is the Availability Zone.
	Name         string
	AllocationID string
	PublicIP     netip.Addr
	PrivateIP    netip.Addr
	IPv6         netip.Addr

	sourceNATPrefix string
}

// Zones holds zones by subnet ID.
type Zones map[string]Zone

// Listener is a port of a load balancer.
type Listener struct {
	ARN            ARN
	Port           int32
	Protocol       Protocol
	TargetGroups   []ARN
	CertificateARN string
	SSLPolicy      string
	// BoundService is the Service of the binding that made the listener, if one did.
	BoundService workload.Name
}

// Protocol is the protocol of a listener, a target group or a health check.
type Protocol string

// The protocols of a Network Load Balancer's listeners, then those only for health checks.
const (
	TCP       Protocol = "TCP"
	UDP       Protocol = "UDP"
	TCPAndUDP Protocol = "TCP_UDP"
	TLS       Protocol = "TLS"

	HTTP  Protocol = "HTTP"
	HTTPS Protocol = "HTTPS"
)

// IsNetwork says whether this is a Network Load Balancer.
func (lb LoadBalancer) IsNetwork() bool { return lb.Type == elbtypes.LoadBalancerTypeEnumNetwork }

// Listener finds the listener on a port. A port has at most one, whatever its protocol.
func (lb LoadBalancer) Listener(port int32) (Listener, bool) {
	at := slices.IndexFunc(lb.Listeners, func(l Listener) bool { return l.Port == port })
	if at < 0 {
		return Listener{}, false
	}
	return lb.Listeners[at], true
}

// bindingGroup is the target group of the binding that made the listener, or "".
func (l Listener) bindingGroup() ARN {
	if len(l.TargetGroups) == 1 && strings.HasPrefix(l.TargetGroups[0].Name(), ownPrefix) {
		return l.TargetGroups[0]
	}
	return ""
}

// Address is the IPv4 address that clients use: the public one if there is one.
func (z Zone) Address() netip.Addr {
	if z.PublicIP.IsValid() {
		return z.PublicIP
	}
	return z.PrivateIP
}

// Addresses lists the addresses that clients use, IPv4 first.
func (z Zone) Addresses() []netip.Addr {
	return slices.DeleteFunc([]netip.Addr{z.Address(), z.IPv6}, func(a netip.Addr) bool { return !a.IsValid() })
}

// SubnetIDs lists the subnets in order.
func (zones Zones) SubnetIDs() []string { return slices.Sorted(maps.Keys(zones)) }

// Sorted lists the zones in the order of their subnet IDs.
func (zones Zones) Sorted() []Zone {
	return slices.SortedFunc(maps.Values(zones), func(a, b Zone) int { return strings.Compare(a.SubnetID, b.SubnetID) })
}

// Addresses lists the addresses that clients use, in ascending order.
func (zones Zones) Addresses() []netip.Addr {
	var all []netip.Addr
	for _, zone := range zones {
		all = append(all, zone.Addresses()...)
	}
	slices.SortFunc(all, netip.Addr.Compare)
	return all
}

func decodeLoadBalancer(in elbtypes.LoadBalancer) LoadBalancer {
	lb := LoadBalancer{
		ARN:               ARN(sdk.ToString(in.LoadBalancerArn)),
		Name:              sdk.ToString(in.LoadBalancerName),
		Type:              in.Type,
		Scheme:            Scheme(in.Scheme),
		AddressType:       AddressType(in.IpAddressType),
		DNSName:           sdk.ToString(in.DNSName),
		HostedZoneID:      sdk.ToString(in.CanonicalHostedZoneId),
		VPCID:             sdk.ToString(in.VpcId),
		Zones:             make(Zones, len(in.AvailabilityZones)),
		SecurityGroups:    slices.Sorted(slices.Values(in.SecurityGroups)),
		sourceNATPrefixes: in.EnablePrefixForIpv6SourceNat,
		privateLinkRules: elbtypes.EnforceSecurityGroupInboundRulesOnPrivateLinkTrafficEnum(
			sdk.ToString(in.EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic)),
	}
	if in.State != nil {
		lb.State, lb.StateReason = in.State.Code, sdk.ToString(in.State.Reason)
	}
	for _, availabilityZone := range in.AvailabilityZones {
		zone := decodeZone(availabilityZone)
		lb.Zones[zone.SubnetID] = zone
	}
	return lb
}

func decodeZone(in elbtypes.AvailabilityZone) Zone {
	zone := Zone{SubnetID: sdk.ToString(in.SubnetId), Name: sdk.ToString(in.ZoneName)}
	for _, entry := range in.LoadBalancerAddresses {
		if id := sdk.ToString(entry.AllocationId); id != "" {
			zone.AllocationID, zone.PublicIP = id, reportedAddress(entry.IpAddress)
		}
		if private := reportedAddress(entry.PrivateIPv4Address); private.IsValid() {
			zone.PrivateIP = private
		}
		if v6 := reportedAddress(entry.IPv6Address); v6.IsValid() {
			zone.IPv6 = v6
		}
	}
	if len(in.SourceNatIpv6Prefixes) > 0 {
		zone.sourceNATPrefix = in.SourceNatIpv6Prefixes[0]
	}
	return zone
}

func decodeListener(in elbtypes.Listener) Listener {
	listener := Listener{
		ARN:       ARN(sdk.ToString(in.ListenerArn)),
		Port:      sdk.ToInt32(in.Port),
		Protocol:  Protocol(in.Protocol),
		SSLPolicy: sdk.ToString(in.SslPolicy),
	}
	if len(in.Certificates) > 0 {
		listener.CertificateARN = sdk.ToString(in.Certificates[0].CertificateArn)
	}
	// A forward names its target group directly, in a list, or in both places.
	for _, action := range in.DefaultActions {
		if action.TargetGroupArn != nil {
			listener.TargetGroups = append(listener.TargetGroups, ARN(*action.TargetGroupArn))
		}
		if action.ForwardConfig != nil {
			for _, group := range action.ForwardConfig.TargetGroups {
				listener.TargetGroups = append(listener.TargetGroups, ARN(sdk.ToString(group.TargetGroupArn)))
			}
		}
	}
	slices.Sort(listener.TargetGroups)
	listener.TargetGroups = slices.Compact(listener.TargetGroups)
	return listener
}

// reportedAddress is invalid where AWS reported none.
func reportedAddress(text *string) netip.Addr {
	parsed, _ := netip.ParseAddr(sdk.ToString(text))
	return parsed
}
