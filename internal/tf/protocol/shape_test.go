package protocol

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/float64default"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func TestEveryResourceCanTakeTheShortcut(t *testing.T) {
	shapes := newBareProvider(provider.New("test")()).shapes
	if len(shapes) == 0 {
		t.Fatal("the provider has no resources")
	}
	for name, shape := range shapes {
		if shape() == nil {
			t.Errorf("%s has a feature that the shortcut does not know, so its plans are slow", name)
		}
	}
}

func TestAFeatureThatNeedsAWalkRulesTheShortcutOut(t *testing.T) {
	for name, attribute := range map[string]schema.Attribute{
		"write-only":      schema.StringAttribute{WriteOnly: true},
		"dynamic":         schema.DynamicAttribute{},
		"a set":           schema.SetNestedAttribute{},
		"another default": schema.Float64Attribute{Default: float64default.StaticFloat64(1)},
	} {
		nested := schema.SingleNestedAttribute{Attributes: map[string]schema.Attribute{"inner": attribute}}
		_, plain := defaultsOf(t.Context(), map[string]schema.Attribute{"outer": nested})
		check.Same(t, name, plain, false)
	}
}

func TestADefaultInsideAMapIsAChangeUnlessTheStateHasIt(t *testing.T) {
	rule := schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{"on": schema.BoolAttribute{Default: booldefault.StaticBool(true)}}}
	tree, _ := defaultsOf(t.Context(), map[string]schema.Attribute{"rules": schema.MapNestedAttribute{NestedObject: rule}})
	wrap := func(name string, inner tftypes.Value) tftypes.Value {
		return tftypes.NewValue(tftypes.Object{AttributeTypes: map[string]tftypes.Type{name: inner.Type()}}, map[string]tftypes.Value{name: inner})
	}
	with := func(on *bool) tftypes.Value {
		element := wrap("on", tftypes.NewValue(tftypes.Bool, on))
		return wrap("rules", tftypes.NewValue(tftypes.Map{ElementType: element.Type()}, map[string]tftypes.Value{"web": element}))
	}
	check.Same(t, "left out, and stored", tree.holdIn(with(nil), with(new(true))), true)
	check.Same(t, "set to another value", tree.holdIn(with(new(false)), with(new(false))), true)
	check.Same(t, "no longer set", tree.holdIn(with(nil), with(new(false))), false)
}
