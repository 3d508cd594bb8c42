package inventory

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	azureFrontendType        = "lbfrontend_azure_frontend"
	azureServiceFrontendType = "lbfrontend_azure_service_frontend"
)

// Azure takes the inventory of a resource group.
func Azure(h *azure.Holdings, ignore ownership.IgnoreRules) Inventory {
	var inv Inventory
	unwanted := inv.reportLeftovers(h.Leftovers())
	placed := azurePlaces{Index: azure.NewIndex(h.Views, h.PublicIPs), holdings: h}
	for _, view := range h.Views {
		for _, part := range view.LoadBalancer.Parts(ownership.Frontend) {
			found := azure.Found{View: view, Frontend: part}
			frontend := azureFrontend(found, ignore)
			frontend.Orphaned = unwanted[strings.ToLower(frontend.ID)]
			frontend.Import = placed.importOf(found, h.Scope.Group)
			inv.Frontends = append(inv.Frontends, frontend)
			if !frontend.ignored {
				inv.reportStuck(found, unwanted)
				inv.reportUnprotected(found, frontend)
			}
		}
	}
	if proof := h.Proof(); proof.Holds() {
		placed.reportServices(&inv)
	} else if len(inv.Doubts) == 0 {
		inv.Doubts = []string{fmt.Sprintf("The cluster's Services are not compared with %s, because %v.", h.Scope, proof.Doubt())}
	}
	return inv.sorted()
}

func azureFrontend(found azure.Found, ignore ownership.IgnoreRules) Frontend {
	view, part := found.View, found.Frontend
	frontend := Frontend{
		Name: part.Name, ID: found.ID().String(), LoadBalancer: view.LoadBalancer.ID.Name,
		Addresses: valid(view.IP(part.Address)), Services: view.ServiceNames(part),
	}
	frontend.attribute(view.Entry(part), ignore)
	if view.Holder(part) != "" {
		frontend.Owner, frontend.Reason = ownership.Terraform, "holds the pin or rules of an lbfrontend resource"
	}
	return frontend
}

// reportStuck finds an address that the controller would delete, and cannot while a dead Service's frontend holds it.
func (inv *Inventory) reportStuck(found azure.Found, unwanted map[string]bool) {
	ip := found.View.PublicIPs.Get(found.Frontend.Address.PublicIP)
	if ip == nil || !unwanted[ip.ID.Key()] {
		return
	}
	cause := fmt.Sprintf("The %s cannot be deleted (PublicIPAddressCannotBeDeleted): %s still holds it for a Service that no longer exists.", ip, ip.HolderPhrase())
	for _, name := range ip.TaggedServices() {
		if _, presence := found.View.Census.Lookup(name); presence == workload.Present {
			cause += fmt.Sprintf(" Today's Service %s is a namesake with another UID, for which the controller may try for ever.", name)
		}
	}
	inv.report(StuckAddress, ip.ID.Name, cause, "Apply an lbfrontend_orphan_sweep, which removes the frontend and, with delete_addresses = true, the address.")
}

func (inv *Inventory) reportUnprotected(found azure.Found, frontend Frontend) {
	view, at := found.View, found.Frontend.Address
	if len(frontend.Services) == 0 || frontend.Orphaned {
		return
	}
	subject := frontend.Services[0].String()
	pinned := slices.ContainsFunc(view.Users(found.Frontend), func(user *azure.Part) bool { return user.CloudName == "" })
	switch ip := view.PublicIPs.Get(at.PublicIP); {
	case ip.Managed():
		inv.report(Unprotected, subject, fmt.Sprintf("The controller deletes %s along with its Service.", ip),
			`To keep the address, import the frontend and set retain = "address".`)
	case at.IsPrivate() && !pinned:
		inv.report(Unprotected, subject, fmt.Sprintf("The controller deletes %s along with its Service, which frees %s.", found.Frontend, at.Private),
			`To keep the address, import the frontend and set retain = "frontend".`)
	}
}

// importOf follows the Service where the controller chose the address, and
// otherwise declares the address.
func (p azurePlaces) importOf(found azure.Found, group azure.Group) Import {
	view, at := found.View, found.Frontend.Address
	retain := azure.RetainNone // What has a pin is Terraform's already, and gets no import block.
	if ip := view.PublicIPs.Get(at.PublicIP); ip != nil && !ip.Managed() {
		retain = azure.RetainAddress
	}
	svc, presence := view.Census.LookupCloudName(found.Frontend.CloudName)
	chosen := presence == workload.Present && len(azure.RequestedAddresses(svc))+len(azure.RequestedPublicIPNames(svc)) == 0
	if family, sole := p.familyOf(svc, found); chosen && sole {
		id := strings.TrimSuffix(group.Name+"/"+svc.Name.String()+"/"+string(family), "/")
		return Import{ResourceType: azureServiceFrontendType, ID: id}.
			with("resource_group_name", group.Name).with("service", svc.Name.String()).with("ip_family", string(family)).with("retain", string(retain))
	}
	declared := Import{ResourceType: azureFrontendType, ID: found.ID().String()}.
		with("load_balancer_id", view.LoadBalancer.ID.String()).with("name", found.Frontend.Name).
		with("public_ip_address_id", at.PublicIP.String()).with("public_ip_prefix_id", at.Prefix.String()).with("subnet_id", at.Subnet.String())
	if at.Private.IsValid() {
		declared = declared.with("private_ip_address", at.Private.String())
	}
	return declared.with("retain", string(retain))
}
