package edit

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// ArgSourceNAT is the argument that turns source NAT prefixes on.
const ArgSourceNAT = "ipv6_source_nat"

// SourceNATStep is one SetSubnets call that changes nothing but source NAT.
type SourceNATStep struct {
	On    bool
	Zones model.Zones
}

// WantsSourceNAT says whether a load balancer is to have source NAT prefixes, given whether it has them now.
func (s Spec) WantsSourceNAT(has bool) bool {
	switch {
	case s.SourceNAT != nil:
		return *s.SourceNAT
	case slices.ContainsFunc(s.Mappings, func(m Mapping) bool { return m.SourceNATPrefix.IsValid() }):
		return true
	default:
		return has && s.AddressType != model.IPv4
	}
}

func (s Spec) checkSourceNAT() error {
	at := slices.IndexFunc(s.Mappings, func(m Mapping) bool { return m.SourceNATPrefix.IsValid() })
	switch {
	case at >= 0 && !s.WantsSourceNAT(false):
		return &refusal.Error{
			Summary: "Source NAT is off", Detail: fmt.Sprintf("A source NAT prefix is given, but %s is false.", ArgSourceNAT),
			Cure: "Remove the prefix, or set " + ArgSourceNAT + " to true.", Argument: s.Mappings[at].argument(ArgSourceNATPrefix),
		}
	case s.WantsSourceNAT(false) && s.AddressType == model.IPv4:
		return &refusal.Error{
			Summary: "Source NAT on an IPv4 load balancer", Detail: `Source NAT prefixes need ip_address_type = "dualstack".`,
			Cure: "Remove ip_address_type. The provider then chooses the right type.", Argument: refusal.At("ip_address_type"),
		}
	}
	return nil
}

// planSourceNAT returns the step that gives the present zones the source NAT that is asked for, or nil if they have it.
func planSourceNAT(lb model.LoadBalancer, desired Spec) (*SourceNATStep, error) {
	step := SourceNATStep{On: desired.WantsSourceNAT(lb.SourceNAT), Zones: maps.Clone(lb.Zones)}
	for id, zone := range step.Zones {
		at := slices.IndexFunc(desired.Mappings, func(m Mapping) bool { return m.SubnetID == id && m.SourceNATPrefix.IsValid() })
		if !step.On {
			zone.SourceNATPrefix = netip.Prefix{}
		} else if at >= 0 {
			zone.SourceNATPrefix = desired.Mappings[at].SourceNATPrefix
		}
		step.Zones[id] = zone
	}
	if step.On == lb.SourceNAT && maps.Equal(step.Zones, lb.Zones) {
		return nil, nil //nolint:nilnil // nil is the answer "nothing to do"
	}
	udp := slices.IndexFunc(lb.Listeners, func(l model.Listener) bool { return l.Protocol.CarriesUDP() })
	if udp < 0 || !lb.SourceNAT {
		return &step, nil
	}
	return nil, &refusal.Error{
		Summary: "Source NAT is in use",
		Detail: fmt.Sprintf("Load balancer %q has a UDP listener on port %d. So AWS does not allow you to change the source NAT prefixes, or to turn them off.",
			lb.Name, lb.Listeners[udp].Port),
		Unless:   "Unless this run removes the UDP listeners first, the apply fails.",
		Cure:     "Remove the UDP listeners first.",
		Argument: refusal.At(ArgSourceNAT), Live: true,
	}
}
