package tf

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var (
	_ list.ListResource = (*loadBalancerResource)(nil)
	_ list.ListResource = (*serviceFrontendResource)(nil)
)

type listFilter struct {
	ClusterName types.String `tfsdk:"cluster_name"`
	VPCID       types.String `tfsdk:"vpc_id"`
}

func listSchema(description string) schema.Schema {
	return schema.Schema{
		MarkdownDescription: description,
		Attributes: map[string]schema.Attribute{
			"cluster_name": schema.StringAttribute{
				Optional: true, Validators: clusterFormat.Optional(), MarkdownDescription: "Lists only the load balancers that a controller of this cluster owns.",
			},
			"vpc_id": schema.StringAttribute{Optional: true, MarkdownDescription: "Lists only the load balancers in this VPC."},
		},
	}
}

func (*loadBalancerResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listSchema("Lists the region's Network Load Balancers, for import. Each row shows the name, the Services and the addresses.")
}

func (*serviceFrontendResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listSchema("Lists the Services, Ingresses, Ingress groups and Gateways that have a controller's load balancer in the region, for import. " +
		"One that has more than one is not listed, and gets a warning.")
}

func (r *loadBalancerResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	client, found, diags := r.listed(ctx, req, (*api.Client).NetworkLoadBalancers)
	found = withListeners(ctx, req, client, found, &diags)
	labels := rowLabels(ctx, client, found, &diags)
	var results []attrs.Listing[loadBalancerIdentity, loadBalancerModel]
	for _, lb := range found {
		results = append(results, attrs.Listing[loadBalancerIdentity, loadBalancerModel]{
			Name: lb.Name + labels[lb.ARN].services() + labels[lb.ARN].addresses(), Identity: loadBalancerIdentity{ARN: types.StringValue(string(lb.ARN))},
			State: func(ctx context.Context) (loadBalancerModel, error) { return r.imported(ctx, client, lb) },
		})
	}
	stream.Results = attrs.ListResults(ctx, req, diags, results)
}

func (r *serviceFrontendResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	identify := func(lb model.LoadBalancer) serviceFrontendIdentity {
		return newServiceFrontendIdentity(find.QueryOf(lb))
	}
	client, found, diags := r.listed(ctx, req, (*api.Client).LoadBalancersOfAnyType)
	found = slices.DeleteFunc(found, func(lb model.LoadBalancer) bool { return lb.Origin().Cluster == "" || lb.Origin().Ref().Name.IsZero() })
	counts := map[serviceFrontendIdentity]int{}
	for _, lb := range found {
		counts[identify(lb)]++
		if counts[identify(lb)] == 2 {
			diags.AddWarning("More than one load balancer matches", fmt.Sprintf(
				"%s has more than one load balancer, so the list does not show it. If a deleted Service left one behind, remove it with lbfrontend_orphan_sweep.",
				lb.Origin()))
		}
	}
	found = slices.DeleteFunc(found, func(lb model.LoadBalancer) bool { return counts[identify(lb)] > 1 })
	found = withListeners(ctx, req, client, found, &diags)
	labels := rowLabels(ctx, client, found, &diags)
	var results []attrs.Listing[serviceFrontendIdentity, serviceFrontendModel]
	for _, lb := range found {
		results = append(results, attrs.Listing[serviceFrontendIdentity, serviceFrontendModel]{
			Name: identify(lb).id() + labels[lb.ARN].addresses(), Identity: identify(lb),
			State: func(ctx context.Context) (serviceFrontendModel, error) {
				return r.imported(ctx, client, find.QueryOf(lb), lb)
			},
		})
	}
	stream.Results = attrs.ListResults(ctx, req, diags, results)
}

// listing reads the load balancers of a region.
type listing func(*api.Client, context.Context, snapshot.Freshness) ([]model.LoadBalancer, error)

// listed returns the load balancers that pass a list block's filter.
func (c configured) listed(ctx context.Context, req list.ListRequest, read listing) (*api.Client, []model.LoadBalancer, diag.Diagnostics) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var filter listFilter
	var diags diag.Diagnostics
	if !req.Config.Raw.IsNull() {
		diags.Append(req.Config.Get(ctx, &filter)...)
	}
	client := c.client(ctx, &diags)
	if diags.HasError() {
		return nil, nil, diags
	}
	found, err := read(client, ctx, snapshot.Shared)
	diags.Append(attrs.Errors("Cannot list the load balancers", err)...)
	vpcID, cluster := attrs.Text(filter.VPCID), clusterFormat.Value(filter.ClusterName)
	return client, slices.DeleteFunc(slices.Clone(found), func(lb model.LoadBalancer) bool {
		return vpcID != "" && !strings.EqualFold(lb.VPCID, vpcID) || cluster != "" && cluster != lb.Origin().Cluster
	}), diags
}

// withListeners completes as many load balancers as Terraform asks for in full, and leaves out those
// that have vanished since they were listed.
func withListeners(ctx context.Context, req list.ListRequest, client *api.Client, found []model.LoadBalancer, diags *diag.Diagnostics) []model.LoadBalancer {
	if !req.IncludeResource {
		return found
	}
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var complete []model.LoadBalancer
	for _, listed := range found {
		lb, err := client.WithListeners(ctx, listed, snapshot.Shared)
		if errors.Is(err, api.ErrNotFound) {
			continue
		}
		diags.Append(attrs.Errors("Cannot read "+listed.Name, err)...)
		if err != nil {
			return nil
		}
		complete = append(complete, lb)
		if int64(len(complete)) == req.Limit {
			break
		}
	}
	return complete
}
