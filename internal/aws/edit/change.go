package edit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Change is all that separates a load balancer from a request.
type Change struct {
	AddTags    model.Tags
	RemoveTags []string
	// SecurityGroups is the whole new list, or nil if it stays.
	SecurityGroups []string
	// AddressType is the new type or "", and retyped the zones once it is set.
	AddressType model.AddressType
	Retyped     model.Zones
	ZoneSteps   []ZoneStep
	// SourceNAT is nil if that stays as it is.
	SourceNAT  *SourceNATStep
	Attributes model.Attributes

	Warnings []refusal.Warning
}

// DecideChange works out every write of an update. It refuses before anything is written.
func DecideChange(lb model.LoadBalancer, hold owners.Hold, request Request, placed Placement) (Change, error) {
	desired := request.Desired
	decision := ownership.Decide(hold.Entries(lb), request.Intent())

	ch := Change{AddTags: desired.allTags().MissingFrom(lb.Tags), RemoveTags: removedIDs(decision, ownership.Tag), Retyped: lb.Zones}
	if len(desired.SecurityGroups) > 0 {
		groups := mergeGroups(desired.SecurityGroups, lb.SecurityGroups, removedIDs(decision, ownership.SecurityGroup))
		if !slices.Equal(groups, lb.SecurityGroups) {
			ch.SecurityGroups = groups
		}
	}
	if desired.AddressType != "" && desired.AddressType != lb.AddressType {
		ch.AddressType, ch.Retyped = desired.AddressType, retype(lb.Zones, placed.Zones, desired.AddressType)
	}
	if err := errors.Join(checkFixed(lb, desired, placed), checkLoan(lb, hold, desired.LendTo)); err != nil {
		return Change{}, err
	}
	var zonesErr, sourceNATErr, attributesErr error
	ch.ZoneSteps, zonesErr = planZones(ch.Retyped, placed.Zones, removedIDs(decision, ownership.Frontend))
	ch.SourceNAT, sourceNATErr = planSourceNAT(lb, desired)
	ch.Attributes, ch.Warnings, attributesErr = planAttributes(lb, desired.Attributes, removedIDs(decision, ownership.Field))
	if err := errors.Join(cmp.Or(zonesErr, ch.checkOutage(desired)), sourceNATErr, attributesErr); err != nil {
		return Change{}, err
	}
	ch.Warnings = slices.Concat(ch.Warnings, keptWarnings(lb, hold, request, decision), ch.staleAnnotations(lb, hold, request), ch.detachedGroups(lb))
	if !request.follows(hold.Service) {
		return ch, RefuseUndone(ch.UndoneBy(hold, lb, desired))
	}
	// A refusal here would lock out a Service that depends on this resource for its annotations.
	ch.Warnings = append(ch.Warnings, ch.awaitedBy(hold, lb, desired)...)
	return ch, nil
}

func removedIDs(decision ownership.Decision, kind ownership.Kind) (ids []string) {
	for _, entry := range decision.Remove {
		if entry.Key.Kind == kind {
			ids = append(ids, entry.Key.ID)
		}
	}
	return ids
}

// mergeGroups returns the security groups after an update, sorted.
func mergeGroups(declared, attached, removed []string) []string {
	groups := slices.DeleteFunc(slices.Concat(declared, attached), func(id string) bool { return slices.Contains(removed, id) })
	slices.Sort(groups)
	return slices.Compact(groups)
}

// retype gives the zones their first IPv6 addresses, which needs no outage, or takes them all away.
func retype(live, want model.Zones, to model.AddressType) model.Zones {
	zones := maps.Clone(live)
	for id, zone := range zones {
		zone.IPv6 = netip.Addr{}
		if to == model.DualStack {
			zone.IPv6 = want[id].IPv6
		}
		zones[id] = zone
	}
	return zones
}

// checkFixed refuses to change what AWS fixes at creation.
func checkFixed(lb model.LoadBalancer, desired Spec, placed Placement) error {
	switch {
	case placed.vpcID != "" && placed.vpcID != lb.VPCID:
		mapping := desired.Mappings[0]
		return otherVPC(mapping, placed.vpcID, lb.VPCID)
	case len(desired.SecurityGroups) > 0 && len(lb.SecurityGroups) == 0:
		return &refusal.Error{
			Summary:  "Security groups cannot be added",
			Detail:   fmt.Sprintf("The %s was created without a security group. AWS does not allow adding one later.", lb.Describe()),
			Cure:     "Remove security_groups, or make a new load balancer.",
			Argument: refusal.At("security_groups"),
		}
	}
	return nil
}

// checkLoan refuses a loan that would take a load balancer from a Service, or cost it its listeners.
func checkLoan(lb model.LoadBalancer, hold owners.Hold, loan *model.Loan) error {
	refused := &refusal.Error{Summary: "Load balancer cannot be lent", Argument: refusal.At("lend_to"), Live: true}
	switch {
	case loan == nil || hold.Origin == loan.Origin():
		return nil
	case hold.Held:
		refused.Detail = fmt.Sprintf("The %s is in use. The new lend_to would take it from its %s.", lb.Describe(), hold.Origin.Workload)
		refused.Unless = fmt.Sprintf("Unless this run deletes that %s first, the apply fails.", hold.Origin.Workload)
		refused.Cure = fmt.Sprintf("Delete that %s first, or leave lend_to as it was.", hold.Origin.Workload)
	case len(lb.Listeners) > 0:
		refused.Detail = fmt.Sprintf("Load balancer %q has a listener on port %d. The controller would delete each listener that its Service does not have.",
			lb.Name, lb.Listeners[0].Port)
		refused.Unless = "Unless this run removes the listeners first, the apply fails."
		refused.Cure = "Put the Service on this load balancer with " + model.BindingType + " instead."
	default:
		return nil
	}
	return refused
}

func (ch Change) checkOutage(desired Spec) error {
	at := slices.IndexFunc(ch.ZoneSteps, func(step ZoneStep) bool { return step.Out != "" })
	if at < 0 || desired.AllowZoneOutage {
		return nil
	}
	zone := ch.ZoneSteps[at].outZone
	return &refusal.Error{
		Summary: "Zone outage not allowed",
		Detail: fmt.Sprintf("This change removes %s from the load balancer, which cuts the connections in that zone. "+
			"AWS can change a zone's address only by removing the zone and adding it again.", zone),
		Cure:     "Set allow_zone_outage = true to allow this. Only one zone is down at a time. The ARN and the DNS name stay.",
		Argument: refusal.At("subnet_mappings"),
	}
}

// finalZones are the zones once every step is made.
func (ch Change) finalZones() model.Zones {
	if len(ch.ZoneSteps) == 0 {
		return ch.Retyped
	}
	return ch.ZoneSteps[len(ch.ZoneSteps)-1].Result
}

// staleAnnotations warns that a Service which is re-created would ask for its old addresses.
func (ch Change) staleAnnotations(lb model.LoadBalancer, hold owners.Hold, request Request) []refusal.Warning {
	if len(ch.ZoneSteps) == 0 || !hold.Held || hold.Origin.Workload != workload.KindService || request.follows(hold.Service) {
		return nil
	}
	return []refusal.Warning{{
		Summary:  "The Service's annotations need the new addresses",
		Detail:   fmt.Sprintf("The addresses of %s change in place. If the Service is created again, it gets the old addresses from its annotations.", lb.Describe()),
		Cure:     "Give the Service this resource's service_annotations.",
		Argument: refusal.At("subnet_mappings"),
	}}
}

// detachedGroups warns that the targets of a binding may admit only a security group that the load balancer loses.
func (ch Change) detachedGroups(lb model.LoadBalancer) []refusal.Warning {
	removedGroups := slices.DeleteFunc(slices.Clone(lb.SecurityGroups), func(id string) bool { return slices.Contains(ch.SecurityGroups, id) })
	bound := slices.ContainsFunc(lb.Listeners, func(listener model.Listener) bool { return listener.BindingGroup() != "" })
	if ch.SecurityGroups == nil || len(removedGroups) == 0 || !bound {
		return nil
	}
	return []refusal.Warning{{
		Summary: "The bindings must admit the new security groups",
		Detail: fmt.Sprintf("Load balancer %q loses %s. If the targets of a binding admit no other security group, that binding gets no more traffic.",
			lb.Name, strings.Join(removedGroups, ", ")),
		Cure:     "Check that allow_from_security_groups of each binding has one of " + strings.Join(ch.SecurityGroups, ", ") + ".",
		Argument: refusal.At("security_groups"),
	}}
}

// endsLoan says whether the resource made the loan and no longer asks for it.
func (r Request) endsLoan(loan model.Loan) bool {
	made := r.Prior.LendTo != nil && *r.Prior.LendTo == loan
	return made && (r.Desired.LendTo == nil || *r.Desired.LendTo != loan)
}

// keptWarnings name what the resource dropped and somebody still needs. There is
// no warning for an entry that stays because of an ignore rule or a Service's annotations.
func keptWarnings(lb model.LoadBalancer, hold owners.Hold, request Request, decision ownership.Decision) []refusal.Warning {
	var warnings []refusal.Warning
	if hold.Held && request.Prior.LendTo != nil && request.Desired.LendTo == nil {
		warnings = append(warnings, refusal.Warning{
			Summary: "The controller keeps the load balancer",
			Detail:  fmt.Sprintf("The %s is in use, so the tags of lend_to stay. It is still deleted with its Service.", lb.Describe()),
		})
	}
	if loan, lent := lb.Loan(); lent && !hold.Held && request.endsLoan(loan) {
		warnings = append(warnings, refusal.Warning{
			Summary: "The controller may still take the load balancer",
			Detail: fmt.Sprintf("The AWS Load Balancer Controller remembers tags for 20 minutes. In that time, do not create Service %s with the type LoadBalancer. "+
				"The controller would still use load balancer %q for it, and may delete its listeners.", loan.Service, lb.Name),
			Cure:     "Restart the controller after this apply, or wait 20 minutes before you create that Service. A ClusterIP Service is safe.",
			Argument: refusal.At("lend_to"),
		})
	}
	if dropped := request.Prior.SecurityGroups; len(dropped) > 0 && len(request.Desired.SecurityGroups) == 0 {
		warnings = append(warnings, refusal.Warning{
			Summary:  "The security groups stay",
			Detail:   fmt.Sprintf("Terraform stops managing the security groups %s. They stay on load balancer %q, because it would otherwise have none.", strings.Join(dropped, ", "), lb.Name),
			Cure:     "To remove one, set security_groups to the groups that must stay.",
			Argument: refusal.At("security_groups"),
		})
	}
	for _, kept := range decision.Kept {
		if kept.Key != owners.SelfKey && len(kept.Holders) > 0 {
			warnings = append(warnings, refusal.Warning{
				Summary: "Entry left in place",
				Detail:  fmt.Sprintf("The %s stays on load balancer %q because %s.", kept.Entry, lb.Name, kept.Why()),
				Cure:    "You need not do anything. To remove it, first remove what needs it.",
			})
		}
	}
	return warnings
}
