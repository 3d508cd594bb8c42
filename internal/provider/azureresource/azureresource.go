// Package azureresource holds the provider's Azure settings, resources, data
// sources and list resources. Its methods decode, call package azure, and encode.
package azureresource

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// Resources returns the Azure resources.
func Resources() []func() resource.Resource {
	return nil
}

// DataSources returns the Azure data sources.
func DataSources() []func() datasource.DataSource {
	return nil
}

// ListResources returns the Azure list resources.
func ListResources() []func() list.ListResource {
	return nil
}
