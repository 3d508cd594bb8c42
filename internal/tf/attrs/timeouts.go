package attrs

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// ReadTimeout bounds a refresh, an import or a plan check.
const ReadTimeout = 5 * time.Minute

// TimeoutOption changes a `timeouts` block.
type TimeoutOption int

// AllowZero is for a resource that takes one look however short its timeout is.
const AllowZero TimeoutOption = iota

// TimeoutsBlock returns a resource's `timeouts` block, whose three limits
// default to fallback.
func TimeoutsBlock(ctx context.Context, fallback time.Duration, options ...TimeoutOption) schema.Block {
	limit := NewFormat("timeout", func(text string) (time.Duration, error) {
		duration, err := time.ParseDuration(text)
		if err == nil && (duration < 0 || duration == 0 && !slices.Contains(options, AllowZero)) {
			return 0, fmt.Errorf("nothing can be done in %s. Give a time such as \"10m\", or leave it out for %s", text, shortDuration(fallback))
		}
		return duration, nil // The library reports a text that is no duration.
	})
	block, _ := timeouts.Block(ctx, timeouts.Opts{Create: true, Update: true, Delete: true}).(schema.SingleNestedBlock)
	for name, operation := range map[string]string{"create": "creation", "update": "an update", "delete": "destruction"} {
		attribute, _ := block.Attributes[name].(schema.StringAttribute)
		attribute.Description = "How long to allow for " + operation + ", such as `90s` or `1h`. Defaults to `" + shortDuration(fallback) + "`."
		attribute.Validators = append(attribute.Validators, limit.Optional()...)
		block.Attributes[name] = attribute
	}
	return block
}

// NoTimeouts returns the value of an absent TimeoutsBlock, for imports, moves and list results.
func NoTimeouts(ctx context.Context) timeouts.Value {
	blockType, _ := TimeoutsBlock(ctx, 0).Type().(timeouts.Type)
	return timeouts.Value{Object: types.ObjectNull(blockType.AttrTypes)}
}

// WithTimeout bounds ctx by one of a `timeouts` block's limits, such as plan.Timeouts.Create.
func WithTimeout(
	ctx context.Context, limit func(context.Context, time.Duration) (time.Duration, diag.Diagnostics),
	fallback time.Duration, diags *diag.Diagnostics,
) (context.Context, context.CancelFunc) {
	duration, problems := limit(ctx, fallback)
	diags.Append(problems...)
	return context.WithTimeout(ctx, duration)
}

func shortDuration(duration time.Duration) string {
	text := duration.String()
	if duration >= time.Minute && duration%time.Minute == 0 {
		return text[:len(text)-len("0s")]
	}
	return text
}
