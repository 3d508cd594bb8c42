package dialect

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

const pairing = "The two addresses of a Service must both be private, or both be public IPs in one resource group."

// sharedAddressSpace is not public, and is common in virtual networks.
var sharedAddressSpace = netip.MustParsePrefix("100.64.0.0/10")

func looksPrivate(addr netip.Addr) bool { return addr.IsPrivate() || sharedAddressSpace.Contains(addr) }

// target is where an address lives.
type target struct {
	addr        netip.Addr
	private     bool
	name, group string // of the public IP, if it was found
	notFound    bool   // Azure answered, and showed no such public IP
}

// targets takes an address that no public IP has for a private one, if it looks like one or
// internal is set: a virtual network may use any range.
func (d controller) targets(ctx context.Context, from dialect.Sources, addresses []netip.Addr, internal bool) ([]target, error) {
	targets := make([]target, len(addresses))
	for i, addr := range addresses {
		at := target{addr: addr, private: looksPrivate(addr)}
		if !at.private {
			var err error
			at.name, at.group, err = d.cloud.PublicIP(ctx, from, addr)
			if err := goOnWithout(from.Notes, err); err != nil {
				return nil, err
			}
			at.private = at.name == "" && internal
			at.notFound = at.name == "" && !internal && err == nil
		}
		targets[i] = at
	}
	return targets, nil
}

// checkTargets refuses a public IP that is neither found nor served, and a pair that no Service can have.
func checkTargets(targets []target, served []netip.Addr) error {
	for _, target := range targets {
		if !target.goesWith(targets[0]) {
			return &refusal.Error{
				Summary: "Addresses do not go together", Argument: refusal.At("addresses"),
				Detail: fmt.Sprintf("%s and %s cannot be served together. %s", targets[0].addr, target.addr, pairing),
				Cure:   "Change one of the two addresses.",
			}
		}
		if target.notFound && !slices.Contains(served, target.addr) {
			return &refusal.Error{
				Summary:  "Public IP not found",
				Detail:   fmt.Sprintf("The provider found no public IP with the address %s in the subscription. Azure cannot create a public IP with an address that you choose.", target.addr),
				Unless:   "Unless this run makes that public IP visible first, the apply fails.",
				Cure:     "Create a static Standard public IP, and use its address. If the public IP exists, let the provider's identity read it.",
				Argument: refusal.At("addresses"), Live: true,
			}
		}
	}
	return nil
}

// goesWith accepts a public IP whose group is not known.
func (t target) goesWith(other target) bool {
	return t.private == other.private && (t.group == "" || other.group == "" || strings.EqualFold(t.group, other.group))
}

// fields make a new Service ask for the address.
func (t target) fields() cluster.Fields {
	key := model.AnnotationIPv4
	if t.addr.Is6() {
		key = model.AnnotationIPv6
	}
	fields := cluster.Fields{cluster.Annotation(key): t.addr.String()}
	if t.private {
		fields[cluster.Annotation(model.AnnotationInternal)] = "true"
	} else if t.group != "" {
		fields[cluster.Annotation(model.AnnotationResourceGroup)] = t.group
	}
	return fields
}

// fieldsOn are the fields for a Service that has annotations already. The controller compares
// addresses and groups as text, in any letter case.
func (t target) fieldsOn(svc *cluster.Live) cluster.Fields {
	fields := t.fields()
	for field, wanted := range fields {
		if present, _ := svc.Value(field); field != cluster.Annotation(model.AnnotationInternal) && strings.EqualFold(present, wanted) {
			fields[field] = present
		}
	}
	if t.private {
		return fields
	}
	if model.WantsInternal(svc.Service) {
		fields[cluster.Annotation(model.AnnotationInternal)] = "false"
	}
	for _, key := range t.rivals(svc) {
		fields[cluster.Annotation(key)] = ""
	}
	return fields
}

// rivals are the Service's annotations that would choose another public IP ahead of the address. One
// that is known to name another counts even while the address is served: it wins as soon as the
// controller has to make the frontend again.
func (t target) rivals(svc *cluster.Live) []string {
	var suffixes, rivals []string
	if t.addr.Is6() {
		suffixes = append(suffixes, "-ipv6")
	}
	if t.addr.Is4() || len(svc.Families) == 1 {
		suffixes = append(suffixes, "")
	}
	moves := !slices.Contains(svc.Addresses, t.addr)
	for _, suffix := range suffixes {
		if name := svc.Annotations[model.AnnotationPublicIPName+suffix]; name != "" && name != t.name && (moves || t.name != "") {
			rivals = append(rivals, model.AnnotationPublicIPName+suffix)
		}
		if svc.Annotations[model.AnnotationPrefixID+suffix] != "" && moves {
			rivals = append(rivals, model.AnnotationPrefixID+suffix)
		}
	}
	return rivals
}
