package tf

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// nested converts between the objects of a nested attribute and their model.
type nested[Model any] struct {
	objectType types.ObjectType
}

func nestedOf[Model any](attributes map[string]schema.Attribute) nested[Model] {
	objectType, _ := schema.NestedAttributeObject{Attributes: attributes}.Type().(types.ObjectType)
	return nested[Model]{objectType: objectType}
}

// decode reports false for a value that is null or unknown.
func (nested[Model]) decode(value attr.Value) (Model, bool) {
	var model Model
	object, ok := value.(types.Object)
	if !ok || object.IsNull() || object.IsUnknown() {
		return model, false
	}
	return attrs.ModelOf[Model](object), true
}

// decodeMap leaves out the elements that are null or unknown.
func (n nested[Model]) decodeMap(values types.Map) map[string]Model {
	models := map[string]Model{}
	for key, element := range values.Elements() {
		if model, ok := n.decode(element); ok {
			models[key] = model
		}
	}
	return models
}

func (n nested[Model]) encode(model Model) types.Object {
	return attrs.ObjectOf(n.objectType.AttrTypes, model)
}

// encodeMap gives no models as null, unless the map that it replaces is not null.
func (n nested[Model]) encodeMap(models map[string]Model, replaced types.Map) types.Map {
	if len(models) == 0 && replaced.IsNull() {
		return n.nullMap()
	}
	elements := make(map[string]attr.Value, len(models))
	for key, model := range models {
		elements[key] = n.encode(model)
	}
	return types.MapValueMust(n.objectType, elements)
}

func (n nested[Model]) null() types.Object { return types.ObjectNull(n.objectType.AttrTypes) }

func (n nested[Model]) nullMap() types.Map { return types.MapNull(n.objectType) }
