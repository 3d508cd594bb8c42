// Package awsresource holds the provider's AWS settings, resources, data sources
// and list resources. Its methods decode, call package aws, and encode.
package awsresource

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/clients"
)

// Resources returns the AWS resources.
func Resources() []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &loadBalancerResource{} },
		func() resource.Resource { return &serviceFrontendResource{} },
		func() resource.Resource { return &bindingResource{} },
	}
}

// DataSources returns the AWS data sources.
func DataSources() []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return &loadBalancerDataSource{} },
	}
}

// ListResources returns the AWS list resources.
func ListResources() []func() list.ListResource {
	return []func() list.ListResource{
		func() list.ListResource { return &loadBalancerResource{} },
		func() list.ListResource { return &serviceFrontendResource{} },
	}
}

// configured gives a resource its provider's clients.
type configured struct {
	clients *clients.Set
}

func (c *configured) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	c.clients = clients.From(req.ProviderData)
}

// client returns nil, with an error diagnostic, if there is no AWS client.
func (c *configured) client(ctx context.Context, diags *diag.Diagnostics) *aws.Client {
	client, err := c.clients.AWS(ctx)
	diags.Append(attrs.Errors("Cannot connect to AWS", err)...)
	return client
}

// clientIfKnown is client for a refresh or a plan check, which are passed over
// in silence while the provider's settings are unknown.
func (c *configured) clientIfKnown(ctx context.Context, diags *diag.Diagnostics) *aws.Client {
	if _, err := c.clients.AWS(ctx); errors.Is(err, clients.ErrUnknown) {
		return nil
	}
	return c.client(ctx, diags)
}
