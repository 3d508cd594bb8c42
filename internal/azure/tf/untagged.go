package tf

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// untaggedKey holds, in private state, when the resource last took ownership
// tags off a public IP. Its pin must outlast the controller's cache of them.
const untaggedKey = "untagged_at"

// loadUntagged returns the zero time where there is none, as after an import.
func loadUntagged(ctx context.Context, private attrs.PrivateState) time.Time {
	var at time.Time
	if stored, _ := private.GetKey(ctx, untaggedKey); at.UnmarshalJSON(stored) != nil {
		return time.Time{}
	}
	return at
}

func storeUntagged(ctx context.Context, private attrs.PrivateState, at time.Time) diag.Diagnostics {
	stored, err := at.UTC().MarshalJSON()
	if at.IsZero() || err != nil {
		return nil
	}
	return private.SetKey(ctx, untaggedKey, stored)
}
