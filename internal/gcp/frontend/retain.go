package frontend

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/reservation"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Retain says what outlives the Service.
type Retain string

// The values of retain.
const (
	RetainNone    Retain = "none"
	RetainAddress Retain = "address"
)

// Retained is the Address that a state remembers. The zero Retained is none.
type Retained struct {
	ID model.ID
	IP netip.Addr
}

// Find returns the lasting Address that has the IP now, or nil. Somebody may have reserved it again under another name.
func (r Retained) Find(p Position) *model.Object {
	if r.ID.IsZero() {
		return nil
	}
	if named := p.Frontends.AddressNamed(r.ID.Name); named != nil && named.IP == r.IP {
		return named
	}
	if p.Rule != nil && p.Rule.IP == r.IP {
		return p.Reserved()
	}
	return p.Frontends.LastingAt(model.Spot{IP: r.IP})
}

// Retention is how to retain an address.
type Retention struct {
	// Name is empty for the usual one.
	Name string
	// Shown is the address that the plan showed, if it showed one. No other is retained.
	Shown  netip.Addr
	Ignore ownership.IgnoreRules
}

// AwaitAndRetain waits for the Service's rule, and reserves its IP. The position then has the Address.
func (f Finder) AwaitAndRetain(ctx context.Context, reserver *reservation.Reserver, q Query, how Retention) (p Position, reserved model.Object, err error) {
	err = wait.Until(ctx, "the address of "+q.Workload.String()+" to be retained", func(ctx context.Context) error {
		if p, err = f.Await(ctx, q); err != nil {
			return err
		}
		if how.Shown.IsValid() && p.Rule.IP != how.Shown {
			return &refusal.Error{
				Summary: "The Service has moved since the plan",
				Detail:  fmt.Sprintf("The plan showed %s, and %s is now served at %s. The provider retained nothing.", how.Shown, q.Workload, p.Rule.IP),
				Cure:    "Plan again, without -refresh=false.", Argument: refusal.At("retain"),
			}
		}
		reserved, _, err = reserver.Reserve(ctx, reservation.Request{
			Region: q.Region, Spot: p.Rule.Spot(), Name: how.Name, For: p.Rule.Origin.Workload.Name, Witness: f.Witness, Ignore: how.Ignore,
		})
		if errors.Is(err, reservation.ErrLost) {
			return wait.Again(err)
		}
		return err
	})
	return p, reserved, err
}

// Warnings says how the Service stands to the address that is retained for it.
func (p Position) Warnings(q Query, last Retained, retained *model.Object) []refusal.Warning {
	warning := refusal.Warning{Argument: q.argument()}
	switch holder := p.otherHolder(retained); {
	case !last.ID.IsZero() && retained == nil:
		warning.Summary, warning.Argument = "The retained address is no longer reserved", refusal.At("retain")
		warning.Detail = fmt.Sprintf("Somebody deleted %s, which reserved %s.", last.ID, last.IP)
		warning.Cure = "The Service does not have that address now. The next apply retains the address that it has. Update your DNS records."
		if p.Rule != nil && p.Rule.IP == last.IP {
			warning.Cure = "The Service still has the address. Apply now to reserve it again, before the Service changes."
		}
	case p.Rule == nil && p.Presence == workload.Unknown && !errors.Is(p.Doubt, workload.ErrNoCluster):
		warning.Summary = "Cannot read the Service"
		warning.Detail = fmt.Sprintf("The last forwarding rule of %s is gone, and the provider could not ask the cluster for the new one: %v.", q.Workload, p.Doubt)
		warning.Cure = "Fix the connection, and plan again. Until then, ip_address may be out of date."
	case p.Rule == nil && p.Presence == workload.Present && len(p.Service.Addresses) > 0:
		warning.Summary = "The Service's address is not served"
		warning.Detail = fmt.Sprintf("The status of Service %s shows an address, but the Service has no forwarding rule.", p.Service.Name)
		warning.Cure = "If its ports or its address are changing, wait a minute. If not, read the warning events of the Service."
	case !holder.IsZero():
		warning.Summary = "Another Service has the retained address"
		warning.Detail = fmt.Sprintf("%s was retained for %s, and Service %s has it now. It stays reserved.", retained.IP, q.Workload, holder)
		warning.Cure = fmt.Sprintf("If you gave the address to that Service, set service = %q here. The retained address then stays the same.", holder)
	case retained != nil && p.Rule == nil:
		warning.Summary = "The retained address has no Service"
		warning.Detail = fmt.Sprintf("%s has no frontend now. %s stays reserved for it.", q.Workload, retained.IP)
		warning.Cure = "To be served there again, the Service must ask for the address. Give it service_annotations and load_balancer_ip, or use lbfrontend_service_address."
	case retained != nil && p.Rule.IP != retained.IP:
		warning.Summary = "The Service has left its retained address"
		warning.Detail = fmt.Sprintf("%s is served at %s. The retained address is %s, and it stays reserved.", q.Workload, p.Rule.IP, retained.IP)
		warning.Cure = "To bring the Service back, use lbfrontend_service_address with retained_ip_address. To retain the new address, apply with -replace for this resource."
	default:
		return nil
	}
	return []refusal.Warning{warning}
}

// otherHolder returns the Service that is served at the retained address, if that is not the position's own.
func (p Position) otherHolder(retained *model.Object) workload.Name {
	if retained == nil || p.Rule != nil && p.Rule.IP == retained.IP {
		return workload.Name{}
	}
	for _, rule := range p.Frontends.RulesAt(retained.Spot()) {
		if name := rule.Origin.Workload.Service(); !name.IsZero() && name != p.Service.Name {
			return name
		}
	}
	return workload.Name{}
}

// AsImported returns the arguments that describe a rule's Address, which may be nil. Only the provider's own counts as retained.
func AsImported(reserved *model.Object) (retain Retain, name string) {
	switch {
	case reserved == nil || reserved.Note.Mark == "":
		return RetainNone, ""
	case reserved.ID.Name == model.AddressName(reserved.Spot()):
		return RetainAddress, ""
	default:
		return RetainAddress, reserved.ID.Name
	}
}
