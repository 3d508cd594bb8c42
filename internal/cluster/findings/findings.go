package findings

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const serviceAddressType = "lbfrontend_service_address"

// Service is a Service with its controller, which is nil if nothing shows one.
type Service struct {
	*cluster.Live
	Dialect dialect.Dialect
}

func (s Service) asked() []netip.Addr {
	if s.Dialect == nil {
		return dialect.Listed(s.LoadBalancerIP)
	}
	return s.Dialect.Asked(s.Live)
}

// Of takes the inventory of a cluster's LoadBalancer Services, where
// status is all there is to see. Those outside the namespace, if one is given,
// count only as the holders of addresses.
func Of(services []Service, namespace string, ignore ownership.IgnoreRules) inventory.Inventory {
	holders := map[netip.Addr][]Service{}
	for _, service := range services {
		for _, addr := range service.Addresses {
			holders[addr] = append(holders[addr], service)
		}
	}
	var inv inventory.Inventory
	for _, service := range services {
		if service.Type != workload.LoadBalancer || namespace != "" && service.Name.Namespace != namespace {
			continue
		}
		frontend := service.frontend(ignore)
		inv.Frontends = append(inv.Frontends, frontend)
		if !frontend.Ignored && !service.Terminating {
			reportService(&inv, service, holders)
		}
	}
	return inv.Sorted()
}

func (s Service) frontend(ignore ownership.IgnoreRules) inventory.Frontend {
	name := s.Name.String()
	frontend := inventory.Frontend{Name: name, ID: name, Addresses: address.Sorted(s.Addresses), Services: []workload.Name{s.Name}}
	if len(s.Hostnames) > 0 {
		frontend.Hostname = s.Hostnames[0]
	}
	owner := ownership.Attribution{Owner: ownership.Controller, Reason: "the address is as the Service's manifest and its controller have it"}
	frontend.Attribute(ownership.Entry{Key: ownership.Key{Kind: ownership.Frontend}, Name: name, Addresses: s.Addresses, Builtin: owner}, ignore)
	if len(s.Applied()) > 0 {
		frontend.Owner, frontend.Reason = ownership.Terraform, "an "+serviceAddressType+" holds its request"
	}
	if s.Dialect == nil {
		return frontend
	}
	traits := s.Dialect.Traits()
	frontend.LoadBalancer = traits.Name
	if len(s.Addresses) == 0 {
		return frontend
	}
	frontend.Import = inventory.Import{ResourceType: serviceAddressType, ID: name}.With("service", name)
	frontend.Import.Arguments = append(frontend.Import.Arguments, inventory.Argument{Name: "addresses", Value: inventory.StringList(address.Strings(frontend.Addresses))})
	sharingKey, _ := traits.SharingKey(s.Live)
	frontend.Import = frontend.Import.With("controller", traits.Name).With("sharing_key", sharingKey)
	if len(address.Without(s.Addresses, s.asked())) > 0 {
		frontend.Import = frontend.Import.With("mode", "verify")
	}
	return frontend
}

func reportService(inv *inventory.Inventory, service Service, holders map[netip.Addr][]Service) {
	subject, asked := service.Name.String(), service.asked()
	contested := false
	for _, addr := range address.Sorted(slices.Concat(asked, service.Addresses)) {
		if cause, cure := service.conflict(addr, holders[addr]); cause != "" {
			inv.Report(inventory.AddressConflict, subject, cause, cure)
			contested = true
		}
	}
	cure := "The Service's warning events say why."
	if service.Dialect != nil {
		cure = service.Dialect.Traits().Cure
	}
	spec := dialect.Listed(service.LoadBalancerIP)
	switch {
	case contested:
	case len(address.Without(asked, service.Addresses)) > 0:
		inv.Report(inventory.AddressMismatch, subject, inventory.Mismatch(asked, service.Addresses), cure)
	case len(address.Without(spec, service.Addresses)) > 0:
		inv.Report(inventory.AddressMismatch, subject, inventory.Mismatch(spec, service.Addresses)+" An annotation keeps the controller from following spec.loadBalancerIP.",
			"Make the two agree, or declare the address with "+serviceAddressType+".")
	case len(address.Without(service.Addresses, asked)) > 0:
		inv.Report(inventory.Unprotected, subject,
			fmt.Sprintf("The Service does not ask for %s, so it may get another address when it is re-created.", address.Phrase(address.Without(service.Addresses, asked))),
			"Declare the address with "+serviceAddressType+", or put it in the Service's manifest.")
	}
}

// conflict names the first other Service that keeps the service from an address.
// Two that are both served there collide only on a port.
func (s Service) conflict(addr netip.Addr, holders []Service) (cause, cure string) {
	served := slices.Contains(s.Addresses, addr)
	for _, holder := range holders {
		if holder.Name == s.Name {
			continue
		}
		for _, port := range s.Ports {
			if slices.ContainsFunc(holder.Ports, func(other workload.Port) bool { return other.Number == port.Number && other.Protocol == port.Protocol }) {
				return fmt.Sprintf("Service %s holds port %d/%s of %s too.", holder.Name, port.Number, port.Protocol, addr), "Give one of the two another port or another address."
			}
		}
		if served || s.Dialect == nil {
			continue
		}
		sharingKey, _ := s.Dialect.Traits().SharingKey(s.Live)
		if obstacle := s.Dialect.Obstacle(s.Live, sharingKey, holder.Live); obstacle != "" {
			return fmt.Sprintf("The Service asks for %s, but Service %s holds it.", addr, holder.Name), "Ask for another address. " + obstacle
		}
	}
	return "", ""
}
