package model

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
)

// Has reports whether the address is on the interface.
func (i Interface) Has(addr netip.Addr) bool {
	return slices.Contains(i.Private, addr) || slices.Contains(i.IPv6, addr)
}

func (e ElasticIP) String() string {
	return fmt.Sprintf("Elastic IP %s (%s)", e.Address, e.AllocationID)
}

// RangeFor returns the subnet's range that holds the address.
func (s Subnet) RangeFor(addr netip.Addr) (address.Subnet, bool) {
	for _, prefix := range s.Ranges() {
		if prefix.Contains(addr) {
			return address.NewSubnet(prefix), true
		}
	}
	return address.Subnet{}, false
}

// Ranges returns the subnet's address ranges of both families.
func (s Subnet) Ranges() []netip.Prefix {
	return slices.DeleteFunc(append([]netip.Prefix{s.IPv4}, s.IPv6...), func(p netip.Prefix) bool { return !p.IsValid() })
}

// Subnet is a subnet of a VPC.
type Subnet struct {
	ID    string
	VPCID string
	// Zone is the Availability Zone.
	Zone string
	IPv4 netip.Prefix
	IPv6 []netip.Prefix
}

// ElasticIP is a public address that the account holds.
type ElasticIP struct {
	AllocationID string
	Address      netip.Addr
	// Associated is true while anything uses the address, also a deleted load
	// balancer whose interfaces AWS has yet to remove.
	Associated  bool
	InterfaceID string
	InstanceID  string
}

// Interface is a network interface.
type Interface struct {
	ID          string
	Description string
	SubnetID    string
	InstanceID  string
	PublicIP    netip.Addr
	// Private holds the private IPv4 addresses, the primary one first.
	Private []netip.Addr
	IPv6    []netip.Addr
	// SecurityGroups are by ID.
	SecurityGroups []string
}

// Contains says whether the address lies in one of the subnet's ranges.
func (s Subnet) Contains(addr netip.Addr) bool {
	return s.IPv4.Contains(addr) || slices.ContainsFunc(s.IPv6, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// Served returns the addresses at which clients reach a load balancer of that scheme through the interface.
func (i Interface) Served(scheme Scheme) Zone {
	var zone Zone
	if scheme != Internal {
		zone.PublicIP = i.PublicIP
	} else if len(i.Private) > 0 {
		zone.PrivateIP = i.Private[0]
	}
	if len(i.IPv6) > 0 {
		zone.IPv6 = i.IPv6[0]
	}
	return zone
}

// LoadBalancerName is the name of the Network Load Balancer that the interface belongs to, or "".
func (i Interface) LoadBalancerName() string {
	rest, ok := strings.CutPrefix(i.Description, "ELB net/")
	if !ok {
		return ""
	}
	name, _, _ := strings.Cut(rest, "/")
	return name
}

// String names the interface and whatever it belongs to.
func (i Interface) String() string {
	switch {
	case i.LoadBalancerName() != "":
		return fmt.Sprintf("load balancer %q (network interface %s)", i.LoadBalancerName(), i.ID)
	case i.InstanceID != "":
		return fmt.Sprintf("instance %s (network interface %s)", i.InstanceID, i.ID)
	case i.Description != "":
		return fmt.Sprintf("network interface %s (%q)", i.ID, i.Description)
	}
	return "network interface " + i.ID
}
