package protocol_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/protocol"
)

// An apply cannot be made twice on one cloud. So a resource that only follows a script stands in for the real ones.
// The tests of saved states compare the other calls on those.
func TestAnApplyAnswersAsTheFrameworkDoes(t *testing.T) {
	for does := range 1 << steps {
		for _, prior := range []string{"null", `{"name":"old"}`} {
			fake := scriptedProvider{does: script(does)}
			check.Same(t, fmt.Sprintf("script %04b after %s", does, prior), apply(t, protocol.Serve(fake), prior), apply(t, protocol.ServeWithoutShortcut(fake), prior))
		}
	}
}

func apply(t *testing.T, server protocol.Server, prior string) string {
	t.Helper()
	value := func(text string) *tfprotov6.DynamicValue { return &tfprotov6.DynamicValue{JSON: []byte(text)} }
	resp, err := server.ApplyResourceChange(t.Context(), &tfprotov6.ApplyResourceChangeRequest{
		TypeName: "scripted", Config: value(`{"name":"given"}`), PlannedState: value(`{"name":"planned"}`), PriorState: value(prior),
	})
	check.Must(t, err)
	named := tftypes.Object{AttributeTypes: map[string]tftypes.Type{"name": tftypes.String}}
	answer := fmt.Sprintln(resp.NewState.Unmarshal(named)) + fmt.Sprintln(resp.NewIdentity.IdentityData.Unmarshal(named)) + string(resp.Private)
	for _, d := range resp.Diagnostics {
		answer += fmt.Sprintln(d.Severity, d.Summary, d.Attribute)
	}
	return answer
}

// script is a set of steps.
type script int

const (
	setsState script = 1 << iota
	setsIdentity
	setsPrivate
	fails

	steps = iota
)

type scriptedProvider struct {
	provider.Provider
	does script
}

func (scriptedProvider) Metadata(context.Context, provider.MetadataRequest, *provider.MetadataResponse) {
}
func (scriptedProvider) Schema(context.Context, provider.SchemaRequest, *provider.SchemaResponse) {}
func (scriptedProvider) DataSources(context.Context) []func() datasource.DataSource               { return nil }

func (p scriptedProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{func() resource.Resource { return scripted{does: p.does} }}
}

type scripted struct {
	resource.Resource
	does script
}

func (scripted) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "scripted"
}

func (scripted) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{"name": schema.StringAttribute{Optional: true, Computed: true}}
}

func (scripted) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{"name": identityschema.StringAttribute{RequiredForImport: true}}
}

func (r scripted) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics = r.follow(ctx, fmt.Sprint(req.Config.Raw, req.Plan.Raw), &resp.State, resp.Identity, resp.Private)
}

func (r scripted) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics = r.follow(ctx, fmt.Sprint(req.Config.Raw, req.Plan.Raw, req.State.Raw), &resp.State, resp.Identity, resp.Private)
}

func (r scripted) follow(ctx context.Context, seen string, state *tfsdk.State, identity *tfsdk.ResourceIdentity, private attrs.PrivateState) (diags diag.Diagnostics) {
	name := path.Root("name")
	if r.does&setsState != 0 {
		diags.Append(state.SetAttribute(ctx, name, seen)...)
	}
	if r.does&setsIdentity != 0 {
		diags.Append(identity.SetAttribute(ctx, name, seen)...)
	}
	if r.does&setsPrivate != 0 {
		attrs.StorePrivate(ctx, private, "seen", seen, &diags)
	}
	if r.does&fails != 0 {
		diags.AddAttributeError(name, "It failed", "")
	}
	return diags
}
