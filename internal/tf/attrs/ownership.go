package attrs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// The types of the elements of `ownership` and `unmanaged_entries`.
var (
	OwnershipType = types.ObjectType{AttrTypes: map[string]attr.Type{
		"kind": types.StringType, "name": types.StringType, "owner": types.StringType,
		"service": types.StringType, "reason": types.StringType,
	}}
	EntryType = types.ObjectType{AttrTypes: map[string]attr.Type{"kind": types.StringType, "name": types.StringType}}
)

// Policy is the format of `unmanaged`.
var Policy = OneOf("unmanaged policy", ownership.Keep, ownership.Warn, ownership.Remove)

// OwnershipAttribute returns the computed `ownership`. It serves in data source schemas too.
func OwnershipAttribute() schema.ListNestedAttribute {
	attributes := entryAttributes()
	attributes["owner"] = ComputedString("`terraform`, `controller`, `platform`, `ignored` or `unmanaged`.")
	attributes["service"] = ComputedString("The Service that the entry is for, as `namespace/name`, where that is known.")
	attributes["reason"] = ComputedString("Why the entry has this owner, with the ignore rule that matched it, if one did.")
	return schema.ListNestedAttribute{
		MarkdownDescription: "Every entry, and who owns it.",
		Computed:            true,
		NestedObject:        NestedObject(attributes),
	}
}

// UnmanagedAttribute returns the `unmanaged` argument.
func UnmanagedAttribute(fallback ownership.Policy) schema.StringAttribute {
	return schema.StringAttribute{
		MarkdownDescription: "What to do about entries that nobody accounts for: `keep`, `warn` or `remove`. " +
			"`remove` takes only what the plan listed in `unmanaged_entries`, and only if it is still unmanaged and unclaimed at apply. " +
			fmt.Sprintf("Defaults to `%s`.", fallback),
		Optional: true, Computed: true,
		Default:       stringdefault.StaticString(string(fallback)),
		Validators:    Policy.Optional(),
		PlanModifiers: Policy.Updates(),
	}
}

// UnmanagedEntriesAttribute returns the computed `unmanaged_entries`.
func UnmanagedEntriesAttribute() schema.ListNestedAttribute {
	return schema.ListNestedAttribute{
		MarkdownDescription: "The entries that nobody accounts for and nothing claims: what `unmanaged = \"remove\"` takes away.",
		Computed:            true,
		NestedObject:        NestedObject(entryAttributes()),
	}
}

func entryAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"kind": ComputedString("The kind of entry, as ignore rules name it."),
		"name": ComputedString("The entry's name."),
	}
}

// Ownership encodes `ownership`, in an order that the cloud's does not affect.
func Ownership(owned []ownership.Owned) types.List {
	sorted := slices.SortedFunc(slices.Values(owned), func(a, b ownership.Owned) int { return byKey(a.Entry, b.Entry) })
	elements := make([]attr.Value, len(sorted))
	for i, entry := range sorted {
		elements[i] = types.ObjectValueMust(OwnershipType.AttrTypes, map[string]attr.Value{
			"kind":    types.StringValue(string(entry.Key.Kind)),
			"name":    types.StringValue(entry.Name),
			"owner":   types.StringValue(string(entry.Owner)),
			"service": StringOrNull(entry.Workload.Service().String()),
			"reason":  types.StringValue(entry.Reason),
		})
	}
	return types.ListValueMust(OwnershipType, elements)
}

// LastServices returns the Service that each entry names in a stored `ownership`, by the entry's name in lower case.
func LastServices(stored types.List) map[ownership.Key]workload.Name {
	known := map[ownership.Key]workload.Name{}
	for _, fields := range stringObjects(stored) {
		known[ownership.FoldedKey(ownership.Kind(Text(fields["kind"])), fields["name"].ValueString())] = ServiceName.Value(fields["service"])
	}
	return known
}

// RememberServices gives each entry that names no Service the one that it named
// in the prior `ownership`. Use it when the cluster cannot be asked.
func RememberServices(owned []ownership.Owned, prior types.List) []ownership.Owned {
	known := LastServices(prior)
	owned = slices.Clone(owned)
	for i, entry := range owned {
		if entry.Workload.IsZero() {
			owned[i].Workload = workload.ServiceRef(known[ownership.FoldedKey(entry.Key.Kind, entry.Name)])
		}
	}
	return owned
}

// Entries encodes `unmanaged_entries`.
func Entries(entries []ownership.Entry) types.List {
	elements := make([]attr.Value, len(entries))
	for i, entry := range slices.SortedFunc(slices.Values(entries), byKey) {
		elements[i] = types.ObjectValueMust(EntryType.AttrTypes, map[string]attr.Value{
			"kind": types.StringValue(string(entry.Key.Kind)),
			"name": types.StringValue(entry.Name),
		})
	}
	return types.ListValueMust(EntryType, elements)
}

// Listed returns the keys of the prior state's `unmanaged_entries`, which the
// plan showed as going, if the policy is to remove them. Key is the cloud's way
// to make a key of a name.
func Listed(policy types.String, prior types.List, key func(ownership.Kind, string) ownership.Key) ownership.Set {
	if Policy.Value(policy) != ownership.Remove {
		return nil
	}
	listed := ownership.Set{}
	for _, fields := range stringObjects(prior) {
		listed[key(ownership.Kind(Text(fields["kind"])), fields["name"].ValueString())] = true
	}
	return listed
}

// PlanUnmanaged returns the planned `unmanaged_entries` of an existing resource,
// given the value planned so far and the prior state's, with the warning that
// the policy asks for.
func PlanUnmanaged(policy types.String, planned, prior types.List) (types.List, diag.Diagnostics) {
	var names []string
	for _, fields := range stringObjects(prior) {
		names = append(names, fmt.Sprintf("  %s %q", ownership.Kind(Text(fields["kind"])).Noun(), fields["name"].ValueString()))
	}
	var diags diag.Diagnostics
	switch chosen := Policy.Value(policy); {
	case len(names) == 0:
	case chosen == ownership.Remove:
		return Entries(nil), nil
	case chosen == ownership.Warn:
		diags.AddAttributeWarning(path.Root("unmanaged"), "Entries that nobody accounts for",
			"These are neither declared here, nor a controller's or the platform's, nor matched by an ignore rule:\n\n"+
				strings.Join(names, "\n")+
				"\n\nThey stay as they are. Declare them, add an ignore rule, or set unmanaged to \"keep\" or \"remove\".")
	}
	return planned, diags
}

func byKey(a, b ownership.Entry) int {
	return cmp.Or(cmp.Compare(a.Key.Kind, b.Key.Kind), cmp.Compare(a.Key.ID, b.Key.ID))
}

// stringObjects reads a list of objects whose attributes are all strings.
func stringObjects(list types.List) []map[string]types.String {
	var objects []map[string]types.String
	for _, element := range list.Elements() {
		object, _ := element.(types.Object)
		fields := map[string]types.String{}
		for name, value := range object.Attributes() {
			fields[name], _ = value.(types.String)
		}
		objects = append(objects, fields)
	}
	return objects
}
