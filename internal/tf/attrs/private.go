package attrs

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// PrivateState is a resource's private state, whose type the framework does not export.
type PrivateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// ReadPrivate returns what StorePrivate stored under the key. It returns the zero value if there is nothing that it can decode.
func ReadPrivate[T any](ctx context.Context, private PrivateState, key string, diags *diag.Diagnostics) T {
	encoded, more := private.GetKey(ctx, key)
	diags.Append(more...)
	var value, zero T
	if json.Unmarshal(encoded, &value) != nil {
		return zero
	}
	return value
}

// StorePrivate stores a value as JSON. An empty value removes the key.
func StorePrivate[T any](ctx context.Context, private PrivateState, key string, value T, diags *diag.Diagnostics) {
	encoded, err := json.Marshal(value)
	diags.Append(Errors("Cannot write the private state", err)...)
	if slices.Contains([]string{`""`, "{}", "[]", "null"}, string(encoded)) {
		encoded = nil
	}
	diags.Append(private.SetKey(ctx, key, encoded)...)
}
