package scoperesource

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// leftKey holds, in private state, the IDs of all that the cluster had left when cluster_deleted was applied.
// States store it under this name, so the name stays.
const leftKey = "estate"

func storeLeft(ctx context.Context, private attrs.PrivateState, found scope.Leftovers) diag.Diagnostics {
	encoded, _ := json.Marshal(found.IDs()) // Strings always encode.
	return private.SetKey(ctx, leftKey, encoded)
}

// loadLeft returns nothing where there is no record, so that everything counts as new.
func loadLeft(ctx context.Context, private attrs.PrivateState) []string {
	var ids []string
	encoded, _ := private.GetKey(ctx, leftKey)
	_ = json.Unmarshal(encoded, &ids)
	return ids
}
