package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// selfKey is the entry of the load balancer itself.
var selfKey = ownership.Key{Kind: ownership.LoadBalancer}

func zoneKey(subnetID string) ownership.Key {
	return ownership.Key{Kind: ownership.Frontend, ID: subnetID}
}

func tagKey(key string) ownership.Key { return ownership.Key{Kind: ownership.Tag, ID: key} }

func securityGroupKey(id string) ownership.Key {
	return ownership.Key{Kind: ownership.SecurityGroup, ID: id}
}

func listenerKey(port int32) ownership.Key {
	return ownership.Key{Kind: ownership.Listener, ID: strconv.Itoa(int(port))}
}

// tenancy is what a controller has to do with a load balancer.
type tenancy struct {
	origin  Origin
	service workload.Service
	// presence is that of the workload, of whichever kind.
	presence workload.Presence
	object   workload.Object

	// held is false without a controller, and for a loan that none has taken up.
	held bool
	// own are the entries that the resource declares, now or in its prior state.
	own ownership.Set
}

func newTenancy(lb LoadBalancer, census workload.Census, own ownership.Set) tenancy {
	t := tenancy{origin: lb.Origin(), own: own}
	t.service, _ = census.Service(lb.Workload())
	t.object, t.presence = census.Find(lb.Workload())
	_, lent := lb.Loan()
	idle := lent && len(lb.Listeners) == 0 && t.presence != workload.Present
	t.held = !t.origin.IsZero() && !idle
	return t
}

// Entries describes the load balancer, its zones, listeners, security groups and
// tags, each with the verdict of the built-in rules.
func (lb LoadBalancer) Entries(census workload.Census) []ownership.Entry {
	return newTenancy(lb, census, nil).entries(lb)
}

func (t tenancy) entries(lb LoadBalancer) []ownership.Entry {
	self := ownership.Entry{Key: selfKey, Name: lb.Name, Addresses: lb.Zones.Addresses(), Value: string(lb.AddressType)}
	switch {
	case t.held:
		self.Builtin = t.controllers("held by")
	case lb.Tags.Marked():
		self.Builtin = providers("tagged " + tagMark)
	}
	entries := []ownership.Entry{self}
	for _, zone := range lb.Zones.Sorted() {
		entries = append(entries, t.zoneEntry(zone))
	}
	for _, listener := range lb.Listeners {
		entries = append(entries, t.listenerEntry(listener, lb))
	}
	for _, id := range lb.SecurityGroups {
		entries = append(entries, t.securityGroupEntry(id))
	}
	for _, key := range lb.Tags.Keys() {
		entries = append(entries, t.tagEntry(key, lb.Tags[key]))
	}
	return entries
}

// whole describes the load balancer as one entry, whose parts are its zones and listeners. Gone says that its
// controller's workload is proved gone. Bound are the live Services by target group, and claim their listeners.
func (t tenancy) whole(lb LoadBalancer, gone bool, bound map[string]workload.Name) ownership.Entry {
	whole := t.entries(lb)[0]
	for _, zone := range lb.Zones.Sorted() {
		whole.Parts = append(whole.Parts, t.zoneEntry(zone))
	}
	for _, listener := range lb.Listeners {
		entry := t.listenerEntry(listener, lb)
		for _, group := range listener.TargetGroups {
			if name, alive := bound[string(group)]; alive {
				entry.Claims = append(entry.Claims, ownership.ClaimOf(workload.ServiceRef(name)))
			}
		}
		whole.Parts = append(whole.Parts, entry)
	}
	whole.Abandoned = gone
	for i := range whole.Parts {
		whole.Parts[i].Abandoned = gone
	}
	return whole
}

func (t tenancy) controllers(relation string) ownership.Attribution {
	return ownership.Attribution{
		Owner:    ownership.Controller,
		Workload: t.workload(),
		Reason:   fmt.Sprintf("%s %s for %s", relation, t.origin.Controller, t.origin),
	}
}

// workload is named by the cluster if that has it, and otherwise by the tags.
func (t tenancy) workload() workload.Ref {
	if ref := cmp.Or(t.object.Ref, t.origin.Ref()); !ref.Name.IsZero() {
		return ref
	}
	return workload.Ref{}
}

func providers(reason string) ownership.Attribution {
	return ownership.Attribution{Owner: ownership.Terraform, Reason: reason}
}

// zoneEntry is the controller's only if the resource never declared it: the
// controllers ignore address changes, so declared zones are Terraform's to change.
func (t tenancy) zoneEntry(zone Zone) ownership.Entry {
	entry := ownership.Entry{
		Key: zoneKey(zone.SubnetID), Name: zone.SubnetID, Alias: zone.Name, Addresses: zone.Addresses(),
		Value: fmt.Sprint(zone.AllocationID, zone.PrivateIP, zone.IPv6, zone.sourceNATPrefix),
	}
	switch {
	case t.held && t.own[entry.Key]:
		entry.Builtin.Workload = t.workload()
	case t.held:
		entry.Builtin = t.controllers("a zone of the load balancer of")
	}
	return entry
}

func (t tenancy) listenerEntry(listener Listener, lb LoadBalancer) ownership.Entry {
	entry := ownership.Entry{
		Key:       listenerKey(listener.Port),
		Name:      fmt.Sprintf("%s:%d", listener.Protocol, listener.Port),
		Alias:     strconv.Itoa(int(listener.Port)),
		Addresses: lb.Zones.Addresses(),
		Value:     fmt.Sprint(listener.Protocol, listener.TargetGroups, listener.CertificateARN, listener.SSLPolicy),
	}
	controllersGroup := func(group ARN) bool { return strings.HasPrefix(group.Name(), "k8s-") }
	switch {
	case listener.bindingGroup() != "":
		entry.Builtin = providers("made by an " + bindingType)
		entry.Builtin.Workload = workload.ServiceRef(listener.BoundService)
	case t.held:
		entry.Builtin = t.controllers("a listener of the load balancer of")
	case slices.ContainsFunc(listener.TargetGroups, controllersGroup):
		entry.Builtin = ownership.Attribution{Owner: ownership.Controller, Reason: "forwards to a controller's k8s-* target group"}
	}
	return entry
}

func (t tenancy) securityGroupEntry(id string) ownership.Entry {
	entry := ownership.Entry{Key: securityGroupKey(id), Name: id}
	if t.held && (!t.own[entry.Key] || slices.Contains(listAnnotation(t.service, annotationSecurityGroups), id)) {
		entry.Builtin = t.controllers("attached to the load balancer of")
	}
	entry.Claims = t.unseenBorrower()
	return entry
}

func (t tenancy) tagEntry(key, value string) ownership.Entry {
	entry := ownership.Entry{Key: tagKey(key), Name: key, Value: value}
	_, annotated := annotatedTags(t.service)[key]
	switch owner := keyOwner(key); {
	case owner == ownership.Platform:
		entry.Builtin = ownership.Attribution{Owner: owner, Reason: "a key that AWS reserves"}
	case owner == ownership.Terraform:
		entry.Builtin = providers("a key of this provider")
	case owner == ownership.Controller && t.held:
		entry.Builtin = t.controllers("a tag of")
	case owner == ownership.Controller && !t.origin.IsZero() && isLoanTag(key):
		entry.Builtin = providers("a loan that the controller has not taken up")
	case owner == ownership.Controller:
		entry.Builtin = ownership.Attribution{Owner: owner, Reason: "a key that the controllers reserve"}
	case annotated:
		entry.Builtin = t.controllers("in the Service's annotations, so added by")
	case t.held && !t.own[entry.Key] && (t.presence != workload.Present || t.origin.Controller.rewrites()):
		// It may come from annotations that cannot be seen, or from the controller's --default-tags.
		entry.Claims = []ownership.Claim{{Holder: string(t.origin.Controller) + ", which may have added it", Workload: t.workload()}}
	default:
		entry.Claims = t.unseenBorrower()
	}
	return entry
}

// unseenBorrower claims what a loan has mirrored in its Service's annotations, while those cannot be
// read. Nothing is left for good: the controller removes it once they no longer ask for it.
func (t tenancy) unseenBorrower() []ownership.Claim {
	if !t.held || !t.own[tagKey(tagControllerStack)] || t.presence == workload.Present {
		return nil
	}
	return []ownership.Claim{{Holder: t.workload().String() + ", whose annotations cannot be read and may ask for it", Workload: t.workload()}}
}

func isLoanTag(key string) bool {
	_, ok := Loan{}.tags()[key]
	return ok
}
