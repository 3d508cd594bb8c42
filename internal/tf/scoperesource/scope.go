package scoperesource

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-validators/objectvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/cloud"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// scopes gives the inventory, the sweep and the gate the clouds that a scope may be in. Each cloud adds an argument to their
// schemas, so they read and write their values one attribute at a time, and not as one struct.
type scopes struct {
	clients *clients.Set
	clouds  []cloud.Cloud
}

// onChange chooses a Format's plan modifiers.
type onChange func(attrs.Format[string]) []planmodifier.String

func unplanned(attrs.Format[string]) []planmodifier.String { return nil }

// attributes returns `cluster`, and the argument of each cloud. They demand exactly one scope, of these and the others named.
func (s scopes) attributes(modifiers onChange, others ...path.Expression) map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{"cluster": attrs.ClusterAttribute("The cluster to ask which workloads exist")}
	for i, c := range slices.Backward(s.clouds) {
		argument := schema.SingleNestedAttribute{
			MarkdownDescription: c.Scope.Description + " Set exactly one scope.", Optional: true, Attributes: map[string]schema.Attribute{},
		}
		for _, field := range c.Scope.Fields {
			validators := field.Format.Optional()
			if field.Required {
				validators = field.Format.Required()
			}
			argument.Attributes[field.Name] = schema.StringAttribute{
				MarkdownDescription: field.Description, Required: field.Required, Optional: !field.Required,
				Validators: validators, PlanModifiers: modifiers(field.Format),
			}
		}
		if i == 0 {
			argument.Validators = []validator.Object{objectvalidator.ExactlyOneOf(others...)}
		}
		attributes[c.Name], others = argument, append(others, path.MatchRoot(c.Name))
	}
	return attributes
}

// source is a configuration, a plan or a state.
type source interface {
	GetAttribute(ctx context.Context, at path.Path, target any) diag.Diagnostics
}

// target is a plan or a state.
type target interface {
	SetAttribute(ctx context.Context, at path.Path, value any) diag.Diagnostics
}

func get[T any](ctx context.Context, from source, name string, diags *diag.Diagnostics) T {
	var value T
	diags.Append(from.GetAttribute(ctx, path.Root(name), &value)...)
	return value
}

func set(ctx context.Context, to target, values map[string]attr.Value) diag.Diagnostics {
	var diags diag.Diagnostics
	for name, value := range values {
		diags.Append(to.SetAttribute(ctx, path.Root(name), value)...)
	}
	return diags
}

// scopeModel is the arguments that the inventory, the sweep and the gate have in common.
type scopeModel struct {
	// cloud is that of the argument which is set, if one is.
	cloud    cloud.Cloud
	argument types.Object
	ignore   types.List
	cluster  types.String
	// marks are those that the resource has stored of its cluster.
	marks []string
}

func (m scopeModel) clusterName() workload.ClusterName { return attrs.ClusterName.Value(m.cluster) }

func (s scopes) witness(ctx context.Context, m scopeModel) workload.Witness {
	return s.clients.WitnessNamed(ctx, m.clusterName())
}

// checkCluster refuses a name that the provider does not know.
func (s scopes) checkCluster(ctx context.Context, m scopeModel) error {
	if _, err := s.clients.ClusterNamed(ctx, m.clusterName()); errors.Is(err, clients.ErrNoSuchCluster) {
		return err
	}
	return nil
}

func (s scopes) read(ctx context.Context, from source, diags *diag.Diagnostics) scopeModel {
	m := scopeModel{ignore: get[types.List](ctx, from, "ignore", diags), cluster: get[types.String](ctx, from, "cluster", diags)}
	for _, c := range s.clouds {
		if argument := get[types.Object](ctx, from, c.Name, diags); !argument.IsNull() && !m.argument.IsUnknown() {
			m.cloud, m.argument = c, argument
		}
	}
	return m
}

// id names the scope.
func (m scopeModel) id(ctx context.Context) types.String {
	if m.argument.IsNull() || !attrs.FullyKnown(ctx, m.argument) {
		return types.StringUnknown()
	}
	return types.StringValue(m.cloud.Scope.ID(m.argument))
}

// open returns the model's scope and the ignore rules in force.
func (s scopes) open(ctx context.Context, m scopeModel) (cloud.Scope, ownership.IgnoreRules, error) {
	ignore, err := s.clients.Ignore(ctx, m.ignore)
	if err != nil {
		return nil, nil, err
	}
	if m.id(ctx).IsUnknown() || m.cluster.IsUnknown() {
		return nil, nil, fmt.Errorf("the scope is %w", clients.ErrUnknown)
	}
	opened, err := m.cloud.Scope.Open(ctx, m.argument, m.marks)
	return opened, ignore, err
}
