package tf

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var (
	_ datasource.DataSourceWithValidateConfig = (*frontendDataSource)(nil)
)

type frontendDataSource struct {
	configured
}

type frontendDataModel struct {
	placeModel

	Group        types.String   `tfsdk:"resource_group_name"`
	Service      types.String   `tfsdk:"service"`
	Gateway      types.String   `tfsdk:"gateway"`
	Family       types.String   `tfsdk:"ip_family"`
	Wait         types.Bool     `tfsdk:"wait"`
	AllowMissing types.Bool     `tfsdk:"allow_missing"`
	Timeouts     timeouts.Value `tfsdk:"timeouts"`

	Exists    types.Bool   `tfsdk:"exists"`
	PrefixID  types.String `tfsdk:"public_ip_prefix_id"`
	Zones     types.Set    `tfsdk:"zones"`
	Retain    types.String `tfsdk:"retain"`
	Services  types.List   `tfsdk:"services"`
	Ownership types.List   `tfsdk:"ownership"`
}

func (*frontendDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_azure_frontend"
}

func (*frontendDataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Finds one frontend of an Azure load balancer, by its Service or Gateway, its address or its ID. " +
			"The values of a data source become unknown in each plan that changes something it depends on. " +
			"To avoid that, use `lbfrontend_azure_service_frontend`.",
		Attributes: map[string]schema.Attribute{
			"id":                  attrs.SettledString(frontendID, "The frontend's ARM ID. Set exactly one of `id`, `service`, `gateway` and `ip_address`."),
			"service":             attrs.OptionalString(attrs.ServiceName, "The Service that the frontend serves, as `namespace/name`."),
			"gateway":             gatewayAttribute(),
			"ip_address":          attrs.SettledString(attrs.Address, "The frontend's public or private address."),
			"resource_group_name": attrs.OptionalString(groupName, "The resource group in which to look for `service`, `gateway` or `ip_address`."),
			"load_balancer_id": attrs.SettledString(loadBalancerID, "The ID of the frontend's load balancer. "+
				"Set it instead of `resource_group_name` to search only that load balancer."),
			"ip_family": attrs.OptionalString(attrs.Family, "`IPv4` or `IPv6`. It chooses one of the two frontends of a dual-stack Service."),
			"wait":      schema.BoolAttribute{MarkdownDescription: "Whether to wait until the frontend exists.", Optional: true},
			"allow_missing": schema.BoolAttribute{
				MarkdownDescription: "If `true` and no frontend matches, `exists` is `false` and there is no error. With `wait`, this happens after the timeout. " +
					"There is still an error if a frontend may be the Service's and the provider cannot confirm that with the cluster.",
				Optional: true,
			},

			"exists":               schema.BoolAttribute{MarkdownDescription: "Whether a frontend matches. If none does, the other results are null.", Computed: true},
			"name":                 attrs.ComputedString("The frontend's name."),
			"public_ip_address_id": attrs.ComputedString("The ID of the frontend's public IP, if it has one."),
			"public_ip_prefix_id":  attrs.ComputedString("The ID of the frontend's public IP prefix, if it has one."),
			"subnet_id":            attrs.ComputedString("The ID of the frontend's subnet, if it is private."),
			"zones":                schema.SetAttribute{MarkdownDescription: "The availability zones of a private frontend.", Computed: true, ElementType: types.StringType},
			"retain":               attrs.ComputedString("What stays when the frontend's Services are deleted: `none`, `address` or `frontend`."),
			"services":             servicesAttribute(),
			"service_annotations":  claimAttributes()["service_annotations"],
			"ownership":            attrs.OwnershipAttribute(),
		},
		Blocks: map[string]schema.Block{"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{
			ReadDescription: "The time limit for the search and for `wait`, such as `90s` or `1h`. Defaults to `20m`.",
		})},
	}
}

func (*frontendDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config frontendDataModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	switch {
	case !couldBeOne(config.ID, config.Service, config.Gateway, config.IPAddress):
		resp.Diagnostics.AddAttributeError(path.Root("service"), "Unclear which frontend is meant", "Set exactly one of id, service, gateway and ip_address.")
	case attrs.IsUnset(config.ID) && !couldBeOne(config.Group, config.LoadBalancerID):
		resp.Diagnostics.AddAttributeError(path.Root("resource_group_name"), "Unclear where to look",
			"With service, gateway or ip_address, set exactly one of resource_group_name and load_balancer_id.")
	}
}

// couldBeOne reports whether exactly one of the values is set, or may be once all are known.
func couldBeOne(values ...types.String) bool {
	var set, unknown int
	for _, value := range values {
		if value.IsUnknown() {
			unknown++
		} else if !attrs.IsUnset(value) {
			set++
		}
	}
	return set == 1 || set == 0 && unknown > 0
}

func (d *frontendDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	const failed = "Cannot read the frontend"
	var model frontendDataModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	limited, cancel := attrs.WithTimeout(ctx, model.Timeouts.Read, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	conn, ok := d.connect(limited, noIgnore, &resp.Diagnostics)
	if !ok {
		return
	}

	query, err := conn.query(model)
	var found owners.Found
	switch {
	case err != nil:
	case model.Wait.ValueBool():
		found, err = find.Await(limited, conn.Reader, query)
	default:
		found, err = find.Frontend(limited, conn.Reader, query, snapshot.Fresh)
	}
	model.Exists = types.BoolValue(err == nil)
	missing, _ := errors.AsType[*refusal.Error](err)
	switch {
	case err == nil:
		model = model.found(found, conn.ignore)
	case errors.Is(err, find.ErrNoFrontend) && model.AllowMissing.ValueBool():
		// A wait has used up the timeout.
		ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
		defer cancel()
		err = find.ConfirmMissing(ctx, conn.Reader, query)
	case errors.Is(err, find.ErrNoFrontend) && !model.Wait.ValueBool():
		missing.Cure = "To wait for the frontend, set wait = true. To continue without it, set allow_missing = true. " + missing.Cure
	}
	resp.Diagnostics.Append(attrs.Errors(failed, err)...)
	if err == nil {
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

func (c connection) query(m frontendDataModel) (query find.Query, err error) {
	workloads := attrs.ServiceOrGateway(m.Service, m.Gateway)
	query = find.Query{
		Frontend: frontendID.Value(m.ID), LoadBalancer: loadBalancerID.Value(m.LoadBalancerID), IP: attrs.Address.Value(m.IPAddress),
		Workload: workloads.Ref(), Family: attrs.Family.Value(m.Family), Argument: workloads.Argument(),
	}
	switch {
	case !query.Frontend.IsZero():
		query.Argument = refusal.At("id")
	case query.IP.IsValid():
		query.Argument = refusal.At("ip_address")
	}
	if query.Frontend.IsZero() && query.LoadBalancer.IsZero() {
		query.Group, err = c.group(m.Group)
	}
	return query, err
}

func (m frontendDataModel) found(found owners.Found, ignore ownership.IgnoreRules) frontendDataModel {
	spec, status := find.AsHeld(found)
	m.placeModel = m.seen(spec, status)
	m.PrefixID = attrs.StringOrNull(spec.Address.Prefix.String())
	m.Zones = attrs.StringSet(spec.Address.Zones)
	m.Retain = types.StringValue(string(status.Retain))
	m.Services = attrs.StringList(workload.Strings(status.Services))
	m.Ownership = attrs.Ownership(ownership.Classify(status.Entries, ownership.Intent{Ignore: ignore}))
	return m
}
