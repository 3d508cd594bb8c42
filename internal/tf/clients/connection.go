package clients

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// ErrUnknown means that a setting of the provider is not known yet, as during a
// plan that creates the cluster. A refresh then keeps its prior state, and a
// plan skips its live checks.
var ErrUnknown = errors.New("not known until apply")

func unknown(setting string) error {
	return fmt.Errorf("the %s setting is %w", setting, ErrUnknown)
}

// Build makes a client.
type Build[T any] func(context.Context) (T, error)

// ReadSettings reads one part of the provider's configuration, which is wholly known and may be null.
type ReadSettings[T any] func(ctx context.Context, settings types.Object, version string) (Build[T], diag.Diagnostics)

// Connection is the client that one part of the provider's configuration describes. The client is built on
// first use, so a part that no resource needs costs nothing and cannot fail.
type Connection[T any] struct {
	setting string
	read    ReadSettings[T]
	client  atomic.Pointer[snapshot.Cache[struct{}, T]]
}

// NewConnection returns a connection whose settings are unknown until it is configured.
func NewConnection[T any](setting string, read ReadSettings[T]) *Connection[T] {
	return &Connection[T]{setting: setting, read: read}
}

// Configure leaves the connection unknown unless its settings are wholly known. It must not
// fall back to the environment, which may name another cluster or account.
func (c *Connection[T]) Configure(ctx context.Context, settings types.Object, version string) diag.Diagnostics {
	if !attrs.FullyKnown(ctx, settings) {
		c.client.Store(nil)
		return nil
	}
	build, diags := c.read(ctx, settings, version)
	what := snapshot.Always[struct{}]("connecting with the " + c.setting + " setting")
	c.client.Store(snapshot.New(what, func(ctx context.Context, _ struct{}) (T, error) { return build(ctx) }))
	return diags
}

// Known reports whether the settings are known.
func (c *Connection[T]) Known() bool { return c.client.Load() != nil }

// Get returns the client.
func (c *Connection[T]) Get(ctx context.Context) (T, error) {
	client := c.client.Load()
	if client == nil {
		var none T
		return none, unknown(c.setting)
	}
	return client.Shared(ctx, struct{}{})
}

// Decode reads settings into their model. Null settings give the zero model.
func Decode[T any](ctx context.Context, settings types.Object, diags *diag.Diagnostics) T {
	var model T
	if !settings.IsNull() {
		diags.Append(settings.As(ctx, &model, basetypes.ObjectAsOptions{})...)
	}
	return model
}

// UserAgent names this version of the provider to an API.
func UserAgent(version string) string { return "terraform-provider-lbfrontend/" + version }
