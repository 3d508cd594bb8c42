package protocol

import (
	"context"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/defaults"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// shape is what the shortcut needs of a resource's schema.
type shape struct {
	schema    schema.Schema
	valueType tftypes.Type
	defaults  defaultTree
}

// shapeOf returns nil for a resource that has a feature for which the framework's walks are needed.
func shapeOf(ctx context.Context, r resource.Resource) *shape {
	var described resource.SchemaResponse
	r.Schema(ctx, resource.SchemaRequest{}, &described)
	_, configures := r.(resource.ResourceWithConfigure)
	tree, plain := defaultsOf(ctx, described.Schema.Attributes)
	for _, block := range described.Schema.Blocks {
		single, isSingle := block.(schema.SingleNestedBlock)
		inside, plainInside := defaultsOf(ctx, single.Attributes)
		plain = plain && isSingle && plainInside && len(inside) == 0 && len(single.Blocks) == 0
	}
	if configures || !plain || described.Diagnostics.HasError() {
		return nil
	}
	return &shape{schema: described.Schema, valueType: described.Schema.Type().TerraformType(ctx), defaults: tree}
}

// decode reports false for the nil shape, for a null value, and for one that does not fit.
func (s *shape) decode(encoded *tfprotov6.DynamicValue) (tftypes.Value, bool) {
	if s == nil || encoded == nil {
		return tftypes.Value{}, false
	}
	value, err := encoded.Unmarshal(s.valueType)
	return value, err == nil && !value.IsNull()
}

func (s *shape) encode(value tftypes.Value) (*tfprotov6.DynamicValue, error) {
	encoded, err := tfprotov6.NewDynamicValue(s.valueType, value)
	return &encoded, err
}

// defaultTree has the attributes of an object that have a default, or that have one somewhere inside.
type defaultTree map[string]defaultNode

type defaultNode struct {
	value  *tftypes.Value
	inside defaultTree
}

// defaultsOf also reports whether the attributes are plain: not write-only, of no custom type, and with no default of another kind.
func defaultsOf(ctx context.Context, attributes map[string]schema.Attribute) (defaultTree, bool) {
	tree := defaultTree{}
	for name, attribute := range attributes {
		value, known := defaultOf(ctx, attribute)
		inside, plainInside := defaultsOf(ctx, attributesInside(attribute))
		_, isSet := attribute.(schema.SetNestedAttribute)
		if !known || !plainInside || attribute.IsWriteOnly() || !isBuiltIn(attribute.GetType()) || isSet {
			return nil, false
		}
		if value != nil || len(inside) > 0 {
			tree[name] = defaultNode{value: value, inside: inside}
		}
	}
	return tree, true
}

func attributesInside(attribute schema.Attribute) map[string]schema.Attribute {
	switch nested := attribute.(type) {
	case schema.SingleNestedAttribute:
		return nested.Attributes
	case schema.ListNestedAttribute:
		return nested.NestedObject.Attributes
	case schema.MapNestedAttribute:
		return nested.NestedObject.Attributes
	default:
		return nil
	}
}

func isBuiltIn(t attr.Type) bool {
	builtIn := reflect.TypeOf(t).PkgPath() == reflect.TypeFor[types.ObjectType]().PkgPath() && !t.Equal(types.DynamicType)
	switch whole := t.(type) {
	case attr.TypeWithElementType:
		return builtIn && isBuiltIn(whole.ElementType())
	case attr.TypeWithAttributeTypes:
		for _, part := range whole.AttributeTypes() {
			builtIn = builtIn && isBuiltIn(part)
		}
	}
	return builtIn
}

// defaultOf returns nil for an attribute with no default.
func defaultOf(ctx context.Context, attribute schema.Attribute) (value *tftypes.Value, known bool) {
	var planned attr.Value
	switch fallback := reflect.ValueOf(attribute).FieldByName("Default").Interface().(type) {
	case nil:
		return nil, true
	case defaults.String:
		var resp defaults.StringResponse
		fallback.DefaultString(ctx, defaults.StringRequest{}, &resp)
		planned = resp.PlanValue
	case defaults.Bool:
		var resp defaults.BoolResponse
		fallback.DefaultBool(ctx, defaults.BoolRequest{}, &resp)
		planned = resp.PlanValue
	case defaults.Int32:
		var resp defaults.Int32Response
		fallback.DefaultInt32(ctx, defaults.Int32Request{}, &resp)
		planned = resp.PlanValue
	default:
		return nil, false
	}
	raw, err := planned.ToTerraformValue(ctx)
	return &raw, err == nil
}

// holdIn reports whether the state has each default that the configuration leaves room for. Both are an object, or a list or a map of them.
func (tree defaultTree) holdIn(config, state tftypes.Value) bool {
	if len(tree) == 0 || state.IsNull() {
		return true
	}
	configured, stored := partsOf(config), partsOf(state)
	if _, isObject := state.Type().(tftypes.Object); !isObject {
		for key, element := range stored {
			if !tree.holdIn(configured[key], element) {
				return false
			}
		}
		return true
	}
	for name, node := range tree {
		given, now := configured[tftypes.AttributeName(name)], stored[tftypes.AttributeName(name)]
		if node.value != nil && given.IsNull() && !now.Equal(*node.value) || !node.inside.holdIn(given, now) {
			return false
		}
	}
	return true
}

// partsOf returns the attributes of an object, or the elements of a map or a list.
func partsOf(value tftypes.Value) map[tftypes.AttributePathStep]tftypes.Value {
	parts := map[tftypes.AttributePathStep]tftypes.Value{}
	var named map[string]tftypes.Value
	var listed []tftypes.Value
	if value.As(&named) != nil {
		_ = value.As(&listed) // Anything else has no parts.
	}
	for name, part := range named {
		parts[tftypes.AttributeName(name)] = part
	}
	for i, part := range listed {
		parts[tftypes.ElementKeyInt(i)] = part
	}
	return parts
}
