package tf

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var (
	_ list.ListResource = (*frontendResource)(nil)
	_ list.ListResource = (*serviceFrontendResource)(nil)
	_ list.ListResource = (*loadBalancerResource)(nil)
)

type listFilter struct {
	Group        types.String `tfsdk:"resource_group_name"`
	LoadBalancer types.String `tfsdk:"load_balancer_name"`
}

func listSchema(description string) schema.Schema {
	return schema.Schema{
		MarkdownDescription: description,
		Attributes: map[string]schema.Attribute{
			"resource_group_name": schema.StringAttribute{
				MarkdownDescription: "The resource group of the load balancers. On AKS that is the node resource group.",
				Required:            true, Validators: groupName.Required(),
			},
			"load_balancer_name": schema.StringAttribute{
				MarkdownDescription: "Lists only the load balancer with this name.", Optional: true, Validators: azureName.Optional(),
			},
		},
	}
}

func (*frontendResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listSchema("Lists the frontends in a resource group, for import. " +
		"It leaves out the frontends of AKS and those that an ignore rule of the provider matches. " +
		"It also leaves out those in the `frontends` of an `lbfrontend_azure_load_balancer`.")
}

func (*serviceFrontendResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listSchema("Lists the Services on the load balancers of a resource group, for import. A dual-stack Service gives two results. " +
		"Without a cluster connection, it finds only the Services in the tags of a public IP.")
}

func (*loadBalancerResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listSchema("Lists the load balancers in a resource group, for import.")
}

func (r *frontendResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	conn, views, diags := r.listed(ctx, req)
	var results []attrs.Listing[frontendIdentity, frontendModel]
	for _, found := range find.Importable(views, conn.ignore) {
		lb := found.View.LoadBalancer.ID
		results = append(results, attrs.Listing[frontendIdentity, frontendModel]{
			Name:     found.Label(),
			Identity: newFrontendIdentity(lb, found.Frontend.Address),
			State:    func(ctx context.Context) (frontendModel, error) { return conn.importedFrontend(ctx, found) },
		})
	}
	stream.Results = attrs.ListResults(ctx, req, diags, results)
}

func (r *serviceFrontendResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	conn, views, diags := r.listed(ctx, req)
	served, warnings := find.ServedIn(views, conn.ignore)
	var results []attrs.Listing[serviceFrontendIdentity, serviceFrontendModel]
	for _, s := range served {
		results = append(results, attrs.Listing[serviceFrontendIdentity, serviceFrontendModel]{
			Name: s.Label(), Identity: newServiceFrontendIdentity(s.Query),
			State: func(ctx context.Context) (serviceFrontendModel, error) {
				return conn.importedServiceFrontend(ctx, s.Query, s.Found)
			},
		})
	}
	stream.Results = attrs.ListResults(ctx, req, append(diags, attrs.Warnings(warnings...)...), results)
}

func (r *loadBalancerResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	conn, views, diags := r.listed(ctx, req)
	var results []attrs.Listing[loadBalancerIdentity, loadBalancerModel]
	for _, view := range views {
		results = append(results, attrs.Listing[loadBalancerIdentity, loadBalancerModel]{
			Name:     view.LoadBalancer.ID.Name,
			Identity: newLoadBalancerIdentity(view.LoadBalancer.ID),
			State:    func(ctx context.Context) (loadBalancerModel, error) { return conn.importedLoadBalancer(ctx, view) },
		})
	}
	stream.Results = attrs.ListResults(ctx, req, diags, results)
}

// listed returns the load balancers that pass a list block's filter.
func (c configured) listed(ctx context.Context, req list.ListRequest) (connection, []*owners.View, diag.Diagnostics) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var filter listFilter
	diags := req.Config.Get(ctx, &filter)
	conn, ok := c.connect(ctx, noIgnore, &diags)
	if !ok {
		return conn, nil, diags
	}
	var views []*owners.View
	group, err := conn.group(filter.Group)
	if err == nil {
		views, err = conn.ReadableGroup(ctx, group)
	}
	diags.Append(attrs.Errors("Cannot list the load balancers", err)...)
	name := azureName.Value(filter.LoadBalancer)
	return conn, slices.DeleteFunc(views, func(view *owners.View) bool { return name != "" && !strings.EqualFold(view.LoadBalancer.ID.Name, name) }), diags
}
