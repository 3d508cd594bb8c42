// Package tf is Azure's part of the provider: its settings, resources, data sources and list
// resources. Their methods decode, call the packages beside this one, and encode.
package tf

import (
	"context"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	azuredialect "github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/cloud"
)

const cloudName = "azure"

// Cloud returns all that Azure adds to the provider.
func Cloud(shared *clients.Set) cloud.Cloud {
	c := configured{clients: shared, azure: clients.NewConnection(cloudName, settingsReader(shared))}
	reader := func(ctx context.Context) (*read.Reader, error) {
		writer, err := c.azure.Get(ctx)
		return writer.Reader, err
	}
	return cloud.Cloud{
		Name: cloudName, Settings: settingsAttribute(), Configure: c.azure.Configure,
		Resources: []func() resource.Resource{
			func() resource.Resource { return &frontendResource{c} },
			func() resource.Resource { return &serviceFrontendResource{c} },
			func() resource.Resource { return &loadBalancerResource{c} },
		},
		DataSources: []func() datasource.DataSource{
			func() datasource.DataSource { return &frontendDataSource{c} },
		},
		ListResources: []func() list.ListResource{
			func() list.ListResource { return &frontendResource{c} },
			func() list.ListResource { return &serviceFrontendResource{c} },
			func() list.ListResource { return &loadBalancerResource{c} },
		},
		Dialects: []dialect.Dialect{azuredialect.New(azuredialect.Live{Connect: reader, Ignore: shared.ProviderIgnore})},
		Scope:    c.scopeArgument(),
	}
}

func settingsReader(shared *clients.Set) clients.ReadSettings[frontend.Writer] {
	return func(ctx context.Context, settings types.Object, version string) (clients.Build[frontend.Writer], diag.Diagnostics) {
		config, diags := readConfig(settings, os.Getenv)
		config.ProviderVersion = version
		connect := config.OnFirstUse()
		// Variables alone do not show that the configuration uses Azure: they may be there for the state's backend.
		if !settings.IsNull() && !diags.HasError() {
			connect = config.Early(ctx)
		}
		return func(ctx context.Context) (frontend.Writer, error) {
			client, err := connect(ctx)
			return frontend.Writer{Reader: read.NewReader(client, shared.Witness(ctx)), Run: &frontend.Run{Siblings: shared.Siblings}}, err
		}, diags
	}
}
