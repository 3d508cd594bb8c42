package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// ZoneStep is one SetSubnets call: it adds zones, or takes exactly one out.
type ZoneStep struct {
	what   string
	Result model.Zones
	// Out is the subnet that the step takes out of service, or "".
	Out string
	// outZone is that subnet with its addresses.
	outZone model.Zone
}

// planZones orders the calls that take the live zones to the wanted ones and drop
// those named. AWS cannot change a zone's addresses, so such a zone goes out and
// comes back. Zones are added as early as possible, and only one is ever out.
// Since the steps depend on nothing but the live zones, an interrupted change resumes.
func planZones(live, want model.Zones, dropped []string) ([]ZoneStep, error) {
	var steps []ZoneStep
	for {
		step, ok := addZones(live, want)
		if !ok {
			step, ok = takeOutZone(live, want, dropped)
		}
		if !ok {
			return steps, whyStuck(live, want, dropped)
		}
		steps, live = append(steps, step), step.Result
	}
}

func addZones(live, want model.Zones) (ZoneStep, bool) {
	result := maps.Clone(live)
	var added []string
	for _, zone := range want.Sorted() {
		if _, blocked := obstacleTo(live, zone); !blocked {
			result[zone.SubnetID] = zone
			added = append(added, zone.String())
		}
	}
	return ZoneStep{what: "add " + strings.Join(added, " and "), Result: result}, len(added) > 0
}

// takeOutZone prefers a zone that comes straight back, while the dropped ones still serve.
func takeOutZone(live, want model.Zones, dropped []string) (ZoneStep, bool) {
	if len(live) < 2 {
		return ZoneStep{}, false
	}
	for _, id := range slices.Concat(changedZones(live, want), dropped) {
		zone, present := live[id]
		rest := maps.Clone(live)
		delete(rest, id)
		replacement, returns := want[id]
		if _, blocked := obstacleTo(rest, replacement); present && (!returns || !blocked) {
			return ZoneStep{what: "remove " + zone.String(), Result: rest, Out: id, outZone: zone}, true
		}
	}
	return ZoneStep{}, false
}

// changedZones lists the subnets that are there with other addresses than the wanted ones.
func changedZones(live, want model.Zones) []string {
	return slices.DeleteFunc(want.SubnetIDs(), func(id string) bool {
		zone, present := live[id]
		return !present || mappingOf(want[id]).SatisfiedBy(zone)
	})
}

// Satisfies says whether the mapping's subnet is there with the addresses that it asks for.
func Satisfies(zones model.Zones, mapping Mapping) bool {
	zone, present := zones[mapping.SubnetID]
	return present && mapping.SatisfiedBy(zone)
}

// obstacleTo finds a zone that has the Availability Zone or the Elastic IP that another needs.
func obstacleTo(zones model.Zones, wanted model.Zone) (model.Zone, bool) {
	for _, zone := range zones.Sorted() {
		if zone.Name == wanted.Name || wanted.AllocationID != "" && zone.AllocationID == wanted.AllocationID {
			return zone, true
		}
	}
	return model.Zone{}, false
}

// whyStuck explains what is left to do when no step is possible, or returns nil if nothing is.
func whyStuck(live, want model.Zones, dropped []string) error {
	for _, zone := range want.Sorted() {
		if Satisfies(live, mappingOf(zone)) {
			continue
		}
		stuck := &refusal.Error{Argument: refusal.At("subnet_mappings")}
		others := maps.Clone(live)
		delete(others, zone.SubnetID)
		obstacle, blocked := obstacleTo(others, zone)
		_, declared := want[obstacle.SubnetID]
		switch {
		case !blocked || slices.Contains(dropped, obstacle.SubnetID):
			stuck.Summary = "Cannot change the only zone"
			stuck.Detail = fmt.Sprintf("To change to %s, the provider must remove that zone and add it again. But a load balancer must always have a zone.", zone)
			stuck.Cure = "Add a subnet in a second zone, in this apply or an earlier one. You can remove it again later."
		case declared:
			stuck.Summary = "Elastic IPs cannot trade places"
			stuck.Detail = fmt.Sprintf("%s needs the Elastic IP of %s. To swap them, more than one zone would be down at the same time.", zone.SubnetID, obstacle.SubnetID)
			stuck.Cure = "Move one subnet to a spare Elastic IP first, and finish in a second apply."
		default:
			stuck.Summary = "Zone in use"
			stuck.Detail = fmt.Sprintf("%s cannot be added. The load balancer already has %s, with the same zone or Elastic IP. This resource does not manage that subnet.", zone, obstacle)
			stuck.Cure = "Declare that subnet instead. To replace it, first declare it and apply. Then change it in a second apply."
		}
		return stuck
	}
	return nil
}

func mappingOf(z model.Zone) Mapping {
	return Mapping{SubnetID: z.SubnetID, AllocationID: z.AllocationID, PrivateIP: z.PrivateIP, IPv6: z.IPv6}
}
