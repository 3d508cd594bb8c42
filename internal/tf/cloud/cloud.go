// Package cloud is what a cloud registers with the provider. Code that spans clouds
// works with these values, and never asks which cloud it has.
package cloud

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Cloud is all that one cloud adds to the provider.
type Cloud struct {
	// Name is that of the provider's argument for the cloud's settings, and of the argument that names a scope in it.
	Name     string
	Settings schema.Attribute
	// Configure takes the value of Settings, which may be null or not known yet.
	Configure func(ctx context.Context, settings types.Object, version string) diag.Diagnostics

	Resources     []func() resource.Resource
	DataSources   []func() datasource.DataSource
	ListResources []func() list.ListResource
	// Dialects are those of its controllers, for lbfrontend_service_address.
	Dialects []dialect.Dialect
	Scope    ScopeArgument
}

// ScopeArgument is how the inventory, the sweep and the gate name a scope in the cloud.
type ScopeArgument struct {
	Description string
	Fields      []ScopeField
	// ID names the scope of a wholly known argument.
	ID func(argument types.Object) string
	// Open returns the scope of a wholly known argument. Marks are the last ones that Marks returned for this resource.
	Open func(ctx context.Context, argument types.Object, marks []string) (Scope, error)
	// Marks is set for a scope that several clusters share. It returns what tells this cluster's things from the others'. Only
	// a living cluster can say that, so the sweep and the gate store the answer. It is empty if the cluster did not say.
	Marks func(ctx context.Context, argument types.Object, witness workload.Witness) []string
}

// ScopeField is one attribute of a ScopeArgument.
type ScopeField struct {
	Name        string
	Description string
	Required    bool
	Format      attrs.Format[string]
}

// Value returns the field of the argument, or nothing if it is not set.
func (f ScopeField) Value(argument types.Object) string {
	return f.Format.Value(attrs.Field(argument, f.Name))
}

// Scope is a scope of which an inventory can be taken.
type Scope interface {
	scope.Scope
	Inventory(ctx context.Context, witness workload.Witness, ignore ownership.IgnoreRules) (inventory.Inventory, error)
}
