package inventory

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
)

// The Service annotations under which status may show an address that has no rule.
const (
	additionalAddressesAnnotation = "service.beta.kubernetes.io/azure-additional-public-ips"
	noRuleAnnotationSuffix        = "_no_lb_rule"
)

// azurePlaces indexes where each address and each Service is.
type azurePlaces struct {
	holdings *azure.Holdings
	// frontends are by address, and serving by the cloud name of the Services that have rules on them.
	frontends map[netip.Addr]azure.Found
	serving   map[string][]azure.Found
	// Public IPs by address, and by name in lower case.
	publicIPs      map[netip.Addr]*azure.PublicIP
	namedPublicIPs map[string]*azure.PublicIP
}

func newAzurePlaces(h *azure.Holdings) azurePlaces {
	p := azurePlaces{
		holdings: h, frontends: map[netip.Addr]azure.Found{}, serving: map[string][]azure.Found{},
		publicIPs: map[netip.Addr]*azure.PublicIP{}, namedPublicIPs: map[string]*azure.PublicIP{},
	}
	for _, ip := range h.PublicIPs {
		p.publicIPs[ip.IP], p.namedPublicIPs[strings.ToLower(ip.ID.Name)] = ip, ip
	}
	for _, view := range h.Views {
		for _, frontend := range view.LoadBalancer.Parts(ownership.Frontend) {
			found := azure.Found{View: view, Frontend: frontend}
			p.frontends[view.IP(frontend.Address)] = found
			for _, user := range view.Users(frontend) {
				if user.CloudName != "" && !slices.Contains(p.serving[user.CloudName], found) {
					p.serving[user.CloudName] = append(p.serving[user.CloudName], found)
				}
			}
		}
	}
	return p
}

func addressOf(found azure.Found) netip.Addr { return found.View.IP(found.Frontend.Address) }

// familyOf returns the IP version that picks this frontend among the Service's,
// or none if it has no other. Sole is false if no version would.
func (p azurePlaces) familyOf(svc service.Service, found azure.Found) (family address.Family, sole bool) {
	serving := p.serving[svc.CloudName()]
	if !slices.Contains(serving, found) || len(serving) == 1 {
		return "", slices.Contains(serving, found)
	}
	family = address.FamilyOf(addressOf(found))
	return family, !slices.ContainsFunc(serving, func(other azure.Found) bool {
		return other != found && address.FamilyOf(addressOf(other)) == family
	})
}

func (p azurePlaces) reportServices(inv *Inventory) {
	for _, svc := range p.holdings.Census.Services() {
		if !azure.Handles(svc) || svc.Terminating || svc.Type != service.LoadBalancer {
			continue
		}
		for _, addr := range svc.Addresses {
			if !p.mayServe(svc, addr) {
				inv.report(DeadAddress, svc.Name.String(),
					fmt.Sprintf("The Service's status shows %s, but no frontend in %s has that address and a rule of the Service.", addr, p.holdings.Scope),
					"The controller repairs nothing on a timer. Change any annotation of the Service to make it reconcile; lbfrontend_service_address does so by itself.")
			}
		}
		p.reportRequests(inv, svc)
	}
}

// mayServe gives the benefit of the doubt to a frontend whose address could not be read.
func (p azurePlaces) mayServe(svc service.Service, addr netip.Addr) bool {
	if slices.ContainsFunc(p.serving[svc.CloudName()], func(found azure.Found) bool { return addressOf(found) == addr || !addressOf(found).IsValid() }) {
		return true
	}
	if additional, _ := address.ParseList(svc.Annotations[additionalAddressesAnnotation]); slices.Contains(additional, addr) {
		return true
	}
	_, exists := p.frontends[addr]
	return exists && slices.ContainsFunc(slices.Collect(maps.Keys(svc.Annotations)), func(key string) bool { return strings.HasSuffix(key, noRuleAnnotationSuffix) })
}

func (p azurePlaces) reportRequests(inv *Inventory, svc service.Service) {
	requested := azure.RequestedAddresses(svc)
	for _, name := range azure.RequestedPublicIPNames(svc) {
		if ip := p.namedPublicIPs[strings.ToLower(name)]; ip != nil && ip.IP.IsValid() {
			requested = append(requested, ip.IP)
		} else if len(svc.Addresses) == 0 {
			inv.report(AddressMismatch, svc.Name.String(), fmt.Sprintf("The Service asks for public IP %q and has no address.", name), azureMismatchCure)
		}
	}
	for _, addr := range requested {
		if slices.Contains(svc.Addresses, addr) {
			continue
		}
		if holder, cure := p.obstacle(svc, addr); holder != "" {
			inv.report(AddressConflict, svc.Name.String(), fmt.Sprintf("The Service asks for %s, but %s.", addr, holder), cure)
		} else {
			inv.report(AddressMismatch, svc.Name.String(), mismatch([]netip.Addr{addr}, svc.Addresses), azureMismatchCure)
		}
	}
}

const azureMismatchCure = "The Service's warning events give Azure's answer. A public IP must exist, in the resource group that the Service names, " +
	"and a private address must be free and in the Service's subnet."

func mismatch(requested, served []netip.Addr) string {
	return fmt.Sprintf("The Service asks for %s and is served at %s.", dialect.Phrase(requested), dialect.Phrase(served))
}

// obstacle says what keeps the Service from an address, if anything is seen to.
func (p azurePlaces) obstacle(svc service.Service, addr netip.Addr) (holder, cure string) {
	found, exists := p.frontends[addr]
	if ip := p.publicIPs[addr]; !exists && ip != nil && ip.Holder != "" {
		return ip.HolderPhrase() + " holds it", "Free the address there, or ask for another."
	}
	if !exists {
		return "", ""
	}
	for _, user := range found.View.Users(found.Frontend) {
		at := slices.IndexFunc(svc.Ports, func(port service.Port) bool { return occupies(user, port) })
		if at < 0 || user.CloudName == svc.CloudName() {
			continue
		}
		holder = fmt.Sprintf("%s holds port %d/%s of it", user, svc.Ports[at].Number, svc.Ports[at].Protocol)
		if found.View.Abandoned(user) {
			return holder + " for a Service that no longer exists", sweepCure
		}
		if name := found.View.Entry(user).Builtin.Service; !name.IsZero() {
			holder += " for Service " + name.String()
		}
		return holder, "Give one of the two another port or another address."
	}
	return "", ""
}

func occupies(rule *azure.Part, port service.Port) bool {
	ports := rule.Ports
	if rule.Key.Kind == ownership.Rule && ports.From == 0 {
		return true // HA ports
	}
	return strings.EqualFold(string(ports.Protocol), string(port.Protocol)) && ports.From <= port.Number && port.Number <= ports.To
}
