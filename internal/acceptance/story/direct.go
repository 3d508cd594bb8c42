package story

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Direct makes the protocol calls that the CLI would make for one resource, on a provider in this process that
// starts afresh for each command. It costs a small part of a CLI command. It does not check a plan against its
// result and cannot replace, so each resource also has stories that run the real CLI.
type Direct struct {
	// Context bounds the commands.
	Context context.Context

	story   *Story
	config  directConfig
	state   tftypes.Value
	private []byte
	// saved is the last plan.
	saved   *tfprotov6.PlanResourceChangeResponse
	destroy bool
}

// Direct returns a runner with an empty state.
func (s *Story) Direct() *Direct { return &Direct{Context: s.T.Context(), story: s} }

// Config sets one resource block with constant arguments. It gets the story's provider block unless it has one.
func (d *Direct) Config(text string) *Direct {
	d.story.T.Helper()
	config, err := parseDirect(d.story.withProvider(text))
	d.story.Must(err)
	d.config = config
	if d.state.IsNull() {
		d.state = d.null()
	}
	return d
}

// Plan refreshes and plans, and saves the plan for [Direct.ApplySaved].
func (d *Direct) Plan() Result { return d.plan(false) }

// PlanDestroy is [Direct.Plan] with -destroy.
func (d *Direct) PlanDestroy() Result { return d.plan(true) }

// Apply plans, which must succeed, and applies.
func (d *Direct) Apply() Result {
	d.story.T.Helper()
	d.Plan().OK()
	return d.ApplySaved()
}

func (d *Direct) plan(destroy bool) Result {
	d.destroy, d.saved = destroy, nil
	return d.command(d.validate, d.refresh, d.planChange)
}

// ApplySaved applies the last plan. Like the CLI, it plans once more unless the plan is a destroy.
func (d *Direct) ApplySaved() Result {
	planned := d.decode(d.saved.PlannedState)
	switch {
	case planned.Equal(d.state):
		return d.command()
	case d.destroy:
		return d.command(d.applyChange)
	default:
		return d.command(d.planChange, d.applyChange)
	}
}

// A call is one request of the protocol.
type call func(tfprotov6.ProviderServer) ([]*tfprotov6.Diagnostic, error)

// command configures a new provider and makes the calls, up to the first error.
func (d *Direct) command(calls ...call) Result {
	server, err := d.story.newServer()
	d.story.Must(err)
	result := Result{t: d.story.T}
	for _, next := range append([]call{d.configure}, calls...) {
		diagnostics, err := next(server)
		d.story.Must(err)
		for _, diagnostic := range diagnostics {
			result.Diagnostics = append(result.Diagnostics, diagnosticOf(d.config.typeName, diagnostic))
		}
		if errs := result.Diagnostics.Errors(); len(errs) > 0 {
			result.Err = errors.New(errs.String())
			break
		}
	}
	return result
}

func (d *Direct) configure(server tfprotov6.ProviderServer) ([]*tfprotov6.Diagnostic, error) {
	resp, err := server.ConfigureProvider(d.Context, &tfprotov6.ConfigureProviderRequest{Config: d.encode(d.config.provider)})
	if err != nil {
		return nil, err
	}
	return resp.Diagnostics, nil
}

func (d *Direct) validate(server tfprotov6.ProviderServer) ([]*tfprotov6.Diagnostic, error) {
	resp, err := server.ValidateResourceConfig(d.Context, &tfprotov6.ValidateResourceConfigRequest{TypeName: d.config.typeName, Config: d.encode(d.config.resource)})
	if err != nil {
		return nil, err
	}
	return resp.Diagnostics, nil
}

func (d *Direct) refresh(server tfprotov6.ProviderServer) ([]*tfprotov6.Diagnostic, error) {
	if d.state.IsNull() {
		return nil, nil
	}
	resp, err := server.ReadResource(d.Context, &tfprotov6.ReadResourceRequest{TypeName: d.config.typeName, CurrentState: d.encode(d.state), Private: d.private})
	if err != nil {
		return nil, err
	}
	d.state, d.private = d.decode(resp.NewState), resp.Private
	return resp.Diagnostics, nil
}

func (d *Direct) planChange(server tfprotov6.ProviderServer) ([]*tfprotov6.Diagnostic, error) {
	proposed, err := d.config.proposed(d.state)
	if err != nil {
		return nil, err
	}
	if d.destroy {
		proposed = d.null()
	}
	d.saved, err = server.PlanResourceChange(d.Context, &tfprotov6.PlanResourceChangeRequest{
		TypeName: d.config.typeName, Config: d.encode(d.declared()),
		PriorState: d.encode(d.state), PriorPrivate: d.private, ProposedNewState: d.encode(proposed),
	})
	if err != nil {
		return nil, err
	}
	if len(d.saved.RequiresReplace) > 0 && !d.state.IsNull() {
		return nil, fmt.Errorf("a direct run cannot replace, and %v asks for that", d.saved.RequiresReplace)
	}
	return d.saved.Diagnostics, nil
}

func (d *Direct) applyChange(server tfprotov6.ProviderServer) ([]*tfprotov6.Diagnostic, error) {
	resp, err := server.ApplyResourceChange(d.Context, &tfprotov6.ApplyResourceChangeRequest{
		TypeName: d.config.typeName, Config: d.encode(d.declared()), PriorState: d.encode(d.state),
		PlannedState: d.saved.PlannedState, PlannedPrivate: d.saved.PlannedPrivate, PlannedIdentity: d.saved.PlannedIdentity,
	})
	if err != nil {
		return nil, err
	}
	d.state, d.private = d.decode(resp.NewState), resp.Private
	return resp.Diagnostics, nil
}

// declared is the resource's configuration, which is null in a destroy.
func (d *Direct) declared() tftypes.Value {
	if d.destroy {
		return d.null()
	}
	return d.config.resource
}

func (d *Direct) null() tftypes.Value { return tftypes.NewValue(d.config.schema.ValueType(), nil) }

func (d *Direct) encode(value tftypes.Value) *tfprotov6.DynamicValue {
	encoded, err := tfprotov6.NewDynamicValue(value.Type(), value)
	d.story.Must(err)
	return &encoded
}

// decode takes no value for the state as it was.
func (d *Direct) decode(encoded *tfprotov6.DynamicValue) tftypes.Value {
	if encoded == nil {
		return d.state
	}
	value, err := encoded.Unmarshal(d.config.schema.ValueType())
	d.story.Must(err)
	return value
}
