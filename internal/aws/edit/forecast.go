package edit

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Undecided stands in a Forecast for a value that only the apply knows.
const Undecided = "(known after apply)"

// Forecast is what a refresh finds after an update, if nobody else has written since the last read.
type Forecast struct {
	Origin model.Origin
	// TakenUp says that a controller uses the load balancer, so that it is more than a loan on offer.
	TakenUp   bool
	Zones     model.Zones
	Owned     []ownership.Owned
	Unmanaged []ownership.Entry
	// Annotations has the right keys. Its values only show whether two forecasts differ.
	Annotations map[string]string
}

// Forecast applies the request to the last read, by the rules of an update and then of a refresh.
func (r Request) Forecast(read LastRead) Forecast {
	before, hold := read.loadBalancer(), read.hold()
	own := r.Desired.Keys()
	maps.Copy(own, r.Prior.Keys())
	after := r.appliedTo(before, hold.On(before, own))
	if after.Origin() != before.Origin() {
		hold = owners.Hold{} // The last read was about another workload.
	}

	r.Memory = r.MemoryAfter()
	r.Prior, r.Listed = r.Desired, nil
	hold = hold.On(after, r.Desired.Keys())
	entries, intent := hold.Entries(after), r.Intent()
	forecast := Forecast{
		Origin: hold.Origin, TakenUp: hold.Held && !after.Tags.Marked(), Zones: after.Zones,
		Owned:     ownership.Classify(entries, intent),
		Unmanaged: ownership.Removable(entries, intent, r.Desired.RemovalCandidates(entries)),
	}
	if hold.Origin.Workload == workload.KindService {
		forecast.Annotations, _ = ServiceAnnotations(after, hold, r, nil)
	}
	return forecast
}

// appliedTo returns the load balancer as an update that succeeds leaves it.
func (r Request) appliedTo(lb model.LoadBalancer, hold owners.Hold) model.LoadBalancer {
	desired, decision := r.Desired, ownership.Decide(hold.Entries(lb), r.Intent())
	newLoan := desired.LendTo != nil && !lb.LentTo(*desired.LendTo)
	lb.Tags = lb.Tags.Without(removedIDs(decision, ownership.Tag)).With(desired.allTags())
	if newLoan && !hold.Held {
		lb.Tags[model.TagMark] = Undecided
	}
	if len(desired.SecurityGroups) > 0 {
		lb.SecurityGroups = mergeGroups(desired.SecurityGroups, lb.SecurityGroups, removedIDs(decision, ownership.SecurityGroup))
	}
	lb.AddressType, lb.SourceNAT = cmp.Or(desired.AddressType, lb.AddressType), desired.WantsSourceNAT(lb.SourceNAT)
	lb.Zones = zonesAfter(lb, desired.Mappings, removedIDs(decision, ownership.Frontend))
	return lb
}

func zonesAfter(lb model.LoadBalancer, mappings []Mapping, removed []string) model.Zones {
	zones := model.Zones{}
	for id, zone := range lb.Zones {
		if lb.AddressType != model.DualStack {
			zone.IPv6 = netip.Addr{}
		}
		if !slices.Contains(removed, id) {
			zones[id] = zone
		}
	}
	for _, mapping := range mappings {
		zone := zones[mapping.SubnetID]
		if !Satisfies(zones, mapping) {
			zone = model.Zone{
				SubnetID: mapping.SubnetID, Name: zone.Name, PublicIP: mapping.PublicIP, PrivateIP: mapping.PrivateIP, IPv6: mapping.IPv6,
			}
			if mapping.HasElasticIP() {
				zone.AllocationID = cmp.Or(mapping.AllocationID, Undecided)
			}
		}
		zone.SourceNATPrefix = cmp.Or(mapping.SourceNATPrefix, zone.SourceNATPrefix)
		zones[mapping.SubnetID] = zone
	}
	return zones
}
