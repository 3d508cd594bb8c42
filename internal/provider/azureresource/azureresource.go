// Package azureresource holds the provider's Azure settings, resources, data
// sources and list resources. Its methods decode, call package azure, and encode.
package azureresource

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// defaultTimeout leaves room for the controller's cache, and for a queue of other writers.
const defaultTimeout = 20 * time.Minute

// Resources returns the Azure resources.
func Resources() []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &frontendResource{} },
		func() resource.Resource { return &serviceFrontendResource{} },
		func() resource.Resource { return &loadBalancerResource{} },
	}
}

// DataSources returns the Azure data sources.
func DataSources() []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return &frontendDataSource{} },
	}
}

// ListResources returns the Azure list resources.
func ListResources() []func() list.ListResource {
	return []func() list.ListResource{
		func() list.ListResource { return &frontendResource{} },
		func() list.ListResource { return &serviceFrontendResource{} },
		func() list.ListResource { return &loadBalancerResource{} },
	}
}

// configured gives a resource its provider's clients.
type configured struct {
	clients *clients.Set
}

func (c *configured) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	c.clients = clients.From(req.ProviderData)
}

// connection is the Azure client, with the ignore rules in force for one resource.
type connection struct {
	*azure.Client
	ignore      ownership.IgnoreRules
	ignoreKnown bool
}

// connect reports whether there is a connection and diags has no error.
func (c *configured) connect(ctx context.Context, ignore types.List, diags *diag.Diagnostics) (connection, bool) {
	client, err := c.clients.Azure(ctx)
	rules, errIgnore := c.clients.Ignore(ctx, ignore)
	diags.Append(attrs.Errors("Cannot connect to Azure", err)...)
	return connection{Client: client, ignore: rules, ignoreKnown: errIgnore == nil}, !diags.HasError()
}

// connectIfKnown is connect for a refresh or a plan check, which are passed over
// in silence while the provider's Azure settings are unknown.
func (c *configured) connectIfKnown(ctx context.Context, ignore types.List, diags *diag.Diagnostics) (connection, bool) {
	if _, err := c.clients.Azure(ctx); errors.Is(err, clients.ErrUnknown) {
		return connection{}, false
	}
	return c.connect(ctx, ignore, diags)
}

// group finds a resource group in the provider's subscription.
func (c connection) group(name types.String) (azure.Group, error) {
	group, err := c.Group(groupName.Value(name))
	return group, refusal.Under(refusal.At("resource_group_name"), "No Azure subscription", err)
}

// check tries an update out for a plan.
func (c connection) check(ctx context.Context, update azure.Update) diag.Diagnostics {
	warnings, err := c.Check(ctx, update)
	return append(attrs.Warnings(warnings...), attrs.PlanErrors("Cannot check the plan against Azure", err)...)
}

// afterWrite reports failures that follow a successful write as warnings. An
// error would taint a new resource, and the next apply would undo the write.
func afterWrite(failures ...error) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, d := range attrs.Errors("A step after the write failed", errors.Join(failures...)) {
		diags.AddWarning(d.Summary(), d.Detail()+"\n\nThe rest is in place, and the next plan shows what is left to do.")
	}
	return diags
}
