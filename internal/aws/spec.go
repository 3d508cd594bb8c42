package aws

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Spec is what a configuration declares of a Network Load Balancer.
type Spec struct {
	// Name is used when the load balancer has to be created.
	Name           string
	Scheme         Scheme
	AddressType    AddressType
	Mappings       []Mapping
	SecurityGroups []string
	Tags           Tags
	LendTo         *Loan

	AllowZoneOutage bool
}

// Request is one resource's view of a load balancer: what it declares now, what
// it declared before, and what it has been told to leave or to remove.
type Request struct {
	Desired, Prior Spec
	// PriorAnnotations are the service_annotations that the resource last gave out.
	PriorAnnotations map[string]string

	Ignore ownership.IgnoreRules
	// Listed are the unmanaged entries that the plan showed as going.
	Listed ownership.Set

	Witness workload.Witness
}

// ImpliedScheme is the scheme that the addresses call for, or "" if none does.
func (s Spec) ImpliedScheme() Scheme {
	switch {
	case slices.ContainsFunc(s.Mappings, Mapping.HasElasticIP):
		return InternetFacing
	case slices.ContainsFunc(s.Mappings, func(m Mapping) bool { return m.PrivateIP.IsValid() }):
		return Internal
	}
	return ""
}

// Check refuses what is wrong whatever the account holds. Parts left zero are not judged.
func (s Spec) Check() error {
	room := 1
	if s.LendTo != nil {
		room += len(s.LendTo.tags())
	}
	faults := []error{s.Tags.check(room)}
	for i, mapping := range s.Mappings {
		faults = append(faults, s.checkMapping(mapping))
		if slices.ContainsFunc(s.Mappings[:i], func(m Mapping) bool { return m.SubnetID == mapping.SubnetID }) {
			faults = append(faults, &refusal.Error{
				Summary: "Subnet mapped twice", Detail: mapping.SubnetID + " is there twice, in two spellings.", Argument: mapping.At,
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
		return refuse("Wrong IP version", m.PublicIP.String()+" is an IPv6 address, and an Elastic IP is IPv4.", "Give it as ipv6_address.", m.argument(argPublicIP))
	case m.PrivateIP.Is6():
		return refuse("Wrong IP version", m.PrivateIP.String()+" is an IPv6 address.", "Give it as ipv6_address.", m.argument(argPrivateIP))
	case m.IPv6.Is4():
		return refuse("Wrong IP version", m.IPv6.String()+" is an IPv4 address.", "Give it as public_ip or private_ipv4_address.", m.argument(argIPv6))
	case m.PublicIP.IsPrivate():
		return refuse("Private address as public_ip", m.PublicIP.String()+" is a private address.", "Give it as private_ipv4_address.", m.argument(argPublicIP))
	case m.PrivateIP.IsValid() && (s.Scheme == InternetFacing || s.ImpliedScheme() == InternetFacing):
		return refuse("Public beside private addresses", "Only an internal load balancer takes a private address, and this one is internet-facing.",
			"Use Elastic IPs in every subnet, or private addresses in every subnet.", m.argument(argPrivateIP))
	case m.HasElasticIP() && s.Scheme == Internal:
		return refuse("Elastic IP on an internal load balancer", "Only an internet-facing load balancer takes an Elastic IP.",
			"Remove scheme, or use private_ipv4_address.", m.elasticArgument())
	case m.IPv6.IsValid() && s.AddressType == IPv4:
		return refuse("IPv6 address on an IPv4 load balancer", "An IPv6 address needs ip_address_type = \"dualstack\".",
			"Remove ip_address_type: it then follows from the addresses.", m.argument(argIPv6))
	}
	return nil
}

// checkLendable refuses tags that the controller's annotation cannot carry.
func (s Spec) checkLendable() error {
	for _, key := range s.Tags.Keys() {
		if value := s.Tags[key]; strings.Contains(key, "=") || key != strings.TrimSpace(key) || value != strings.TrimSpace(value) {
			return &refusal.Error{
				Summary:  "Tag cannot be lent",
				Detail:   fmt.Sprintf("The controller keeps only the tags in the Service's annotation, which cannot express %q = %q.", key, value),
				Cure:     "Use a key without \"=\", and no spaces around the key or the value.",
				Argument: refusal.At("tags").Key(key),
			}
		}
	}
	return nil
}

// allTags are the declared tags and those of the loan.
func (s Spec) allTags() Tags {
	if s.LendTo == nil {
		return s.Tags
	}
	return s.Tags.with(s.LendTo.tags())
}

// keys are the entries that the spec declares.
func (s Spec) keys() ownership.Set {
	keys := ownership.Set{}
	for _, mapping := range s.Mappings {
		keys[zoneKey(mapping.SubnetID)] = true
	}
	for _, id := range s.SecurityGroups {
		keys[securityGroupKey(id)] = true
	}
	for key := range s.allTags() {
		keys[tagKey(key)] = true
	}
	return keys
}

// intent leaves the load balancer's own entry as one declared before, so that it
// is Terraform's unless a controller or an ignore rule has it.
func (r Request) intent() ownership.Intent {
	prior := r.Prior.keys()
	prior[selfKey] = true
	intent := ownership.Intent{Declared: r.Desired.keys(), Prior: prior, Listed: r.Listed, Ignore: r.Ignore}
	if r.Desired.AllowZoneOutage {
		intent.Cycled = ownership.Set{}
		for _, mapping := range r.Desired.Mappings {
			intent.Cycled[zoneKey(mapping.SubnetID)] = true
		}
	}
	return intent
}

// Declaration is the spec that an import takes from a load balancer. On a
// controller's, any tag or security group may come from the Service or from the
// controller's flags, so none is declared.
func (lb LoadBalancer) Declaration(ignore ownership.IgnoreRules) Spec {
	spec := Spec{Name: lb.Name, Scheme: lb.Scheme, AddressType: lb.AddressType}
	for _, id := range lb.Zones.SubnetIDs() {
		spec.Mappings = append(spec.Mappings, Mapping{SubnetID: id})
	}
	if loan, lent := lb.Loan(); lent {
		spec.LendTo = &loan
	} else if !lb.Origin().IsZero() {
		return spec
	}
	spec.Tags = Tags{}
	for _, owned := range ownership.Classify(lb.Entries(workload.Census{}), ownership.Intent{Ignore: ignore}) {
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
