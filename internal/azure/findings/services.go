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

// indexed is a scope with its index.
type indexed struct {
	*owners.Index
	picture *sweep.Picture
}

// familyOf returns the IP version that picks this frontend among the Service's,
// or none if it has no other. Sole is false if no version would.
func (p indexed) familyOf(svc workload.Service, found owners.Found) (family address.Family, sole bool) {
	serving := p.Serving(svc)
	if !slices.Contains(serving, found) || len(serving) == 1 {
		return "", slices.Contains(serving, found)
	}
	family = address.FamilyOf(found.IP())
	return family, !slices.ContainsFunc(serving, func(other owners.Found) bool {
		return other != found && address.FamilyOf(other.IP()) == family
	})
}

func (p indexed) reportServices(inv *inventory.Inventory) {
	for _, svc := range p.picture.Census.Services() {
		if !model.Handles(svc) || svc.Terminating || svc.Type != workload.LoadBalancer {
			continue
		}
		for _, addr := range svc.Addresses {
			if !p.MayServe(svc, addr) {
				inv.Report(inventory.DeadAddress, svc.Name.String(),
					fmt.Sprintf("The Service's status shows %s, but traffic to it does not arrive. No frontend in %s has both that address and a rule for the Service.", addr, p.picture.Scope),
					"Change any annotation of the Service. The controller repairs it only after a change. An lbfrontend_service_address makes that change for you.")
			}
		}
		p.reportRequests(inv, svc)
	}
}

func (p indexed) reportRequests(inv *inventory.Inventory, svc workload.Service) {
	requested := model.RequestedAddresses(svc)
	for _, name := range model.RequestedPublicIPNames(svc) {
		if ip := p.PublicIPNamed(name); ip != nil && ip.IP.IsValid() {
			requested = append(requested, ip.IP)
		} else if len(svc.Addresses) == 0 {
			inv.Report(inventory.AddressMismatch, svc.Name.String(), fmt.Sprintf("The Service asks for public IP %q, but it has no address.", name), mismatchCure)
		}
	}
	for _, addr := range requested {
		if slices.Contains(svc.Addresses, addr) {
			continue
		}
		if cause, cure := p.conflict(svc, addr); cause != "" {
			inv.Report(inventory.AddressConflict, svc.Name.String(), cause, cure)
		} else {
			inv.Report(inventory.AddressMismatch, svc.Name.String(), inventory.Mismatch([]netip.Addr{addr}, svc.Addresses), mismatchCure)
		}
	}
}

const mismatchCure = "Read Azure's answer in the Service's events, with kubectl describe service. " +
	"A public IP must exist in the resource group that the Service names. A private address must be free, and in the Service's subnet."

// conflict says what keeps the Service from an address, if the provider can see that.
func (p indexed) conflict(svc workload.Service, addr netip.Addr) (cause, cure string) {
	found, exists := p.Frontend(addr)
	if ip := p.PublicIP(addr); !exists && ip != nil && ip.Holder != "" {
		return fmt.Sprintf("The Service asks for %s, but %s uses that address.", addr, ip.HolderPhrase()), inventory.TakenAddressCure
	}
	if !exists {
		return "", ""
	}
	for _, user := range found.View.Users(found.Frontend) {
		taken, collides := user.CollidingPort(svc)
		if !collides || user.CloudName == svc.CloudName() {
			continue
		}
		port := fmt.Sprintf("%d/%s", taken.Number, taken.Protocol)
		switch owner := found.View.Entry(user).Builtin.Workload; {
		case found.View.Abandoned(user):
			return fmt.Sprintf("The Service asks for %s, but %s uses port %s there. The Service of that rule is gone.", addr, user, port), inventory.SweepCure
		case !owner.IsZero():
			return fmt.Sprintf("The Service asks for %s, but %s uses port %s there, with %s.", addr, owner, port, user), inventory.TakenPortCure
		default:
			return fmt.Sprintf("The Service asks for %s, but %s uses port %s there.", addr, user, port), inventory.TakenPortCure
		}
	}
	return "", ""
}
