package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// Azure's limits on one load balancer.
const (
	MaxFrontends = 600
	MaxRules     = 1500 // load balancing and NAT rules together

	MaxRulesPerInterface = 300
)

// The SKUs. A public IP has the first two as well.
const (
	StandardSKU = "Standard"
	BasicSKU    = "Basic"
	GatewaySKU  = "Gateway"
)

// collections names the members of a load balancer's properties that hold its parts.
var collections = []struct {
	kind ownership.Kind
	name string
}{
	{ownership.Frontend, "frontendIPConfigurations"},
	{ownership.Pool, "backendAddressPools"},
	{ownership.Probe, "probes"},
	{ownership.Rule, "loadBalancingRules"},
	{ownership.NATRule, "inboundNatRules"},
	{ownership.NATPool, "inboundNatPools"},
	{ownership.OutboundRule, "outboundRules"},
}

// LoadBalancer is a load balancer's document. It is never modified: an edit
// makes a copy, which shares the parts that it leaves alone.
type LoadBalancer struct {
	ID       armid.ID
	Location string
	SKU      string

	Document
	parts map[ownership.Kind][]*Part
}

// ParseLoadBalancer reads a load balancer as Azure gives it.
func ParseLoadBalancer(raw json.RawMessage) (*LoadBalancer, error) {
	return new(LoadBalancer).ParseNext(raw)
}

// ParseNext gives the same result as ParseLoadBalancer. It takes less time for a document that has many of this one's parts.
func (lb *LoadBalancer) ParseNext(raw json.RawMessage) (*LoadBalancer, error) {
	doc, err := parseDocument(raw)
	if err != nil {
		return nil, fmt.Errorf("reading a load balancer: %w", err)
	}
	next := &LoadBalancer{
		ID: doc.resourceID(), Location: doc.text("location"), SKU: doc.sku(),
		Document: doc, parts: map[ownership.Kind][]*Part{},
	}
	for _, collection := range collections {
		members, err := elementsOf(doc.properties[collection.name])
		if err == nil && members != nil {
			next.parts[collection.kind], err = parseParts(collection.kind, members, lb.parts[collection.kind])
		}
		if err != nil {
			return nil, fmt.Errorf("reading the %s of load balancer %s: %w", collection.name, next.ID.Name, err)
		}
		delete(doc.properties, collection.name)
	}
	return next, nil
}

func parseParts(kind ownership.Kind, members []string, earlier []*Part) (parts []*Part, err error) {
	parts = make([]*Part, len(members))
	for i, member := range members {
		if i < len(earlier) && sameButETag(earlier[i].raw, member) {
			parts[i] = new(*earlier[i])
			parts[i].raw = member
		} else if parts[i], err = parsePart(kind, json.RawMessage(member)); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// NewLoadBalancer returns the document of a load balancer that does not exist yet.
func NewLoadBalancer(id armid.ID, location, sku string) *LoadBalancer {
	fields := object{"location": encode(location), "sku": encode(map[string]string{"name": sku})}
	return &LoadBalancer{ID: id, Location: location, SKU: sku, Document: Document{fields: fields}}
}

// MissingLoadBalancer stands for a load balancer that the controller has yet to make. It is never written.
func MissingLoadBalancer(id armid.ID) *LoadBalancer { return &LoadBalancer{ID: id} }

// Missing reports whether the load balancer neither exists nor is about to be created.
func (lb *LoadBalancer) Missing() bool { return lb.fields == nil }

// Body sends an emptied collection as [], since Azure may keep one that is left out.
func (lb *LoadBalancer) Body() []byte {
	properties := make(object, len(lb.properties)+len(collections))
	maps.Copy(properties, lb.properties)
	for _, collection := range collections {
		if parts, ok := lb.parts[collection.kind]; ok {
			members := make([]string, len(parts))
			for i, part := range parts {
				members[i] = part.raw
			}
			properties[collection.name] = json.RawMessage("[" + strings.Join(members, ",") + "]")
		}
	}
	return lb.encode(properties)
}

// Parts returns the parts of the kinds given. Callers must not modify them.
func (lb *LoadBalancer) Parts(kinds ...ownership.Kind) []*Part {
	if len(kinds) == 1 {
		return lb.parts[kinds[0]]
	}
	var parts []*Part
	for _, kind := range kinds {
		parts = append(parts, lb.parts[kind]...)
	}
	return parts
}

// AllParts returns every part, frontends first.
func (lb *LoadBalancer) AllParts() []*Part {
	var parts []*Part
	for _, collection := range collections {
		parts = append(parts, lb.parts[collection.kind]...)
	}
	return parts
}

// Part returns the part with that key, or nil.
func (lb *LoadBalancer) Part(key ownership.Key) *Part {
	return First(lb.parts[key.Kind], func(part *Part) bool { return part.Key == key })
}

// FrontendAt returns the frontend that holds the address, or nil.
func (lb *LoadBalancer) FrontendAt(at Address) *Part {
	isPublic := !at.IsPrivate()
	return First(lb.parts[ownership.Frontend], func(part *Part) bool {
		mayBeSame := isPublic || part.Address.Private == at.Private // This spares a copy of each address.
		return mayBeSame && part.Address.Same(at)
	})
}

// FrontendID returns the ARM ID of one of the load balancer's frontends.
func (lb *LoadBalancer) FrontendID(frontend *Part) armid.ID {
	return lb.ID.Child(armid.FrontendType, frontend.Name)
}

// Internal reports whether the controller takes this for an internal load
// balancer, which it does by the name alone.
func (lb *LoadBalancer) Internal() bool {
	return strings.HasSuffix(strings.ToLower(lb.ID.Name), InternalSuffix)
}

// IsGateway reports whether the load balancer has the Gateway SKU, which no controller uses.
func (lb *LoadBalancer) IsGateway() bool { return strings.EqualFold(lb.SKU, GatewaySKU) }

// With returns a copy that has the part, in the place of any with the same key.
func (lb *LoadBalancer) With(part *Part) *LoadBalancer {
	edited := lb.clone()
	parts := slices.Clone(lb.parts[part.Key.Kind])
	if i := slices.IndexFunc(parts, func(p *Part) bool { return p.Key == part.Key }); i >= 0 {
		parts[i] = part
	} else {
		parts = append(parts, part)
	}
	edited.parts[part.Key.Kind] = parts
	return edited
}

// Without returns a copy that lacks the entries, or lb itself if there are none.
func (lb *LoadBalancer) Without(entries []ownership.Entry) *LoadBalancer {
	if len(entries) == 0 {
		return lb
	}
	going := ownership.KeysOf(entries)
	edited := lb.clone()
	for kind, parts := range lb.parts {
		edited.parts[kind] = slices.DeleteFunc(slices.Clone(parts), func(part *Part) bool { return going[part.Key] })
	}
	if lb.tags != nil {
		edited.Document = lb.withTags(nil, going)
	}
	return edited
}

// Tagged returns a copy that has the tags, or lb itself if it has them already.
func (lb *LoadBalancer) Tagged(tags map[string]string) *LoadBalancer {
	if lb.hasTags(tags) {
		return lb
	}
	edited := lb.clone()
	edited.Document = lb.withTags(tags, nil)
	return edited
}

func (lb *LoadBalancer) clone() *LoadBalancer {
	edited := *lb
	edited.parts = make(map[ownership.Kind][]*Part, len(collections))
	maps.Copy(edited.parts, lb.parts)
	return &edited
}

// Contents describes the document for the guard, with no word on owners.
func (lb *LoadBalancer) Contents() []ownership.Entry {
	parts := lb.AllParts()
	entries := slices.Grow(lb.Entries(), len(parts))
	for _, part := range parts {
		entries = append(entries, part.Entry())
	}
	return entries
}

// Differences returns the Contents of lb and of a revision, less the parts that both share in the same place.
func (lb *LoadBalancer) Differences(revised *LoadBalancer) (before, after []ownership.Entry) {
	notIn := func(own, other *LoadBalancer) []ownership.Entry {
		entries := own.Entries()
		for _, collection := range collections {
			others := other.parts[collection.kind]
			for i, part := range own.parts[collection.kind] {
				if i >= len(others) || others[i] != part {
					entries = append(entries, part.Entry())
				}
			}
		}
		return entries
	}
	return notIn(lb, revised), notIn(revised, lb)
}

// First returns the first of items that fits, or nil.
func First[T any](items []*T, fits func(*T) bool) *T {
	if i := slices.IndexFunc(items, fits); i >= 0 {
		return items[i]
	}
	return nil
}

// PublicIPIDs returns the IDs of the public IPs on the load balancers' frontends.
func PublicIPIDs(lbs []*LoadBalancer) []armid.ID {
	var ids []armid.ID
	for _, lb := range lbs {
		for _, frontend := range lb.Parts(ownership.Frontend) {
			if id := frontend.Address.PublicIP; !id.IsZero() {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// PartID returns the ARM ID of a part of the load balancer.
func (lb *LoadBalancer) PartID(part *Part) armid.ID {
	id := lb.ID
	for _, collection := range collections {
		if collection.kind == part.Key.Kind {
			id.ChildType, id.ChildName = collection.name, part.Name
		}
	}
	return id
}

// LastFrontend returns the frontend that has to stay if these parts go, or nil. Azure refuses
// to remove the last one, and the last IPv4 one beside IPv6 ones.
func (lb *LoadBalancer) LastFrontend(going ownership.Set, ips PublicIPs) *Part {
	needed := lb.Parts(ownership.Frontend)
	if !lb.OnlyIPv6(ips) {
		needed = slices.DeleteFunc(slices.Clone(needed), ips.onIPv6)
	}
	if len(needed) == 0 || slices.ContainsFunc(needed, func(p *Part) bool { return !going[p.Key] }) {
		return nil
	}
	return needed[len(needed)-1]
}

// OnlyIPv6 reports whether the load balancer has frontends, and none of them can be an IPv4 one.
func (lb *LoadBalancer) OnlyIPv6(ips PublicIPs) bool {
	frontends := lb.Parts(ownership.Frontend)
	return len(frontends) > 0 && !slices.ContainsFunc(frontends, func(frontend *Part) bool { return !ips.onIPv6(frontend) })
}
