// Package inventory joins what a cloud holds to what a cluster asks for: every
// frontend with its owner, what is wrong, and the reports that show both. It
// reads nothing itself, and takes time in proportion to what it is given.
package inventory

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Inventory is one scope at one moment.
type Inventory struct {
	Frontends []Frontend
	Findings  []Finding
	// Doubts say what could not be confirmed, and why.
	Doubts []refusal.Warning
}

// Frontend is an Azure frontend, an AWS load balancer, or a bare-metal Service's address.
type Frontend struct {
	Name string
	// ID is the cloud's, or the Service's name on bare metal.
	ID string
	// LoadBalancer is what the frontend is part of: on AWS itself, and on bare metal its controller.
	LoadBalancer string
	Addresses    []netip.Addr
	Hostname     string
	Owner        ownership.Owner
	Reason       string
	Services     []workload.Name
	// Routers are the Ingresses, Ingress groups and Gateways that it serves.
	Routers []workload.Ref
	// Orphaned says that the frontend's workload is gone and that nothing wants it.
	Orphaned bool
	// Import is zero for a frontend that no resource of this provider can stand for.
	Import Import

	// Ignored says that an ignore rule matches it, so that nothing is reported about it.
	Ignored bool
	// Marked says that a resource of this provider left its pin, rule, note, tag or request on it.
	// The resource may be in this state, in another, or in none.
	Marked bool
	// AddressID is the ID of its address, where that is a cloud resource of its own.
	AddressID string
	// Managed says that the configuration lists it as one of its own.
	Managed bool
}

// Address is the first IP address, or failing that the hostname.
func (f Frontend) Address() string {
	if len(f.Addresses) == 0 {
		return f.Hostname
	}
	return f.Addresses[0].String()
}

// AddRouter skips a Service, and a workload that has no name.
func (f *Frontend) AddRouter(ref workload.Ref) {
	if ref.Kind != workload.KindService && !ref.Name.IsZero() && !slices.Contains(f.Routers, ref) {
		f.Routers = append(f.Routers, ref)
	}
}

// AddGatewayOf adds the Gateway that a Service was generated for, if its labels name one.
func (f *Frontend) AddGatewayOf(svc workload.Service) {
	f.AddRouter(workload.GatewayRef(svc.LabelledGateway()))
}

// Workloads returns the IDs of the routers, and then those of the Services.
func (f Frontend) Workloads() []string {
	var ids []string
	for _, ref := range f.Routers {
		ids = append(ids, ref.ID())
	}
	return append(ids, workload.Strings(f.Services)...)
}

// Code is a kind of finding.
type Code string

// The codes, the most urgent first.
const (
	DeadAddress     Code = "dead_address"
	AddressConflict Code = "address_conflict"
	AddressMismatch Code = "address_mismatch"
	StuckAddress    Code = "stuck_address"
	Orphan          Code = "orphan"
	IdleAddress     Code = "idle_address"
	Unprotected     Code = "unprotected"
)

var urgency = []Code{DeadAddress, AddressConflict, AddressMismatch, StuckAddress, Orphan, IdleAddress, Unprotected}

// Finding is something that is wrong, or that could cost an address.
type Finding struct {
	Code Code
	// Subject is a Service as "namespace/name", or the name of something in the cloud.
	Subject string
	Cause   string
	Cure    string
	// AddressID is the ID of the address of an IdleAddress.
	AddressID string
}

// Has reports whether there is a finding with that code.
func (inv Inventory) Has(code Code) bool {
	return slices.ContainsFunc(inv.Findings, func(f Finding) bool { return f.Code == code })
}

// ConfirmedBy drops the dead addresses that an earlier inventory does not
// have. The cloud is read before the cluster, so a Service that was served in
// between looks dead once.
func (inv Inventory) ConfirmedBy(earlier Inventory) Inventory {
	seen := make(map[Finding]bool, len(earlier.Findings))
	for _, finding := range earlier.Findings {
		seen[finding] = true
	}
	inv.Findings = slices.DeleteFunc(slices.Clone(inv.Findings), func(f Finding) bool { return f.Code == DeadAddress && !seen[f] })
	return inv
}

// Report adds a finding.
func (inv *Inventory) Report(code Code, subject, cause, cure string) {
	inv.Findings = append(inv.Findings, Finding{Code: code, Subject: subject, Cause: cause, Cure: cure})
}

// AddDoubt records something that could not be confirmed.
func (inv *Inventory) AddDoubt(detail, cure string) {
	inv.Doubts = append(inv.Doubts, refusal.Warning{Summary: Incomplete, Detail: detail, Cure: cure})
}

// Managing returns the inventory of a configuration whose resources have these IDs. Their frontends
// get no import block, and their addresses are not idle.
func (inv Inventory) Managing(ids []string) Inventory {
	listed := make(map[string]bool, len(ids))
	for _, id := range ids {
		listed[strings.ToLower(id)] = true
	}
	managed := func(id string) bool { return id != "" && listed[strings.ToLower(id)] }
	inv.Findings = slices.DeleteFunc(slices.Clone(inv.Findings), func(f Finding) bool { return managed(f.AddressID) })
	inv.Frontends = slices.Clone(inv.Frontends)
	for i, f := range inv.Frontends {
		inv.Frontends[i].Managed = managed(f.ID) || managed(f.Import.ID) || managed(f.AddressID)
	}
	return inv
}

// Sorted gives an order that the cloud's does not affect.
func (inv Inventory) Sorted() Inventory {
	slices.SortFunc(inv.Frontends, func(a, b Frontend) int {
		return cmp.Or(cmp.Compare(a.LoadBalancer, b.LoadBalancer), slices.CompareFunc(a.Addresses, b.Addresses, netip.Addr.Compare), cmp.Compare(a.ID, b.ID))
	})
	slices.SortFunc(inv.Findings, func(a, b Finding) int {
		return cmp.Or(slices.Index(urgency, a.Code)-slices.Index(urgency, b.Code), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Cause, b.Cause))
	})
	inv.Findings = slices.Compact(inv.Findings)
	return inv
}

// Incomplete is the title of the warning about an inventory's doubts.
const Incomplete = "The inventory is not complete"

// The next steps that several findings share.
const (
	SweepCure        = "Remove the leftovers with an lbfrontend_orphan_sweep for this scope."
	TakenAddressCure = "Free the address there, or make the Service ask for another address."
	TakenPortCure    = "Give one of the two another port or another address."
)

// ReportLeftovers makes a finding of each leftover that nothing wants, and returns their IDs in lower case.
func (inv *Inventory) ReportLeftovers(found scope.Leftovers) map[string]bool {
	unwanted := map[string]bool{}
	cause := func(made scope.Made) string {
		unwanted[strings.ToLower(made.ID)] = true
		if made.Secondary {
			return fmt.Sprintf("The %s serves only orphans.", made)
		}
		return fmt.Sprintf("The %s was made for %s, which is gone.", made, made.For)
	}
	for _, orphan := range found.Orphans {
		cure := SweepCure
		if orphan.Kind == ownership.PublicIP {
			cure = "To delete the address, apply an lbfrontend_orphan_sweep with delete_addresses = true. To keep it, give it to a Service."
		}
		inv.Report(Orphan, orphan.Name, cause(orphan), cure)
	}
	for _, spared := range found.Spared {
		if !spared.Wanted {
			inv.Report(Orphan, spared.Name, fmt.Sprintf("%s A sweep cannot delete it. %s", cause(spared.Made), spared.Why),
				"To delete it, first remove what keeps it, and then apply an lbfrontend_orphan_sweep. To keep it, add an ignore rule for it.")
		}
	}
	for _, doubt := range found.Doubts {
		inv.AddDoubt(doubt.Detail, doubt.Cure)
	}
	return unwanted
}

// Attribute gives a frontend its owner. An ignore rule takes only what nobody else has.
func (f *Frontend) Attribute(entry ownership.Entry, ignore ownership.IgnoreRules) {
	owner := ownership.Intent{Ignore: ignore}.Attribute(entry)
	f.Owner, f.Reason = owner.Owner, owner.Reason
	if f.Owner == ownership.Unmanaged {
		f.Reason = "no Service uses it, no resource declares it, and no ignore rule matches it"
	}
	f.Marked = entry.Builtin.Owner == ownership.Terraform
	_, f.Ignored = ignore.Match(entry)
}

// Valid returns the addresses that are set.
func Valid(addrs ...netip.Addr) []netip.Addr {
	return slices.DeleteFunc(addrs, func(addr netip.Addr) bool { return !addr.IsValid() })
}

// Mismatch is the cause of an AddressMismatch.
func Mismatch(requested, served []netip.Addr) string {
	if len(served) == 0 {
		return fmt.Sprintf("The Service asks for %s, but it has no address.", address.Phrase(requested))
	}
	return fmt.Sprintf("The Service asks for %s, but it has %s.", address.Phrase(requested), address.Phrase(served))
}
