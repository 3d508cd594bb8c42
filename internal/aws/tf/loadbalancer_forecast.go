package tf

import (
	"context"
	"maps"
	"net/netip"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// An update plans each computed collection as it is stored, plus the difference between two forecasts: one
// with the state's arguments, and one with the configuration's. So it never shows what others did.

// entryKey is the key of a stored entry. On AWS, letter case counts.
func entryKey(kind ownership.Kind, name string) ownership.Key {
	return ownership.Key{Kind: kind, ID: name}
}

// forecastChange is what an update changes.
type forecastChange struct {
	before, after edit.Forecast
	// listed are the unmanaged entries that it removes.
	listed ownership.Set
}

// forecast reports false if there is no last read, or if the result depends on a value that is not known yet.
func (r *loadBalancerResource) forecast(
	ctx context.Context, config, state loadBalancerModel, read *edit.LastRead, memory edit.Memory,
) (forecastChange, bool) {
	if read == nil || !r.aws.Known() || config.SubnetMappings.IsUnknown() ||
		!attrs.FullyKnown(ctx, config.SecurityGroups, config.LendTo, config.Unmanaged) {
		return forecastChange{}, false
	}
	wanted, unknownRules := r.request(ctx, config, state)
	tags, tagsKnown := forecastTags(config.Tags, state.Tags)
	defaults, defaultsKnown := model.Tags{}, true
	if config.takesDefaultTags(state) {
		defaults, defaultsKnown = r.forecastDefaultTags(ctx, state.DefaultTags)
	}
	byAddress := slices.ContainsFunc(wanted.Ignore, func(rule ownership.IgnoreRule) bool { return rule.Addresses.IsValid() })
	if unknownRules != nil || !tagsKnown || !defaultsKnown || byAddress && !config.addressesKnown(ctx) {
		return forecastChange{}, false
	}
	wanted.Desired.Tags, wanted.Memory = defaults.With(tags), memory

	unchanged := wanted
	unchanged.Desired, unchanged.Listed = wanted.Prior, nil
	unchanged.Ignore, unknownRules = r.ignore(ctx, state.Ignore)
	return forecastChange{before: unchanged.Forecast(*read), after: wanted.Forecast(*read), listed: wanted.Listed}, unknownRules == nil
}

func (m loadBalancerModel) addressesKnown(ctx context.Context) bool {
	return attrs.FullyKnown(ctx, m.SubnetMappings, m.AddressType, m.SourceNAT)
}

// withForecast fills in the computed values that the plan m has left unknown, as far as it can.
func (m loadBalancerModel) withForecast(ctx context.Context, config, state loadBalancerModel, change forecastChange) loadBalancerModel {
	m.Ownership = change.ownership(state.Ownership)
	if !config.AllowZoneOutage.IsUnknown() {
		m.UnmanagedEntries = change.unmanagedEntries(state.UnmanagedEntries)
	}
	if m.PublicIPs.IsUnknown() && config.addressesKnown(ctx) {
		m.PublicIPs = change.publicIPs(state)
	}
	sameController := m.LendTo.Equal(state.LendTo) || change.before.TakenUp && change.after.Origin == change.before.Origin
	if !sameController {
		return m
	}
	m.Controller, m.ClusterName, m.Services = state.Controller, state.ClusterName, state.Services
	if m.ServiceAnnotations.IsUnknown() && config.addressesKnown(ctx) && attrs.FullyKnown(ctx, config.Attributes) {
		m.ServiceAnnotations = change.annotations(state.ServiceAnnotations)
	}
	return m
}

func (c forecastChange) ownership(stored types.List) types.List {
	before, after := byEntryKey(attrs.Ownership(c.before.Owned)), attrs.Ownership(c.after.Owned)
	change := attrs.OwnershipChange{Key: entryKey, Removed: ownership.Set{}}
	maps.Copy(change.Removed, c.listed)
	for key := range before {
		change.Removed[key] = true
	}
	changed := map[ownership.Key]attr.Value{}
	for _, entry := range after.Elements() {
		key := keyOfElement(entry)
		delete(change.Removed, key)
		if was, existed := before[key]; !existed || !was.Equal(entry) {
			changed[key] = entry
			change.Declared = append(change.Declared, attrs.Declared{Kind: key.Kind, Name: types.StringValue(key.ID)})
		}
	}
	// The change gives each entry its place. The forecast knows more of its owner.
	entries := change.Plan(stored).Elements()
	for i, entry := range entries {
		if forecast, differs := changed[keyOfElement(entry)]; differs {
			entries[i] = forecast
		}
	}
	return types.ListValueMust(attrs.OwnershipType, entries)
}

func (c forecastChange) unmanagedEntries(stored types.List) types.List {
	before, after := ownership.KeysOf(c.before.Unmanaged), ownership.KeysOf(c.after.Unmanaged)
	entries := slices.DeleteFunc(slices.Clone(c.after.Unmanaged), func(entry ownership.Entry) bool { return before[entry.Key] })
	added := ownership.KeysOf(entries)
	for key := range byEntryKey(stored) {
		leaves := c.listed[key] || before[key] && !after[key]
		if !leaves && !added[key] {
			entries = append(entries, ownership.Entry{Key: key, Name: key.ID})
		}
	}
	return attrs.Entries(entries)
}

// publicIPs is unknown if a zone that comes or goes has a public address that the plan does not know.
func (c forecastChange) publicIPs(state loadBalancerModel) types.List {
	if schemeFormat.Value(state.Scheme) == model.Internal {
		return state.PublicIPs
	}
	going, coming := publicIPsOnlyIn(c.before.Zones, c.after.Zones), publicIPsOnlyIn(c.after.Zones, c.before.Zones)
	if slices.Contains(slices.Concat(going, coming), netip.Addr{}) {
		return types.ListUnknown(types.StringType)
	}
	for _, text := range attrs.Texts(state.PublicIPs) {
		addr := attrs.Address.Value(types.StringValue(text))
		if !slices.Contains(going, addr) && !slices.Contains(coming, addr) {
			coming = append(coming, addr)
		}
	}
	return attrs.StringList(address.Strings(address.Sorted(coming)))
}

// publicIPsOnlyIn returns the public address of each zone that the others lack, or have with other addresses.
func publicIPsOnlyIn(zones, others model.Zones) (addresses []netip.Addr) {
	for id, zone := range zones {
		other, inBoth := others[id]
		newIPv6 := zone.IPv6.IsValid() && other.IPv6.IsValid() && zone.IPv6 != other.IPv6
		if !inBoth || zone.PublicIP != other.PublicIP || zone.AllocationID != other.AllocationID || newIPv6 {
			addresses = append(addresses, zone.PublicIP)
		}
	}
	return addresses
}

// annotations leaves each value that changes unknown, so that the apply can merge it with the Service's latest.
func (c forecastChange) annotations(stored types.Map) types.Map {
	before, after := c.before.Annotations, c.after.Annotations
	switch {
	case stored.IsNull() && after == nil:
		return stored
	case stored.IsNull() || before == nil || after == nil:
		return types.MapUnknown(types.StringType)
	}
	planned := stored.Elements()
	for key := range before {
		if _, stays := after[key]; !stays {
			delete(planned, key)
		}
	}
	// The lists of addresses pair by position, so they all come from one read.
	paired := append(model.AddressAnnotationKeys(), model.AnnotationSourceNATPrefixes)
	zonesChange := !maps.Equal(c.before.Zones, c.after.Zones)
	for key, value := range after {
		if was, existed := before[key]; !existed || was != value || zonesChange && slices.Contains(paired, key) {
			planned[key] = types.StringUnknown()
		}
	}
	return types.MapValueMust(types.StringType, planned)
}

// keyOfElement returns the key of an element of `ownership` or `unmanaged_entries`.
func keyOfElement(element attr.Value) ownership.Key {
	object, _ := element.(types.Object)
	return entryKey(ownership.Kind(attrs.Field(object, "kind").ValueString()), attrs.Field(object, "name").ValueString())
}

func byEntryKey(entries types.List) map[ownership.Key]attr.Value {
	byKey := map[ownership.Key]attr.Value{}
	for _, entry := range entries.Elements() {
		byKey[keyOfElement(entry)] = entry
	}
	return byKey
}
