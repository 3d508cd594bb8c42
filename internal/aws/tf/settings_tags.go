package tf

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// The variables of hashicorp/aws for tags.
const (
	defaultTagPrefix        = "TF_AWS_DEFAULT_TAGS_"
	ignoredKeysVariable     = "TF_AWS_IGNORE_TAGS_KEYS"
	ignoredPrefixesVariable = "TF_AWS_IGNORE_TAGS_KEY_PREFIXES"
)

// ownTags is the least number of tags that the provider adds to an object.
const ownTags = 1

type defaultTagSettings struct {
	Tags types.Map `tfsdk:"tags"`
}

type ignoreTagSettings struct {
	Keys        types.Set `tfsdk:"keys"`
	KeyPrefixes types.Set `tfsdk:"key_prefixes"`
}

// tagSettings checks and converts default_tags and ignore_tags, which must be wholly known.
func (s settings) tagSettings(diags *diag.Diagnostics) model.TagSettings {
	var tags model.TagSettings
	if s.IgnoreTags != nil {
		tags.IgnoredKeys, tags.IgnoredPrefixes = attrs.Texts(s.IgnoreTags.Keys), attrs.Texts(s.IgnoreTags.KeyPrefixes)
	}
	if s.DefaultTags == nil {
		return tags
	}
	// Terraform drops tags that are written straight into default_tags, and this is all that shows of them.
	if s.DefaultTags.Tags.IsNull() {
		diags.AddAttributeWarning(path.Root(cloudName).AtName("default_tags"), "No tags in default_tags",
			"aws.default_tags has no tags argument, so it adds no tag.\n\nWrite default_tags = { tags = { ... } }, or remove default_tags.")
	}
	tags.Defaults = attrs.TextMap(s.DefaultTags.Tags)
	const invalid = "Invalid default tags"
	diags.Append(attrs.Errors(invalid, refusal.Under(refusal.At(cloudName).Attribute("default_tags"), invalid, tags.Defaults.Check(ownTags)))...)
	return tags
}

// withTagVariables adds what the "NAME=value" variables say. A default tag in the configuration wins over a variable's.
func withTagVariables(tags model.TagSettings, environment []string) (model.TagSettings, error) {
	fromVariables := model.Tags{}
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		key, isDefaultTag := strings.CutPrefix(name, defaultTagPrefix)
		switch {
		case isDefaultTag:
			fromVariables[key] = value
		case name == ignoredKeysVariable:
			tags.IgnoredKeys = slices.Concat(tags.IgnoredKeys, commaSeparated(value))
		case name == ignoredPrefixesVariable:
			tags.IgnoredPrefixes = slices.Concat(tags.IgnoredPrefixes, commaSeparated(value))
		}
	}
	tags.Defaults = fromVariables.With(tags.Defaults)
	return tags, refusal.Map(tags.Defaults.Check(ownTags), blameVariable)
}

// blameVariable points a refusal of the tags at the variables. The configuration's own tags have passed by then.
func blameVariable(refused *refusal.Error) {
	source := " Some of the tags come from the " + defaultTagPrefix + "* variables."
	if last := refused.Argument[len(refused.Argument)-1]; last.Attribute == "" {
		source = " The tag comes from the variable " + refusal.Plain(defaultTagPrefix+last.Key) + "."
	}
	refused.Detail += source
	refused.Argument = nil
}

func commaSeparated(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if trimmed := strings.TrimSpace(item); trimmed != "" {
			items = append(items, trimmed)
		}
	}
	return items
}
