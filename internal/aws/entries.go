package aws

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
)

// selfKey is the entry of the load balancer itself, which its zones and listeners use.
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
	origin   Origin
	service  service.Service
	presence service.Presence

	// held is false without a controller, and for a loan that none has taken up.
	held bool
	// own are the entries that the resource declares, now or in its prior state.
	own ownership.Set
}

func newTenancy(lb LoadBalancer, census service.Census, own ownership.Set) tenancy {
	t := tenancy{origin: lb.Origin(), own: own}
	t.service, t.presence = lb.Service(census)
	_, lent := lb.Loan()
	idle := lent && len(lb.Listeners) == 0 && t.presence != service.Present
	t.held = !t.origin.IsZero() && !idle
	return t
}

// Entries describes the load balancer, its zones, listeners, security groups and
// tags, each with the verdict of the built-in rules.
func (lb LoadBalancer) Entries(census service.Census) []ownership.Entry {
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

func (t tenancy) controllers(relation string) ownership.Attribution {
	return ownership.Attribution{
		Owner:   ownership.Controller,
		Service: t.serviceName(),
		Reason:  fmt.Sprintf("%s %s for %s", relation, t.origin.Controller, t.origin),
	}
}

func (t tenancy) serviceName() service.Name {
	if t.presence == service.Present {
		return t.service.Name
	}
	return t.origin.Service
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
		Uses:  []ownership.Key{selfKey},
	}
	switch {
	case t.held && t.own[entry.Key]:
		entry.Builtin.Service = t.serviceName()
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
		Uses:      []ownership.Key{selfKey},
	}
	controllersGroup := func(group ARN) bool { return strings.HasPrefix(group.Name(), "k8s-") }
	switch {
	case listener.bindingGroup() != "":
		entry.Builtin = providers("made by an " + bindingType)
		entry.Builtin.Service = listener.BoundService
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
	case t.held && !t.own[entry.Key] && (t.presence != service.Present || t.origin.Controller.rewrites()):
		// It may come from annotations that cannot be seen, or from the controller's --default-tags.
		entry.Claims = []ownership.Claim{{Holder: string(t.origin.Controller) + ", which may have added it", Service: t.serviceName()}}
	default:
		entry.Claims = t.unseenBorrower()
	}
	return entry
}

// unseenBorrower claims what a loan has mirrored in its Service's annotations, while those cannot be
// read. Nothing is left for good: the controller removes it once they no longer ask for it.
func (t tenancy) unseenBorrower() []ownership.Claim {
	if !t.held || !t.own[tagKey(tagControllerStack)] || t.presence == service.Present {
		return nil
	}
	return []ownership.Claim{{Holder: fmt.Sprintf("Service %s, whose annotations cannot be read and may ask for it", t.serviceName()), Service: t.serviceName()}}
}

func isLoanTag(key string) bool {
	_, ok := Loan{}.tags()[key]
	return ok
}
