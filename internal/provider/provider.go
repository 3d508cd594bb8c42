// Package provider assembles the Terraform provider from the list of clouds.
package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	aws "github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/tf"
	azure "github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/tf"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	gcp "github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/tf"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/cloud"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/functions"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/scoperesource"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/serviceresource"
)

var (
	_ provider.ProviderWithFunctions     = (*lbfrontend)(nil)
	_ provider.ProviderWithListResources = (*lbfrontend)(nil)
)

type lbfrontend struct {
	version  string
	shared   *clients.Set
	clouds   []cloud.Cloud
	dialects dialect.Set
}

// New returns a constructor of the provider.
func New(version string) func() provider.Provider {
	return func() provider.Provider {
		shared := clients.New()
		p := &lbfrontend{version: version, shared: shared, dialects: dialect.BareMetal(), clouds: []cloud.Cloud{
			azure.Cloud(shared),
			aws.Cloud(shared),
			gcp.Cloud(shared),
		}}
		for _, c := range p.clouds {
			p.dialects = append(p.dialects, c.Dialects...)
		}
		return p
	}
}

func (p *lbfrontend) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "lbfrontend"
	resp.Version = p.version
}

func (p *lbfrontend) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lets Terraform and a Kubernetes cloud controller share a load balancer frontend. " +
			"Each part of the configuration is optional, and environment variables alone are enough for any connection.",
		Attributes: map[string]schema.Attribute{
			"kubernetes": clients.KubernetesAttribute(),
			"clusters":   clients.ClustersAttribute(),
			"ignore":     attrs.ProviderIgnoreAttribute(),
		},
	}
	for _, c := range p.clouds {
		resp.Schema.Attributes[c.Name] = c.Settings
	}
}

// Configure hands no data to the framework: each resource is constructed with the connections that are filled in here.
func (p *lbfrontend) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var shared clients.Settings
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("kubernetes"), &shared.Kubernetes)...)
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("clusters"), &shared.Clusters)...)
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("ignore"), &shared.Ignore)...)
	resp.Diagnostics.Append(p.shared.Configure(ctx, shared, p.version)...)
	for _, c := range p.clouds {
		var settings types.Object
		resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root(c.Name), &settings)...)
		resp.Diagnostics.Append(c.Configure(ctx, settings, p.version)...)
	}
}

func (p *lbfrontend) Resources(context.Context) []func() resource.Resource {
	all := slices.Concat(serviceresource.Resources(p.shared, p.dialects), scoperesource.Resources(p.shared, p.clouds))
	for _, c := range p.clouds {
		all = append(all, c.Resources...)
	}
	return all
}

func (p *lbfrontend) DataSources(context.Context) []func() datasource.DataSource {
	all := slices.Concat(serviceresource.DataSources(p.dialects), scoperesource.DataSources(p.shared, p.clouds, p.dialects))
	for _, c := range p.clouds {
		all = append(all, c.DataSources...)
	}
	return all
}

func (p *lbfrontend) ListResources(context.Context) []func() list.ListResource {
	var all []func() list.ListResource
	for _, c := range p.clouds {
		all = append(all, c.ListResources...)
	}
	return all
}

func (*lbfrontend) Functions(context.Context) []func() function.Function { return functions.All() }
