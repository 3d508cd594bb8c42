package tf

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/boolplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	describeClusterName = "The cluster's name, as it is in the controller's tags. You can also give an EKS cluster's ARN."
	describeService     = "The Service, as `namespace/name`."
)

func (*serviceFrontendResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	naming := func(kind workload.Kind, description string) schema.StringAttribute {
		format := attrs.NameOf(kind)
		return schema.StringAttribute{MarkdownDescription: description, Optional: true, Validators: format.Optional(), PlanModifiers: format.Replaces()}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads the load balancer that a controller makes for a Service, an Ingress, an Ingress group or a Gateway. " +
			"A create waits until the load balancer is active and has its listeners. The values stay known while the Service is updated, which those of a data source do not.\n\n" +
			"It finds the load balancer by its tags, so it needs no connection to the cluster. If the Service is created again, it finds the new load balancer. " +
			"It never changes or deletes anything.",
		Attributes: withFrontendResults(map[string]schema.Attribute{
			"cluster_name": schema.StringAttribute{
				MarkdownDescription: describeClusterName, Required: true, Validators: clusterFormat.Required(), PlanModifiers: clusterFormat.Replaces(),
			},
			"service": naming(workload.KindService, describeService+" It does not have to exist yet. Set exactly one of `service`, `gateway`, `ingress` and `ingress_group`."),
			"frontend_nlb": schema.BoolAttribute{
				MarkdownDescription: describeFrontendNLB, Optional: true, PlanModifiers: []planmodifier.Bool{boolplanmodifier.RequiresReplace()},
			},
			"id":   attrs.ComputedString("The import ID, such as `<cluster>/<namespace>/<service>`."),
			"arn":  attrs.ComputedString(describeARN),
			"name": attrs.ComputedString("The load balancer's name."),
		}),
		Blocks: map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, frontendTimeout)},
	}
	for _, kind := range otherKinds {
		resp.Schema.Attributes[kind.Argument()] = naming(kind, kindDescriptions[kind])
	}
}

func (*serviceFrontendResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"cluster_name":  identityschema.StringAttribute{RequiredForImport: true, Description: describeClusterName},
		"service":       identityschema.StringAttribute{OptionalForImport: true, Description: describeService},
		"gateway":       identityschema.StringAttribute{OptionalForImport: true, Description: "A Gateway, as `namespace/name`, in place of `service`."},
		"ingress":       identityschema.StringAttribute{OptionalForImport: true, Description: "An Ingress, as `namespace/name`, in place of `service`."},
		"ingress_group": identityschema.StringAttribute{OptionalForImport: true, Description: "An Ingress group, in place of `service`."},
		"frontend_nlb":  identityschema.BoolAttribute{OptionalForImport: true, Description: "Whether the frontend NLB of an Ingress or a group is meant."},
	}}
}

func (*serviceFrontendResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config serviceFrontendModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(config.workloads().CheckOne(path.Empty())...)
		resp.Diagnostics.Append(config.checkFrontendNLB()...)
	}
}
