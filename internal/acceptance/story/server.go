package story

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/protocol"
)

// Phase says when a diagnostic came.
type Phase string

const (
	// Plan is everything but Apply: validation, refresh, data sources, import and planning.
	Plan Phase = "plan"
	// Apply is a create, an update or a delete.
	Apply Phase = "apply"
)

type heard struct {
	cli.Diagnostic

	phase   Phase
	command int
}

// server wraps the provider for one CLI command. It records diagnostics, and permits writes only while a
// change is being applied.
type server struct {
	protocol.Server

	story   *Story
	command int
}

func (s *Story) newServer() (tfprotov6.ProviderServer, error) { return s.server(), nil }

func (s *Story) server() server {
	inner := protocol.Serve(provider.New("test")())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.command++
	if s.wrap != nil {
		inner = s.wrap(inner)
	}
	return server{Server: inner, story: s, command: s.command}
}

func (s server) hear(phase Phase, typeName string, diagnostics []*tfprotov6.Diagnostic) {
	s.story.mu.Lock()
	defer s.story.mu.Unlock()
	for _, d := range diagnostics {
		s.story.heard = append(s.story.heard, heard{phase: phase, command: s.command, Diagnostic: diagnosticOf(typeName, d)})
	}
}

func diagnosticOf(typeName string, d *tfprotov6.Diagnostic) cli.Diagnostic {
	return cli.Diagnostic{
		IsError: d.Severity == tfprotov6.DiagnosticSeverityError,
		Summary: d.Summary, Detail: d.Detail, Resource: typeName, Attribute: formatPath(d.Attribute),
	}
}

func formatPath(path *tftypes.AttributePath) string {
	var text strings.Builder
	for _, step := range path.Steps() {
		switch step := step.(type) {
		case tftypes.AttributeName:
			fmt.Fprintf(&text, ".%s", step)
		case tftypes.ElementKeyString:
			fmt.Fprintf(&text, "[%q]", step)
		case tftypes.ElementKeyInt:
			fmt.Fprintf(&text, "[%d]", step)
		default:
			text.WriteString("[*]")
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

func (s server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	defer s.story.BeginApply()()
	resp, err := s.Server.ApplyResourceChange(ctx, req)
	if err == nil {
		s.hear(Apply, req.TypeName, resp.Diagnostics)
	}
	return resp, err
}

func (s server) ValidateProviderConfig(ctx context.Context, req *tfprotov6.ValidateProviderConfigRequest) (*tfprotov6.ValidateProviderConfigResponse, error) {
	resp, err := s.Server.ValidateProviderConfig(ctx, req)
	if err == nil {
		s.hear(Plan, "provider", resp.Diagnostics)
	}
	return resp, err
}

func (s server) ConfigureProvider(ctx context.Context, req *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	resp, err := s.Server.ConfigureProvider(ctx, req)
	if err == nil {
		s.hear(Plan, "provider", resp.Diagnostics)
	}
	return resp, err
}

func (s server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	resp, err := s.Server.ValidateResourceConfig(ctx, req)
	if err == nil {
		s.hear(Plan, req.TypeName, resp.Diagnostics)
	}
	return resp, err
}

func (s server) ValidateDataResourceConfig(ctx context.Context, req *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	resp, err := s.Server.ValidateDataResourceConfig(ctx, req)
	if err == nil {
		s.hear(Plan, req.TypeName, resp.Diagnostics)
	}
	return resp, err
}

func (s server) ImportResourceState(ctx context.Context, req *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	resp, err := s.Server.ImportResourceState(ctx, req)
	if err == nil {
		s.hear(Plan, req.TypeName, resp.Diagnostics)
	}
	return resp, err
}

func (s server) MoveResourceState(ctx context.Context, req *tfprotov6.MoveResourceStateRequest) (*tfprotov6.MoveResourceStateResponse, error) {
	resp, err := s.Server.MoveResourceState(ctx, req)
	if err == nil {
		s.hear(Plan, req.TargetTypeName, resp.Diagnostics)
	}
	return resp, err
}

func (s server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	resp, err := s.Server.ReadResource(ctx, req)
	if err == nil {
		s.hear(Plan, req.TypeName, resp.Diagnostics)
	}
	return resp, err
}

func (s server) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	resp, err := s.Server.ReadDataSource(ctx, req)
	if err == nil {
		s.hear(Plan, req.TypeName, resp.Diagnostics)
	}
	return resp, err
}

func (s server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	resp, err := s.Server.PlanResourceChange(ctx, req)
	if err == nil {
		s.hear(Plan, req.TypeName, resp.Diagnostics)
	}
	return resp, err
}
