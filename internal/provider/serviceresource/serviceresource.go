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
	return nil
}

// DataSources returns the package's data sources.
func DataSources() []func() datasource.DataSource {
	return nil
}

// ListResources returns the package's list resources.
func ListResources() []func() list.ListResource {
	return nil
}
