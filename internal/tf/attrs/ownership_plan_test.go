package attrs_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// rules returns an `ownership` of rules, each given as "name=owner".
func rules(given string) types.List {
	var owned []ownership.Owned
	for field := range strings.FieldsSeq(given) {
		name, owner, _ := strings.Cut(field, "=")
		entry := ownership.Owned{
			Entry:       ownership.Entry{Key: ruleKey(name), Name: name},
			Attribution: ownership.Attribution{Owner: ownership.Owner(owner), Reason: "found"},
		}
		if entry.Owner == ownership.Terraform {
			entry.Reason = ownership.DeclaredHere
		}
		owned = append(owned, entry)
	}
	return attrs.Ownership(owned)
}

func ruleKey(name string) ownership.Key { return ownership.FoldedKey(ownership.Rule, name) }

func spell(list types.List) string {
	var fields []string
	for _, element := range list.Elements() {
		object, _ := element.(types.Object)
		fields = append(fields, object.Attributes()["name"].String()+"="+object.Attributes()["owner"].String())
	}
	return strings.NewReplacer(`"`, "", "<unknown>", "?").Replace(strings.Join(fields, " "))
}

func TestOwnershipIsPlannedAsItWasPlusTheChange(t *testing.T) {
	prior := rules("b=terraform c=controller d=unmanaged")
	declare := func(name types.String) []attrs.Declared { return []attrs.Declared{{Kind: ownership.Rule, Name: name}} }
	for name, test := range map[string]struct {
		change                  attrs.OwnershipChange
		planned, found, applied string
	}{
		"what others did waits for a refresh": {
			planned: "b=terraform c=controller d=unmanaged", found: "b=terraform e=controller", applied: "b=terraform c=controller d=unmanaged",
		},
		"a new entry comes last": {
			change:  attrs.OwnershipChange{Declared: append(declare(text("a")), declare(text("A"))...)},
			planned: "b=terraform c=controller d=unmanaged a=terraform", applied: "b=terraform c=controller d=unmanaged a=terraform",
		},
		"a new entry takes the place of a removed one": {
			change:  attrs.OwnershipChange{Declared: declare(text("z")), Removed: ownership.SetOf(ruleKey("b"))},
			planned: "z=terraform c=controller d=unmanaged", applied: "z=terraform c=controller d=unmanaged",
		},
		"an entry that exists is taken over in place": {
			change:  attrs.OwnershipChange{Declared: declare(text("D")), Removed: ownership.SetOf(ruleKey("b"))},
			planned: "c=controller d=terraform", applied: "c=controller d=terraform",
		},
		"the apply chooses the name": {
			change:  attrs.OwnershipChange{Declared: declare(unknown)},
			planned: "b=terraform c=controller d=unmanaged ?=terraform",
			found:   "b=terraform x=terraform", applied: "b=terraform c=controller d=unmanaged x=terraform",
		},
		"an ignore rule may match": {
			change:  attrs.OwnershipChange{IgnoreChanged: true, Open: ownership.SetOf(ruleKey("b"))},
			planned: "b=? c=controller d=?", found: "d=ignored", applied: "b=terraform c=controller d=ignored",
		},
	} {
		test.change.Key = ownership.FoldedKey
		planned := test.change.Plan(prior)
		applied := attrs.AppliedOwnership(planned, rules(test.found), prior, ownership.FoldedKey)
		if spell(planned) != test.planned || spell(applied) != test.applied {
			t.Errorf("%s: planned %q and applied %q", name, spell(planned), spell(applied))
		}
	}
}

func TestARefreshKeepsTheOrderOfOwnership(t *testing.T) {
	change := attrs.OwnershipChange{Key: ownership.FoldedKey, Declared: []attrs.Declared{{Kind: ownership.Rule, Name: text("b")}}}
	prior := change.Plan(rules("c=controller d=controller"))
	got := spell(attrs.InOrderOf(prior, rules("a=controller b=terraform d=controller"), ownership.FoldedKey))
	if want := "d=controller b=terraform a=controller"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
