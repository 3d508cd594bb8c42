package findings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/sweep"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	azureFrontendType        = "lbfrontend_azure_frontend"
	azureServiceFrontendType = "lbfrontend_azure_service_frontend"
)

// Of takes the inventory of a resource group.
func Of(picture *sweep.Picture, ignore ownership.IgnoreRules) inventory.Inventory {
	var inv inventory.Inventory
	unwanted := inv.ReportLeftovers(picture.Leftovers())
	placed := places{Index: owners.NewIndex(picture.Views, picture.PublicIPs), picture: picture}
	for _, view := range picture.Views {
		for _, part := range view.LoadBalancer.Parts(ownership.Frontend) {
			found := owners.Found{View: view, Frontend: part}
			frontend := frontendOf(found, ignore)
			frontend.Orphaned = unwanted[strings.ToLower(frontend.ID)]
			frontend.Import = placed.importOf(found, picture.Scope.Group)
			inv.Frontends = append(inv.Frontends, frontend)
			if !frontend.Ignored {
				reportStuck(&inv, found, unwanted)
				reportUnprotected(&inv, found, frontend)
			}
		}
	}
	if proof := picture.Proof(); proof.Holds() {
		placed.reportServices(&inv)
	} else if len(inv.Doubts) == 0 {
		inv.Doubts = []string{fmt.Sprintf("The cluster's Services are not compared with %s, because %v.", picture.Scope, proof.Doubt())}
	}
	return inv.Sorted()
}

func frontendOf(found owners.Found, ignore ownership.IgnoreRules) inventory.Frontend {
	view, part := found.View, found.Frontend
	frontend := inventory.Frontend{
		Name: part.Name, ID: found.ID().String(), LoadBalancer: view.LoadBalancer.ID.Name,
		Addresses: inventory.Valid(view.IP(part.Address)), Services: view.ServiceNames(part),
	}
	frontend.Attribute(view.Entry(part), ignore)
	if edit.HolderOf(view, part) != "" {
		frontend.Owner, frontend.Reason = ownership.Terraform, "holds the pin or rules of an lbfrontend resource"
	}
	return frontend
}

// reportStuck finds an address that the controller would delete, and cannot while a dead Service's frontend holds it.
func reportStuck(inv *inventory.Inventory, found owners.Found, unwanted map[string]bool) {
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
	inv.Report(inventory.StuckAddress, ip.ID.Name, cause, "Apply an lbfrontend_orphan_sweep, which removes the frontend and, with delete_addresses = true, the address.")
}

func reportUnprotected(inv *inventory.Inventory, found owners.Found, frontend inventory.Frontend) {
	view, at := found.View, found.Frontend.Address
	if len(frontend.Services) == 0 || frontend.Orphaned {
		return
	}
	subject := frontend.Services[0].String()
	pinned := slices.ContainsFunc(view.Users(found.Frontend), func(user *model.Part) bool { return user.CloudName == "" })
	switch ip := view.PublicIPs.Get(at.PublicIP); {
	case ip.Managed():
		inv.Report(inventory.Unprotected, subject, fmt.Sprintf("The controller deletes %s along with its Service.", ip),
			`To keep the address, import the frontend and set retain = "address".`)
	case at.IsPrivate() && !pinned:
		inv.Report(inventory.Unprotected, subject, fmt.Sprintf("The controller deletes %s along with its Service, which frees %s.", found.Frontend, at.Private),
			`To keep the address, import the frontend and set retain = "frontend".`)
	}
}

// importOf follows the Service where the controller chose the address, and
// otherwise declares the address.
func (p places) importOf(found owners.Found, group armid.Group) inventory.Import {
	view, at := found.View, found.Frontend.Address
	retain := model.RetainNone // What has a pin is Terraform's already, and gets no import block.
	if ip := view.PublicIPs.Get(at.PublicIP); ip != nil && !ip.Managed() {
		retain = model.RetainAddress
	}
	svc, presence := view.Census.LookupCloudName(found.Frontend.CloudName)
	chosen := presence == workload.Present && len(model.RequestedAddresses(svc))+len(model.RequestedPublicIPNames(svc)) == 0
	if family, sole := p.familyOf(svc, found); chosen && sole {
		id := strings.TrimSuffix(group.Name+"/"+svc.Name.String()+"/"+string(family), "/")
		return inventory.Import{ResourceType: azureServiceFrontendType, ID: id}.
			With("resource_group_name", group.Name).With("service", svc.Name.String()).With("ip_family", string(family)).With("retain", string(retain))
	}
	declared := inventory.Import{ResourceType: azureFrontendType, ID: found.ID().String()}.
		With("load_balancer_id", view.LoadBalancer.ID.String()).With("name", found.Frontend.Name).
		With("public_ip_address_id", at.PublicIP.String()).With("public_ip_prefix_id", at.Prefix.String()).With("subnet_id", at.Subnet.String())
	if at.Private.IsValid() {
		declared = declared.With("private_ip_address", at.Private.String())
	}
	return declared.With("retain", string(retain))
}
