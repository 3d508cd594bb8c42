package attrs

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Settle makes the plan a no-op if it differs from the state only in computed
// values that are unknown, and reports whether it is one. The framework marks
// those unknown before plan modifiers have taken out changes of spelling.
// Call it in ModifyPlan, after planning every known value.
func Settle(req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) bool {
	if req.State.Raw.IsNull() || resp.Plan.Raw.IsNull() || !req.Config.Raw.IsFullyKnown() {
		return false
	}
	if !couldBecome(resp.Plan.Raw, req.State.Raw) {
		return false
	}
	resp.Plan.Raw = req.State.Raw
	return true
}

// CouldBecome reports whether planned equals prior wherever planned is known.
func CouldBecome(ctx context.Context, planned, prior attr.Value) bool {
	rawPlanned, errPlanned := planned.ToTerraformValue(ctx)
	rawPrior, errPrior := prior.ToTerraformValue(ctx)
	return errPlanned == nil && errPrior == nil && couldBecome(rawPlanned, rawPrior)
}

func couldBecome(planned, prior tftypes.Value) bool {
	if !planned.IsKnown() {
		return true
	}
	var plannedParts, priorParts map[string]tftypes.Value
	if planned.IsNull() || prior.IsNull() || planned.As(&plannedParts) != nil || prior.As(&priorParts) != nil {
		return planned.Equal(prior)
	}
	for name, part := range plannedParts {
		if priorPart, ok := priorParts[name]; !ok || !couldBecome(part, priorPart) {
			return false
		}
	}
	return len(plannedParts) == len(priorParts)
}

// KeepPlanned returns planned if it is known, and otherwise found. An apply must
// return every value that its plan knew; the next refresh catches up.
func KeepPlanned[V attr.Value](planned, found V) V {
	if planned.IsUnknown() {
		return found
	}
	return planned
}

// FullyKnown reports whether no part of any of the values is unknown.
func FullyKnown(ctx context.Context, values ...attr.Value) bool {
	for _, value := range values {
		if raw, err := value.ToTerraformValue(ctx); err != nil || !raw.IsFullyKnown() {
			return false
		}
	}
	return true
}
