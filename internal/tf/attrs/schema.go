package attrs

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-validators/int32validator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int32default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// RequiredString is an argument that changes in place, like the three that follow.
func RequiredString[T any](format Format[T], description string) schema.StringAttribute {
	return schema.StringAttribute{MarkdownDescription: description, Required: true, Validators: format.Required(), PlanModifiers: format.Updates()}
}

// OptionalString is an argument that may be left out or blank.
func OptionalString[T any](format Format[T], description string) schema.StringAttribute {
	return schema.StringAttribute{MarkdownDescription: description, Optional: true, Validators: format.Optional(), PlanModifiers: format.Updates()}
}

// SettledString is an optional argument whose absence leaves the value to the provider.
func SettledString[T any](format Format[T], description string) schema.StringAttribute {
	attribute := OptionalString(format, description)
	attribute.Computed = true
	return attribute
}

// DefaultedString is an optional argument whose description ends with its default.
func DefaultedString[T ~string](format Format[T], fallback T, description string) schema.StringAttribute {
	attribute := SettledString(format, fmt.Sprintf("%s Defaults to `%s`.", description, fallback))
	attribute.Default = stringdefault.StaticString(string(fallback))
	return attribute
}

// RequiredNumber is an argument from least to most.
func RequiredNumber(description string, least, most int32) schema.Int32Attribute {
	return schema.Int32Attribute{MarkdownDescription: description, Required: true, Validators: []validator.Int32{int32validator.Between(least, most)}}
}

// DefaultedNumber is an optional argument whose description ends with its range and default.
func DefaultedNumber(description string, fallback, least, most int32) schema.Int32Attribute {
	return schema.Int32Attribute{
		MarkdownDescription: fmt.Sprintf("%s From %d to %d. Defaults to `%d`.", description, least, most, fallback),
		Optional:            true, Computed: true, Default: int32default.StaticInt32(fallback),
		Validators: []validator.Int32{int32validator.Between(least, most)},
	}
}

// Flag is an argument that is false unless set.
func Flag(description string) schema.BoolAttribute {
	return schema.BoolAttribute{
		MarkdownDescription: description + " Defaults to `false`.",
		Optional:            true, Computed: true, Default: booldefault.StaticBool(false),
	}
}

// ComputedString is a result. Like the other results here, it serves in data source schemas too.
func ComputedString(description string) schema.StringAttribute {
	return schema.StringAttribute{MarkdownDescription: description, Computed: true}
}

// ComputedList is a result that is a list of strings.
func ComputedList(description string) schema.ListAttribute {
	return schema.ListAttribute{MarkdownDescription: description, Computed: true, ElementType: types.StringType}
}

// ComputedMap is a result that is a map of strings.
func ComputedMap(description string) schema.MapAttribute {
	return schema.MapAttribute{MarkdownDescription: description, Computed: true, ElementType: types.StringType}
}

// NestedObject returns an object that carries its type. The framework otherwise
// builds that type anew for each value in the collection, several times a request.
func NestedObject(attributes map[string]schema.Attribute) schema.NestedAttributeObject {
	object := schema.NestedAttributeObject{Attributes: attributes}
	object.CustomType = object.Type()
	return object
}

// ForceDestroyDescription describes a load balancer's force_destroy, which follows one rule on every cloud.
const ForceDestroyDescription = "Whether a destroy may [also delete](../guides/ownership.md#deleting-a-whole-load-balancer) the parts of other people, " +
	"of the platform and of a deleted cluster. It deletes nothing of a cluster that may still exist, and nothing that an ignore rule matches. Apply it before the destroy."
