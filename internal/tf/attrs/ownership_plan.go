package attrs

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// Terraform shows a list that is unknown as removed, element by element. So an update plans `ownership` as what it was,
// plus this change. What others did in the meantime arrives with the next refresh.

// KeyFunc is a cloud's way to make a key of a name.
type KeyFunc func(ownership.Kind, string) ownership.Key

// Declared is an entry that a resource declares. Its name is unknown if the apply chooses it.
type Declared struct {
	Kind ownership.Kind
	Name types.String
}

// OwnershipChange is what an update does to `ownership`. It must follow from the state and the
// configuration alone: the apply plans again, and Terraform demands the same result.
type OwnershipChange struct {
	Key KeyFunc
	// Declared entries become this resource's, and are added if the list lacks them.
	Declared []Declared
	Removed  ownership.Set
	// Open entries stay, and the apply finds out whose they are.
	Open ownership.Set
	// IgnoreChanged opens each entry that an ignore rule matches or could match.
	IgnoreChanged bool
}

// Plan returns the planned `ownership`.
func (c OwnershipChange) Plan(prior types.List) types.List {
	if prior.IsNull() || prior.IsUnknown() {
		return types.ListUnknown(OwnershipType)
	}
	rows := rowsOf(prior)
	declared, listed := ownership.Set{}, positions(rows, c.Key)
	var added []row
	for _, entry := range c.Declared {
		key := c.Key(entry.Kind, entry.Name.ValueString())
		if _, isListed := listed[key]; entry.Name.IsUnknown() || !isListed && !declared[key] {
			added = append(added, row{kind: entry.Kind, name: entry.Name, service: types.StringNull()}.declared())
		}
		declared[key] = !entry.Name.IsUnknown()
	}
	var planned []row
	for _, r := range rows {
		key, owner := r.key(c.Key), ownership.Owner(r.owner.ValueString())
		switch {
		case declared[key]:
			planned = append(planned, r.declared())
		case c.Removed[key] && len(added) > 0:
			// Terraform compares lists of one length by position, so a new entry takes the place of a removed one.
			planned, added = append(planned, added[0]), added[1:]
		case c.Removed[key]:
		case c.Open[key], c.IgnoreChanged && (owner == ownership.Ignored || owner == ownership.Unmanaged):
			r.owner, r.reason = types.StringUnknown(), types.StringUnknown()
			planned = append(planned, r)
		default:
			planned = append(planned, r)
		}
	}
	return listOf(append(planned, added...))
}

// AppliedOwnership fills in what the plan left unknown from what the apply found. An entry that it did not find stays as it was.
func AppliedOwnership(planned, found, prior types.List, key KeyFunc) types.List {
	if planned.IsUnknown() {
		return InOrderOf(prior, found, key)
	}
	rows, known := rowsOf(planned), slices.Concat(rowsOf(found), rowsOf(prior))
	inPlan, at := positions(rows, key), positions(known, key)
	for i, r := range rows {
		if r.name.IsUnknown() {
			rows[i].name = nameFor(r.kind, known, inPlan, key)
			inPlan[rows[i].key(key)] = i
		}
		if r.owner.IsUnknown() {
			rows[i].owner, rows[i].reason = known[at[r.key(key)]].owner, known[at[r.key(key)]].reason
		}
	}
	return listOf(rows)
}

// nameFor returns the name of a declared entry of that kind, and prefers one that the plan does not have yet.
func nameFor(kind ownership.Kind, known []row, inPlan map[ownership.Key]int, key KeyFunc) types.String {
	name := types.StringValue("")
	for _, r := range known {
		if r.kind != kind || r.reason.ValueString() != ownership.DeclaredHere {
			continue
		}
		if _, taken := inPlan[r.key(key)]; !taken {
			return r.name
		}
		name = r.name
	}
	return name
}

// InOrderOf returns found with the entries of prior in their old order, and new ones after them. So a refresh shows only what changed.
func InOrderOf(prior, found types.List, key KeyFunc) types.List {
	before, rows := positions(rowsOf(prior), key), rowsOf(found)
	place := func(r row) int {
		if i, listed := before[r.key(key)]; listed {
			return i
		}
		return len(prior.Elements())
	}
	slices.SortStableFunc(rows, func(a, b row) int { return place(a) - place(b) })
	return listOf(rows)
}

// row is one element of `ownership`.
type row struct {
	kind                         ownership.Kind
	name, owner, service, reason types.String
}

func (r row) key(key KeyFunc) ownership.Key { return key(r.kind, r.name.ValueString()) }

func (r row) declared() row {
	r.owner, r.reason = types.StringValue(string(ownership.Terraform)), types.StringValue(ownership.DeclaredHere)
	return r
}

// positions returns where each key first stands.
func positions(rows []row, key KeyFunc) map[ownership.Key]int {
	at := make(map[ownership.Key]int, len(rows))
	for i, r := range slices.Backward(rows) {
		at[r.key(key)] = i
	}
	return at
}

func rowsOf(list types.List) []row {
	var rows []row
	for _, fields := range stringObjects(list) {
		rows = append(rows, row{ownership.Kind(Text(fields["kind"])), fields["name"], fields["owner"], fields["service"], fields["reason"]})
	}
	return rows
}

func listOf(rows []row) types.List {
	elements := make([]attr.Value, len(rows))
	for i, r := range rows {
		elements[i] = types.ObjectValueMust(OwnershipType.AttrTypes, map[string]attr.Value{
			"kind": types.StringValue(string(r.kind)), "name": r.name, "owner": r.owner, "service": r.service, "reason": r.reason,
		})
	}
	return types.ListValueMust(OwnershipType, elements)
}
