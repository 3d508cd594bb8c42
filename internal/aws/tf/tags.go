package tf

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func defaultTagsAttribute(first string) schema.MapAttribute {
	return attrs.ComputedMap(first + " If `tags` has the same key, `tags` wins. Null if there are none.")
}

// tagSettings returns the provider's default_tags and ignore_tags. They are zero while its settings are unknown or wrong.
func (c configured) tagSettings(ctx context.Context) model.TagSettings {
	connected, _ := c.aws.Get(ctx) // Whoever asks for the client reports the error.
	return connected.tags
}

// ignore returns the ignore rules of the provider and of a resource, with the provider's ignore_tags as further rules.
func (c configured) ignore(ctx context.Context, own types.List) (ownership.IgnoreRules, error) {
	rules, err := c.clients.Ignore(ctx, own)
	settings := c.tagSettings(ctx)
	patterns := slices.Clone(settings.IgnoredKeys)
	for _, prefix := range settings.IgnoredPrefixes {
		patterns = append(patterns, prefix+"*")
	}
	return append(rules, tagRules(patterns, "the provider's ignore_tags")...), err
}

// providerIgnore is ignore for a resource that has no rules of its own.
func (c configured) providerIgnore(ctx context.Context) (ownership.IgnoreRules, error) {
	return c.ignore(ctx, types.ListNull(attrs.IgnoreType))
}

// importIgnore also covers the default tags, which an import must not take for a resource's own.
func (c configured) importIgnore(ctx context.Context) (ownership.IgnoreRules, error) {
	rules, err := c.providerIgnore(ctx)
	return append(rules, tagRules(c.tagSettings(ctx).Defaults.Keys(), "the provider's default_tags")...), err
}

func tagRules(patterns []string, source string) ownership.IgnoreRules {
	var rules ownership.IgnoreRules
	for _, text := range patterns {
		if pattern, err := ownership.ParsePattern(text); err == nil { // No tag has a key that is too long for a pattern.
			rules = append(rules, ownership.IgnoreRule{Kind: ownership.Tag, Name: pattern, Source: source})
		}
	}
	return rules
}

// defaultsBeside returns the default tags that a resource with these tags gets.
func (c configured) defaultsBeside(ctx context.Context, own types.Map) model.Tags {
	settings := c.tagSettings(ctx)
	defaults := settings.Defaults.Without(model.Tags(attrs.TextMap(own)).Keys())
	return defaults.Without(slices.DeleteFunc(defaults.Keys(), func(key string) bool { return !settings.Ignores(key) }))
}

// planDefaultTags is unknown while it depends on something that is.
func (c configured) planDefaultTags(ctx context.Context, own types.Map) types.Map {
	if !c.aws.Known() || c.defaultTagsUnknown.Load() || len(c.tagSettings(ctx).Defaults) > 0 && !attrs.FullyKnown(ctx, own) {
		return types.MapUnknown(types.StringType)
	}
	return mapOrNull(c.defaultsBeside(ctx, own))
}

// settle is attrs.Settle, except that default tags which are not known yet count as a change.
func (c configured) settle(req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse, defaultTags types.Map) bool {
	mayChange := defaultTags.IsUnknown() && c.defaultTagsUnknown.Load()
	return !mayChange && attrs.Settle(req, resp)
}

// refreshDefaultTags also takes up the default tags that are there already, as after an import or a move.
func (c configured) refreshDefaultTags(ctx context.Context, prior, own types.Map, live model.Tags) types.Map {
	defaults := c.defaultsBeside(ctx, own)
	present := defaults.Without(defaults.MissingFrom(live).Keys())
	return mapOrNull(present.With(attrs.TextMap(refreshKeys(prior, live))))
}

// A value that is unknown at plan may be null at apply, and both must give the same forecast. So a tag
// whose value turns null still counts as declared in that one plan, and the next refresh corrects it.

// forecastTags returns the tags that a forecast takes as declared, and whether their keys are known.
func forecastTags(written, prior types.Map) (model.Tags, bool) {
	tags, before := model.Tags(attrs.TextMap(written)), prior.Elements()
	for key, value := range written.Elements() {
		wasNull := before[key] != nil && before[key].IsNull()
		switch {
		case wasNull && value.IsUnknown():
			return nil, false
		case !wasNull && (value.IsUnknown() || value.IsNull()):
			tags[key] = edit.Undecided
		}
	}
	return tags, !written.IsUnknown()
}

// forecastDefaultTags is forecastTags for the provider's default tags. Prior are those that the resource has.
func (c configured) forecastDefaultTags(ctx context.Context, prior types.Map) (model.Tags, bool) {
	written := c.writtenDefaultTags.Load()
	if written == nil || written.IsUnknown() {
		return nil, false
	}
	settings, had := c.tagSettings(ctx), attrs.TextMap(prior)
	tags := settings.Defaults.With(attrs.TextMap(*written))
	for key, value := range written.Elements() {
		_, isSet := had[key]
		switch {
		case !isSet && value.IsUnknown():
			return nil, false
		case isSet && (value.IsUnknown() || value.IsNull()):
			tags[key] = edit.Undecided
		}
	}
	maps.DeleteFunc(tags, func(key, _ string) bool { return settings.Ignores(key) })
	return tags, true
}
