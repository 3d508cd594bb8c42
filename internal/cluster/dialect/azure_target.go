package dialect

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

const azurePairing = "A Service's addresses must both be private, or both be public IPs in one resource group."

// sharedAddressSpace is not public, and is common in virtual networks.
var sharedAddressSpace = netip.MustParsePrefix("100.64.0.0/10")

// azureTarget is where an address lives.
type azureTarget struct {
	addr        netip.Addr
	private     bool
	name, group string // of the public IP, if it was found
	notFound    bool   // Azure answered, and showed no such public IP
}

// azureTargets takes an address that no public IP has for a private one, if it looks like one or
// internal is set: a virtual network may use any range.
func azureTargets(ctx context.Context, from Sources, addresses []netip.Addr, internal bool) ([]azureTarget, error) {
	targets := make([]azureTarget, len(addresses))
	for i, addr := range addresses {
		target := azureTarget{addr: addr, private: addr.IsPrivate() || sharedAddressSpace.Contains(addr)}
		if !target.private {
			var err error
			target.name, target.group, err = from.Azure.PublicIP(ctx, addr, from.Freshness)
			if err != nil && !errors.Is(err, ErrNoCloudAccess) {
				return nil, err
			}
			target.private = target.name == "" && internal
			target.notFound = target.name == "" && !internal && err == nil
		}
		targets[i] = target
	}
	return targets, nil
}

// checkTargets refuses a public IP that is neither found nor served, and a pair that no Service can have.
func checkTargets(targets []azureTarget, served []netip.Addr) error {
	for _, target := range targets {
		if !target.goesWith(targets[0]) {
			return &refusal.Error{
				Summary: "Addresses do not go together", Argument: refusal.At("addresses"),
				Detail: fmt.Sprintf("%s and %s cannot be served together. %s", targets[0].addr, target.addr, azurePairing),
			}
		}
		if target.notFound && !slices.Contains(served, target.addr) {
			return &refusal.Error{
				Summary:  "Public IP not found",
				Detail:   fmt.Sprintf("No public IP that the provider can read in the subscription has the address %s.", target.addr),
				Cure:     "Azure cannot allocate a chosen public address. Create a static Standard public IP and use its address, or let the provider's identity read the one that has it.",
				Argument: refusal.At("addresses"), Live: true,
			}
		}
	}
	return nil
}

// goesWith gives a public IP whose group is not known the benefit of the doubt.
func (t azureTarget) goesWith(other azureTarget) bool {
	return t.private == other.private && (t.group == "" || other.group == "" || strings.EqualFold(t.group, other.group))
}

// fields make a new Service ask for the address.
func (t azureTarget) fields() cluster.Fields {
	key := azureIPv4
	if t.addr.Is6() {
		key = azureIPv6
	}
	fields := cluster.Fields{cluster.Annotation(key): t.addr.String()}
	if t.private {
		fields[cluster.Annotation(azureInternal)] = "true"
	} else if t.group != "" {
		fields[cluster.Annotation(azureGroup)] = t.group
	}
	return fields
}

// fieldsOn are the fields for a Service that has annotations already. The controller compares
// addresses and groups as text, in any letter case.
func (t azureTarget) fieldsOn(svc *cluster.Live) cluster.Fields {
	fields := t.fields()
	for field, wanted := range fields {
		if present, _ := svc.Value(field); field != cluster.Annotation(azureInternal) && strings.EqualFold(present, wanted) {
			fields[field] = present
		}
	}
	if t.private {
		return fields
	}
	if isInternal(svc) {
		fields[cluster.Annotation(azureInternal)] = "false"
	}
	for _, key := range t.rivals(svc) {
		fields[cluster.Annotation(key)] = ""
	}
	return fields
}

// rivals are the Service's annotations that would choose another public IP ahead of the address. One
// that is known to name another counts even while the address is served: it wins as soon as the
// controller has to make the frontend again.
func (t azureTarget) rivals(svc *cluster.Live) []string {
	var suffixes, rivals []string
	if t.addr.Is6() {
		suffixes = append(suffixes, "-ipv6")
	}
	if t.addr.Is4() || len(svc.Families) == 1 {
		suffixes = append(suffixes, "")
	}
	moves := !slices.Contains(svc.Addresses, t.addr)
	for _, suffix := range suffixes {
		if name := svc.Annotations[azureIPName+suffix]; name != "" && name != t.name && (moves || t.name != "") {
			rivals = append(rivals, azureIPName+suffix)
		}
		if svc.Annotations[azureIPPrefix+suffix] != "" && moves {
			rivals = append(rivals, azureIPPrefix+suffix)
		}
	}
	return rivals
}
