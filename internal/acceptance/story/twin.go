package story

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"sync/atomic"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/protocol"
)

// Comparing is Attached with a second provider, which takes no shortcut, answering each state upgrade, refresh and plan too.
// The story fails where the answers differ, and if none was compared. The state may name the provider by any address.
func (s *Story) Comparing(state string) *Workspace {
	s.T.Helper()
	var compared atomic.Bool
	compare := func(call string, long, short answer) {
		compared.Store(true)
		if diff := cmp.Diff(long, short); diff != "" {
			s.T.Errorf("%s (-framework +shortcut):\n%s", call, diff)
		}
	}
	s.T.Cleanup(func() {
		if !compared.Load() {
			s.T.Error("no answer was compared with the framework's")
		}
	})
	s.mu.Lock()
	s.wrap = func(inner protocol.Server) protocol.Server {
		return twin{Server: inner, long: protocol.ServeWithoutShortcut(provider.New("test")()), compare: compare}
	}
	s.mu.Unlock()
	workspace := s.Attached()
	workspace.Write("terraform.tfstate", WithProviderAddress(state, attachedNamespace+"/lbfrontend"))
	return workspace
}

var providerAddress = regexp.MustCompile(`provider\[\\"[^"]+\\"\]`)

// WithProviderAddress returns a state with another address for its provider.
func WithProviderAddress(state, source string) string {
	return providerAddress.ReplaceAllLiteralString(state, `provider[\"`+source+`\"]`)
}

type twin struct {
	protocol.Server

	long    protocol.Server
	compare func(call string, long, short answer)
}

// answer is a response in a form that does not depend on the order of a map.
type answer struct {
	State, Identity, Rest string
	Private               map[string][]byte
	Diagnostics           []cli.Diagnostic
}

func (t twin) answerOf(ctx context.Context, typeName string, state *tfprotov6.DynamicValue, identity *tfprotov6.ResourceIdentityData, private []byte, diagnostics []*tfprotov6.Diagnostic) (a answer) {
	if state != nil {
		schemas, _ := t.long.GetProviderSchema(ctx, &tfprotov6.GetProviderSchemaRequest{})
		a.State = fmt.Sprint(state.Unmarshal(schemas.ResourceSchemas[typeName].ValueType()))
	}
	if identity != nil {
		schemas, _ := t.long.GetResourceIdentitySchemas(ctx, &tfprotov6.GetResourceIdentitySchemasRequest{})
		a.Identity = fmt.Sprint(identity.IdentityData.Unmarshal(schemas.IdentitySchemas[typeName].ValueType()))
	}
	if len(private) > 0 && json.Unmarshal(private, &a.Private) != nil {
		a.Private = map[string][]byte{"": private}
	}
	for _, d := range diagnostics {
		a.Diagnostics = append(a.Diagnostics, diagnosticOf(typeName, d))
	}
	return a
}

func (t twin) ConfigureProvider(ctx context.Context, req *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	if _, err := t.long.ConfigureProvider(ctx, req); err != nil {
		return nil, err
	}
	return t.Server.ConfigureProvider(ctx, req)
}

// askBoth makes one call on the two providers.
func askBoth[Response any](t twin, name string, call func(protocol.Server) (*Response, error), describe func(*Response) answer) (*Response, error) {
	long, err := call(t.long)
	if err != nil {
		return nil, err
	}
	short, err := call(t.Server)
	if err == nil {
		t.compare(name, describe(long), describe(short))
	}
	return short, err
}

func (t twin) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	call := func(s protocol.Server) (*tfprotov6.UpgradeResourceStateResponse, error) {
		return s.UpgradeResourceState(ctx, req)
	}
	return askBoth(t, "the upgrade of "+req.TypeName, call, func(resp *tfprotov6.UpgradeResourceStateResponse) answer {
		return t.answerOf(ctx, req.TypeName, resp.UpgradedState, nil, nil, resp.Diagnostics)
	})
}

func (t twin) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	call := func(s protocol.Server) (*tfprotov6.ReadResourceResponse, error) { return s.ReadResource(ctx, req) }
	return askBoth(t, "the refresh of "+req.TypeName, call, func(resp *tfprotov6.ReadResourceResponse) answer {
		a := t.answerOf(ctx, req.TypeName, resp.NewState, resp.NewIdentity, resp.Private, resp.Diagnostics)
		a.Rest = fmt.Sprint(resp.Deferred)
		return a
	})
}

func (t twin) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	call := func(s protocol.Server) (*tfprotov6.PlanResourceChangeResponse, error) {
		own := *req // The provider may change these two.
		own.Config, own.ProposedNewState = new(*req.Config), new(*req.ProposedNewState)
		return s.PlanResourceChange(ctx, &own)
	}
	return askBoth(t, "the plan of "+req.TypeName, call, func(resp *tfprotov6.PlanResourceChangeResponse) answer {
		a := t.answerOf(ctx, req.TypeName, resp.PlannedState, resp.PlannedIdentity, resp.PlannedPrivate, resp.Diagnostics)
		a.Rest = fmt.Sprint(resp.RequiresReplace, resp.Deferred)
		return a
	})
}
