package awsresource

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

var (
	_ list.ListResourceWithConfigure = (*loadBalancerResource)(nil)
	_ list.ListResourceWithConfigure = (*serviceFrontendResource)(nil)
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
				Optional: true, Validators: clusterFormat.Optional(), MarkdownDescription: "Only load balancers that a controller of this cluster holds.",
			},
			"vpc_id": schema.StringAttribute{Optional: true, MarkdownDescription: "Only load balancers in this VPC."},
		},
	}
}

func (*loadBalancerResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listSchema("The region's Network Load Balancers, for import.")
}

func (*serviceFrontendResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listSchema("The Services that controllers hold a Network Load Balancer for in the region, for import. " +
		"A Service with more than one is left out, with a warning.")
}

func (r *loadBalancerResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	client, found, diags := r.listed(ctx, req)
	stream.Results = listing[loadBalancerIdentity, loadBalancerModel]{
		client: client, found: found, diags: diags,
		name: func(lb aws.LoadBalancer) (string, loadBalancerIdentity) {
			return lb.Name, loadBalancerIdentity{ARN: types.StringValue(string(lb.ARN))}
		},
		state: r.imported,
	}.results(ctx, req)
}

func (r *serviceFrontendResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	identify := func(lb aws.LoadBalancer) serviceFrontendIdentity {
		origin := lb.Origin()
		return newServiceFrontendIdentity(origin.Cluster, origin.Service)
	}
	client, found, diags := r.listed(ctx, req)
	found = slices.DeleteFunc(found, func(lb aws.LoadBalancer) bool { return lb.Origin().Cluster == "" || lb.Origin().Service.IsZero() })
	counts := map[serviceFrontendIdentity]int{}
	for _, lb := range found {
		if counts[identify(lb)]++; counts[identify(lb)] == 2 {
			diags.AddWarning("More than one load balancer matches", fmt.Sprintf(
				"%s has more than one load balancer and is left out. lbfrontend_orphan_sweep removes one that a deleted Service left.", lb.Origin()))
		}
	}
	stream.Results = listing[serviceFrontendIdentity, serviceFrontendModel]{
		client: client, diags: diags,
		found: slices.DeleteFunc(found, func(lb aws.LoadBalancer) bool { return counts[identify(lb)] > 1 }),
		name:  func(lb aws.LoadBalancer) (string, serviceFrontendIdentity) { return identify(lb).id(), identify(lb) },
		state: r.imported,
	}.results(ctx, req)
}

// listed returns the load balancers that pass a list block's filter.
func (c *configured) listed(ctx context.Context, req list.ListRequest) (*aws.Client, []aws.LoadBalancer, diag.Diagnostics) {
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
	found, err := client.Matching(ctx, aws.Selector{Cluster: clusterFormat.Value(filter.ClusterName)}, snapshot.Shared)
	diags.Append(attrs.Errors("Cannot list the load balancers", err)...)
	vpcID := attrs.Text(filter.VPCID)
	return client, slices.DeleteFunc(found, func(lb aws.LoadBalancer) bool { return vpcID != "" && !strings.EqualFold(lb.VPCID, vpcID) }), diags
}

// listing turns load balancers into the results of one list block.
type listing[Identity, State any] struct {
	client *aws.Client
	found  []aws.LoadBalancer
	diags  diag.Diagnostics
	name   func(aws.LoadBalancer) (string, Identity)
	state  func(context.Context, *aws.Client, aws.LoadBalancer) (State, error)
}

func (l listing[Identity, State]) results(ctx context.Context, req list.ListRequest) iter.Seq[list.ListResult] {
	return func(yield func(list.ListResult) bool) {
		if len(l.diags) > 0 && !yield(list.ListResult{Diagnostics: l.diags}) {
			return
		}
		var count int64
		for _, lb := range l.found {
			result, exists := l.result(ctx, req, lb)
			if !exists {
				continue
			}
			if count++; !yield(result) || count == req.Limit {
				return
			}
		}
	}
}

// result reports false for a load balancer that has vanished since it was listed.
func (l listing[Identity, State]) result(ctx context.Context, req list.ListRequest, lb aws.LoadBalancer) (list.ListResult, bool) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	result := req.NewListResult(ctx)
	var identity Identity
	result.DisplayName, identity = l.name(lb)
	result.Diagnostics.Append(result.Identity.Set(ctx, identity)...)
	if !req.IncludeResource {
		return result, true
	}

	lb, err := l.client.WithListeners(ctx, lb, snapshot.Shared)
	if errors.Is(err, aws.ErrNotFound) {
		return result, false
	}
	var state State
	if err == nil {
		state, err = l.state(ctx, l.client, lb)
	}
	if result.Diagnostics.Append(attrs.Errors("Cannot read the load balancer", err)...); err == nil {
		result.Diagnostics.Append(result.Resource.Set(ctx, state)...)
	}
	return result, true
}
