package edit

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// AnnotationRequest asks for the annotations that give a new Service fixed addresses.
type AnnotationRequest struct {
	Controller model.Controller
	// Addresses has one IPv4 address for each subnet, and may have one IPv6 address
	// for each too. Elastic IPs pair with SubnetIDs by position; the others go to
	// the subnet that holds them.
	Addresses []netip.Addr
	SubnetIDs []string
}

// ParseSubnetIDs reads subnet IDs as people write them.
func ParseSubnetIDs(given []string) ([]string, error) {
	refuse := func(detail, cure string) error {
		return &refusal.Error{Summary: "Invalid subnets", Detail: detail, Cure: cure, Argument: refusal.At("subnet_ids")}
	}
	if len(given) == 0 {
		return nil, refuse("On AWS each address needs a subnet, but subnet_ids is empty.", "Give one subnet for each zone.")
	}
	ids := make([]string, 0, len(given))
	for _, text := range given {
		id, err := model.SubnetID.Parse(text)
		switch {
		case err != nil:
			return nil, refuse(err.Error()+".", "Check the subnet ID.")
		case slices.Contains(ids, id):
			return nil, refuse("The subnet "+id+" is listed twice.", "List each subnet once.")
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// PairAddresses gives each subnet its addresses.
func PairAddresses(request AnnotationRequest, ids []string, subnets []model.Subnet, region string) ([]Mapping, error) {
	refuse := func(summary, detail, cure string) error {
		return &refusal.Error{Summary: summary, Detail: detail, Cure: cure, Argument: refusal.At("addresses")}
	}
	mappings := make([]Mapping, len(ids))
	for i, id := range ids {
		mappings[i] = Mapping{SubnetID: id, At: refusal.At("subnet_ids"), listedAt: refusal.At("addresses")}
		if !slices.ContainsFunc(subnets, func(s model.Subnet) bool { return s.ID == id }) {
			return nil, noSubnet(mappings[i], region)
		}
	}

	var public []netip.Addr
	for _, addr := range request.Addresses {
		home := slices.IndexFunc(subnets, func(s model.Subnet) bool { return s.Contains(addr) })
		switch {
		case addr.Is6() && request.Controller == model.CloudProvider:
			return nil, refuse("IPv6 address not supported",
				fmt.Sprintf("%s has no annotation for an IPv6 address such as %s.", model.CloudProvider, addr),
				"Remove the address, or use the AWS Load Balancer Controller.")
		case home < 0 && (addr.Is6() || addr.IsPrivate()):
			return nil, refuse("Address outside its subnet",
				fmt.Sprintf("%s is outside all of the subnets: %s.", addr, subnetRanges(subnets)),
				"Choose an address in one of them, or add its subnet to subnet_ids.")
		case home < 0:
			public = append(public, addr)
		case !mappings[slices.Index(ids, subnets[home].ID)].take(addr):
			return nil, refuse("Two addresses in one subnet",
				fmt.Sprintf("%s is the second address of its IP version in %s.", addr, subnets[home].ID),
				"Give each subnet one IPv4 address, and at most one IPv6 address.")
		}
	}

	private := countMappings(mappings, func(m Mapping) bool { return m.PrivateIP.IsValid() })
	v6 := countMappings(mappings, func(m Mapping) bool { return m.IPv6.IsValid() })
	if private > 0 && len(public) > 0 {
		return nil, refuse("Public and private addresses are mixed",
			fmt.Sprintf("%s is public, but other addresses are private. A load balancer is either internet-facing or internal.", public[0]),
			"Give only Elastic IPs, or only private addresses.")
	}
	for _, count := range []int{len(public), private, v6} {
		if count != 0 && count != len(ids) {
			return nil, refuse("One address for each subnet",
				fmt.Sprintf("The controllers need one address for each subnet, but there are %d for %d subnets.", count, len(ids)),
				"Give as many addresses of each IP version as there are subnets.")
		}
	}
	for i, addr := range public {
		mappings[i].PublicIP = addr
	}
	return mappings, nil
}

func subnetRanges(subnets []model.Subnet) string {
	ranges := make([]string, len(subnets))
	for i, subnet := range subnets {
		ranges[i] = fmt.Sprintf("%s has %v", subnet.ID, subnet.Ranges())
	}
	return strings.Join(ranges, ", ")
}

// take gives the mapping a private or IPv6 address, unless it has one.
func (m *Mapping) take(addr netip.Addr) bool {
	field := &m.PrivateIP
	if addr.Is6() {
		field = &m.IPv6
	}
	if field.IsValid() {
		return false
	}
	*field = addr
	return true
}

func countMappings(mappings []Mapping, has func(Mapping) bool) int {
	return len(mappings) - len(slices.DeleteFunc(slices.Clone(mappings), has))
}

// AddressAnnotations describe a load balancer's scheme, subnets and addresses.
//
// The cloud provider pairs addresses with subnets in the order in which EC2 lists
// them, whatever the annotation's order, and does not trim spaces. The others
// follow the annotation, or in older releases sort it, so sorted suits them all.
func AddressAnnotations(controller model.Controller, lb model.LoadBalancer, listed []model.Subnet) map[string]string {
	// The cloud provider does not read the scheme. But where the AWS Load Balancer Controller
	// runs too, that takes every new Service, and would make the load balancer internal.
	annotations := map[string]string{model.AnnotationScheme: string(lb.Scheme)}
	zones := lb.Zones.Sorted()
	if controller == model.CloudProvider {
		position := func(z model.Zone) int {
			return slices.IndexFunc(listed, func(s model.Subnet) bool { return s.ID == z.SubnetID })
		}
		slices.SortStableFunc(zones, func(a, b model.Zone) int { return position(a) - position(b) })
		annotations[model.AnnotationType] = "nlb"
		if lb.Scheme == model.Internal {
			annotations[model.AnnotationInternal] = "true"
		}
	}

	// A list must have an item for every subnet, so an incomplete one is left out.
	list := func(key string, item func(model.Zone) (string, bool)) {
		items := make([]string, len(zones))
		for i, zone := range zones {
			var has bool
			items[i], has = item(zone)
			if !has {
				return
			}
		}
		annotations[key] = strings.Join(items, ",")
	}
	list(model.AnnotationSubnets, func(z model.Zone) (string, bool) { return z.SubnetID, true })
	list(model.AnnotationAllocations, func(z model.Zone) (string, bool) { return z.AllocationID, z.AllocationID != "" })
	list(model.AnnotationPrivateIPs, func(z model.Zone) (string, bool) {
		return z.PrivateIP.String(), z.PrivateIP.IsValid() && lb.Scheme == model.Internal
	})
	if lb.AddressType == model.DualStack && controller != model.CloudProvider {
		annotations[model.AnnotationAddressType] = string(model.DualStack)
		list(model.AnnotationIPv6, func(z model.Zone) (string, bool) { return z.IPv6.String(), z.IPv6.IsValid() })
	}
	if lb.SourceNAT && controller != model.CloudProvider {
		annotations[model.AnnotationSourceNAT], annotations[model.AnnotationSourceNATPrefixes] = "on", sourceNATPrefixes(lb.Zones)
	}
	return annotations
}

// sourceNATPrefixes lists the zones' prefixes in the order of their subnet IDs.
func sourceNATPrefixes(zones model.Zones) string {
	var items []string
	for _, zone := range zones.Sorted() {
		items = append(items, zone.SourceNATText())
	}
	return strings.Join(items, ",")
}

// ClaimForController makes the AWS Load Balancer Controller take a Service that has no class.
func ClaimForController(annotations map[string]string) {
	annotations[model.AnnotationType] = "external"
	annotations[model.AnnotationTargetType] = string(model.TargetNodes)
}
