package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Fits says that a controller holds the load balancer, and that it has every declared
// zone with the declared addresses. One that this provider still marks is another resource's.
func (s Spec) Fits(lb model.LoadBalancer) bool {
	_, inPlace := SettledPlacement(lb, s.Mappings)
	return !lb.Origin().IsZero() && !lb.Tags.Marked() && inPlace && lb.Scheme == s.Scheme
}

// Adopts says whether a create takes the load balancer as it is: it fits, and is
// singled out by a fixed address, by its name or by the loan.
func (s Spec) Adopts(lb model.LoadBalancer) bool {
	if !s.Fits(lb) {
		return false
	}
	if s.LendTo != nil {
		return lb.Origin() == s.LendTo.Origin()
	}
	fixed := func(m Mapping) bool { return m.HasElasticIP() || m.PrivateIP.IsValid() || m.IPv6.IsValid() }
	return slices.ContainsFunc(s.Mappings, fixed) || strings.EqualFold(lb.Name, s.Name)
}

// Shape is the load balancer that the spec describes.
func (s Spec) Shape(placed Placement) model.LoadBalancer {
	return model.LoadBalancer{
		Name: s.Name, Scheme: s.Scheme, AddressType: s.AddressType, VPCID: placed.vpcID,
		Zones: placed.Zones, SecurityGroups: s.SecurityGroups, Tags: s.allTags(), SourceNAT: s.WantsSourceNAT(false),
	}
}

// RemovalCandidates never include listeners, which are others' whoever made them.
func (s Spec) RemovalCandidates(entries []ownership.Entry) ownership.Set {
	candidates := ownership.Set{}
	for _, entry := range entries {
		kind := entry.Key.Kind
		candidates[entry.Key] = kind == ownership.Tag ||
			kind == ownership.SecurityGroup && len(s.SecurityGroups) > 0 ||
			kind == ownership.Frontend && s.AllowZoneOutage
	}
	return candidates
}

// Spec is what a configuration declares of a Network Load Balancer.
type Spec struct {
	// Name is used when the load balancer has to be created.
	Name           string
	Scheme         model.Scheme
	AddressType    model.AddressType
	Mappings       []Mapping
	SecurityGroups []string
	Tags           model.Tags
	// DefaultKeys are the keys of those Tags that come from the provider's default_tags.
	DefaultKeys []string
	Attributes  model.Attributes
	// SourceNAT is nil where the configuration does not say.
	SourceNAT *bool
	LendTo    *model.Loan

	AllowZoneOutage bool
}

// Request is one resource's view of a load balancer: what it declares now, what
// it declared before, and what it has been told to leave or to remove.
type Request struct {
	Desired, Prior Spec
	// PriorAnnotations are the service_annotations that the resource last gave out.
	PriorAnnotations map[string]string
	Memory           Memory

	Ignore ownership.IgnoreRules
	// Listed are the unmanaged entries that the plan showed as going.
	Listed ownership.Set

	Witness workload.Witness
}

// Adopting returns the request for a load balancer that a controller made. That gets no default
// tags, unless it is lent: its Service has no reason to carry them, and the controller would remove them.
func (r Request) Adopting() Request {
	if r.Desired.LendTo == nil {
		r.Desired.Tags, r.Desired.DefaultKeys = r.Desired.Tags.Without(r.Desired.DefaultKeys), nil
	}
	return r
}

// ImpliedScheme is the scheme that the addresses call for, or "" if none does.
func (s Spec) ImpliedScheme() model.Scheme {
	switch {
	case slices.ContainsFunc(s.Mappings, Mapping.HasElasticIP):
		return model.InternetFacing
	case slices.ContainsFunc(s.Mappings, func(m Mapping) bool { return m.PrivateIP.IsValid() }):
		return model.Internal
	}
	return ""
}

// Check refuses what is wrong whatever the account holds. Parts left zero are not judged.
func (s Spec) Check() error {
	room := 1
	if s.LendTo != nil {
		room += len(s.LendTo.Tags())
	}
	faults := []error{s.Tags.Check(room), s.Attributes.Check(), s.checkSourceNAT()}
	for i, mapping := range s.Mappings {
		faults = append(faults, s.checkMapping(mapping))
		if slices.ContainsFunc(s.Mappings[:i], func(m Mapping) bool { return m.SubnetID == mapping.SubnetID }) {
			faults = append(faults, &refusal.Error{
				Summary: "Subnet mapped twice", Detail: "subnet_mappings has " + mapping.SubnetID + " twice, in two spellings.",
				Cure: "Remove one of the two mappings.", Argument: mapping.At,
			})
		}
	}
	if s.LendTo != nil {
		faults = append(faults, s.checkLendable())
	}
	return errors.Join(faults...)
}

func (s Spec) checkMapping(m Mapping) error {
	refuse := func(summary, detail, cure string, at refusal.Path) error {
		return &refusal.Error{Summary: summary, Detail: detail, Cure: cure, Argument: at}
	}
	switch {
	case m.PublicIP.Is6():
		return refuse("Wrong IP version", m.PublicIP.String()+" is an IPv6 address, and an Elastic IP is IPv4.", "Give it as ipv6_address.", m.argument(ArgPublicIP))
	case m.PrivateIP.Is6():
		return refuse("Wrong IP version", m.PrivateIP.String()+" is an IPv6 address.", "Give it as ipv6_address.", m.argument(ArgPrivateIP))
	case m.IPv6.Is4():
		return refuse("Wrong IP version", m.IPv6.String()+" is an IPv4 address.", "Give it as public_ip or private_ipv4_address.", m.argument(ArgIPv6))
	case m.PublicIP.IsPrivate():
		return refuse("Private address as public_ip", m.PublicIP.String()+" is a private address.", "Give it as private_ipv4_address.", m.argument(ArgPublicIP))
	case m.PrivateIP.IsValid() && (s.Scheme == model.InternetFacing || s.ImpliedScheme() == model.InternetFacing):
		return refuse("Public and private addresses are mixed", "Only an internal load balancer can have a private address. This one is internet-facing.",
			"Use Elastic IPs in every subnet, or private addresses in every subnet.", m.argument(ArgPrivateIP))
	case m.HasElasticIP() && s.Scheme == model.Internal:
		return refuse("Elastic IP on an internal load balancer", "Only an internet-facing load balancer can have an Elastic IP.",
			"Remove scheme, or use private_ipv4_address.", m.ElasticArgument())
	case m.IPv6.IsValid() && s.AddressType == model.IPv4:
		return refuse("IPv6 address on an IPv4 load balancer", "An IPv6 address needs ip_address_type = \"dualstack\".",
			"Remove ip_address_type. The provider then chooses the right type.", m.argument(ArgIPv6))
	}
	return nil
}

// checkLendable refuses tags that the controller's annotation cannot carry.
func (s Spec) checkLendable() error {
	for _, key := range s.Tags.Keys() {
		if value := s.Tags[key]; strings.Contains(key, "=") || key != strings.TrimSpace(key) || value != strings.TrimSpace(value) {
			return &refusal.Error{
				Summary:  "Tag cannot be lent",
				Detail:   fmt.Sprintf("The controller keeps only the tags in the Service's annotation. The tag %q = %q cannot be written in that annotation.", key, value),
				Cure:     "Use a key without \"=\", and no spaces around the key or the value.",
				Argument: refusal.At("tags").Key(key),
			}
		}
	}
	return nil
}

// allTags are the declared tags and those of the loan.
func (s Spec) allTags() model.Tags {
	if s.LendTo == nil {
		return s.Tags
	}
	return s.Tags.With(s.LendTo.Tags())
}

// Keys are the entries that the spec declares.
func (s Spec) Keys() ownership.Set {
	keys := ownership.Set{}
	for _, mapping := range s.Mappings {
		keys[owners.ZoneKey(mapping.SubnetID)] = true
	}
	for _, id := range s.SecurityGroups {
		keys[owners.SecurityGroupKey(id)] = true
	}
	for key := range s.allTags() {
		keys[owners.TagKey(key)] = true
	}
	for key := range s.Attributes {
		keys[owners.AttributeKey(key)] = true
	}
	return keys
}

// Intent leaves the load balancer's own entry as one declared before, so that it
// is Terraform's unless a controller or an ignore rule has it.
func (r Request) Intent() ownership.Intent {
	prior := r.Prior.Keys()
	prior[owners.SelfKey] = true
	intent := ownership.Intent{Declared: r.Desired.Keys(), Prior: prior, Listed: r.Listed, Ignore: r.Ignore}
	if r.Desired.AllowZoneOutage {
		intent.Cycled = ownership.Set{}
		for _, mapping := range r.Desired.Mappings {
			intent.Cycled[owners.ZoneKey(mapping.SubnetID)] = true
		}
	}
	return intent
}

// DeclarationOf is the spec that an import takes from a load balancer. On a
// controller's, any tag or security group may come from the Service or from the
// controller's flags, so none is declared.
func DeclarationOf(lb model.LoadBalancer, ignore ownership.IgnoreRules) Spec {
	spec := Spec{Name: lb.Name, Scheme: lb.Scheme, AddressType: lb.AddressType}
	for _, id := range lb.Zones.SubnetIDs() {
		spec.Mappings = append(spec.Mappings, Mapping{SubnetID: id})
	}
	if loan, lent := lb.Loan(); lent {
		spec.LendTo = &loan
	} else if !lb.Origin().IsZero() {
		return spec
	}
	spec.Tags = model.Tags{}
	for _, owned := range ownership.Classify(owners.Entries(lb, workload.Census{}), ownership.Intent{Ignore: ignore}) {
		switch {
		case owned.Owner != ownership.Unmanaged:
		case owned.Key.Kind == ownership.Tag:
			spec.Tags[owned.Name] = lb.Tags[owned.Name]
		case owned.Key.Kind == ownership.SecurityGroup:
			spec.SecurityGroups = append(spec.SecurityGroups, owned.Name)
		}
	}
	return spec
}
