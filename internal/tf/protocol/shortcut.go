package protocol

import (
	"bytes"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// shortcut answers state upgrades, refreshes, plans that change nothing, creates and updates.
//
// The framework walks every value of a resource several times in each of those calls, for features that these resources do not have.
// That is most of a run's time, and it grows with the square of a resource's size. The shortcut calls the same
// methods of the resource without those walks. Every other call goes to the framework.
type shortcut struct {
	Server
	// bare is the framework with resources that have no attributes. It still handles private state, identities and diagnostics.
	bare   tfprotov6.ProviderServer
	shapes map[string]func() *shape
}

func newShortcut(full Server, p provider.Provider) shortcut {
	bare := newBareProvider(p)
	return shortcut{Server: full, bare: providerserver.NewProtocol6(bare)(), shapes: bare.shapes}
}

// shapeOf returns nil for a type of resource that must go the long way.
func (s shortcut) shapeOf(typeName string) *shape {
	if get := s.shapes[typeName]; get != nil {
		return get()
	}
	return nil
}

func (s shortcut) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	if shape := s.shapeOf(req.TypeName); shape != nil && req.RawState != nil && req.Version == shape.schema.Version {
		options := tfprotov6.UnmarshalOpts{ValueFromJSONOpts: tftypes.ValueFromJSONOpts{IgnoreUndefinedAttributes: true}}
		if state, err := req.RawState.UnmarshalWithOpts(shape.valueType, options); err == nil {
			encoded, err := shape.encode(state)
			return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: encoded}, err
		}
	}
	return s.Server.UpgradeResourceState(ctx, req)
}

func (s shortcut) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	shape := s.shapeOf(req.TypeName)
	state, fits := shape.decode(req.CurrentState)
	if !fits {
		return s.Server.ReadResource(ctx, req)
	}
	carried, bare := &values{schema: shape.schema, state: state, result: state}, *req
	defer carried.drop()
	bare.CurrentState = noAttributes
	resp, err := s.bare.ReadResource(carried.in(ctx), &bare)
	if err == nil && resp.NewState != nil {
		resp.NewState, err = shape.encode(carried.result)
	}
	return resp, err
}

func (s shortcut) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	shape := s.shapeOf(req.TypeName)
	carried := unchanged(shape, req)
	if carried == nil {
		return s.Server.PlanResourceChange(ctx, req)
	}
	defer carried.drop()
	bare := *req
	bare.Config, bare.PriorState, bare.ProposedNewState = noAttributes, noAttributes, noAttributes
	resp, err := s.bare.PlanResourceChange(carried.in(ctx), &bare)
	if err == nil && resp.PlannedState != nil {
		resp.PlannedState, err = shape.encode(carried.result)
	}
	return resp, err
}

func (s shortcut) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	shape := s.shapeOf(req.TypeName)
	plan, planFits := shape.decode(req.PlannedState)
	config, configFits := shape.decode(req.Config)
	if !planFits || !configFits || req.PriorState == nil {
		return s.Server.ApplyResourceChange(ctx, req)
	}
	state, err := req.PriorState.Unmarshal(shape.valueType)
	if err != nil {
		return s.Server.ApplyResourceChange(ctx, req)
	}
	carried, bare := &values{schema: shape.schema, config: config, plan: plan, state: state, result: state}, *req
	defer carried.drop()
	bare.Config, bare.PlannedState, bare.PriorState = noAttributes, noAttributes, noAttributes
	if state.IsNull() {
		bare.PriorState = noResource
	}
	resp, err := s.bare.ApplyResourceChange(carried.in(ctx), &bare)
	if err == nil && resp.NewState != nil {
		resp.NewState, err = shape.encode(carried.result)
	}
	return resp, err
}

// unchanged returns the values of a request in which the framework would hand ModifyPlan the state as the plan, and otherwise nil.
// That is so if the CLI proposes no change, and no default makes one. No plan modifier of an attribute acts on such a value.
func unchanged(shape *shape, req *tfprotov6.PlanResourceChangeRequest) *values {
	proposesNone := req.PriorState != nil && req.ProposedNewState != nil && len(req.PriorState.MsgPack) > 0 &&
		bytes.Equal(req.PriorState.MsgPack, req.ProposedNewState.MsgPack)
	if !proposesNone {
		return nil
	}
	state, stateFits := shape.decode(req.PriorState)
	config, configFits := shape.decode(req.Config)
	if !stateFits || !configFits || !config.IsFullyKnown() || !shape.defaults.holdIn(config, state) {
		return nil
	}
	return &values{schema: shape.schema, config: config, state: state, result: state}
}
