// Package provider assembles the Terraform provider from its settings,
// resources, data sources, list resources and functions.
package provider

import (
	"context"
	"os"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/awsresource"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/azureresource"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/inventoryresource"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/serviceresource"
)

var (
	_ provider.ProviderWithFunctions     = (*lbfrontend)(nil)
	_ provider.ProviderWithListResources = (*lbfrontend)(nil)
)

type lbfrontend struct {
	version string
}

type settingsModel struct {
	Azure      types.Object `tfsdk:"azure"`
	AWS        types.Object `tfsdk:"aws"`
	Kubernetes types.Object `tfsdk:"kubernetes"`
	Ignore     types.List   `tfsdk:"ignore"`
}

// New returns a constructor of the provider.
func New(version string) func() provider.Provider {
	return func() provider.Provider { return &lbfrontend{version: version} }
}

func (p *lbfrontend) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "lbfrontend"
	resp.Version = p.version
}

func (*lbfrontend) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lets Terraform and a Kubernetes cloud controller share a load balancer frontend. " +
			"Each part of the configuration is optional, and environment variables alone are enough for any connection.",
		Attributes: map[string]schema.Attribute{
			"azure":      azureresource.SettingsAttribute(),
			"aws":        awsresource.SettingsAttribute(),
			"kubernetes": serviceresource.SettingsAttribute(),
			"ignore":     attrs.ProviderIgnoreAttribute(),
		},
	}
}

// Configure leaves out each part that is not wholly known. Such a part must not
// fall back to the environment, which may name another cluster or account.
func (p *lbfrontend) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var model settingsModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}

	settings := clients.Settings{Ignore: model.Ignore}
	if attrs.FullyKnown(ctx, model.Azure) {
		config, diags := azureresource.Config(model.Azure, os.Getenv)
		resp.Diagnostics.Append(diags...)
		config.ProviderVersion = p.version
		settings.Azure = &config
	}
	if attrs.FullyKnown(ctx, model.AWS) {
		config, diags := decode[awsresource.Settings](ctx, model.AWS, &resp.Diagnostics).Config(ctx)
		resp.Diagnostics.Append(diags...)
		config.AppID = "terraform-provider-lbfrontend/" + p.version
		settings.AWS = &config
	}
	if attrs.FullyKnown(ctx, model.Kubernetes) {
		config, diags := decode[serviceresource.Settings](ctx, model.Kubernetes, &resp.Diagnostics).Config(ctx)
		resp.Diagnostics.Append(diags...)
		config.UserAgent = "terraform-provider-lbfrontend/" + p.version
		settings.Kubernetes = &config
	}

	set := clients.New(settings)
	resp.ResourceData, resp.DataSourceData, resp.ListResourceData = set, set, set
}

func decode[T any](ctx context.Context, part types.Object, diags *diag.Diagnostics) T {
	var settings T
	if !part.IsNull() {
		diags.Append(part.As(ctx, &settings, basetypes.ObjectAsOptions{})...)
	}
	return settings
}

func (*lbfrontend) Resources(context.Context) []func() resource.Resource {
	return slices.Concat(azureresource.Resources(), awsresource.Resources(), serviceresource.Resources(), inventoryresource.Resources())
}

func (*lbfrontend) DataSources(context.Context) []func() datasource.DataSource {
	return slices.Concat(azureresource.DataSources(), awsresource.DataSources(), serviceresource.DataSources(), inventoryresource.DataSources())
}

func (*lbfrontend) ListResources(context.Context) []func() list.ListResource {
	return slices.Concat(azureresource.ListResources(), awsresource.ListResources(), serviceresource.ListResources())
}

func (*lbfrontend) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return staticAddresses{} }}
}
