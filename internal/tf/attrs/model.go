package attrs

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// The functions of this file do what the framework's Get, Set and As do, for a model whose fields are all attr.Values.
// The framework compiles a regular expression for each field of each object. That counts where a run has hundreds of them.

// layouts holds, for each type of model, the index of each field by its attribute's name.
var layouts sync.Map

func layoutOf(model reflect.Type) map[string][]int {
	stored, _ := layouts.Load(model)
	if layout, ok := stored.(map[string][]int); ok {
		return layout
	}
	layout := map[string][]int{}
	for _, field := range reflect.VisibleFields(model) {
		if name := field.Tag.Get("tfsdk"); name != "" {
			layout[name] = field.Index
		}
	}
	layouts.Store(model, layout)
	return layout
}

// ModelOf returns the model of a known object. The two are written side by side, so a mismatch is a bug and panics.
func ModelOf[Model any](object types.Object) (model Model) {
	fields, attributes := reflect.ValueOf(&model).Elem(), object.Attributes()
	layout := layoutOf(fields.Type())
	if len(layout) != len(attributes) {
		panic(fmt.Sprintf("attrs: %T has %d fields for %d attributes", model, len(layout), len(attributes)))
	}
	for name, index := range layout {
		fields.FieldByIndex(index).Set(reflect.ValueOf(attributes[name]))
	}
	return model
}

// ObjectOf is the reverse of ModelOf.
func ObjectOf[Model any](attributeTypes map[string]attr.Type, model Model) types.Object {
	fields, attributes := reflect.ValueOf(model), make(map[string]attr.Value, len(attributeTypes))
	for name, index := range layoutOf(fields.Type()) {
		attributes[name], _ = reflect.TypeAssert[attr.Value](fields.FieldByIndex(index))
	}
	return types.ObjectValueMust(attributeTypes, attributes)
}

// Data is a resource's configuration, plan or state.
type Data interface {
	tfsdk.Config | tfsdk.Plan | tfsdk.State
}

// Get fills a model from a configuration, a plan or a state that is not null.
func Get[Model any, D Data](ctx context.Context, from D, into *Model) diag.Diagnostics {
	data := tfsdk.State(from)
	value, err := data.Schema.Type().ValueFromTerraform(ctx, data.Raw)
	if object, ok := value.(types.Object); ok && err == nil {
		*into = ModelOf[Model](object)
	}
	return Errors("Cannot decode the resource", err)
}

// GetOrNil is Get for one that may be null.
func GetOrNil[Model any, D Data](ctx context.Context, from D, into **Model) diag.Diagnostics {
	if tfsdk.State(from).Raw.IsNull() {
		return nil
	}
	*into = new(Model)
	return Get(ctx, from, *into)
}

// Set stores a model as a plan or a state.
func Set[Model any, D Data](ctx context.Context, into *D, model Model) diag.Diagnostics {
	data := tfsdk.State(*into)
	objectType, _ := data.Schema.Type().(types.ObjectType)
	raw, err := ObjectOf(objectType.AttrTypes, model).ToTerraformValue(ctx)
	if err == nil {
		*into = D(tfsdk.State{Schema: data.Schema, Raw: raw})
	}
	return Errors("Cannot encode the resource", err)
}
