// Package protocol serves the provider, and adds what every resource needs in the same way.
package protocol

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// Server is the part of the protocol that the provider speaks.
type Server = tfprotov6.ProviderServerWithListResource //nolint:staticcheck // Only this interface has list resources.

// server corrects values that the framework cannot take, and explains each operation that was cut short.
type server struct {
	Server
	schemas     func() *tfprotov6.GetProviderSchemaResponse
	interrupted *atomic.Bool
}

// Serve returns the provider's server.
func Serve(p provider.Provider) Server { return serve(newShortcut(framework(p), p)) }

// ServeWithoutShortcut is Serve with every call going through the framework. Tests compare the two.
func ServeWithoutShortcut(p provider.Provider) Server { return serve(framework(p)) }

func framework(p provider.Provider) Server {
	inner, ok := providerserver.NewProtocol6(p)().(Server)
	if !ok {
		panic("the framework's server has no list resources")
	}
	return inner
}

func serve(inner Server) Server {
	schemas := sync.OnceValue(func() *tfprotov6.GetProviderSchemaResponse {
		resp, err := inner.GetProviderSchema(context.Background(), &tfprotov6.GetProviderSchemaRequest{})
		if err != nil {
			return &tfprotov6.GetProviderSchemaResponse{} // The CLI asks too, and reports the error.
		}
		return resp
	})
	return server{Server: inner, schemas: schemas, interrupted: new(atomic.Bool)}
}

func (s server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	ctx, withNoAnswer := wait.WatchReads(ctx)
	resp, err := s.Server.ReadResource(ctx, req)
	if err == nil {
		explainTimeouts(resp.Diagnostics, withNoAnswer())
	}
	return resp, err
}

func (s server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	schema := s.schemas().ResourceSchemas[req.TypeName]
	config, err := openIn(req.Config, schema)
	if err == nil && len(config.elements) > 0 {
		_, err = openIn(req.ProposedNewState, schema)
	}
	if err != nil {
		return nil, err
	}
	ctx, withNoAnswer := wait.WatchReads(ctx)
	resp, err := s.Server.PlanResourceChange(ctx, req)
	if err != nil {
		return nil, err
	}
	explainTimeouts(resp.Diagnostics, withNoAnswer())
	return resp, config.closeIn(resp.PlannedState, schema)
}

func (s server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	ctx, withNoAnswer := wait.WatchReads(ctx)
	ctx, writes := wait.WatchWrites(ctx)
	resp, err := s.Server.ApplyResourceChange(ctx, req)
	if err != nil {
		return nil, err
	}
	explainTimeouts(resp.Diagnostics, withNoAnswer())
	if s.interrupted.Load() {
		explainInterrupt(resp.Diagnostics, writes())
	}
	return resp, nil
}

func (s server) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	ctx, withNoAnswer := wait.WatchReads(ctx)
	resp, err := s.Server.ReadDataSource(ctx, req)
	if err == nil {
		explainTimeouts(resp.Diagnostics, withNoAnswer())
	}
	return resp, err
}
