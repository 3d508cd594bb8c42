package assignment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// CheckAddresses refuses a list that no Service of that controller can have. With a nil dialect it
// refuses what no controller takes.
func CheckAddresses(d dialect.Dialect, addresses []netip.Addr) error {
	refuse := func(detail, cure string) error {
		return &refusal.Error{Summary: "Invalid addresses", Detail: detail, Cure: cure, Argument: refusal.At("addresses")}
	}
	if len(addresses) == 0 {
		return refuse("The list has no address.", "Give at least one address. Check that your variables are set.")
	}
	onePerFamily := d != nil && !d.Traits().PerZone && !d.Traits().Unlimited
	for i, addr := range addresses {
		if addr.IsUnspecified() && d != nil && d.Traits().Leases {
			return refuse(fmt.Sprintf("On %s, %s asks for an address from DHCP. This list is only for fixed addresses.", d.Traits().Name, addr),
				"Give a fixed address. For DHCP, put the request in the Service's manifest.")
		}
		if !addr.IsGlobalUnicast() && !addr.IsLinkLocalUnicast() {
			return refuse(fmt.Sprintf("A Service cannot be served at %s.", addr), "Give a unicast address.")
		}
		for _, earlier := range addresses[:i] {
			switch {
			case earlier == addr:
				return refuse(fmt.Sprintf("The list has %s twice.", addr), "Remove one of the two.")
			case earlier.Is4() == addr.Is4() && onePerFamily:
				return refuse(fmt.Sprintf("%s and %s are both %s addresses.", earlier, addr, address.FamilyOf(addr)),
					fmt.Sprintf("On %s, give at most one IPv4 and one IPv6 address.", d.Traits().Name))
			}
		}
	}
	return nil
}

func checkType(svc *cluster.Live) error {
	if svc.Type == workload.LoadBalancer {
		return nil
	}
	return &refusal.Error{
		Summary:  "Service is not a LoadBalancer",
		Detail:   fmt.Sprintf("Service %s has the type %s. Only a Service of type LoadBalancer gets an address.", svc.Name, svc.Type),
		Unless:   "Unless this run changes the type first, the apply fails.",
		Cure:     "Change its type where the Service is defined, such as in its chart's values.",
		Argument: refusal.At("service"), Live: true,
	}
}

// checkShape refuses a Service that cannot have such addresses, whichever they are.
func checkShape(d dialect.Dialect, svc *cluster.Live, addresses []netip.Addr) error {
	if err := errors.Join(checkType(svc), CheckAddresses(d, addresses)); err != nil || d.Traits().VerifyOnly {
		return err
	}
	for _, addr := range addresses {
		if family := address.FamilyOf(addr); !slices.Contains(svc.Families, family) && !slices.Contains(svc.Addresses, addr) {
			return &refusal.Error{
				Summary:  "Address is of the wrong IP family",
				Detail:   fmt.Sprintf("%s is an %s address, and Service %s does not have that IP family.", addr, family, svc.Name),
				Unless:   "Unless this run adds the family to the Service first, the apply fails.",
				Cure:     "Choose another address, or add the family to the Service's spec.ipFamilies.",
				Argument: refusal.At("addresses"), Live: true,
			}
		}
	}
	return nil
}

// checkStaysPut tells one who expects a move that the controller makes none, ahead of a wait in vain.
func checkStaysPut(ctx context.Context, from dialect.Sources, d dialect.Dialect, svc *cluster.Live, addresses []netip.Addr) error {
	result, err := observe(ctx, from, d, svc, addresses)
	if err != nil || len(result.Served) == 0 || address.Same(result.Served, addresses) {
		return err
	}
	return &refusal.Error{
		Summary: "This resource cannot move the Service",
		Detail: fmt.Sprintf("Service %s is served at %s. On %s this resource changes nothing. It only waits until the Service has %s.",
			svc.Name, address.Phrase(result.Served), d.Traits().Name, address.Phrase(addresses)),
		Unless: "Unless this run moves the Service in another way, the apply times out.",
		Cure:   d.Traits().Cure, Argument: refusal.At("addresses"), Live: true,
	}
}

// prepare returns the fields to apply, once every check has passed.
func prepare(ctx context.Context, from dialect.Sources, d dialect.Dialect, svc *cluster.Live, spec Spec) (cluster.Fields, error) {
	fields, err := d.Translate(ctx, from, svc, spec.Request)
	if err != nil {
		return nil, err
	}
	maps.Copy(fields, spec.Also)
	joined := address.Without(spec.Addresses, svc.Addresses)
	moves := len(joined) > 0 || !address.Same(d.Traits().Concerning(spec.Addresses, d.Asked(svc)), spec.Addresses)
	if moves && !spec.Vouched {
		if err := d.Check(ctx, from, svc, spec.Request); err != nil {
			return nil, err
		}
	}
	if err := checkTakeover(from.Notes, d, svc, fields, spec.Force); err != nil {
		return nil, err
	}
	warnOfGatewayAddresses(from.Notes, svc, spec.Addresses)
	fields = svc.Writable(fields)
	key := sharingKeyAfter(d, svc, spec.SharingKey)
	if keyNow, _ := d.Traits().SharingKey(svc); key != keyNow {
		joined = spec.Addresses // on other terms
	}
	if len(joined) == 0 {
		return fields, nil
	}
	return fields, checkFree(ctx, from, d, svc, key, joined, spec.Leaving)
}

// sharingKeyAfter is the key that the Service will have. With none declared, it keeps one that
// somebody else set, and loses one that only this provider holds.
func sharingKeyAfter(d dialect.Dialect, svc *cluster.Live, declared string) string {
	present, field := d.Traits().SharingKey(svc)
	if declared != "" || slices.Equal(svc.Managers(field), []string{apiserver.FieldManager}) {
		return declared
	}
	return present
}
