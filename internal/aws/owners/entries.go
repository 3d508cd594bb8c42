package owners

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// SelfKey is the entry of the load balancer itself.
var SelfKey = ownership.Key{Kind: ownership.LoadBalancer}

// ZoneKey is the key of the zone in a subnet.
func ZoneKey(subnetID string) ownership.Key {
	return ownership.Key{Kind: ownership.Frontend, ID: subnetID}
}

// TagKey is the key of a tag. On AWS, letter case counts.
func TagKey(key string) ownership.Key { return ownership.Key{Kind: ownership.Tag, ID: key} }

// SecurityGroupKey is the key of an attached security group.
func SecurityGroupKey(id string) ownership.Key {
	return ownership.Key{Kind: ownership.SecurityGroup, ID: id}
}

// AttributeKey is the key of a load balancer's or a target group's attribute.
func AttributeKey(key string) ownership.Key { return ownership.Key{Kind: ownership.Field, ID: key} }

// ListenerKey is the key of the listener on a port.
func ListenerKey(port int32) ownership.Key {
	return ownership.Key{Kind: ownership.Listener, ID: strconv.Itoa(int(port))}
}

// Unignored returns the tags that no ignore rule matches.
func Unignored(tags model.Tags, ignore ownership.IgnoreRules) model.Tags {
	return tags.Without(slices.DeleteFunc(tags.Keys(), func(key string) bool {
		_, ignored := ignore.Match(ownership.Entry{Key: TagKey(key), Name: key})
		return !ignored
	}))
}

// Hold is what a controller has to do with a load balancer.
type Hold struct {
	Origin  model.Origin
	Service workload.Service
	// Presence is that of the workload, of whichever kind.
	Presence workload.Presence
	Object   workload.Object

	// Held is false without a controller, and for a loan that none has taken up.
	Held bool
	// own are the entries that the resource declares, now or in its prior state.
	own ownership.Set
}

// NewHold says which controller holds the load balancer, and for which workload. Own are the entries that Terraform declares.
func NewHold(lb model.LoadBalancer, census workload.Census, own ownership.Set) Hold {
	var hold Hold
	hold.Service, _ = census.Service(lb.Workload())
	hold.Object, hold.Presence = census.Find(lb.Workload())
	return hold.On(lb, own)
}

// On returns the hold that the same workload has on the load balancer.
func (h Hold) On(lb model.LoadBalancer, own ownership.Set) Hold {
	h.Origin, h.own = lb.Origin(), own
	_, lent := lb.Loan()
	idle := lent && len(lb.Listeners) == 0 && h.Presence != workload.Present
	h.Held = !h.Origin.IsZero() && !idle
	return h
}

// Entries describes the load balancer, its zones, listeners, security groups and
// tags, each with the verdict of the built-in rules.
func Entries(lb model.LoadBalancer, census workload.Census) []ownership.Entry {
	return NewHold(lb, census, nil).Entries(lb)
}

// Entries describes every part of the load balancer.
func (h Hold) Entries(lb model.LoadBalancer) []ownership.Entry {
	self := ownership.Entry{Key: SelfKey, Name: lb.Name, Addresses: lb.Zones.Addresses(), Value: fmt.Sprint(lb.AddressType, lb.SourceNAT)}
	switch {
	case h.Held:
		self.Builtin = h.controllers(ownedByController)
	case lb.Tags.Marked():
		self.Builtin = providers("tagged " + model.TagMark)
	}
	entries := []ownership.Entry{self}
	for _, zone := range lb.Zones.Sorted() {
		entries = append(entries, h.zoneEntry(zone))
	}
	for _, listener := range lb.Listeners {
		entries = append(entries, h.ListenerEntry(listener, lb))
	}
	for _, id := range lb.SecurityGroups {
		entries = append(entries, h.securityGroupEntry(id))
	}
	for _, key := range lb.Tags.Keys() {
		entries = append(entries, h.TagEntry(key, lb.Tags[key]))
	}
	return append(entries, h.attributeEntries(lb)...)
}

// attributeEntries leaves out the attributes that have their default, so to reset one is to remove its entry.
func (h Hold) attributeEntries(lb model.LoadBalancer) []ownership.Entry {
	var entries []ownership.Entry
	changed, enforced := lb.Attributes.MissingFrom(model.DefaultAttributes(lb.Scheme)), h.Origin.Controller.EnforcedAttributes(h.Service)
	for _, key := range changed.Keys() {
		entry := ownership.Entry{Key: AttributeKey(key), Name: key, Value: changed[key]}
		if value, annotated := enforced[key]; annotated && value == changed[key] {
			entry.Builtin = h.controllers(fromAnnotations)
		}
		entries = append(entries, entry)
	}
	return entries
}

// Whole describes the load balancer as one entry, whose parts are its zones and listeners. Gone says that its
// controller's workload is proved gone. Bound are the live Services by target group, and claim their listeners.
func (h Hold) Whole(lb model.LoadBalancer, gone bool, bound map[string]workload.Name) ownership.Entry {
	whole := h.Entries(lb)[0]
	for _, zone := range lb.Zones.Sorted() {
		whole.Parts = append(whole.Parts, h.zoneEntry(zone))
	}
	for _, listener := range lb.Listeners {
		entry := h.ListenerEntry(listener, lb)
		for _, group := range listener.AllTargetGroups() {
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

// The reasons why an entry is a controller's. Each takes the controller and its workload.
const (
	ownedByController         = "owned by %s for %s"
	onControllersLoadBalancer = "on a load balancer that %s owns for %s"
	fromAnnotations           = "set by %s from the annotations of %s"
	controllersTag            = "a tag that %s uses for %s"
)

func (h Hold) controllers(reason string) ownership.Attribution {
	return ownership.Attribution{
		Owner:    ownership.Controller,
		Workload: h.Workload(),
		Reason:   fmt.Sprintf(reason, h.Origin.Controller, h.Origin),
	}
}

// Workload is named by the cluster if that has it, and otherwise by the tags.
func (h Hold) Workload() workload.Ref {
	if ref := cmp.Or(h.Object.Ref, h.Origin.Ref()); !ref.Name.IsZero() {
		return ref
	}
	return workload.Ref{}
}

func providers(reason string) ownership.Attribution {
	return ownership.Attribution{Owner: ownership.Terraform, Reason: reason}
}

// zoneEntry is the controller's only if the resource never declared it: the
// controllers ignore address changes, so declared zones are Terraform's to change.
func (h Hold) zoneEntry(zone model.Zone) ownership.Entry {
	entry := ownership.Entry{
		Key: ZoneKey(zone.SubnetID), Name: zone.SubnetID, Alias: zone.Name, Addresses: zone.Addresses(),
		Value: fmt.Sprint(zone.AllocationID, zone.PrivateIP, zone.IPv6, zone.SourceNATPrefix),
	}
	switch {
	case h.Held && h.own[entry.Key]:
		entry.Builtin.Workload = h.Workload()
	case h.Held:
		entry.Builtin = h.controllers(onControllersLoadBalancer)
	}
	return entry
}

// ListenerEntry describes one listener.
func (h Hold) ListenerEntry(listener model.Listener, lb model.LoadBalancer) ownership.Entry {
	entry := ownership.Entry{
		Key:       ListenerKey(listener.Port),
		Name:      fmt.Sprintf("%s:%d", listener.Protocol, listener.Port),
		Alias:     strconv.Itoa(int(listener.Port)),
		Addresses: lb.Zones.Addresses(),
		Value:     fmt.Sprint(listener.Protocol, listener.TargetGroups, listener.CertificateARN, listener.SSLPolicy, listener.ALPNPolicy),
	}
	controllersGroup := func(group model.ARN) bool { return strings.HasPrefix(group.Name(), "k8s-") }
	switch {
	case listener.BindingGroup() != "":
		entry.Builtin = providers("made by an " + model.BindingType)
		entry.Builtin.Workload = workload.ServiceRef(listener.BoundService)
	case h.Held:
		entry.Builtin = h.controllers(onControllersLoadBalancer)
	case slices.ContainsFunc(listener.TargetGroups, controllersGroup):
		entry.Builtin = ownership.Attribution{Owner: ownership.Controller, Reason: "forwards to a controller's k8s-* target group"}
	}
	return entry
}

func (h Hold) securityGroupEntry(id string) ownership.Entry {
	entry := ownership.Entry{Key: SecurityGroupKey(id), Name: id}
	if h.Held && (!h.own[entry.Key] || slices.Contains(model.ListAnnotation(h.Service, model.AnnotationSecurityGroups), id)) {
		entry.Builtin = h.controllers(onControllersLoadBalancer)
	}
	entry.Claims = h.unreadAnnotations()
	return entry
}

// TagEntry describes one tag.
func (h Hold) TagEntry(key, value string) ownership.Entry {
	entry := ownership.Entry{Key: TagKey(key), Name: key, Value: value}
	_, annotated := model.AnnotatedTags(h.Service)[key]
	switch owner := model.KeyOwner(key); {
	case owner == ownership.Platform:
		entry.Builtin = ownership.Attribution{Owner: owner, Reason: "a key that AWS reserves"}
	case owner == ownership.Terraform:
		entry.Builtin = providers("a key of this provider")
	case owner == ownership.Controller && h.Held:
		entry.Builtin = h.controllers(controllersTag)
	case owner == ownership.Controller && !h.Origin.IsZero() && isLoanTag(key):
		entry.Builtin = providers("set by lend_to, and the controller does not use the load balancer yet")
	case owner == ownership.Controller:
		entry.Builtin = ownership.Attribution{Owner: owner, Reason: "a key that the controllers reserve"}
	case annotated:
		entry.Builtin = h.controllers(fromAnnotations)
	case h.Held && !h.own[entry.Key] && (h.Presence != workload.Present || h.Origin.Controller.Rewrites()):
		// It may come from annotations that cannot be seen, or from the controller's --default-tags.
		entry.Claims = []ownership.Claim{{Holder: string(h.Origin.Controller) + ", which may have added it", Workload: h.Workload()}}
	default:
		entry.Claims = h.unreadAnnotations()
	}
	return entry
}

// unreadAnnotations claims what a loan has mirrored in its Service's annotations, while those cannot be
// read. It does not stay: the controller removes it once they no longer ask for it.
func (h Hold) unreadAnnotations() []ownership.Claim {
	if !h.Held || !h.own[TagKey(model.TagControllerStack)] || h.Presence == workload.Present {
		return nil
	}
	return []ownership.Claim{{Holder: h.Workload().String() + ", whose annotations cannot be read and may ask for it", Workload: h.Workload()}}
}

func isLoanTag(key string) bool {
	_, ok := model.Loan{}.Tags()[key]
	return ok
}
