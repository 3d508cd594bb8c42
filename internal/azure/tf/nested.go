package tf

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
)

// nested converts between the objects of a nested attribute and their model.
// The two are written side by side, so a mismatch is a bug and panics.
type nested[Model any] struct {
	objectType types.ObjectType
}

func nestedOf[Model any](attributes map[string]schema.Attribute) nested[Model] {
	objectType, _ := schema.NestedAttributeObject{Attributes: attributes}.Type().(types.ObjectType)
	return nested[Model]{objectType: objectType}
}

// decode reports false for a value that is null or unknown.
func (nested[Model]) decode(ctx context.Context, value attr.Value) (Model, bool) {
	var model Model
	object, ok := value.(types.Object)
	if !ok || object.IsNull() || object.IsUnknown() {
		return model, false
	}
	must(object.As(ctx, &model, basetypes.ObjectAsOptions{}))
	return model, true
}

// decodeMap leaves out the elements that are null or unknown.
func (n nested[Model]) decodeMap(ctx context.Context, values types.Map) map[string]Model {
	models := map[string]Model{}
	for key, element := range values.Elements() {
		if model, ok := n.decode(ctx, element); ok {
			models[key] = model
		}
	}
	return models
}

func (n nested[Model]) encode(ctx context.Context, model Model) types.Object {
	object, diags := types.ObjectValueFrom(ctx, n.objectType.AttrTypes, model)
	must(diags)
	return object
}

// encodeMap gives no models as null, unless the map that it replaces is not null.
func (n nested[Model]) encodeMap(ctx context.Context, models map[string]Model, replaced types.Map) types.Map {
	if len(models) == 0 && replaced.IsNull() {
		return n.nullMap()
	}
	elements := make(map[string]attr.Value, len(models))
	for key, model := range models {
		elements[key] = n.encode(ctx, model)
	}
	return types.MapValueMust(n.objectType, elements)
}

func (n nested[Model]) null() types.Object { return types.ObjectNull(n.objectType.AttrTypes) }

func (n nested[Model]) nullMap() types.Map { return types.MapNull(n.objectType) }

func must(diags diag.Diagnostics) {
	if diags.HasError() {
		panic(fmt.Sprintf("azure/tf: a model does not match its schema: %v", diags.Errors()))
	}
}
