// Package serviceresource holds the provider's Kubernetes settings, and the resources and data
// sources that work on Services.
package serviceresource

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// Resources returns the package's resources.
func Resources() []func() resource.Resource {
	return []func() resource.Resource{func() resource.Resource { return &addressResource{} }}
}

// DataSources returns the package's data sources.
func DataSources() []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource { return &annotationsDataSource{} }}
}

// ListResources returns the package's list resources.
func ListResources() []func() list.ListResource {
	return nil
}
