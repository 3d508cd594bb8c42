package attrs

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	providerschema "github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

var (
	entryKind    = OneOf("entry kind", ownership.Kinds()...)
	namePattern  = NewFormat("name pattern", ownership.ParsePattern)
	addressRange = NewFormat("address range", address.ParseRange)
)

// IgnoreType is the type of an element of `ignore`.
var IgnoreType = types.ObjectType{AttrTypes: map[string]attr.Type{
	"kind": types.StringType, "name": types.StringType, "address": types.StringType,
}}

const (
	ignoreDescription = "Entries that the provider never changes or removes, unless you declare them. Unlike `ignore_changes`, " +
		"these rules match by name or address, accept variables, and also apply to a destroy. " +
		"The rules of the provider and of the resource both apply. Each list can have up to 256 rules."
	ignoreKindDescription = "The kind of entry: `frontend`, `rule`, `probe`, `pool`, `nat_rule`, `nat_pool`, `outbound_rule`, `tag`, " +
		"`public_ip`, `load_balancer`, `listener`, `target_group`, `security_group`, `network_interface`, " +
		"`private_ip`, `backend_service`, `instance_group`, `endpoint_group` or `firewall`. " +
		"With neither `name` nor `address`, the rule matches every entry of the kind."
	ignoreNameDescription = "A pattern for the entry's name, of at most 256 characters: `*` stands for any text and `?` for one character. " +
		"Letter case is ignored."
	ignoreAddressDescription = "An IP address or CIDR range that contains the entry's address. With `name`, both must match."
)

// IgnoreAttribute returns a resource's `ignore` argument.
func IgnoreAttribute() schema.ListNestedAttribute {
	return schema.ListNestedAttribute{
		MarkdownDescription: ignoreDescription, Optional: true, Validators: ignoreListValidators(),
		NestedObject: schema.NestedAttributeObject{
			Validators: []validator.Object{ignoreRuleValidator{}},
			Attributes: map[string]schema.Attribute{
				"kind":    schema.StringAttribute{MarkdownDescription: ignoreKindDescription, Required: true, Validators: entryKind.Required()},
				"name":    schema.StringAttribute{MarkdownDescription: ignoreNameDescription, Optional: true, Validators: namePattern.Optional()},
				"address": schema.StringAttribute{MarkdownDescription: ignoreAddressDescription, Optional: true, Validators: addressRange.Optional()},
			},
		},
	}
}

// ProviderIgnoreAttribute returns the provider's `ignore` argument. The framework's
// schema packages share their attribute interface, so the nested attributes carry over.
func ProviderIgnoreAttribute() providerschema.ListNestedAttribute {
	nested := IgnoreAttribute().NestedObject
	attributes := map[string]providerschema.Attribute{}
	for name, attribute := range nested.Attributes {
		attributes[name] = attribute
	}
	return providerschema.ListNestedAttribute{
		MarkdownDescription: ignoreDescription, Optional: true, Validators: ignoreListValidators(),
		NestedObject: providerschema.NestedAttributeObject{Attributes: attributes, Validators: nested.Validators},
	}
}

// DataSourceIgnoreAttribute returns a data source's `ignore` argument.
func DataSourceIgnoreAttribute() datasourceschema.Attribute { return IgnoreAttribute() }

func ignoreListValidators() []validator.List {
	return []validator.List{listvalidator.SizeAtMost(ownership.MaxIgnoreRules), listvalidator.NoNullValues()}
}

// IgnoreRules reads a validated `ignore` list. Known is false if any part of it
// is unknown, and the rules are then those that are known. Whose is "the
// provider's" or "this resource's".
func IgnoreRules(ctx context.Context, list types.List, whose string) (rules ownership.IgnoreRules, known bool) {
	for i, element := range list.Elements() {
		if object, ok := element.(types.Object); ok && !object.IsNull() && FullyKnown(ctx, object) {
			rule := ignoreRule(object)
			rule.Source = fmt.Sprintf("%s ignore[%d]", whose, i)
			rules = append(rules, rule)
		}
	}
	return rules, FullyKnown(ctx, list)
}

func ignoreRule(object types.Object) ownership.IgnoreRule {
	return ownership.IgnoreRule{
		Kind:      entryKind.Value(Field(object, "kind")),
		Name:      namePattern.Value(Field(object, "name")),
		Addresses: addressRange.Value(Field(object, "address")),
	}
}

type ignoreRuleValidator struct{}

func (ignoreRuleValidator) Description(context.Context) string { return "must be able to match" }

func (v ignoreRuleValidator) MarkdownDescription(ctx context.Context) string {
	return v.Description(ctx)
}

func (ignoreRuleValidator) ValidateObject(_ context.Context, req validator.ObjectRequest, resp *validator.ObjectResponse) {
	if err := ignoreRule(req.ConfigValue).Validate(); err != nil {
		resp.Diagnostics.AddAttributeError(req.Path.AtName("address"), "Invalid ignore rule", Sentence(err.Error()))
	}
}
