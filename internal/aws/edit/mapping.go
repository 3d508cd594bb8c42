package edit

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// The arguments of a subnet mapping.
const (
	ArgPublicIP        = "public_ip"
	ArgAllocationID    = "allocation_id"
	ArgPrivateIP       = "private_ipv4_address"
	ArgIPv6            = "ipv6_address"
	ArgSourceNATPrefix = "source_nat_ipv6_prefix"
)

// ErrUnseen is the cause of a refusal about a subnet or an Elastic IP that EC2 does not list. One that was just made may be missing.
var ErrUnseen = errors.New("EC2 does not list it")

// Mapping asks for addresses in one subnet. With no Elastic IP it asks for none;
// a private or IPv6 address that is left out is for AWS to choose.
type Mapping struct {
	SubnetID     string
	AllocationID string
	PublicIP     netip.Addr
	PrivateIP    netip.Addr
	IPv6         netip.Addr
	// SourceNATPrefix is no address that clients use, so it changes with no outage.
	SourceNATPrefix netip.Prefix

	// At is where the mapping was written, for refusals.
	At refusal.Path
	// listedAt is set where the addresses were written apart from it, as one list.
	listedAt refusal.Path
}

// HasElasticIP says whether the mapping names an Elastic IP, in either way.
func (m Mapping) HasElasticIP() bool { return m.AllocationID != "" || m.PublicIP.IsValid() }

// SatisfiedBy says whether the zone has the addresses that the mapping asks for.
func (m Mapping) SatisfiedBy(zone model.Zone) bool {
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

// ElasticArgument is the argument by which the mapping names its Elastic IP.
func (m Mapping) ElasticArgument() refusal.Path {
	if m.PublicIP.IsValid() {
		return m.argument(ArgPublicIP)
	}
	return m.argument(ArgAllocationID)
}

// ArgumentOf is the path of the argument that gave a zone one of its addresses.
func (m Mapping) ArgumentOf(zone model.Zone, addr netip.Addr) refusal.Path {
	switch {
	case addr == zone.PublicIP:
		return m.ElasticArgument()
	case addr.Is6():
		return m.argument(ArgIPv6)
	}
	return m.argument(ArgPrivateIP)
}

// Placement is a set of mappings, checked against the account's subnets and Elastic IPs.
type Placement struct {
	vpcID    string
	Zones    model.Zones
	Mappings map[string]Mapping
	Subnets  []model.Subnet // in the order in which EC2 lists them
	Elastic  map[string]model.ElasticIP
}

// NewPlacement checks the mappings against the subnets and Elastic IPs that were read.
func NewPlacement(mappings []Mapping, subnets []model.Subnet, elasticIPs []model.ElasticIP, region string) (Placement, error) {
	p := Placement{Zones: model.Zones{}, Mappings: map[string]Mapping{}, Subnets: subnets, Elastic: map[string]model.ElasticIP{}}
	var faults []error
	for _, mapping := range mappings {
		subnet, exists := p.Subnet(mapping.SubnetID)
		if !exists {
			faults = append(faults, noSubnet(mapping, region))
			continue
		}
		elastic, err := mapping.elasticIP(elasticIPs, region)
		faults = append(faults, err, p.admit(mapping, subnet, elastic),
			checkInSubnet(mapping.PrivateIP, subnet, mapping.argument(ArgPrivateIP)),
			checkInSubnet(mapping.IPv6, subnet, mapping.argument(ArgIPv6)), checkPrefixInSubnet(mapping, subnet))

		p.vpcID, p.Mappings[subnet.ID], p.Elastic[subnet.ID] = subnet.VPCID, mapping, elastic
		p.Zones[subnet.ID] = model.Zone{
			SubnetID: subnet.ID, Name: subnet.Zone,
			AllocationID: elastic.AllocationID, PublicIP: elastic.Address, PrivateIP: mapping.PrivateIP, IPv6: mapping.IPv6,
			SourceNATPrefix: mapping.SourceNATPrefix,
		}
	}
	return p, errors.Join(faults...)
}

// Subnet returns the subnet with that ID, if it was read.
func (p Placement) Subnet(id string) (model.Subnet, bool) {
	at := slices.IndexFunc(p.Subnets, func(s model.Subnet) bool { return s.ID == id })
	if at < 0 {
		return model.Subnet{}, false
	}
	return p.Subnets[at], true
}

// admit refuses a mapping that cannot be combined with those placed already.
func (p Placement) admit(mapping Mapping, subnet model.Subnet, elastic model.ElasticIP) error {
	if p.vpcID != "" && p.vpcID != subnet.VPCID {
		return otherVPC(mapping, subnet.VPCID, p.vpcID)
	}
	for _, other := range p.Zones.Sorted() {
		switch {
		case other.Name == subnet.Zone:
			return sameZone(mapping, other)
		case elastic.AllocationID != "" && other.AllocationID == elastic.AllocationID:
			return &refusal.Error{
				Summary:  "Elastic IP used twice",
				Detail:   fmt.Sprintf("%s is mapped to both %s and %s.", elastic, other.SubnetID, subnet.ID),
				Cure:     "Give each subnet an Elastic IP of its own.",
				Argument: mapping.ElasticArgument(),
			}
		}
	}
	return nil
}

func noSubnet(mapping Mapping, region string) error {
	return &refusal.Error{
		Cause:    ErrUnseen,
		Summary:  "Subnet not found",
		Detail:   fmt.Sprintf("This account has no subnet %s in %s.", mapping.SubnetID, region),
		Cure:     "Check the ID, and the provider's account and region.",
		Argument: mapping.At,
	}
}

func otherVPC(mapping Mapping, subnetVPC, loadBalancerVPC string) error {
	return &refusal.Error{
		Summary:  "Subnet in another VPC",
		Detail:   fmt.Sprintf("%s is in %s, but the load balancer's other subnets are in %s.", mapping.SubnetID, subnetVPC, loadBalancerVPC),
		Cure:     "Choose subnets of one VPC. A load balancer cannot move to another VPC.",
		Argument: mapping.At,
	}
}

func sameZone(mapping Mapping, other model.Zone) error {
	return &refusal.Error{
		Summary:  "Two subnets in one zone",
		Detail:   fmt.Sprintf("%s and %s are both in %s. A load balancer can have only one subnet in each Availability Zone.", other.SubnetID, mapping.SubnetID, other.Name),
		Cure:     "Keep one of them.",
		Argument: mapping.At,
	}
}

// elasticIP finds the mapping's Elastic IP, if it names one.
func (m Mapping) elasticIP(all []model.ElasticIP, region string) (model.ElasticIP, error) {
	if !m.HasElasticIP() {
		return model.ElasticIP{}, nil
	}
	elasticIP, named := m.AllocationID, func(e model.ElasticIP) bool { return e.AllocationID == m.AllocationID }
	if m.PublicIP.IsValid() {
		elasticIP, named = m.PublicIP.String(), func(e model.ElasticIP) bool { return e.Address == m.PublicIP }
	}
	at := slices.IndexFunc(all, named)
	switch {
	case at < 0:
		return model.ElasticIP{}, &refusal.Error{
			Cause:    ErrUnseen,
			Summary:  "Elastic IP not found",
			Detail:   fmt.Sprintf("%s is not an Elastic IP of this account in %s.", elasticIP, region),
			Cure:     "Allocate one with aws_eip, or check the provider's account and region.",
			Argument: m.ElasticArgument(),
		}
	case m.AllocationID != "" && all[at].AllocationID != m.AllocationID:
		return model.ElasticIP{}, &refusal.Error{
			Summary:  "public_ip and allocation_id disagree",
			Detail:   fmt.Sprintf("The allocation ID of %s is %s, not %s.", m.PublicIP, all[at].AllocationID, m.AllocationID),
			Cure:     "Set only public_ip or only allocation_id.",
			Argument: m.argument(ArgAllocationID),
		}
	}
	return all[at], nil
}

func checkInSubnet(addr netip.Addr, subnet model.Subnet, at refusal.Path) error {
	span, inside := subnet.RangeFor(addr)
	switch {
	case !addr.IsValid():
		return nil
	case !inside:
		return &refusal.Error{
			Summary:  "Address outside its subnet",
			Detail:   fmt.Sprintf("%s is outside %s, which has the ranges %v.", addr, subnet.ID, subnet.Ranges()),
			Cure:     "Choose an address in that subnet, or move this address to the mapping of its own subnet.",
			Argument: at,
		}
	case span.Reserved(addr):
		return &refusal.Error{
			Summary:  "Reserved address",
			Detail:   fmt.Sprintf("AWS reserves the first four addresses and the last address of %s (%s). %s is one of them.", subnet.ID, span, addr),
			Cure:     "Choose another address.",
			Argument: at,
		}
	}
	return nil
}

func checkPrefixInSubnet(mapping Mapping, subnet model.Subnet) error {
	if prefix := mapping.SourceNATPrefix; !prefix.IsValid() || subnet.Contains(prefix.Addr()) {
		return nil
	}
	return &refusal.Error{
		Summary:  "Prefix outside its subnet",
		Detail:   fmt.Sprintf("%s is outside %s, which has the ranges %v.", mapping.SourceNATPrefix, subnet.ID, subnet.Ranges()),
		Cure:     "Choose a prefix in that subnet, or leave it out to let AWS choose.",
		Argument: mapping.argument(ArgSourceNATPrefix),
	}
}

// SettledPlacement spares the EC2 reads when every mapping is in place already.
func SettledPlacement(lb model.LoadBalancer, mappings []Mapping) (Placement, bool) {
	placed := Placement{Zones: model.Zones{}}
	for _, mapping := range mappings {
		if !Satisfies(lb.Zones, mapping) {
			return Placement{}, false
		}
		zone := lb.Zones[mapping.SubnetID]
		zone.PrivateIP, zone.IPv6 = mapping.PrivateIP, mapping.IPv6 // What is not asked for may go.
		placed.Zones[zone.SubnetID] = zone
	}
	return placed, true
}
