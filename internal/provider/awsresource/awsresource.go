// Package awsresource holds the provider's AWS settings, resources, data sources
// and list resources. Its methods decode, call package aws, and encode.
package awsresource

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// Resources returns the AWS resources.
func Resources() []func() resource.Resource {
	return nil
}

// DataSources returns the AWS data sources.
func DataSources() []func() datasource.DataSource {
	return nil
}

// ListResources returns the AWS list resources.
func ListResources() []func() list.ListResource {
	return nil
}
