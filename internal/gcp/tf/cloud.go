// Package tf is Google Cloud's part of the provider: its settings, resources, data source and list
// resource. Their methods decode, call the packages beside this one, and encode.
package tf

import (
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/cloud"
)

const (
	cloudName      = "gcp"
	defaultTimeout = 20 * time.Minute
)

// Cloud returns all that Google Cloud adds to the provider.
func Cloud(shared *clients.Set) cloud.Cloud {
	c := configured{clients: shared, gcp: clients.NewConnection(cloudName, readSettings)}
	return cloud.Cloud{
		Name: cloudName, Settings: settingsAttribute(), Configure: c.gcp.Configure,
		Resources: []func() resource.Resource{
			func() resource.Resource { return &frontendResource{c} },
			func() resource.Resource { return &groupsResource{c} },
		},
		DataSources:   []func() datasource.DataSource{func() datasource.DataSource { return &frontendDataSource{c} }},
		ListResources: []func() list.ListResource{func() list.ListResource { return &frontendResource{c} }},
		Dialects:      dialect.New(dialect.Cloud{Connect: c.connectIfAsked, Ignore: shared.ProviderIgnore}),
		Scope:         c.scopeArgument(),
	}
}
