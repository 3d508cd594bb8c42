package aws

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// AnnotationPrefix starts every Service annotation that the AWS controllers read.
const AnnotationPrefix = "service.beta.kubernetes.io/aws-load-balancer-"

const (
	annotationType           = AnnotationPrefix + "type"
	annotationTargetType     = AnnotationPrefix + "nlb-target-type"
	annotationName           = AnnotationPrefix + "name"
	annotationScheme         = AnnotationPrefix + "scheme"
	annotationInternal       = AnnotationPrefix + "internal"
	annotationSubnets        = AnnotationPrefix + "subnets"
	annotationAllocations    = AnnotationPrefix + "eip-allocations"
	annotationPrivateIPs     = AnnotationPrefix + "private-ipv4-addresses"
	annotationIPv6           = AnnotationPrefix + "ipv6-addresses"
	annotationAddressType    = AnnotationPrefix + "ip-address-type"
	annotationTags           = AnnotationPrefix + "additional-resource-tags"
	annotationSecurityGroups = AnnotationPrefix + "security-groups"
)

// AddressAnnotationKeys returns the annotations through which a Service asks for addresses.
func AddressAnnotationKeys() []string {
	return []string{annotationSubnets, annotationAllocations, annotationPrivateIPs, annotationIPv6}
}

// AnnotationRequest asks for the annotations that give a new Service fixed addresses.
type AnnotationRequest struct {
	Controller Controller
	// Addresses has one IPv4 address for each subnet, and may have one IPv6 address
	// for each too. Elastic IPs pair with SubnetIDs by position; the others go to
	// the subnet that holds them.
	Addresses []netip.Addr
	SubnetIDs []string
}

// Annotations finds each Elastic IP's allocation and lists it in the order in which
// the controller will pair it with the subnets. Refusals are on the arguments
// "addresses" and "subnet_ids". Whether the addresses are free is not checked,
// since the Service itself holds them once it exists.
func (c *Client) Annotations(ctx context.Context, request AnnotationRequest) (map[string]string, error) {
	ids, err := parseSubnetIDs(request.SubnetIDs)
	if err != nil {
		return nil, err
	}
	subnets, err := c.subnets(ctx, ids, snapshot.Fresh)
	if err != nil {
		return nil, err
	}
	mappings, err := pairAddresses(request, ids, subnets, c.Region())
	if err != nil {
		return nil, err
	}
	placed, err := c.place(ctx, mappings, snapshot.Fresh)
	if err != nil {
		return nil, err
	}

	shape := LoadBalancer{Scheme: InternetFacing, AddressType: IPv4, Zones: placed.zones}
	if slices.ContainsFunc(mappings, func(m Mapping) bool { return m.PrivateIP.IsValid() }) {
		shape.Scheme = Internal
	}
	if slices.ContainsFunc(request.Addresses, netip.Addr.Is6) {
		shape.AddressType = DualStack
	}
	annotations := addressAnnotations(request.Controller, shape, placed.subnets)
	if request.Controller == LoadBalancerController {
		claimForController(annotations)
	}
	return annotations, nil
}

func parseSubnetIDs(given []string) ([]string, error) {
	refuse := func(detail string) error {
		return &refusal.Error{Summary: "Invalid subnets", Detail: detail, Argument: refusal.At("subnet_ids")}
	}
	if len(given) == 0 {
		return nil, refuse("On AWS each address lives in a subnet, so subnet_ids needs one subnet for each zone.")
	}
	ids := make([]string, 0, len(given))
	for _, text := range given {
		id, err := SubnetID.Parse(text)
		switch {
		case err != nil:
			return nil, refuse(err.Error() + ".")
		case slices.Contains(ids, id):
			return nil, refuse(id + " is listed twice.")
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// pairAddresses gives each subnet its addresses.
func pairAddresses(request AnnotationRequest, ids []string, subnets []Subnet, region string) ([]Mapping, error) {
	refuse := func(summary, format string, args ...any) error {
		return &refusal.Error{Summary: summary, Detail: fmt.Sprintf(format, args...), Argument: refusal.At("addresses")}
	}
	mappings := make([]Mapping, len(ids))
	for i, id := range ids {
		mappings[i] = Mapping{SubnetID: id, At: refusal.At("subnet_ids"), listedAt: refusal.At("addresses")}
		if !slices.ContainsFunc(subnets, func(s Subnet) bool { return s.ID == id }) {
			return nil, noSubnet(mappings[i], region)
		}
	}

	var public []netip.Addr
	for _, addr := range request.Addresses {
		home := slices.IndexFunc(subnets, func(s Subnet) bool { return s.Contains(addr) })
		switch {
		case addr.Is6() && request.Controller == CloudProvider:
			return nil, refuse("IPv6 address not supported", "%s has no annotation for an IPv6 address such as %s.", CloudProvider, addr)
		case home < 0 && (addr.Is6() || addr.IsPrivate()):
			return nil, refuse("Address outside its subnet", "%s is outside every one of the subnets: %s.", addr, describeRanges(subnets))
		case home < 0:
			public = append(public, addr)
		case !mappings[slices.Index(ids, subnets[home].ID)].take(addr):
			return nil, refuse("Two addresses in one subnet", "%s is the second address of its kind in %s.", addr, subnets[home].ID)
		}
	}

	private := countMappings(mappings, func(m Mapping) bool { return m.PrivateIP.IsValid() })
	v6 := countMappings(mappings, func(m Mapping) bool { return m.IPv6.IsValid() })
	if private > 0 && len(public) > 0 {
		return nil, refuse("Public beside private addresses", "%s is public, and a load balancer is either internet-facing or internal.", public[0])
	}
	for _, count := range []int{len(public), private, v6} {
		if count != 0 && count != len(ids) {
			return nil, refuse("One address for each subnet", "The controllers need one address for each subnet, and there are %d for %d subnets.", count, len(ids))
		}
	}
	for i, addr := range public {
		mappings[i].PublicIP = addr
	}
	return mappings, nil
}

func describeRanges(subnets []Subnet) string {
	texts := make([]string, len(subnets))
	for i, subnet := range subnets {
		texts[i] = fmt.Sprintf("%s spans %v", subnet.ID, subnet.ranges())
	}
	return strings.Join(texts, ", ")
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

// addressAnnotations describe a load balancer's scheme, subnets and addresses.
//
// The cloud provider pairs addresses with subnets in the order in which EC2 lists
// them, whatever the annotation's order, and does not trim spaces. The others
// follow the annotation, or in older releases sort it, so sorted suits them all.
func addressAnnotations(controller Controller, lb LoadBalancer, listed []Subnet) map[string]string {
	annotations := map[string]string{}
	zones := lb.Zones.Sorted()
	if controller == CloudProvider {
		position := func(z Zone) int { return slices.IndexFunc(listed, func(s Subnet) bool { return s.ID == z.SubnetID }) }
		slices.SortStableFunc(zones, func(a, b Zone) int { return position(a) - position(b) })
		annotations[annotationType] = "nlb"
		if lb.Scheme == Internal {
			annotations[annotationInternal] = "true"
		}
	} else {
		annotations[annotationScheme] = string(lb.Scheme)
	}

	// A list must have an item for every subnet, so an incomplete one is left out.
	list := func(key string, item func(Zone) (string, bool)) {
		items := make([]string, len(zones))
		for i, zone := range zones {
			var has bool
			if items[i], has = item(zone); !has {
				return
			}
		}
		annotations[key] = strings.Join(items, ",")
	}
	list(annotationSubnets, func(z Zone) (string, bool) { return z.SubnetID, true })
	list(annotationAllocations, func(z Zone) (string, bool) { return z.AllocationID, z.AllocationID != "" })
	list(annotationPrivateIPs, func(z Zone) (string, bool) {
		return z.PrivateIP.String(), z.PrivateIP.IsValid() && lb.Scheme == Internal
	})
	if lb.AddressType == DualStack && controller != CloudProvider {
		annotations[annotationAddressType] = string(DualStack)
		list(annotationIPv6, func(z Zone) (string, bool) { return z.IPv6.String(), z.IPv6.IsValid() })
	}
	return annotations
}

// claimForController makes the AWS Load Balancer Controller take a Service that has no class.
func claimForController(annotations map[string]string) {
	annotations[annotationType] = "external"
	annotations[annotationTargetType] = string(TargetNodes)
}

// listAnnotation reads a comma-separated annotation.
func listAnnotation(svc workload.Service, key string) []string {
	var items []string
	for item := range strings.SplitSeq(svc.Annotations[key], ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// annotatedTags are the tags that the Service asks its controller to add.
func annotatedTags(svc workload.Service) Tags {
	tags := Tags{}
	for _, pair := range listAnnotation(svc, annotationTags) {
		key, value, _ := strings.Cut(pair, "=")
		tags[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	return tags
}

func (t Tags) annotation() string {
	pairs := make([]string, 0, len(t))
	for _, key := range t.Keys() {
		pairs = append(pairs, key+"="+t[key])
	}
	return strings.Join(pairs, ",")
}

// ControllerOf says which controller a Service asks for, by its class or its type annotation.
func ControllerOf(svc workload.Service) (Controller, bool) {
	switch kind := svc.Annotations[annotationType]; {
	case svc.Class == "eks.amazonaws.com/nlb":
		return AutoMode, true
	case svc.Class == "service.k8s.aws/nlb", svc.Class == "" && (kind == "external" || kind == "nlb-ip"):
		return LoadBalancerController, true
	case svc.Class == "" && kind == "nlb":
		return CloudProvider, true
	}
	return "", false
}

// RequestedAddresses returns the Elastic IPs, by allocation ID, and the other
// addresses that a Service's annotations ask for.
func RequestedAddresses(svc workload.Service) []string {
	requested := listAnnotation(svc, annotationAllocations)
	for _, text := range slices.Concat(listAnnotation(svc, annotationPrivateIPs), listAnnotation(svc, annotationIPv6)) {
		if addr, err := address.Parse(text); err == nil {
			text = addr.String()
		}
		requested = append(requested, text)
	}
	return requested
}

// FixedAddresses returns the addresses that the load balancer was given, spelled as RequestedAddresses spells them.
func (lb LoadBalancer) FixedAddresses() []string {
	var fixed []string
	for _, zone := range lb.Zones.Sorted() {
		if zone.AllocationID != "" {
			fixed = append(fixed, zone.AllocationID)
		}
		for _, addr := range []netip.Addr{zone.PrivateIP, zone.IPv6} {
			if addr.IsValid() {
				fixed = append(fixed, addr.String())
			}
		}
	}
	return fixed
}
