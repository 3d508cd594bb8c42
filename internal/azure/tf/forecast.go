package tf

import (
	"context"
	"maps"
	"net/netip"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// plannedIgnore are the ignore rules that an update will go by.
type plannedIgnore struct {
	rules ownership.IgnoreRules
	known bool
	// changed is also true while the resource's own rules are unknown.
	changed bool
}

func (c configured) plannedIgnore(ctx context.Context, plan, prior types.List) plannedIgnore {
	rules, err := c.clients.Ignore(ctx, plan)
	return plannedIgnore{rules: rules, known: err == nil, changed: !plan.Equal(prior)}
}

// forecast works out one planned `ownership`: what it was, plus what the update adds and drops.
//
// The apply plans again with every value known, and Terraform demands a list of the same length and order.
// So a forecast reads nothing from Azure, and it is unknown if an unknown value decides which entries there are.
type forecast struct {
	prior   types.List
	stored  map[ownership.Key]storedEntry
	ignore  plannedIgnore
	change  attrs.OwnershipChange
	unknown bool
}

// storedEntry is one element of a stored `ownership` or `unmanaged_entries`.
type storedEntry struct {
	ownership.Entry
	owner                   ownership.Owner
	declared, usedByService bool
}

func readEntry(element attr.Value) storedEntry {
	object, _ := element.(types.Object)
	text := func(field string) string {
		value, _ := object.Attributes()[field].(types.String)
		return value.ValueString()
	}
	return storedEntry{
		Entry: namedEntry(ownership.Kind(text("kind")), text("name")), owner: ownership.Owner(text("owner")),
		declared: text("reason") == ownership.DeclaredHere, usedByService: text("service") != "",
	}
}

func namedEntry(kind ownership.Kind, name string) ownership.Entry {
	return ownership.Entry{Key: ownership.FoldedKey(kind, name), Name: name}
}

func newForecast(prior types.List, ignore plannedIgnore) *forecast {
	f := &forecast{prior: prior, stored: map[ownership.Key]storedEntry{}, ignore: ignore, change: attrs.OwnershipChange{
		Key: ownership.FoldedKey, Removed: ownership.Set{}, Open: ownership.Set{}, IgnoreChanged: ignore.changed,
	}}
	for _, element := range prior.Elements() {
		entry := readEntry(element)
		f.stored[entry.Key] = entry
		// An ignore rule also wins over another lbfrontend resource.
		ofThatKind := func(rule ownership.IgnoreRule) bool { return rule.Kind == entry.Key.Kind }
		mayBeIgnored := ignore.changed && (!ignore.known || slices.ContainsFunc(ignore.rules, ofThatKind))
		if entry.owner == ownership.Terraform && !entry.declared && mayBeIgnored {
			f.change.Open[entry.Key] = true
		}
	}
	return f
}

func (f *forecast) ownership() types.List {
	if f.unknown {
		return types.ListUnknown(attrs.OwnershipType)
	}
	return f.change.Plan(f.prior)
}

func (f *forecast) declare(kind ownership.Kind, name types.String) {
	f.change.Declared = append(f.change.Declared, attrs.Declared{Kind: kind, Name: name})
}

// stays reports whether a dropped entry stays, given whether something needs it.
func (f *forecast) stays(entry ownership.Entry, needed bool) bool {
	_, ignored := f.ignore.rules.Match(entry)
	return needed || ignored
}

// drop takes an entry off the list. If the entry stays, the apply finds out who owns it then.
func (f *forecast) drop(entry ownership.Entry, needed bool) {
	if _, listed := f.stored[entry.Key]; !listed {
		return
	}
	f.unknown = f.unknown || !f.ignore.known && !needed
	if f.stays(entry, needed) {
		f.change.Open[entry.Key] = true
	} else {
		f.change.Removed[entry.Key] = true
	}
}

// dropUnmanaged drops what `unmanaged = "remove"` deletes.
func (f *forecast) dropUnmanaged(policy types.String, listed types.List) {
	for _, element := range listed.Elements() {
		entry := readEntry(element).Entry
		// The state does not show the entry's address, so a new rule for addresses may match it.
		byAddress := func(rule ownership.IgnoreRule) bool { return rule.Kind == entry.Key.Kind && rule.Addresses.IsValid() }
		switch _, listed := f.stored[entry.Key]; {
		case !listed:
		case policy.IsUnknown():
			f.unknown = true
		case attrs.Policy.Value(policy) == ownership.Remove:
			f.drop(entry, f.ignore.known && f.ignore.changed && slices.ContainsFunc(f.ignore.rules, byAddress))
		}
	}
}

// unmanagedEntries plans `unmanaged_entries` as what it was, less what the update declares.
func (f *forecast) unmanagedEntries(policy types.String, prior types.List) (types.List, diag.Diagnostics) {
	left := types.ListValueMust(attrs.EntryType, slices.DeleteFunc(prior.Elements(), func(element attr.Value) bool {
		key := readEntry(element).Key
		return slices.ContainsFunc(f.change.Declared, func(d attrs.Declared) bool { return ownership.FoldedKey(d.Kind, d.Name.ValueString()) == key })
	}))
	planned := left
	if f.unknown || f.ignore.changed || policy.IsUnknown() && len(prior.Elements()) > 0 || prior.IsNull() || f.prior.IsNull() {
		planned = types.ListUnknown(attrs.EntryType)
	}
	if attrs.Policy.Value(policy) == ownership.Remove {
		return attrs.PlanUnmanaged(policy, planned, prior)
	}
	return attrs.PlanUnmanaged(policy, planned, left)
}

// changePinAndRules notes what one frontend gains and loses. Either model may be the zero one.
func (f *forecast) changePinAndRules(plan, prior claimModel, token model.Token) {
	wanted, known := plan.pinAndRules(token)
	had, _ := prior.pinAndRules(token)
	f.unknown = f.unknown || !known
	wantedKeys, hadKeys := ownership.KeysOf(wanted), ownership.KeysOf(had)
	// A pin that is in the state and retains nothing may be on another frontend, and then comes back.
	pinRetainsNothing := slices.Contains([]model.Retain{model.RetainNone, model.RetainAddress}, retain.Value(prior.Retain))
	for _, entry := range wanted {
		if !hadKeys[entry.Key] || entry.Key == token.PinKey() && pinRetainsNothing {
			f.declare(entry.Key.Kind, types.StringValue(entry.Name))
		}
	}
	for _, entry := range had {
		if !wantedKeys[entry.Key] {
			ruleStays := entry.Key.Kind == ownership.Probe && f.change.Open[ownership.FoldedKey(ownership.Rule, entry.Name)]
			f.drop(entry, ruleStays)
		}
	}
}

// pinAndRules returns the entries of the frontend's pin, rules and probes, and whether it is known which there are.
func (m claimModel) pinAndRules(token model.Token) (entries []ownership.Entry, known bool) {
	if attrs.Text(m.PinName) != "" {
		entries = append(entries, m.entryOn(ownership.NATRule, token.PinName(), ""))
	}
	rules := ruleObjects.decodeMap(m.Rules)
	known = !m.PinName.IsUnknown() && !m.Rules.IsUnknown() && len(rules) == len(m.Rules.Elements())
	for _, key := range slices.Sorted(maps.Keys(rules)) {
		entries = append(entries, m.entryOn(ownership.Rule, token.RuleName(key), key))
		if !rules[key].Probe.IsNull() {
			entries = append(entries, m.entryOn(ownership.Probe, token.RuleName(key), key))
		}
		known = known && !rules[key].Probe.IsUnknown()
	}
	return entries, known
}

// entryOn describes the frontend, or something on it, for ignore rules.
func (m claimModel) entryOn(kind ownership.Kind, name, alias string) ownership.Entry {
	entry := namedEntry(kind, name)
	entry.Alias, entry.Addresses = alias, []netip.Addr{attrs.Address.Value(m.IPAddress)}
	return entry
}

// appliedOwnership fills in what the plan left unknown.
func appliedOwnership(planned, found, prior types.List) types.List {
	if planned.IsNull() {
		return planned
	}
	return attrs.AppliedOwnership(planned, found, prior, ownership.FoldedKey)
}
