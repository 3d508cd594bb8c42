package assignment

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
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
		return refuse("The list holds no address.", "Is a variable unset?")
	}
	for i, addr := range addresses {
		if !addr.IsGlobalUnicast() && !addr.IsLinkLocalUnicast() {
			return refuse(fmt.Sprintf("A Service cannot be served at %s.", addr), "Give a unicast address.")
		}
		for _, earlier := range addresses[:i] {
			switch {
			case earlier == addr:
				return refuse(fmt.Sprintf("The list holds %s twice.", addr), "Remove one.")
			case earlier.Is4() == addr.Is4() && d != nil && !d.Traits().PerZone:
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
		Detail:   fmt.Sprintf("Service %s has type %s, and only a Service of type LoadBalancer gets an address.", svc.Name, svc.Type),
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
				Detail:   fmt.Sprintf("%s is an %s address, and Service %s does not have that family.", addr, family, svc.Name),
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
		Detail: fmt.Sprintf("Service %s is served at %s. On %s this resource writes nothing, and only waits for %s.",
			svc.Name, address.Phrase(result.Served), d.Traits().Name, address.Phrase(addresses)),
		Cure: d.Traits().Cure, Argument: refusal.At("addresses"), Live: true,
	}
}

// prepare returns the fields to apply, once every check has passed.
func prepare(ctx context.Context, from dialect.Sources, d dialect.Dialect, svc *cluster.Live, spec Spec) (cluster.Fields, error) {
	fields, err := d.Translate(ctx, from, svc, spec.Request)
	if err != nil {
		return nil, err
	}
	if !spec.Force {
		if err := checkManagers(d, svc, fields); err != nil {
			return nil, err
		}
	}
	joined := address.Without(spec.Addresses, svc.Addresses)
	if len(joined) > 0 || !address.Same(d.Traits().Concerning(spec.Addresses, d.Asked(svc)), spec.Addresses) {
		if err := d.Check(ctx, from, svc, spec.Request); err != nil {
			return nil, err
		}
	}
	key := sharingKeyAfter(d, svc, spec.SharingKey)
	if keyNow, _ := d.Traits().SharingKey(svc); key != keyNow {
		joined = spec.Addresses // on other terms
	}
	if len(joined) == 0 {
		return fields, nil
	}
	others, err := from.Cluster.Visible(ctx, svc.Name.Namespace, from.Freshness)
	if err != nil {
		return nil, err
	}
	for _, addr := range joined {
		if err := checkHolders(d, svc, key, addr, others); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// changes reports whether applying fields would change a value, as opposed to only who holds it.
func changes(svc *cluster.Live, fields cluster.Fields) bool {
	for field, wanted := range fields {
		if value, _ := svc.Value(field); value != wanted {
			return true
		}
	}
	for field, value := range svc.Applied() {
		if _, kept := fields[field]; !kept && value != "" && len(svc.Managers(field)) == 1 {
			return true
		}
	}
	return false
}

// sharingKeyAfter is the key that the Service will have. With none declared, it keeps one that
// somebody else set, and loses one that only this provider holds.
func sharingKeyAfter(d dialect.Dialect, svc *cluster.Live, declared string) string {
	present, field := d.Traits().SharingKey(svc)
	if declared != "" || slices.Equal(svc.Managers(field), []string{cluster.FieldManager}) {
		return declared
	}
	return present
}

// checkManagers refuses to change a field that anyone but the controller or this provider holds.
func checkManagers(d dialect.Dialect, svc *cluster.Live, fields cluster.Fields) error {
	var conflicts []string
	for field := range fields {
		present, _ := svc.Value(field)
		managers := slices.DeleteFunc(svc.Managers(field), func(manager string) bool {
			return manager == cluster.FieldManager || slices.Contains(d.Traits().Managers, manager)
		})
		if present != fields[field] && len(managers) > 0 {
			conflicts = append(conflicts, fmt.Sprintf("\n  - %s is %q, managed by %s; it must become %q", field, present, strings.Join(managers, " and "), fields[field]))
		}
	}
	if len(conflicts) == 0 {
		return nil
	}
	slices.Sort(conflicts)
	return &refusal.Error{
		Summary: "Another manager sets the Service's address",
		Detail:  fmt.Sprintf("On Service %s:%s", svc.Name, strings.Join(conflicts, "")),
		Cure: "Remove it from that manager's chart or manifest, or change it there and set mode = \"verify\". " +
			"force = true takes it over, but the manager's next run may then undo the change or fail.",
		Argument: refusal.At("addresses"), Live: true,
	}
}

// heldError marks a refusal that ends when another Service lets go.
type heldError struct {
	leaving bool // the holder is being deleted, or has asked for another address
}

func (heldError) Error() string { return "another Service has the address" }

func checkHolders(d dialect.Dialect, svc *cluster.Live, sharingKey string, addr netip.Addr, others []*cluster.Live) error {
	askedAlready := slices.Contains(d.Asked(svc), addr)
	for _, other := range others {
		if other.Name == svc.Name || other.Type != workload.LoadBalancer && !d.Traits().Reservations {
			continue
		}
		asked := d.Traits().Concerning([]netip.Addr{addr}, d.Asked(other))
		holds, asks := slices.Contains(other.Addresses, addr), slices.Contains(asked, addr)
		// Between two Services that both wait for an address, the controller decides.
		if !holds && (!asks || askedAlready) {
			continue
		}
		obstacle := portClash(svc, other)
		if obstacle == "" {
			obstacle = d.Obstacle(svc, sharingKey, other)
		}
		if obstacle == "" {
			continue
		}
		claim := "holds"
		if !holds {
			claim = "has asked for"
		}
		return &refusal.Error{
			Summary:  "Address is taken",
			Detail:   fmt.Sprintf("Service %s %s %s, so %s cannot have it. %s", other.Name, claim, addr, svc.Name, obstacle),
			Cure:     "Choose another address, or move that Service first. If this configuration moves it, depends_on orders the two.",
			Argument: refusal.At("addresses"), Live: true,
			Cause: heldError{leaving: other.Terminating || len(asked) > 0 && !asks},
		}
	}
	return nil
}

func portClash(a, b *cluster.Live) string {
	for _, port := range a.Ports {
		if slices.ContainsFunc(b.Ports, func(other workload.Port) bool { return other.Number == port.Number && other.Protocol == port.Protocol }) {
			return fmt.Sprintf("They cannot share it, because both use port %d/%s.", port.Number, port.Protocol)
		}
	}
	return ""
}
