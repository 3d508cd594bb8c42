package protocol

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// The two values of a bare resource.
var (
	noAttributes = &tfprotov6.DynamicValue{JSON: []byte("{}")}
	noResource   = &tfprotov6.DynamicValue{JSON: []byte("null")}
)

// values are a resource's real ones, which pass by the framework in the context.
type values struct {
	schema                      schema.Schema
	config, plan, state, result tftypes.Value
}

// drop frees the values. The framework keeps each context until the provider ends.
func (v *values) drop() { *v = values{} }

// take keeps a resource's result, and leaves the framework a bare value that is null if the result is.
func (v *values) take(result *tfsdk.State, bare tfsdk.State) {
	v.result, *result = result.Raw, bare
	if v.result.IsNull() {
		result.Raw = tftypes.NewValue(bare.Raw.Type(), nil)
	}
}

type valuesKey struct{}

func (v *values) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, valuesKey{}, v)
}

func valuesIn(ctx context.Context) *values {
	carried, _ := ctx.Value(valuesKey{}).(*values)
	return carried
}

// bareProvider has the provider's resources, each with a schema that has no attributes.
type bareProvider struct {
	provider.Provider
	resources []func() resource.Resource
	shapes    map[string]func() *shape
}

func newBareProvider(p provider.Provider) bareProvider {
	ctx, bare := context.Background(), bareProvider{Provider: p, shapes: map[string]func() *shape{}}
	var about provider.MetadataResponse
	p.Metadata(ctx, provider.MetadataRequest{}, &about)
	for _, create := range p.Resources(ctx) {
		var named resource.MetadataResponse
		create().Metadata(ctx, resource.MetadataRequest{ProviderTypeName: about.TypeName}, &named)
		bare.shapes[named.TypeName] = sync.OnceValue(func() *shape { return shapeOf(ctx, create()) })
		bare.resources = append(bare.resources, func() resource.Resource {
			whole := create()
			if identified, ok := whole.(resource.ResourceWithIdentity); ok {
				return bareResourceWithIdentity{bareResource{whole}, identified}
			}
			return bareResource{whole}
		})
	}
	return bare
}

func (p bareProvider) Resources(context.Context) []func() resource.Resource     { return p.resources }
func (bareProvider) DataSources(context.Context) []func() datasource.DataSource { return nil }

// bareResource gives a resource its real values, and takes its result.
type bareResource struct{ resource.Resource }

func (bareResource) Schema(context.Context, resource.SchemaRequest, *resource.SchemaResponse) {}

func (r bareResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	v, bare := valuesIn(ctx), resp.State
	req.State = tfsdk.State{Schema: v.schema, Raw: v.state}
	resp.State = tfsdk.State{Schema: v.schema, Raw: v.state.Copy()}
	r.Resource.Read(ctx, req, resp)
	v.take(&resp.State, bare)
}

func (r bareResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	v, bare := valuesIn(ctx), tfsdk.State(req.Plan)
	req.Config, req.Plan = tfsdk.Config{Schema: v.schema, Raw: v.config}, tfsdk.Plan{Schema: v.schema, Raw: v.plan}
	resp.State = tfsdk.State{Schema: v.schema, Raw: v.state}
	r.Resource.Create(ctx, req, resp)
	v.take(&resp.State, bare)
}

func (r bareResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	v, bare := valuesIn(ctx), resp.State
	req.Config, req.Plan = tfsdk.Config{Schema: v.schema, Raw: v.config}, tfsdk.Plan{Schema: v.schema, Raw: v.plan}
	req.State = tfsdk.State{Schema: v.schema, Raw: v.state}
	resp.State = req.State
	r.Resource.Update(ctx, req, resp)
	v.take(&resp.State, bare)
}

func (r bareResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	planner, ok := r.Resource.(resource.ResourceWithModifyPlan)
	if !ok {
		return
	}
	v, bare := valuesIn(ctx), resp.Plan
	req.Config, req.State = tfsdk.Config{Schema: v.schema, Raw: v.config}, tfsdk.State{Schema: v.schema, Raw: v.state}
	req.Plan = tfsdk.Plan{Schema: v.schema, Raw: v.state.Copy()}
	resp.Plan = req.Plan
	planner.ModifyPlan(ctx, req, resp)
	v.result, resp.Plan = resp.Plan.Raw, bare
}

type bareResourceWithIdentity struct {
	bareResource
	identified resource.ResourceWithIdentity
}

func (r bareResourceWithIdentity) IdentitySchema(ctx context.Context, req resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	r.identified.IdentitySchema(ctx, req, resp)
}
