package findings

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/sweep"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// places is a scope with its index.
type places struct {
	*owners.Index
	picture *sweep.Picture
}

// familyOf returns the IP version that picks this frontend among the Service's,
// or none if it has no other. Sole is false if no version would.
func (p places) familyOf(svc workload.Service, found owners.Found) (family address.Family, sole bool) {
	serving := p.Serving(svc)
	if !slices.Contains(serving, found) || len(serving) == 1 {
		return "", slices.Contains(serving, found)
	}
	family = address.FamilyOf(found.IP())
	return family, !slices.ContainsFunc(serving, func(other owners.Found) bool {
		return other != found && address.FamilyOf(other.IP()) == family
	})
}

func (p places) reportServices(inv *inventory.Inventory) {
	for _, svc := range p.picture.Census.Services() {
		if !model.Handles(svc) || svc.Terminating || svc.Type != workload.LoadBalancer {
			continue
		}
		for _, addr := range svc.Addresses {
			if !p.MayServe(svc, addr) {
				inv.Report(inventory.DeadAddress, svc.Name.String(),
					fmt.Sprintf("The Service's status shows %s, but no frontend in %s has that address and a rule of the Service.", addr, p.picture.Scope),
					"The controller repairs nothing on a timer. Change any annotation of the Service to make it reconcile; lbfrontend_service_address does so by itself.")
			}
		}
		p.reportRequests(inv, svc)
	}
}

func (p places) reportRequests(inv *inventory.Inventory, svc workload.Service) {
	requested := model.RequestedAddresses(svc)
	for _, name := range model.RequestedPublicIPNames(svc) {
		if ip := p.PublicIPNamed(name); ip != nil && ip.IP.IsValid() {
			requested = append(requested, ip.IP)
		} else if len(svc.Addresses) == 0 {
			inv.Report(inventory.AddressMismatch, svc.Name.String(), fmt.Sprintf("The Service asks for public IP %q and has no address.", name), mismatchCure)
		}
	}
	for _, addr := range requested {
		if slices.Contains(svc.Addresses, addr) {
			continue
		}
		if holder, cure := p.obstacle(svc, addr); holder != "" {
			inv.Report(inventory.AddressConflict, svc.Name.String(), fmt.Sprintf("The Service asks for %s, but %s.", addr, holder), cure)
		} else {
			inv.Report(inventory.AddressMismatch, svc.Name.String(), inventory.Mismatch([]netip.Addr{addr}, svc.Addresses), mismatchCure)
		}
	}
}

const mismatchCure = "The Service's warning events give Azure's answer. A public IP must exist, in the resource group that the Service names, " +
	"and a private address must be free and in the Service's subnet."

// obstacle says what keeps the Service from an address, if anything is seen to.
func (p places) obstacle(svc workload.Service, addr netip.Addr) (holder, cure string) {
	found, exists := p.Frontend(addr)
	if ip := p.PublicIP(addr); !exists && ip != nil && ip.Holder != "" {
		return ip.HolderPhrase() + " holds it", "Free the address there, or ask for another."
	}
	if !exists {
		return "", ""
	}
	for _, user := range found.View.Users(found.Frontend) {
		port, collides := user.CollidingPort(svc)
		if !collides || user.CloudName == svc.CloudName() {
			continue
		}
		holder = fmt.Sprintf("%s holds port %d/%s of it", user, port.Number, port.Protocol)
		if found.View.Abandoned(user) {
			return holder + " for a Service that no longer exists", inventory.SweepCure
		}
		if name := found.View.Entry(user).Builtin.Workload; !name.IsZero() {
			holder += " for " + name.String()
		}
		return holder, "Give one of the two another port or another address."
	}
	return "", ""
}
