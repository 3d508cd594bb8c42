package findings

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const serviceAddressType = "lbfrontend_service_address"

// Service is a Service with its controller, which is nil if nothing shows one.
type Service struct {
	*cluster.Live
	Dialect dialect.Dialect
	// Import is zero if the Service cannot be imported as it is.
	Import inventory.Import
	// Exempt says that no controller takes a request from the Service, so nothing is reported about it.
	Exempt bool
}

func (s Service) listedIn(namespace string) bool {
	return s.Type == workload.LoadBalancer && (namespace == "" || s.Name.Namespace == namespace)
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
		for _, addr := range address.Sorted(slices.Concat(service.Addresses, service.ExternalIPs)) {
			holders[addr] = append(holders[addr], service)
		}
	}
	var inv inventory.Inventory
	for _, service := range services {
		if !service.listedIn(namespace) {
			continue
		}
		frontend := service.frontend(ignore)
		inv.Frontends = append(inv.Frontends, frontend)
		if !frontend.Ignored && !service.Terminating && !service.Exempt {
			reportService(&inv, service, holders)
		}
	}
	return inv.Sorted()
}

func (s Service) frontend(ignore ownership.IgnoreRules) inventory.Frontend {
	name := s.Name.String()
	frontend := inventory.Frontend{Name: name, ID: name, Addresses: address.Sorted(s.Addresses), Services: []workload.Name{s.Name}, Import: s.Import}
	frontend.AddRouter(workload.GatewayRef(s.Gateway))
	if len(s.Hostnames) > 0 {
		frontend.Hostname = s.Hostnames[0]
	}
	owner := ownership.Attribution{Owner: ownership.Controller, Reason: "the Service's manifest or its controller chose the address"}
	frontend.Attribute(ownership.Entry{Key: ownership.Key{Kind: ownership.Frontend}, Name: name, Addresses: s.Addresses, Builtin: owner}, ignore)
	if len(s.Applied()) > 0 {
		frontend.Owner, frontend.Reason, frontend.Marked = ownership.Terraform, "an "+serviceAddressType+" asked for the address", true
	}
	if s.Dialect != nil {
		frontend.LoadBalancer = s.Dialect.Traits().Name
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
	cure := "Read the Service's events, with kubectl describe service."
	if service.Dialect != nil {
		cure = service.Dialect.Traits().Cure
	}
	spec := dialect.Listed(service.LoadBalancerIP)
	switch {
	case contested, service.Dialect != nil && service.Dialect.Traits().Leased(service.Live):
	case len(address.Without(asked, service.Addresses)) > 0:
		inv.Report(inventory.AddressMismatch, subject, inventory.Mismatch(asked, service.Addresses), cure)
	case len(address.Without(spec, service.Addresses)) > 0:
		inv.Report(inventory.AddressMismatch, subject, inventory.Mismatch(spec, service.Addresses)+" The controller ignores spec.loadBalancerIP, because an annotation overrides it.",
			"Put the same address in both, or declare the address with "+serviceAddressType+".")
	case len(address.Without(service.Addresses, asked)) > 0:
		inv.Report(inventory.Unprotected, subject,
			fmt.Sprintf("The Service does not ask for %s. If you delete it and create it again, it may get another address.", address.Phrase(address.Without(service.Addresses, asked))),
			service.protection())
	}
}

// protection says how to keep the addresses that the Service has, in a way that its controller accepts.
func (s Service) protection() string {
	const declare = "Declare the address with " + serviceAddressType + ", or put it in the Service's manifest."
	if s.Dialect == nil {
		return declare + " The provider cannot detect the Service's controller, so set controller in that resource."
	}
	traits := s.Dialect.Traits()
	if traits.VerifyOnly {
		return traits.Cure
	}
	err := errors.Join(assignment.CheckAddresses(s.Dialect, s.Addresses), traits.CheckFamilies(s.Live, s.Addresses))
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return declare + " " + refused.Detail + " " + refused.Cure
	}
	return declare
}

// conflict names the first other Service that keeps the service from an address.
// Two that are both served there collide only on a port.
func (s Service) conflict(addr netip.Addr, holders []Service) (cause, cure string) {
	served := slices.Contains(s.Addresses, addr)
	for _, holder := range holders {
		if holder.Name == s.Name {
			continue
		}
		if port, clash := s.CommonPort(holder.Service); clash {
			return fmt.Sprintf("%s also uses port %d/%s on %s.", holder.Title(), port.Number, port.Protocol, addr), inventory.TakenPortCure
		}
		if served || s.Dialect == nil || !slices.Contains(holder.Addresses, addr) {
			continue
		}
		sharingKey, _ := s.Dialect.Traits().SharingKey(s.Live)
		if obstacle := s.Dialect.Obstacle(s.Live, sharingKey, holder.Live); obstacle != "" {
			return fmt.Sprintf("The Service asks for %s, but Service %s uses that address.", addr, holder.Name), "Make the Service ask for another address. " + obstacle
		}
	}
	return "", ""
}
