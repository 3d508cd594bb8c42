package findings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/sweep"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Of takes the inventory of a resource group.
func Of(picture *sweep.Picture, ignore ownership.IgnoreRules) inventory.Inventory {
	var inv inventory.Inventory
	unwanted := inv.ReportLeftovers(picture.Leftovers())
	group := indexed{Index: owners.NewIndex(picture.Views, picture.PublicIPs), picture: picture}
	for _, view := range picture.Views {
		for _, part := range view.LoadBalancer.Parts(ownership.Frontend) {
			found := owners.Found{View: view, Frontend: part}
			frontend := frontendOf(found, ignore)
			frontend.Orphaned = unwanted[strings.ToLower(frontend.ID)]
			frontend.Import = group.importOf(found, frontend.Marked)
			inv.Frontends = append(inv.Frontends, frontend)
			if !frontend.Ignored {
				reportStuck(&inv, found, unwanted)
				reportUnprotected(&inv, found, frontend)
			}
		}
	}
	if proof := picture.Proof(); proof.Holds() {
		group.reportServices(&inv)
		reportIdle(&inv, picture)
	} else if len(inv.Doubts) == 0 {
		inv.AddDoubt(fmt.Sprintf("The provider could not compare the cluster's Services with %s: %v.", picture.Scope, proof.Doubt()), scope.CheckCluster)
	}
	return inv.Sorted()
}

func frontendOf(found owners.Found, ignore ownership.IgnoreRules) inventory.Frontend {
	view, part := found.View, found.Frontend
	frontend := inventory.Frontend{
		Name: part.Name, ID: found.ID().String(), LoadBalancer: view.LoadBalancer.ID.Name,
		Addresses: inventory.Valid(view.IP(part.Address)), Services: view.ServiceNames(part), AddressID: part.Address.PublicIP.String(),
	}
	for _, svc := range view.Services(part) {
		frontend.AddGatewayOf(svc)
	}
	frontend.Attribute(view.Entry(part), ignore)
	if edit.HolderOf(view, part) != "" {
		frontend.Owner, frontend.Reason, frontend.Marked = ownership.Terraform, "it has a pin or a rule of an lbfrontend resource", true
	}
	return frontend
}

// reportStuck finds an address that the controller would delete, and cannot while a dead Service's frontend holds it.
func reportStuck(inv *inventory.Inventory, found owners.Found, unwanted map[string]bool) {
	ip := found.View.PublicIPs.Get(found.Frontend.Address.PublicIP)
	if ip == nil || !unwanted[ip.ID.Key()] {
		return
	}
	cause := fmt.Sprintf("Azure refuses to delete %s, with the error PublicIPAddressCannotBeDeleted. It is still on %s, whose Service is gone.", ip, ip.HolderPhrase())
	for _, name := range ip.TaggedServices() {
		if _, presence := found.View.Census.Lookup(name); presence == workload.Present {
			cause += fmt.Sprintf(" The new Service %s has the same name but a different UID. The controller may retry without end.", name)
		}
	}
	inv.Report(inventory.StuckAddress, ip.ID.Name, cause,
		"Apply an lbfrontend_orphan_sweep to remove the frontend. With delete_addresses = true, it deletes the address too.")
}

func reportIdle(inv *inventory.Inventory, picture *sweep.Picture) {
	for _, idle := range picture.IdleAddresses() {
		ip := idle.IP
		if !idle.Proof.Holds() {
			inv.AddDoubt(fmt.Sprintf("The provider could not confirm that no Service wants %s: %v.", ip, idle.Proof.Doubt()), sweep.CheckClusterName)
			continue
		}
		inv.Findings = append(inv.Findings, inventory.Finding{
			Code: inventory.IdleAddress, Subject: ip.ID.Name, AddressID: ip.ID.String(),
			Cause: fmt.Sprintf("Nothing uses %s, and Azure still charges for it. The controller made it, but it has lost the controller's tags, usually because of retain. "+
				"So neither the controller nor a sweep deletes it.", ip),
			Cure: fmt.Sprintf("If you keep it on purpose, add its ID to the inventory's managed_ids, or add an ignore rule for it. "+
				"If you no longer need it, delete it from resource group %q yourself. You cannot get a deleted address back.", ip.ID.Group.Name),
		})
	}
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
		inv.Report(inventory.Unprotected, subject, fmt.Sprintf("If you delete the Service, the controller deletes %s.", ip),
			`To keep the address, import the frontend and set retain = "address".`)
	case at.IsPrivate() && !pinned:
		inv.Report(inventory.Unprotected, subject, fmt.Sprintf("If you delete the Service, the controller deletes %s. Anything else can then take %s.", found.Frontend, at.Private),
			`To keep the address, import the frontend and set retain = "frontend".`)
	}
}
