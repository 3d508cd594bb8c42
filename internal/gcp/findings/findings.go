// Package findings turns the picture of a network into an inventory.
package findings

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/sweep"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// taker takes one inventory.
type taker struct {
	inventory.Inventory
	picture *sweep.Picture
	ignore  ownership.IgnoreRules
	// unwanted has the IDs of the leftovers, in lower case.
	unwanted map[string]bool
	// byName has the rules that were made for a Service of that name, and regions all of each region.
	byName  map[workload.Name][]model.Object
	regions map[model.Region]model.Frontends
}

// Of takes the inventory of one cluster's share of a network.
func Of(picture *sweep.Picture, ignore ownership.IgnoreRules) inventory.Inventory {
	t := &taker{picture: picture, ignore: ignore, byName: map[workload.Name][]model.Object{}, regions: map[model.Region]model.Frontends{}}
	t.unwanted = t.ReportLeftovers(picture.Leftovers())
	for _, o := range picture.Objects {
		region := t.regions[o.ID.Region]
		switch o.ID.Collection {
		case model.Rules:
			region.Rules = append(region.Rules, o)
			t.byName[o.Origin.Workload.Service()] = append(t.byName[o.Origin.Workload.Service()], o)
		case model.Addresses:
			region.Addresses = append(region.Addresses, o)
		}
		t.regions[o.ID.Region] = region
	}
	for i := range picture.Objects {
		o := &picture.Objects[i]
		byHand := o.Origin.IsZero() && o.Network == picture.Scope.Network
		if o.ID.Collection == model.Rules && (picture.Sides[o.ID] != owners.Outside || byHand) {
			t.addFrontend(o)
		}
	}
	if picture.Proof.Holds() {
		t.reportServices()
		t.reportIdle()
	}
	return t.Sorted()
}

func (t *taker) rulesOf(svc workload.Service) []model.Object {
	return model.Frontends{Rules: t.byName[svc.Name]}.RulesOf(svc)
}

func (t *taker) addFrontend(rule *model.Object) {
	f := inventory.Frontend{Name: rule.ID.Name, ID: rule.ID.String(), Addresses: inventory.Valid(rule.IP), Orphaned: t.unwanted[strings.ToLower(rule.ID.String())]}
	f.Attribute(rule.Entry(), t.ignore)
	f.AddRouter(rule.Origin.Workload)
	reserved := t.picture.Reserved(rule)
	lasts := reserved != nil && reserved.Lasts()
	if lasts {
		f.AddressID, f.Marked = reserved.ID.String(), reserved.Note.Mark != ""
	}
	name := rule.Origin.Workload.Service()
	svc, presence := t.picture.Census.Lookup(name)
	serves := presence == workload.Present && slices.ContainsFunc(t.rulesOf(svc), func(own model.Object) bool { return own.ID == rule.ID })
	if serves || presence == workload.Unknown && !name.IsZero() {
		f.Services = []workload.Name{name}
		f.AddGatewayOf(svc)
	}
	if serves && f.Owner == ownership.Controller {
		f.Import = t.importOf(rule, reserved)
	}
	t.Frontends = append(t.Frontends, f)
	switch {
	case f.Ignored:
	case serves && !lasts && f.Owner == ownership.Controller:
		t.Report(inventory.Unprotected, name.String(), fmt.Sprintf("%s is not reserved. If you delete the Service, Google takes that address back.", rule.IP),
			`To keep the address, import the frontend and set retain = "address".`)
	case f.Orphaned && lasts:
		for _, claim := range owners.WantedBy(*reserved, t.picture.Census.Services()) {
			t.Report(inventory.StuckAddress, reserved.ID.Name, fmt.Sprintf("%s asks for %s. That address is still on %s, whose Service is gone.", claim.Holder, rule.IP, rule),
				"Apply an lbfrontend_orphan_sweep to remove the frontend. The address stays reserved.")
		}
	}
}

func (t *taker) importOf(rule, reserved *model.Object) inventory.Import {
	q, defaults := frontend.QueryFor(*rule), t.picture.Scope.Client.Defaults
	locator := model.Locator{Region: q.Region, Workload: q.Workload, Detail: string(q.Family)}
	if q.Region.Project == defaults.Project {
		locator.Region.Project = ""
	}
	block := inventory.Import{ResourceType: "lbfrontend_gcp_service_frontend", ID: locator.String(), TakesCluster: true}.
		With("service", q.Workload.Name.String()).With("project", locator.Region.Project).With("ip_family", string(q.Family))
	if q.Region.Name != defaults.Name {
		block = block.With("region", q.Region.Name)
	}
	retain, name := frontend.AsImported(reserved)
	return block.With("retain", string(retain)).With("address_name", name)
}

// reportServices compares what each Service asks for and shows with its rules.
func (t *taker) reportServices() {
	var region model.Frontends
	if machines := t.picture.Cluster.Machines; len(machines) > 0 {
		region = t.regions[machines[0].Region]
	}
	for _, svc := range t.picture.Census.Services() {
		rules := t.rulesOf(svc)
		isGoogles := svc.Class == "" || strings.HasPrefix(svc.Class, model.ClassPrefix)
		_, ignored := t.ignore.Match(ownership.Entry{Key: ownership.Key{Kind: ownership.Frontend}, Name: svc.CloudName(), Addresses: svc.Addresses})
		if svc.Type != workload.LoadBalancer || svc.Terminating || !isGoogles || ignored {
			continue
		}
		if len(rules) > 0 {
			region = t.regions[rules[0].ID.Region]
		}
		served := model.IPsOf(rules)
		if dead := address.Without(svc.Addresses, served); len(dead) > 0 {
			t.Report(inventory.DeadAddress, svc.Name.String(), fmt.Sprintf("The Service's status shows %s, but no forwarding rule of the Service has that address.", address.Phrase(dead)),
				"Read the warning events of the Service. If the address is still reserved, make the Service ask for it.")
		}
		t.reportRequest(svc, region, served)
	}
}

func (t *taker) reportRequest(svc workload.Service, region model.Frontends, served []netip.Addr) {
	subject := svc.Name.String()
	if asked := model.Asked(svc, region.IPOf); len(address.Without(asked, served)) > 0 {
		t.Report(inventory.AddressMismatch, subject, inventory.Mismatch(asked, served),
			"Read the warning events of the Service. Check that the address is reserved in the cluster's region, and that its ports are free.")
	}
	for _, name := range model.AddressNames(svc) {
		switch ip := region.IPOf(name); {
		case !ip.IsValid():
			t.Report(inventory.AddressMismatch, subject, fmt.Sprintf("The Service names the address %q, which its region does not have. The controller skips that name in silence.", name),
				"Correct the name in the annotation "+model.AnnotationAddresses+".")
		case model.ControllerOf(svc) != model.GKE && !slices.Contains(served, ip):
			t.Report(inventory.AddressMismatch, subject, fmt.Sprintf("The Service names the address %q, but its controller is cloud-provider-gcp. That one ignores the annotation.", name),
				fmt.Sprintf("Set the Service's spec.loadBalancerIP to %s, or use lbfrontend_service_address.", ip))
		}
	}
}

// reportIdle finds the provider's own Addresses that nothing uses. Neither a controller nor a sweep deletes those.
func (t *taker) reportIdle() {
	machines := t.picture.Cluster.Machines
	if len(machines) == 0 {
		return
	}
	region := t.regions[machines[0].Region]
	for _, reserved := range region.Addresses {
		_, ignored := t.ignore.Match(reserved.Entry())
		if reserved.Note.Mark == "" || ignored || len(reserved.Users) > 0 || len(owners.AddressClaims(reserved, region.Rules, t.picture.Census.Services())) > 0 {
			continue
		}
		t.Findings = append(t.Findings, inventory.Finding{
			Code: inventory.IdleAddress, Subject: reserved.ID.Name, AddressID: reserved.ID.String(),
			Cause: fmt.Sprintf("The provider reserved %s for a Service %s. No forwarding rule has that address now, and no Service of this cluster asks for it.", reserved.IP, reserved.Note.Workload.Name),
			Cure: "If you keep it on purpose, add its ID to the inventory's managed_ids, or add an ignore rule for it. " +
				"If you no longer need it, delete it yourself. You cannot get a deleted external address back.",
		})
	}
}
