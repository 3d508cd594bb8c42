package attrs

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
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

// OwnershipAttribute returns the computed `ownership`. It serves in data source schemas too. It is a plain list, since
// Terraform compares a nested one by position, and would show each entry after a removed one as changed.
func OwnershipAttribute() schema.ListAttribute {
	return schema.ListAttribute{
		MarkdownDescription: "Each entry and its owner, in no fixed order. " + entryFields +
			" `owner` is `terraform`, `controller`, `platform`, `ignored` or `unmanaged`. " +
			"`service` is the Service that the entry is for, as `namespace/name`, if that is known. " +
			"`reason` says why the entry has this owner. Changes that others make show after the next refresh.",
		Computed: true, ElementType: OwnershipType,
	}
}

const entryFields = "`kind` is the kind of entry, as in an ignore rule. `name` is its name."

// UnmanagedAttribute returns the `unmanaged` argument.
func UnmanagedAttribute(fallback ownership.Policy) schema.StringAttribute {
	return schema.StringAttribute{
		MarkdownDescription: "What to do with entries that have no known owner: `keep`, `warn` or `remove`. " +
			"`remove` deletes only what the plan lists in `unmanaged_entries`. It keeps an entry that has an owner or a user by the time of the apply. " +
			fmt.Sprintf("Defaults to `%s`.", fallback),
		Optional: true, Computed: true,
		Default:       stringdefault.StaticString(string(fallback)),
		Validators:    Policy.Optional(),
		PlanModifiers: Policy.Updates(),
	}
}

// UnmanagedEntriesAttribute returns the computed `unmanaged_entries`.
func UnmanagedEntriesAttribute() schema.ListAttribute {
	return schema.ListAttribute{
		MarkdownDescription: "The entries that have no known owner and that nothing uses. `unmanaged = \"remove\"` deletes these. " + entryFields,
		Computed:            true, ElementType: EntryType,
	}
}

// Ownership encodes `ownership`, in an order that the cloud's does not affect.
func Ownership(owned []ownership.Owned) types.List {
	rows := make([]row, len(owned))
	for i, entry := range slices.SortedFunc(slices.Values(owned), func(a, b ownership.Owned) int { return byKey(a.Entry, b.Entry) }) {
		rows[i] = row{
			kind: entry.Key.Kind, name: types.StringValue(entry.Name), owner: types.StringValue(string(entry.Owner)),
			service: StringOrNull(entry.Workload.Service().String()), reason: types.StringValue(entry.Reason),
		}
	}
	return listOf(rows)
}

// LastServices returns the Service that each entry names in a stored `ownership`, by the entry's name in lower case.
func LastServices(stored types.List) map[ownership.Key]workload.Name {
	known := map[ownership.Key]workload.Name{}
	for _, r := range rowsOf(stored) {
		known[r.key(ownership.FoldedKey)] = ServiceName.Value(r.service)
	}
	return known
}

// HasOwner reports whether a stored `ownership` has an entry of that owner.
func HasOwner(stored types.List, owner ownership.Owner) bool {
	return slices.ContainsFunc(rowsOf(stored), func(r row) bool { return r.owner.ValueString() == string(owner) })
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
// plan showed as going, if the policy is to remove them.
func Listed(policy types.String, prior types.List, key KeyFunc) ownership.Set {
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
		names = append(names, fmt.Sprintf("%s %q", ownership.Kind(Text(fields["kind"])).Noun(), fields["name"].ValueString()))
	}
	var diags diag.Diagnostics
	switch chosen := Policy.Value(policy); {
	case len(names) == 0:
	case chosen == ownership.Remove:
		return Entries(nil), nil
	case chosen == ownership.Warn:
		diags = Warnings(refusal.Warning{
			Summary: "Some entries have no known owner",
			Detail: "This resource does not declare these entries. No controller made them, and no ignore rule matches them. They stay as they are:\n\n" +
				refusal.List(names),
			Cure:     `Declare them, or add an ignore rule. To end this warning another way, set unmanaged to "keep" or "remove".`,
			Argument: refusal.At("unmanaged"),
		})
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
