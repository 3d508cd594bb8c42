// Package serviceresource holds the resources and data sources that work on Services, whatever their controller.
package serviceresource

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/handover"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
)

// Resources returns the package's resources.
func Resources(shared *clients.Set, dialects dialect.Set) []func() resource.Resource {
	turns := &handover.Turns{}
	return []func() resource.Resource{
		func() resource.Resource { return &addressResource{clients: shared, dialects: dialects} },
		func() resource.Resource { return &handoverResource{clients: shared, dialects: dialects, turns: turns} },
	}
}

// DataSources returns the package's data sources.
func DataSources(dialects dialect.Set) []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource { return &annotationsDataSource{dialects: dialects} }}
}
