package inventory

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const serviceAddressType = "lbfrontend_service_address"

// Tenant is a Service with its controller, which is nil if nothing shows one.
type Tenant struct {
	*cluster.Live
	Dialect dialect.Dialect
}

func (t Tenant) asked() []netip.Addr {
	if t.Dialect == nil {
		return dialect.Listed(t.LoadBalancerIP)
	}
	return t.Dialect.Asked(t.Live)
}

// Kubernetes takes the inventory of a cluster's LoadBalancer Services, where
// status is all there is to see. Those outside the namespace, if one is given,
// count only as the holders of addresses.
func Kubernetes(tenants []Tenant, namespace string, ignore ownership.IgnoreRules) Inventory {
	holders := map[netip.Addr][]Tenant{}
	for _, tenant := range tenants {
		for _, addr := range tenant.Addresses {
			holders[addr] = append(holders[addr], tenant)
		}
	}
	var inv Inventory
	for _, tenant := range tenants {
		if tenant.Type != workload.LoadBalancer || namespace != "" && tenant.Name.Namespace != namespace {
			continue
		}
		frontend := tenant.frontend(ignore)
		inv.Frontends = append(inv.Frontends, frontend)
		if !frontend.ignored && !tenant.Terminating {
			inv.reportTenant(tenant, holders)
		}
	}
	return inv.sorted()
}

func (t Tenant) frontend(ignore ownership.IgnoreRules) Frontend {
	name := t.Name.String()
	frontend := Frontend{Name: name, ID: name, Addresses: address.Sorted(t.Addresses), Services: []workload.Name{t.Name}}
	if len(t.Hostnames) > 0 {
		frontend.Hostname = t.Hostnames[0]
	}
	owner := ownership.Attribution{Owner: ownership.Controller, Reason: "the address is as the Service's manifest and its controller have it"}
	frontend.attribute(ownership.Entry{Key: ownership.Key{Kind: ownership.Frontend}, Name: name, Addresses: t.Addresses, Builtin: owner}, ignore)
	if len(t.Applied()) > 0 {
		frontend.Owner, frontend.Reason = ownership.Terraform, "an "+serviceAddressType+" holds its request"
	}
	if t.Dialect == nil {
		return frontend
	}
	traits := t.Dialect.Traits()
	frontend.LoadBalancer = traits.Name
	if len(t.Addresses) == 0 {
		return frontend
	}
	frontend.Import = Import{ResourceType: serviceAddressType, ID: name}.with("service", name)
	frontend.Import.Arguments = append(frontend.Import.Arguments, Argument{"addresses", stringList(address.Strings(frontend.Addresses))})
	sharingKey, _ := traits.SharingKey(t.Live)
	frontend.Import = frontend.Import.with("controller", traits.Name).with("sharing_key", sharingKey)
	if len(address.Without(t.Addresses, t.asked())) > 0 {
		frontend.Import = frontend.Import.with("mode", "verify")
	}
	return frontend
}

func (inv *Inventory) reportTenant(tenant Tenant, holders map[netip.Addr][]Tenant) {
	subject, asked := tenant.Name.String(), tenant.asked()
	contested := false
	for _, addr := range address.Sorted(slices.Concat(asked, tenant.Addresses)) {
		if cause, cure := tenant.conflict(addr, holders[addr]); cause != "" {
			inv.report(AddressConflict, subject, cause, cure)
			contested = true
		}
	}
	cure := "The Service's warning events say why."
	if tenant.Dialect != nil {
		cure = tenant.Dialect.Traits().Cure
	}
	spec := dialect.Listed(tenant.LoadBalancerIP)
	switch {
	case contested:
	case len(address.Without(asked, tenant.Addresses)) > 0:
		inv.report(AddressMismatch, subject, mismatch(asked, tenant.Addresses), cure)
	case len(address.Without(spec, tenant.Addresses)) > 0:
		inv.report(AddressMismatch, subject, mismatch(spec, tenant.Addresses)+" An annotation keeps the controller from following spec.loadBalancerIP.",
			"Make the two agree, or declare the address with "+serviceAddressType+".")
	case len(address.Without(tenant.Addresses, asked)) > 0:
		inv.report(Unprotected, subject,
			fmt.Sprintf("The Service does not ask for %s, so it may get another address when it is re-created.", address.Phrase(address.Without(tenant.Addresses, asked))),
			"Declare the address with "+serviceAddressType+", or put it in the Service's manifest.")
	}
}

// conflict names the first other Service that keeps the tenant from an address.
// Two that are both served there collide only on a port.
func (t Tenant) conflict(addr netip.Addr, holders []Tenant) (cause, cure string) {
	served := slices.Contains(t.Addresses, addr)
	for _, holder := range holders {
		if holder.Name == t.Name {
			continue
		}
		for _, port := range t.Ports {
			if slices.ContainsFunc(holder.Ports, func(other workload.Port) bool { return other.Number == port.Number && other.Protocol == port.Protocol }) {
				return fmt.Sprintf("Service %s holds port %d/%s of %s too.", holder.Name, port.Number, port.Protocol, addr), "Give one of the two another port or another address."
			}
		}
		if served || t.Dialect == nil {
			continue
		}
		sharingKey, _ := t.Dialect.Traits().SharingKey(t.Live)
		if obstacle := t.Dialect.Obstacle(t.Live, sharingKey, holder.Live); obstacle != "" {
			return fmt.Sprintf("The Service asks for %s, but Service %s holds it.", addr, holder.Name), "Ask for another address. " + obstacle
		}
	}
	return "", ""
}

func mismatch(requested, served []netip.Addr) string {
	return fmt.Sprintf("The Service asks for %s and is served at %s.", address.Phrase(requested), address.Phrase(served))
}
