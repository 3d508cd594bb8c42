package protocol

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// An element of a list or a map can be unknown as a whole, as the result of try or of a conditional is. The
// framework then takes each of its attributes for null: it demands the required ones, and plans defaults.
// So the framework is shown an element whose arguments are each unknown, and its plan is closed up again.

// opened is a value in which the unknown elements have been opened.
type opened struct {
	value tftypes.Value
	// elements are their paths.
	elements []*tftypes.AttributePath
}

func open(value tftypes.Value, schema *tfprotov6.Schema) (opened, error) {
	result := opened{value: value}
	if value.IsFullyKnown() {
		return result, nil
	}
	var err error
	result.value, err = tftypes.Transform(value, func(at *tftypes.AttributePath, part tftypes.Value) (tftypes.Value, error) {
		if part.IsKnown() || !isElement(at) || !part.Type().Is(tftypes.Object{}) {
			return part, nil
		}
		result.elements = append(result.elements, at)
		fields := map[string]tftypes.Value{}
		for _, attribute := range attributesAt(at, schema) {
			fields[attribute.Name] = tftypes.NewValue(attribute.ValueType(), nil)
			if attribute.Required || attribute.Optional {
				fields[attribute.Name] = tftypes.NewValue(attribute.ValueType(), tftypes.UnknownValue)
			}
		}
		return tftypes.NewValue(part.Type(), fields), nil
	})
	return result, err
}

// closeIn makes the opened elements unknown again in a plan.
func (o opened) closeIn(encoded *tfprotov6.DynamicValue, schema *tfprotov6.Schema) error {
	if len(o.elements) == 0 {
		return nil
	}
	plan, fits := decode(encoded, schema)
	if !fits {
		return nil
	}
	plan, err := tftypes.Transform(plan, func(at *tftypes.AttributePath, part tftypes.Value) (tftypes.Value, error) {
		if slices.ContainsFunc(o.elements, at.Equal) {
			return tftypes.NewValue(part.Type(), tftypes.UnknownValue), nil
		}
		return part, nil
	})
	if err == nil {
		*encoded, err = tfprotov6.NewDynamicValue(schema.ValueType(), plan)
	}
	return err
}

func isElement(at *tftypes.AttributePath) bool {
	switch at.LastStep().(type) {
	case tftypes.ElementKeyString, tftypes.ElementKeyInt:
		return true
	default:
		return false
	}
}

// attributesAt returns the attributes of the nested object at a path.
func attributesAt(at *tftypes.AttributePath, schema *tfprotov6.Schema) []*tfprotov6.SchemaAttribute {
	attributes := schema.Block.Attributes
	for _, step := range at.Steps() {
		name, isName := step.(tftypes.AttributeName)
		i := slices.IndexFunc(attributes, func(a *tfprotov6.SchemaAttribute) bool { return a.Name == string(name) })
		if isName && i >= 0 && attributes[i].NestedType != nil {
			attributes = attributes[i].NestedType.Attributes
		}
	}
	return attributes
}

// openIn opens the unknown elements of a request's value in place. It leaves
// a value that does not fit the schema to the framework, which reports it.
func openIn(encoded *tfprotov6.DynamicValue, schema *tfprotov6.Schema) (opened, error) {
	value, fits := decode(encoded, schema)
	if !fits {
		return opened{}, nil
	}
	result, err := open(value, schema)
	if err == nil && len(result.elements) > 0 {
		*encoded, err = tfprotov6.NewDynamicValue(schema.ValueType(), result.value)
	}
	return result, err
}

func decode(encoded *tfprotov6.DynamicValue, schema *tfprotov6.Schema) (value tftypes.Value, fits bool) {
	if encoded == nil || schema == nil {
		return value, false
	}
	value, err := encoded.Unmarshal(schema.ValueType())
	return value, err == nil
}
