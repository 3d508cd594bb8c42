package attrs

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// ReadTimeout bounds a refresh, an import or a plan check.
const ReadTimeout = 5 * time.Minute

// TimeoutsBlock returns a resource's `timeouts` block, whose three limits
// default to fallback.
func TimeoutsBlock(ctx context.Context, fallback time.Duration) schema.Block {
	describe := func(operation string) string {
		return "How long to allow for " + operation + ", such as `90s` or `1h`. Defaults to `" + shortDuration(fallback) + "`."
	}
	return timeouts.Block(ctx, timeouts.Opts{
		Create: true, CreateDescription: describe("creation"),
		Update: true, UpdateDescription: describe("an update"),
		Delete: true, DeleteDescription: describe("destruction"),
	})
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
