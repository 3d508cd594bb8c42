package model

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Describe names the load balancer and its controller, as it reads in a sentence.
func (lb LoadBalancer) Describe() string {
	if origin := lb.Origin(); !origin.IsZero() {
		return fmt.Sprintf("load balancer %q (owned by %s for %s)", lb.Name, origin.Controller, origin)
	}
	return fmt.Sprintf("load balancer %q", lb.Name)
}

// Holds says whether the load balancer has a zone's address. A private address
// counts only in the same subnet, since VPCs may overlap.
func (lb LoadBalancer) Holds(zone Zone, addr netip.Addr) bool {
	if addr == zone.PublicIP {
		return slices.Contains(lb.Zones.Addresses(), addr)
	}
	return slices.Contains(lb.Zones[zone.SubnetID].Addresses(), addr)
}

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

	// Attributes is filled only for a resource that declares some.
	Attributes Attributes
	// SourceNAT says that each zone has an IPv6 prefix to send from, which UDP needs on a dual-stack load balancer.
	SourceNAT bool

	// PrivateLinkRules is others' setting, and a write that left it out would reset it.
	PrivateLinkRules elbtypes.EnforceSecurityGroupInboundRulesOnPrivateLinkTrafficEnum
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

	SourceNATPrefix netip.Prefix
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
	ALPNPolicy     ALPNPolicy
	// Rules are those besides the default action. They are filled only by the call that says so.
	Rules []ListenerRule
	// BoundService is the Service of the binding that made the listener, if one did.
	BoundService workload.Name
}

// ListenerRule sends some of a listener's traffic elsewhere. The provider makes none.
type ListenerRule struct {
	Priority     string
	TargetGroups []ARN
}

// AllTargetGroups returns the target groups of the default action, and then those of the rules.
func (l Listener) AllTargetGroups() []ARN {
	all := slices.Clone(l.TargetGroups)
	for _, rule := range l.Rules {
		all = append(all, rule.TargetGroups...)
	}
	return all
}

// ALPNPolicy says which versions of HTTP a TLS listener offers.
type ALPNPolicy string

// NoALPN is the policy of a TLS listener that was given none.
const NoALPN ALPNPolicy = "None"

// ALPNPolicies lists the policies.
func ALPNPolicies() []ALPNPolicy {
	return []ALPNPolicy{"HTTP1Only", "HTTP2Only", "HTTP2Optional", "HTTP2Preferred", NoALPN}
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

// CarriesUDP says whether the protocol is UDP, alone or beside TCP.
func (p Protocol) CarriesUDP() bool { return p == UDP || p == TCPAndUDP }

// IsNetwork says whether this is a Network Load Balancer.
func (lb LoadBalancer) IsNetwork() bool { return lb.Type == elbtypes.LoadBalancerTypeEnumNetwork }

// IsApplication says whether this is an Application Load Balancer.
func (lb LoadBalancer) IsApplication() bool {
	return lb.Type == elbtypes.LoadBalancerTypeEnumApplication
}

// Listener finds the listener on a port. A port has at most one, whatever its protocol.
func (lb LoadBalancer) Listener(port int32) (Listener, bool) {
	at := slices.IndexFunc(lb.Listeners, func(l Listener) bool { return l.Port == port })
	if at < 0 {
		return Listener{}, false
	}
	return lb.Listeners[at], true
}

// BindingGroup is the target group of the binding that made the listener, or "".
func (l Listener) BindingGroup() ARN {
	if len(l.TargetGroups) == 1 && strings.HasPrefix(l.TargetGroups[0].Name(), OwnPrefix) {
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

// SourceNATText is the zone's prefix as AWS and the controllers take it. With none, it asks AWS to choose.
func (z Zone) SourceNATText() string {
	if !z.SourceNATPrefix.IsValid() {
		return "auto_assigned"
	}
	return z.SourceNATPrefix.String()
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

// HasChosenAddresses reports whether AWS chose an address that only the network interfaces show.
func (lb LoadBalancer) HasChosenAddresses() bool {
	for _, zone := range lb.Zones {
		if !zone.Address().IsValid() || lb.AddressType == DualStack && !zone.IPv6.IsValid() {
			return true
		}
	}
	return false
}

// ZonesWith returns the zones with the addresses that the interfaces show.
func (lb LoadBalancer) ZonesWith(interfaces []Interface) Zones {
	zones := maps.Clone(lb.Zones)
	for _, nic := range interfaces {
		zone, mapped := zones[nic.SubnetID]
		if !mapped || nic.Description != lb.ARN.InterfaceDescription() {
			continue
		}
		chosen := nic.Served(lb.Scheme)
		zone.PublicIP, zone.PrivateIP, zone.IPv6 = cmp.Or(zone.PublicIP, chosen.PublicIP), cmp.Or(zone.PrivateIP, chosen.PrivateIP), cmp.Or(zone.IPv6, chosen.IPv6)
		zones[nic.SubnetID] = zone
	}
	return zones
}

// CheckActive returns wait.Again while the load balancer is being provisioned.
func (lb LoadBalancer) CheckActive() error {
	switch lb.State {
	case elbtypes.LoadBalancerStateEnumProvisioning:
		return wait.Again(fmt.Errorf("load balancer %q is still provisioning", lb.Name))
	case elbtypes.LoadBalancerStateEnumFailed:
		return &refusal.Error{
			Summary: "Load balancer failed",
			Detail:  strings.TrimSpace(fmt.Sprintf("AWS could not set up load balancer %q. %s", lb.Name, lb.StateReason)),
			Cure:    "Fix the cause, then replace the load balancer.",
		}
	default:
		return nil
	}
}

// HealthWarnings warn of a load balancer that has its addresses and does not serve them well.
func (lb LoadBalancer) HealthWarnings() []refusal.Warning {
	if lb.State != elbtypes.LoadBalancerStateEnumFailed && lb.State != elbtypes.LoadBalancerStateEnumActiveImpaired {
		return nil
	}
	return []refusal.Warning{{
		Summary: "Load balancer is not healthy",
		Detail:  strings.TrimSpace(fmt.Sprintf("AWS reports load balancer %q as %s. %s", lb.Name, lb.State, lb.StateReason)),
		Cure:    "Look at the load balancer in the AWS console. If it does not recover, replace it.",
	}}
}

// String names the zone by subnet, Availability Zone and addresses.
func (z Zone) String() string {
	return fmt.Sprintf("%s (%s)", z.SubnetID, strings.Join(append([]string{z.Name}, address.Strings(z.Addresses())...), ", "))
}
