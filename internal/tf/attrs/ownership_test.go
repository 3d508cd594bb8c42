package attrs_test

import (
	"maps"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func TestOnlyRemoveTakesWhatThePlanListed(t *testing.T) {
	key := ownership.FoldedKey(ownership.Frontend, "Hand-Made")
	prior, open := attrs.Entries([]ownership.Entry{{Key: key, Name: "Hand-Made"}}), types.ListUnknown(attrs.EntryType)
	for _, test := range []struct {
		policy   types.String
		planned  types.List
		warnings int
		listed   ownership.Set
	}{
		{text("Remove"), attrs.Entries(nil), 0, ownership.SetOf(key)},
		{text("warn"), open, 1, nil},
		{text("keep"), open, 0, nil},
		{text(""), open, 0, nil},
	} {
		planned, diags := attrs.PlanUnmanaged(test.policy, open, prior)
		listed := attrs.Listed(test.policy, prior, ownership.FoldedKey)
		if !planned.Equal(test.planned) || diags.WarningsCount() != test.warnings || !maps.Equal(listed, test.listed) {
			t.Errorf("%s: planned %s with %v, and listed %v", test.policy, planned, diags, listed)
		}
	}
}

func TestAnIgnoreRuleThatIsPartlyUnknownIsNoRuleYet(t *testing.T) {
	rule := func(name types.String) attr.Value {
		return types.ObjectValueMust(attrs.IgnoreType.AttrTypes, map[string]attr.Value{"kind": text("tag"), "name": name, "address": null})
	}
	rules, known := attrs.IgnoreRules(t.Context(), types.ListValueMust(attrs.IgnoreType, []attr.Value{rule(unknown), rule(text("cost-*"))}), "the provider's")
	if known || len(rules) != 1 || rules[0].Source != "the provider's ignore[1]" {
		t.Errorf("got %v, known = %t", rules, known)
	}
}
