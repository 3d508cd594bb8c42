package tf

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/binding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/targets"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var targetGroupFormat = attrs.NewFormat("target group ARN", model.ParseTargetGroupARN)

func (*targetBindingResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Fills a target group that you manage, such as that of an Application Load Balancer, with the endpoints of a Service. " +
			"It creates only a TargetGroupBinding, and changes nothing in AWS. The AWS Load Balancer Controller or EKS Auto Mode registers the targets.\n\n" +
			"The Service does not have to exist yet. A plan needs no connection to the cluster. " +
			"Traffic flows only if the pods or nodes admit the load balancer. Set `allow_from_security_groups` for that.",
		Attributes: map[string]schema.Attribute{
			binding.ArgTargetGroup: schema.StringAttribute{
				MarkdownDescription: "The target group's ARN. Its target type must be `ip` or `instance`. A change replaces the binding. " +
					"If the group has healthy targets that are not this binding's, the create is refused, because the controller would remove them.",
				Required: true, Validators: targetGroupFormat.Required(), PlanModifiers: targetGroupFormat.Replaces(),
			},
			"service":      attrs.RequiredString(attrs.ServiceName, describeService+describeMove+" On EKS Auto Mode, the namespace and the cluster cannot change."),
			"service_port": attrs.RequiredString(servicePortFormat, "The Service's port, by number or by name."),
			"cluster":      attrs.ClusterAttribute("The cluster of the Service"),
			"controller":   bindingControllerAttribute(),
			"multi_cluster": attrs.Flag("Whether to keep targets that others register, such as a second cluster with a binding of its own. " +
				"Set it on every binding of the target group."),
			targets.ArgAllowFrom: allowFromAttribute(),
			"wait_for_targets": attrs.Flag("Whether a create or an update waits until a target is healthy. If the timeout ends first, the apply fails, and the change stays. " +
				"AWS checks targets only while a listener or a rule uses the target group, so make this resource depend on that."),
			"force_destroy": attrs.Flag("Use this if the cluster is already gone. A destroy, or a change of `cluster`, then goes on even if it cannot delete the TargetGroupBinding. " +
				"Apply it before the destroy."),
			"id":           attrs.ComputedString("The TargetGroupBinding, as `namespace/name`. With `cluster`, that name and a colon come first."),
			"binding_name": attrs.ComputedString("The name of the TargetGroupBinding, which is in the Service's namespace. A move within one namespace changes it."),
			"target_type":  attrs.ComputedString("The target group's type: `ip` or `instance`."),
			"in_sync": schema.BoolAttribute{
				MarkdownDescription: "`false` if the TargetGroupBinding is gone, is being deleted, or is in the middle of a move. The next apply repairs it.",
				Computed:            true,
			},
		},
		Blocks: map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, bindingTimeout)},
	}
}

func (*targetBindingResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"namespace": identityschema.StringAttribute{RequiredForImport: true, Description: "The namespace of the TargetGroupBinding."},
		"name":      identityschema.StringAttribute{RequiredForImport: true, Description: "The name of the TargetGroupBinding."},
		"cluster":   identityschema.StringAttribute{OptionalForImport: true, Description: "A key of the provider's clusters."},
	}}
}
