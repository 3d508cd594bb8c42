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

	"github.com/zclconf/go-cty/cty"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Inventory is one scope at one moment.
type Inventory struct {
	Frontends []Frontend
	Findings  []Finding
	// Doubts say in sentences what could not be judged, and why.
	Doubts []string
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
	// Orphaned says that the frontend's Service is gone and that nothing wants it.
	Orphaned bool
	// Import is zero for a frontend that no resource of this provider can stand for.
	Import Import

	// Ignored says that an ignore rule matches it, so that nothing is reported about it.
	Ignored bool
}

// Address is the first IP address, or failing that the hostname.
func (f Frontend) Address() string {
	if len(f.Addresses) == 0 {
		return f.Hostname
	}
	return f.Addresses[0].String()
}

// Import is how a frontend becomes a resource whose first plan is empty.
type Import struct {
	ResourceType string
	ID           string
	Arguments    []Argument
}

// Argument is one argument of a resource block.
type Argument struct {
	Name  string
	Value cty.Value
}

// With adds a string argument, unless it is empty.
func (i Import) With(name, value string) Import {
	if value != "" {
		i.Arguments = append(i.Arguments, Argument{Name: name, Value: cty.StringVal(value)})
	}
	return i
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
	Unprotected     Code = "unprotected"
)

var urgency = []Code{DeadAddress, AddressConflict, AddressMismatch, StuckAddress, Orphan, Unprotected}

// Finding is something that is wrong, or that could cost an address.
type Finding struct {
	Code Code
	// Subject is a Service as "namespace/name", or the name of something in the cloud.
	Subject string
	Cause   string
	Cure    string
}

// Has reports whether there is a finding with that code.
func (inv Inventory) Has(code Code) bool {
	return slices.ContainsFunc(inv.Findings, func(f Finding) bool { return f.Code == code })
}

// Confirming returns the inventory less the dead addresses that an earlier one
// lacks. The cloud is read before the cluster, so a Service that was served in
// between looks dead once.
func (inv Inventory) Confirming(earlier Inventory) Inventory {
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

// SweepCure is the cure for a leftover that a sweep would remove.
const SweepCure = "Apply an lbfrontend_orphan_sweep for this scope."

// ReportLeftovers makes a finding of each leftover that nothing wants, and returns their IDs in lower case.
func (inv *Inventory) ReportLeftovers(found scope.Leftovers) map[string]bool {
	unwanted := map[string]bool{}
	cause := func(made scope.Made) string {
		unwanted[strings.ToLower(made.ID)] = true
		if made.Incidental {
			return fmt.Sprintf("The %s serves nothing but orphans.", made)
		}
		return fmt.Sprintf("The %s was made for %s, which no longer exists.", made, made.For)
	}
	for _, orphan := range found.Orphans {
		cure := SweepCure
		if orphan.Kind == ownership.PublicIP {
			cure = "Apply an lbfrontend_orphan_sweep with delete_addresses = true, or keep the address by giving it to a Service."
		}
		inv.Report(Orphan, orphan.Name, cause(orphan), cure)
	}
	for _, spared := range found.Spared {
		if !spared.Wanted {
			inv.Report(Orphan, spared.Name, cause(spared.Made), fmt.Sprintf("A sweep leaves it, because %s. Change that, or add an ignore rule.", spared.Why))
		}
	}
	inv.Doubts = append(inv.Doubts, found.Doubts...)
	return unwanted
}

// Attribute gives a frontend its owner. An ignore rule takes only what nobody else has.
func (f *Frontend) Attribute(entry ownership.Entry, ignore ownership.IgnoreRules) {
	owner := ownership.Intent{Ignore: ignore}.Attribute(entry)
	f.Owner, f.Reason = owner.Owner, owner.Reason
	if f.Owner == ownership.Unmanaged {
		f.Reason = "no Service, resource or rule accounts for it"
	}
	_, f.Ignored = ignore.Match(entry)
}

// Valid returns the addresses that are set.
func Valid(addrs ...netip.Addr) []netip.Addr {
	return slices.DeleteFunc(addrs, func(addr netip.Addr) bool { return !addr.IsValid() })
}

// StringList returns the texts as the value of an Argument.
func StringList(texts []string) cty.Value {
	values := make([]cty.Value, len(texts))
	for i, text := range texts {
		values[i] = cty.StringVal(text)
	}
	return cty.TupleVal(values)
}

// Mismatch is the cause of an AddressMismatch.
func Mismatch(requested, served []netip.Addr) string {
	return fmt.Sprintf("The Service asks for %s and is served at %s.", address.Phrase(requested), address.Phrase(served))
}
