package arm

import (
	"maps"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// childEntries gives each child of a load balancer its kind in the journal, and
// its ordinary properties. Any other property is an entry of kind "field", so
// that the journal sees it dropped even from a child that the provider made.
var childEntries = map[Collection]struct {
	kind       string
	properties []string
}{
	Frontends: {"frontend", []string{"publicIPAddress", "publicIPPrefix", "subnet", "privateIPAddress", "privateIPAllocationMethod", "privateIPAddressVersion"}},
	Pools:     {"pool", nil},
	Probes:    {"probe", []string{"protocol", "port", "requestPath", "intervalInSeconds", "numberOfProbes", "probeThreshold"}},
	Rules:     {"rule", ruleProperties},
	NATRules:  {"nat_rule", ruleProperties},
	NATPools:  {"nat_pool", ruleProperties},

	OutboundRules: {"outbound_rule", ruleProperties},
}

var ruleProperties = []string{
	"protocol", "frontendPort", "backendPort", "frontendPortRangeStart", "frontendPortRangeEnd", "idleTimeoutInMinutes",
	"enableFloatingIP", "enableTcpReset", "loadDistribution", "disableOutboundSnat", "allocatedOutboundPorts",
	"frontendIPConfiguration", "frontendIPConfigurations", "backendAddressPool", "backendAddressPools", "probe",
}

// entriesOf takes an object apart for the journal. Keys are in lower case.
func entriesOf(stored *object) journal.Entries {
	entries, doc := journal.Entries{}, maps.Clone(stored.doc)
	whole := journal.Key{Object: fold(doc.ID()), Kind: resourceKinds[stored.kind].entryKind, Name: fold(doc.Name())}
	for name, value := range doc.At("tags") {
		entries[part(whole, "tag", name)] = journal.Entry{Value: value.(string), PartOf: whole} //nolint:forcetypeassert // checkTags saw to it
	}
	delete(doc, "tags")
	if stored.kind != LoadBalancers {
		entry := journal.Entry{Value: string(doc.encode()), Lasting: stored.kind == PublicIPAddresses}
		for _, ref := range doc.List(linkedFrontendsPath) {
			entry.Needs = append(entry.Needs, childKey(ref.ID()))
		}
		entries[whole] = entry
		return entries
	}
	doc["properties"] = maps.Clone(doc.At("properties"))
	for collection := range childEntries {
		for _, child := range doc.Children(collection) {
			addChild(entries, whole, collection, child)
		}
		doc.Set(collection.path(), nil)
	}
	entries[whole] = journal.Entry{Value: splitFields(entries, whole, doc, nil)}
	return entries
}

func part(whole journal.Key, kind, name string) journal.Key {
	return journal.Key{Object: whole.Object, Kind: kind, Name: fold(name)}
}

func childKey(id string) journal.Key {
	t, _ := parseTarget(id)
	return journal.Key{Object: fold(t.objectID()), Kind: childEntries[t.collection].kind, Name: fold(t.child)}
}

// addChild lets pools, their members and probes go with the load balancer: by
// themselves they serve nobody.
func addChild(entries journal.Entries, whole journal.Key, collection Collection, child Doc) {
	key := part(whole, childEntries[collection].kind, child.Name())
	var entry journal.Entry
	if collection == Pools || collection == Probes {
		entry.PartOf = whole
	}
	for _, link := range linksOf(child) {
		entry.Needs = append(entry.Needs, part(whole, childEntries[link.to].kind, lastSegment(link.ref.ID())))
	}
	if collection == Pools {
		for _, member := range child.List(membersPath) {
			backend := journal.Entry{Value: fold(string(member.encode())), PartOf: whole} // names and IDs
			if id := member.Text(memberFrontendPath + ".id"); id != "" {
				backend.Needs = []journal.Key{childKey(id)}
			}
			entries[part(whole, "member", child.Name()+"/"+member.Name())] = backend
		}
		child = child.Clone().Set(membersPath, nil)
	}
	entry.Value = splitFields(entries, key, child, childEntries[collection].properties)
	entries[key] = entry
}

// splitFields makes entries of doc's unusual fields, and encodes the rest.
func splitFields(entries journal.Entries, owner journal.Key, doc Doc, properties []string) string {
	ordinary := Doc{}
	sort := func(fields Doc, usual []string) {
		for name, value := range fields {
			if slices.Contains(usual, name) {
				ordinary[name] = value
			} else {
				key := part(owner, "field", owner.Kind+"/"+owner.Name+"/"+name)
				entries[key] = journal.Entry{Value: string(Doc{name: value}.encode()), PartOf: owner}
			}
		}
	}
	sort(doc, []string{"id", "name", "location", "sku", "zones", "properties"})
	delete(ordinary, "id")
	delete(ordinary, "properties")
	sort(doc.At("properties"), properties)
	return string(ordinary.encode())
}
