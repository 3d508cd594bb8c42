package attrs

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Format is a kind of string that people spell in several ways. It validates an
// argument, parses it, and keeps a change of spelling, by the user or by the
// cloud, out of plans. A blank string, which an unset variable leaves, counts as null.
type Format[T any] struct {
	Noun  string // completes "Invalid ...": "Service name"
	Parse func(string) (T, error)
	Equal func(a, b T) bool
}

// NewFormat returns the Format whose values are equal when they parse to the same T.
func NewFormat[T comparable](noun string, parse func(string) (T, error)) Format[T] {
	return Format[T]{Noun: noun, Parse: parse, Equal: func(a, b T) bool { return a == b }}
}

// The formats that several resources use.
var (
	ServiceName = NewFormat("Service name", workload.ParseName)
	Address     = NewFormat("IP address", address.Parse)
	Family      = OneOf("IP version", address.IPv4, address.IPv6)
	Duration    = NewFormat("duration", parseDuration)
)

func parseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, fmt.Errorf("%q is not a duration above zero. Write a number and a unit, such as \"30s\" or \"2m\"", text)
	}
	return duration, nil
}

// OneOf returns the Format of a choice among words, in any letter case.
func OneOf[T ~string](noun string, choices ...T) Format[T] {
	return NewFormat(noun, func(text string) (T, error) {
		quoted := make([]string, len(choices))
		for i, choice := range choices {
			if strings.EqualFold(strings.TrimSpace(text), string(choice)) {
				return choice, nil
			}
			quoted[i] = fmt.Sprintf("%q", choice)
		}
		return "", fmt.Errorf("%q is not one of %s", text, strings.Join(quoted, ", "))
	})
}

// Value returns the parsed value, or the zero T for one that is null, blank,
// unknown or invalid. Validators have refused invalid values before any
// resource method sees them.
func (f Format[T]) Value(value types.String) T {
	parsed, err := f.Parse(Text(value))
	if err != nil {
		var zero T
		return zero
	}
	return parsed
}

// Same reports whether two known values mean the same.
func (f Format[T]) Same(a, b types.String) bool {
	if a.IsUnknown() || b.IsUnknown() {
		return false
	}
	if Text(a) == "" || Text(b) == "" {
		return Text(a) == Text(b)
	}
	first, errFirst := f.Parse(Text(a))
	second, errSecond := f.Parse(Text(b))
	return errFirst == nil && errSecond == nil && f.Equal(first, second)
}

// Refresh returns live, in prior's spelling if they mean the same. An empty live is null.
func (f Format[T]) Refresh(prior types.String, live string) types.String {
	if found := StringOrNull(live); !f.Same(prior, found) {
		return found
	}
	return prior
}

// Required returns the validators of an argument that may not be blank.
func (f Format[T]) Required() []validator.String {
	return []validator.String{formatValidator[T]{format: f}}
}

// Optional returns the validators of an argument that may be blank.
func (f Format[T]) Optional() []validator.String {
	return []validator.String{formatValidator[T]{format: f, allowBlank: true}}
}

// Updates returns the plan modifiers of an argument that changes in place. With
// Settle, they make a change of spelling plan nothing.
func (f Format[T]) Updates() []planmodifier.String {
	return []planmodifier.String{keepSpelling[T]{format: f}}
}

// Replaces returns the plan modifiers of an argument whose change of meaning
// replaces the resource.
func (f Format[T]) Replaces() []planmodifier.String {
	const description = "A change of more than spelling replaces the resource."
	changed := func(_ context.Context, req planmodifier.StringRequest, resp *stringplanmodifier.RequiresReplaceIfFuncResponse) {
		resp.RequiresReplace = !f.Same(req.PlanValue, req.StateValue)
	}
	return append(f.Updates(), stringplanmodifier.RequiresReplaceIf(changed, description, description))
}

type formatValidator[T any] struct {
	format     Format[T]
	allowBlank bool
}

func (v formatValidator[T]) Description(context.Context) string {
	return "must be a valid " + v.format.Noun
}

func (v formatValidator[T]) MarkdownDescription(ctx context.Context) string {
	return v.Description(ctx)
}

func (v formatValidator[T]) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	switch text := Text(req.ConfigValue); {
	case req.ConfigValue.IsNull() || req.ConfigValue.IsUnknown() || text == "" && v.allowBlank:
	case text == "":
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid "+v.format.Noun, "The value is empty. Is a variable unset?")
	default:
		if _, err := v.format.Parse(text); err != nil {
			resp.Diagnostics.AddAttributeError(req.Path, "Invalid "+v.format.Noun, Sentence(err.Error()))
		}
	}
}

type keepSpelling[T any] struct {
	format Format[T]
}

func (keepSpelling[T]) Description(context.Context) string {
	return "A change of spelling alone plans nothing."
}

func (m keepSpelling[T]) MarkdownDescription(ctx context.Context) string { return m.Description(ctx) }

func (m keepSpelling[T]) PlanModifyString(_ context.Context, req planmodifier.StringRequest, resp *planmodifier.StringResponse) {
	// Terraform accepts the prior value in place of the configured one only if neither is null.
	if !req.ConfigValue.IsNull() && !req.StateValue.IsNull() && m.format.Same(req.ConfigValue, req.StateValue) {
		resp.PlanValue = req.StateValue
	}
}
