package attrs

import (
	"net/netip"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Text reads a string without the spaces around it. Null and unknown are "".
func Text(value types.String) string { return strings.TrimSpace(value.ValueString()) }

// StringOrNull returns text as a value, and "" as null.
func StringOrNull(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}

// StringList returns texts as a list, which is empty rather than null.
func StringList(texts []string) types.List {
	return types.ListValueMust(types.StringType, stringValues(texts))
}

// StringSet returns texts as a set, which is empty rather than null.
func StringSet(texts []string) types.Set {
	return types.SetValueMust(types.StringType, stringValues(texts))
}

// StringMap returns texts as a map, which is empty rather than null.
func StringMap(texts map[string]string) types.Map {
	values := make(map[string]attr.Value, len(texts))
	for key, text := range texts {
		values[key] = types.StringValue(text)
	}
	return types.MapValueMust(types.StringType, values)
}

// Texts reads the elements of a list or set of strings, less the blank, null and unknown ones.
func Texts(collection interface{ Elements() []attr.Value }) []string {
	var texts []string
	for _, element := range collection.Elements() {
		if value, ok := element.(types.String); ok && Text(value) != "" {
			texts = append(texts, Text(value))
		}
	}
	return texts
}

// TextMap reads a map of strings as written, less the null and unknown elements.
func TextMap(values types.Map) map[string]string {
	texts := map[string]string{}
	for key, element := range values.Elements() {
		if value, ok := element.(types.String); ok && !value.IsNull() && !value.IsUnknown() {
			texts[key] = value.ValueString()
		}
	}
	return texts
}

func stringValues(texts []string) []attr.Value {
	values := make([]attr.Value, len(texts))
	for i, text := range texts {
		values[i] = types.StringValue(text)
	}
	return values
}

// IsBlank reports whether the value is the empty string that an unset variable leaves.
func IsBlank(value types.String) bool {
	return !value.IsNull() && !value.IsUnknown() && Text(value) == ""
}

// IsUnset reports whether the value is null or blank.
func IsUnset(value types.String) bool { return value.IsNull() || IsBlank(value) }

// Field reads a string attribute of an object. Those of an unknown object are unknown.
func Field(object types.Object, name string) types.String {
	if object.IsUnknown() {
		return types.StringUnknown()
	}
	value, _ := object.Attributes()[name].(types.String)
	return value
}

// AddressText spells an address, and gives "" for the zero one.
func AddressText(addr netip.Addr) string {
	if !addr.IsValid() {
		return ""
	}
	return addr.String()
}
