package serviceresource

import (
	"context"
	"net/netip"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var (
	_ datasource.DataSourceWithValidateConfig = (*annotationsDataSource)(nil)
)

type annotationsDataSource struct {
	dialects dialect.Set
}

type annotationsModel struct {
	Controller  types.String `tfsdk:"controller"`
	Addresses   types.List   `tfsdk:"addresses"`
	SubnetIDs   types.List   `tfsdk:"subnet_ids"`
	SharingKey  types.String `tfsdk:"sharing_key"`
	LegacyKeys  types.Bool   `tfsdk:"legacy_keys"`
	Annotations types.Map    `tfsdk:"annotations"`
	IP          types.String `tfsdk:"load_balancer_ip"`
}

func (*annotationsDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_service_annotations"
}

func (d *annotationsDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Gives the annotations with which a Service asks its controller for your addresses. Put them in a chart's values or in a manifest. " +
			"It needs no cluster. On AWS it looks up each Elastic IP. On Azure it looks up the resource group of a public IP, if Azure is configured. On Google Cloud it looks up each reserved address.",
		Attributes: map[string]schema.Attribute{
			"controller": schema.StringAttribute{
				Required: true,
				MarkdownDescription: "The load balancer controller: `kube-vip`, `metallb`, `cilium`, `azure`, `gke`, `cloud-provider-gcp`, or on AWS `cloud-provider-aws`, " +
					"`aws-load-balancer-controller` or `eks-auto-mode`. `aws` means `cloud-provider-aws`.",
				Validators: controllerFormat(d.dialects).Required(),
			},
			"addresses": schema.ListAttribute{
				Required:            true,
				ElementType:         types.StringType,
				MarkdownDescription: "The addresses to ask for. kube-vip and Cilium take any number. MetalLB, Azure and Google Cloud take at most one IPv4 and one IPv6 address. On AWS, an IPv4 address for each subnet, and optionally an IPv6 address for each.",
			},
			"subnet_ids": schema.ListAttribute{
				Optional:    true,
				ElementType: types.StringType,
				MarkdownDescription: "On AWS, one subnet for each zone. The first Elastic IP goes to the first subnet, and so on. Any other address goes to the subnet that contains it. " +
					"On Azure and Google Cloud, the subnet of private addresses, if that is not the subnet of the Nodes.",
			},
			"sharing_key": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "On kube-vip, MetalLB and Cilium, lets Services with the same key share an address, if their ports differ.",
			},
			"legacy_keys": schema.BoolAttribute{
				Optional:            true,
				MarkdownDescription: "Whether to use the older annotation names. On MetalLB they start with `metallb.universe.tf/`, and versions before 0.14.9 need them. On Cilium they start with `io.cilium/lb-ipam-`.",
			},
			"annotations": schema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "The annotations to put on the Service."},
			"load_balancer_ip": attrs.ComputedString("On Google Cloud, the value for the Service's `spec.loadBalancerIP`. " +
				"cloud-provider-gcp reads the address only there, and it also serves many Services on GKE. Null elsewhere."),
		},
	}
}

func (d *annotationsDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config annotationsModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	controller := controllerFormat(d.dialects).Value(config.Controller)
	resp.Diagnostics.Append(validateAddresses(ctx, path.Root("addresses"), config.Addresses, controller)...)
	if controller != nil && controller.Traits().NodeScheme == "" && len(itemsOf(config.SubnetIDs)) > 0 {
		resp.Diagnostics.AddAttributeError(path.Root("subnet_ids"), "Invalid subnets", controller.Traits().Name+" does not use subnets. Remove subnet_ids.")
	}
}

func (d *annotationsDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var config annotationsModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var notes dialect.Notes
	controller, addresses := controllerFormat(d.dialects).Value(config.Controller), addressesOf(config.Addresses)
	annotations, err := controller.Annotations(ctx,
		dialect.Sources{Freshness: snapshot.Fresh, Notes: &notes},
		dialect.Request{Addresses: addresses, SharingKey: attrs.Text(config.SharingKey)},
		dialect.Hints{
			LegacyKeys: config.LegacyKeys.ValueBool(),
			SubnetIDs:  itemsOf(config.SubnetIDs),
			Controller: d.dialects.Spelling(config.Controller.ValueString()),
		})
	resp.Diagnostics.Append(attrs.Warnings(notes.Warnings()...)...)
	resp.Diagnostics.Append(attrs.Errors("Cannot find the annotations", err)...)
	if err != nil {
		return
	}
	config.Annotations = attrs.StringMap(annotations)
	if i := slices.IndexFunc(addresses, netip.Addr.Is4); i >= 0 && controller.Traits().ReadsSpec {
		config.IP = types.StringValue(addresses[i].String())
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, config)...)
}
