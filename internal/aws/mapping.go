package aws

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// The arguments of a subnet mapping.
const (
	argPublicIP     = "public_ip"
	argAllocationID = "allocation_id"
	argPrivateIP    = "private_ipv4_address"
	argIPv6         = "ipv6_address"
)

// Mapping asks for addresses in one subnet. With no Elastic IP it asks for none;
// a private or IPv6 address that is left out is for AWS to choose.
type Mapping struct {
	SubnetID     string
	AllocationID string
	PublicIP     netip.Addr
	PrivateIP    netip.Addr
	IPv6         netip.Addr

	// At is where the mapping was written, for refusals.
	At refusal.Path
	// listedAt is set where the addresses were written apart from it, as one list.
	listedAt refusal.Path
}

// HasElasticIP says whether the mapping names an Elastic IP, in either way.
func (m Mapping) HasElasticIP() bool { return m.AllocationID != "" || m.PublicIP.IsValid() }

// SatisfiedBy says whether the zone has the addresses that the mapping asks for.
func (m Mapping) SatisfiedBy(zone Zone) bool {
	matches := func(want, have netip.Addr) bool { return !want.IsValid() || want == have }
	return m.HasElasticIP() == (zone.AllocationID != "") &&
		(m.AllocationID == "" || m.AllocationID == zone.AllocationID) &&
		matches(m.PublicIP, zone.PublicIP) && matches(m.PrivateIP, zone.PrivateIP) && matches(m.IPv6, zone.IPv6)
}

// argument is the path of one of the mapping's addresses.
func (m Mapping) argument(name string) refusal.Path {
	if m.listedAt != nil {
		return m.listedAt
	}
	return m.At.Attribute(name)
}

func (m Mapping) elasticArgument() refusal.Path {
	if m.PublicIP.IsValid() {
		return m.argument(argPublicIP)
	}
	return m.argument(argAllocationID)
}

// argumentOf is the path of the argument that gave a zone one of its addresses.
func (m Mapping) argumentOf(zone Zone, addr netip.Addr) refusal.Path {
	switch {
	case addr == zone.PublicIP:
		return m.elasticArgument()
	case addr.Is6():
		return m.argument(argIPv6)
	}
	return m.argument(argPrivateIP)
}

// placement is a set of mappings, checked against the account's subnets and Elastic IPs.
type placement struct {
	vpcID    string
	zones    Zones
	mappings map[string]Mapping
	subnets  []Subnet // in the order in which EC2 lists them
	elastic  map[string]ElasticIP
}

// place reads what the mappings refer to, and refuses those that are wrong in themselves.
func (c *Client) place(ctx context.Context, mappings []Mapping, freshness snapshot.Freshness) (placement, error) {
	ids := make([]string, len(mappings))
	for i, mapping := range mappings {
		ids[i] = mapping.SubnetID
	}
	subnets, err := c.subnets(ctx, ids, freshness)
	if err != nil {
		return placement{}, err
	}
	var elasticIPs []ElasticIP
	if slices.ContainsFunc(mappings, Mapping.HasElasticIP) {
		if elasticIPs, err = c.ElasticIPs(ctx, freshness); err != nil {
			return placement{}, err
		}
	}
	return newPlacement(mappings, subnets, elasticIPs, c.Region())
}

func newPlacement(mappings []Mapping, subnets []Subnet, elasticIPs []ElasticIP, region string) (placement, error) {
	p := placement{zones: Zones{}, mappings: map[string]Mapping{}, subnets: subnets, elastic: map[string]ElasticIP{}}
	var faults []error
	for _, mapping := range mappings {
		subnet, exists := p.subnet(mapping.SubnetID)
		if !exists {
			faults = append(faults, noSubnet(mapping, region))
			continue
		}
		elastic, err := mapping.elasticIP(elasticIPs, region)
		faults = append(faults, err, p.admit(mapping, subnet, elastic),
			checkInSubnet(mapping.PrivateIP, subnet, mapping.argument(argPrivateIP)),
			checkInSubnet(mapping.IPv6, subnet, mapping.argument(argIPv6)))

		p.vpcID, p.mappings[subnet.ID], p.elastic[subnet.ID] = subnet.VPCID, mapping, elastic
		p.zones[subnet.ID] = Zone{
			SubnetID: subnet.ID, Name: subnet.Zone,
			AllocationID: elastic.AllocationID, PublicIP: elastic.Address, PrivateIP: mapping.PrivateIP, IPv6: mapping.IPv6,
		}
	}
	return p, errors.Join(faults...)
}

func (p placement) subnet(id string) (Subnet, bool) {
	at := slices.IndexFunc(p.subnets, func(s Subnet) bool { return s.ID == id })
	if at < 0 {
		return Subnet{}, false
	}
	return p.subnets[at], true
}

// admit refuses a mapping that cannot stand beside those placed already.
func (p placement) admit(mapping Mapping, subnet Subnet, elastic ElasticIP) error {
	if p.vpcID != "" && p.vpcID != subnet.VPCID {
		return otherVPC(mapping, subnet.VPCID, p.vpcID)
	}
	for _, other := range p.zones.Sorted() {
		switch {
		case other.Name == subnet.Zone:
			return sameZone(mapping, other)
		case elastic.AllocationID != "" && other.AllocationID == elastic.AllocationID:
			return &refusal.Error{
				Summary:  "Elastic IP used twice",
				Detail:   fmt.Sprintf("%s is mapped to both %s and %s.", elastic, other.SubnetID, subnet.ID),
				Cure:     "Give each subnet an Elastic IP of its own.",
				Argument: mapping.elasticArgument(),
			}
		}
	}
	return nil
}

func noSubnet(mapping Mapping, region string) error {
	return &refusal.Error{
		Summary:  "Subnet not found",
		Detail:   fmt.Sprintf("This account has no subnet %s in %s.", mapping.SubnetID, region),
		Cure:     "Check the ID, and the provider's account and region.",
		Argument: mapping.At,
	}
}

func otherVPC(mapping Mapping, have, want string) error {
	return &refusal.Error{
		Summary:  "Subnet in another VPC",
		Detail:   fmt.Sprintf("%s is in %s, and the load balancer's other subnets are in %s.", mapping.SubnetID, have, want),
		Cure:     "Choose subnets of one VPC. A load balancer cannot move to another.",
		Argument: mapping.At,
	}
}

func sameZone(mapping Mapping, other Zone) error {
	return &refusal.Error{
		Summary:  "Two subnets in one zone",
		Detail:   fmt.Sprintf("%s and %s are both in %s, and a load balancer takes one subnet in each zone.", other.SubnetID, mapping.SubnetID, other.Name),
		Cure:     "Keep one of them.",
		Argument: mapping.At,
	}
}

// elasticIP finds the mapping's Elastic IP, if it names one.
func (m Mapping) elasticIP(all []ElasticIP, region string) (ElasticIP, error) {
	if !m.HasElasticIP() {
		return ElasticIP{}, nil
	}
	given, named := m.AllocationID, func(e ElasticIP) bool { return e.AllocationID == m.AllocationID }
	if m.PublicIP.IsValid() {
		given, named = m.PublicIP.String(), func(e ElasticIP) bool { return e.Address == m.PublicIP }
	}
	at := slices.IndexFunc(all, named)
	switch {
	case at < 0:
		return ElasticIP{}, &refusal.Error{
			Summary:  "Elastic IP not found",
			Detail:   fmt.Sprintf("%s is not an Elastic IP of this account in %s.", given, region),
			Cure:     "Allocate one with aws_eip, or check the provider's account and region.",
			Argument: m.elasticArgument(),
		}
	case m.AllocationID != "" && all[at].AllocationID != m.AllocationID:
		return ElasticIP{}, &refusal.Error{
			Summary:  "public_ip and allocation_id disagree",
			Detail:   fmt.Sprintf("The allocation ID of %s is %s, not %s.", m.PublicIP, all[at].AllocationID, m.AllocationID),
			Cure:     "One of the two is enough: remove the other.",
			Argument: m.argument(argAllocationID),
		}
	}
	return all[at], nil
}

func (e ElasticIP) String() string {
	return fmt.Sprintf("Elastic IP %s (%s)", e.Address, e.AllocationID)
}

// rangeFor returns the subnet's range that holds the address.
func (s Subnet) rangeFor(addr netip.Addr) (address.Subnet, bool) {
	for _, prefix := range s.ranges() {
		if prefix.Contains(addr) {
			return address.NewSubnet(prefix), true
		}
	}
	return address.Subnet{}, false
}

func (s Subnet) ranges() []netip.Prefix {
	return slices.DeleteFunc(append([]netip.Prefix{s.IPv4}, s.IPv6...), func(p netip.Prefix) bool { return !p.IsValid() })
}

func checkInSubnet(addr netip.Addr, subnet Subnet, at refusal.Path) error {
	span, inside := subnet.rangeFor(addr)
	switch {
	case !addr.IsValid():
		return nil
	case !inside:
		return &refusal.Error{
			Summary:  "Address outside its subnet",
			Detail:   fmt.Sprintf("%s is outside %s, which spans %v.", addr, subnet.ID, subnet.ranges()),
			Cure:     "Choose an address in that subnet, or map this one to the subnet that holds it.",
			Argument: at,
		}
	case span.Reserved(addr):
		return &refusal.Error{
			Summary:  "Reserved address",
			Detail:   fmt.Sprintf("AWS keeps the first four addresses of %s (%s) and the last, and %s is one of them.", subnet.ID, span, addr),
			Cure:     "Choose another address.",
			Argument: at,
		}
	}
	return nil
}
