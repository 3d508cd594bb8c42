package tf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/nlb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var (
	_ datasource.DataSourceWithValidateConfig = (*loadBalancerDataSource)(nil)
)

type loadBalancerDataSource struct {
	configured
}

type loadBalancerDataModel struct {
	ID           types.String   `tfsdk:"id"`
	ARN          types.String   `tfsdk:"arn"`
	Name         types.String   `tfsdk:"name"`
	IPAddress    types.String   `tfsdk:"ip_address"`
	ClusterName  types.String   `tfsdk:"cluster_name"`
	Wait         types.Bool     `tfsdk:"wait"`
	AllowMissing types.Bool     `tfsdk:"allow_missing"`
	Timeouts     timeouts.Value `tfsdk:"timeouts"`

	workloadModel

	Exists    types.Bool `tfsdk:"exists"`
	PublicIPs types.List `tfsdk:"public_ips"`
	Services  types.List `tfsdk:"services"`
	Tags      types.Map  `tfsdk:"tags"`
	frontendResults
}

func (m loadBalancerDataModel) query() find.Query {
	return find.Query{
		Reference:   cmp.Or(referenceFormat.Value(m.ARN), referenceFormat.Value(m.ID)),
		Name:        attrs.Text(m.Name),
		Address:     attrs.Address.Value(m.IPAddress),
		Cluster:     clusterFormat.Value(m.ClusterName),
		Workload:    m.workloads().Ref(),
		FrontendNLB: m.FrontendNLB.ValueBool(),
		Bindings:    true,
	}
}

// observed reports the load balancer's own ARN and name, also where a DNS name was given for one.
func (m loadBalancerDataModel) observed(seen nlb.Observation) loadBalancerDataModel {
	m.Exists = types.BoolValue(true)
	m.ID, m.ARN, m.Name = types.StringValue(string(seen.ARN)), types.StringValue(string(seen.ARN)), types.StringValue(seen.Name)
	m.ClusterName = cmp.Or(attrs.StringOrNull(seen.Origin().Cluster), m.ClusterName)
	m.PublicIPs = publicIPs(seen.Served)
	m.Services = attrs.StringList(workload.Strings(seen.Services))
	m.Tags = attrs.StringMap(seen.Tags)
	m.frontendResults = newFrontendResults(seen)
	return m
}

func (*loadBalancerDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_aws_load_balancer"
}

func (*loadBalancerDataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	filter := func(validators []validator.String, description string) schema.StringAttribute {
		return schema.StringAttribute{MarkdownDescription: description, Optional: true, Computed: true, Validators: validators}
	}
	attributes := map[string]schema.Attribute{
		"id":           filter(referenceFormat.Optional(), "The same as `arn`."),
		"arn":          filter(referenceFormat.Optional(), describeARN+" You can also give its DNS name."),
		"name":         filter(nameFormat.Optional(), "The load balancer's name."),
		"cluster_name": filter(clusterFormat.Optional(), describeClusterName+" Use it with `service` if several clusters share a region."),
		"ip_address": schema.StringAttribute{
			MarkdownDescription: "One of the load balancer's addresses.", Optional: true, Validators: attrs.Address.Optional(),
		},
		"service": schema.StringAttribute{
			MarkdownDescription: "A Service, as `namespace/name`. It matches the load balancer that a controller made for the Service. " +
				"If there is none, it matches a load balancer that has a binding for the Service.",
			Optional: true, Validators: attrs.ServiceName.Optional(),
		},
		"wait": schema.BoolAttribute{
			MarkdownDescription: "Whether to wait until the load balancer exists and is active. If a controller owns it, this also waits for its listeners. Defaults to `false`.",
			Optional:            true,
		},
		"allow_missing": schema.BoolAttribute{
			MarkdownDescription: "Whether no match is allowed. Then `exists` is `false`, the other results are null, and there is no error. Defaults to `false`.",
			Optional:            true,
		},
		"exists":     schema.BoolAttribute{MarkdownDescription: "Whether a load balancer matched.", Computed: true},
		"public_ips": attrs.ComputedList(describePublicIPs),
		"services":   attrs.ComputedList(describeServices),
		"tags":       attrs.ComputedMap("All of the load balancer's tags."),
	}
	attributes["frontend_nlb"] = schema.BoolAttribute{MarkdownDescription: describeFrontendNLB, Optional: true}
	for _, kind := range otherKinds {
		attributes[kind.Argument()] = attrs.OptionalString(attrs.NameOf(kind), kindDescriptions[kind])
	}
	for name, attribute := range withFrontendResults(nil) {
		attributes[name] = attribute
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Finds one Network Load Balancer by its Service, an address, its name or its ARN. " +
			"For an Ingress, an Ingress group or a Gateway, it also finds an Application Load Balancer. Each argument that you give must match. " +
			"More than one match is an error. It needs no connection to the cluster.",
		Attributes: attributes,
		Blocks: map[string]schema.Block{"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{
			ReadDescription: "The time limit, such as `90s` or `1h`. It includes the time for `wait`. Defaults to `15m`.",
		})},
	}
}

func (*loadBalancerDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config loadBalancerDataModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	given := func(value types.String) bool { return value.IsUnknown() || attrs.Text(value) != "" }
	if !slices.ContainsFunc([]types.String{config.ID, config.ARN, config.Name, config.IPAddress, config.Service, config.Gateway, config.Ingress, config.IngressGroup}, given) {
		resp.Diagnostics.AddError("Nothing to look up", "Give service, gateway, ingress, ingress_group, ip_address, name or arn. An empty string counts as not given.")
	}
	resp.Diagnostics.Append(config.workloads().CheckAtMostOne(path.Empty())...)
	resp.Diagnostics.Append(config.checkFrontendNLB()...)
	if attrs.Text(config.ID) != "" && attrs.Text(config.ARN) != "" {
		resp.Diagnostics.AddAttributeError(path.Root("id"), "Both id and arn are given", "They mean the same. Set only one of them.")
	}
	if config.Wait.ValueBool() && config.AllowMissing.ValueBool() {
		resp.Diagnostics.AddAttributeError(path.Root("allow_missing"), "Both wait and allow_missing are set",
			"The first waits for a missing load balancer. The second continues without it. Set only one of them.")
	}
}

func (d *loadBalancerDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var config loadBalancerDataModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	ctx, cancel := attrs.WithTimeout(ctx, config.Timeouts.Read, frontendTimeout, &resp.Diagnostics)
	defer cancel()
	client, err := d.connect(ctx)
	resp.Diagnostics.Append(attrs.Errors("Cannot connect to AWS", err)...)
	if resp.Diagnostics.HasError() {
		return
	}

	var lb model.LoadBalancer
	if config.Wait.ValueBool() {
		lb, err = await(ctx, d.clients, client, config.query())
	} else {
		lb, err = d.findNow(ctx, client, config.query())
	}
	if errors.Is(err, api.ErrNotFound) && config.AllowMissing.ValueBool() {
		config.Exists = types.BoolValue(false)
		resp.Diagnostics.Append(resp.State.Set(ctx, config)...)
		return
	}
	if missing, ok := errors.AsType[*refusal.Error](err); ok && errors.Is(err, api.ErrNotFound) {
		missing.Cure += " If it is created later, set wait = true. If it may not exist, set allow_missing = true."
	}
	var seen nlb.Observation
	if err == nil {
		seen, err = d.look(ctx, client, lb, snapshot.Fresh)
	}
	resp.Diagnostics.Append(attrs.Errors("Cannot read the load balancer", err)...)
	if err == nil {
		resp.Diagnostics.Append(attrs.Warnings(config.query().WarnIfLeftOver(ctx, d.clients.Witness(ctx), lb)...)...)
		resp.Diagnostics.Append(resp.State.Set(ctx, config.observed(seen))...)
	}
}

// findNow does not take a load balancer for missing while a cluster that is configured cannot say how it is tagged.
func (d *loadBalancerDataSource) findNow(ctx context.Context, client *api.Client, query find.Query) (model.LoadBalancer, error) {
	tagged, sure := query.AsTagged(ctx, d.clients.Witness(ctx), snapshot.Fresh)
	lb, err := find.LoadBalancer(ctx, client, tagged, snapshot.Fresh)
	if _, unconnected := d.clients.Cluster(ctx); sure || !errors.Is(err, api.ErrNotFound) || errors.Is(unconnected, workload.ErrNoCluster) {
		return lb, err
	}
	return lb, &refusal.Error{
		Summary: "Cannot tell whether the load balancer exists",
		Detail:  fmt.Sprintf("No load balancer is tagged for %s. It may be tagged for a group or a generated Service, and the provider could not ask the cluster.", query.Workload),
		Cure:    "Check the provider's kubernetes setting, and its rights to list Ingresses, Gateways and Services.", Argument: refusal.At(query.Workload.Kind.Argument()),
	}
}
