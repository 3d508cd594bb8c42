package tf

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func (*groupsResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "The network endpoint groups of a Service's port on GKE, for a backend service of your own. " +
			"It makes an empty group in each zone, which the controller adopts and fills. If the controller has made the groups already, it adopts those. " +
			"So the Service, the groups and the backend service can be in one apply, in either order.\n\n" +
			"It never writes an endpoint or a backend service. No edit replaces it. " +
			"A destroy deletes only the groups that no Service uses and no backend service holds.",
		Attributes: map[string]schema.Attribute{
			"service":      attrs.RequiredString(attrs.ServiceName, "The Service, as `namespace/name`. It need not exist yet."),
			"service_port": attrs.RequiredNumber("The port of the Service, and not that of its pods.", 1, 65535),
			"subnetwork":   attrs.RequiredString(subnetworkFormat, "The ID of the subnetwork of the cluster's Nodes. With only a name, it is in the provider's region."),
			"name": attrs.SettledString(groupName, "The name of the group in each zone. By default it is the name that the Service asks for, or else one that starts with `lbfrontend-`. "+
				"A group cannot be changed. So if you set this, change it together with `service`, `service_port`, `subnetwork` or `cluster`."),
			"zones": schema.SetAttribute{
				MarkdownDescription: "The zones that get a group. By default these are all of the region's, so that a Node in a new zone needs no apply.",
				Optional:            true, Computed: true, ElementType: types.StringType,
				Validators: []validator.Set{setvalidator.SizeAtLeast(1), setvalidator.NoNullValues(), setvalidator.ValueStringsAre(zoneFormat.Required()...)},
			},
			"project": attrs.SettledString(projectFormat, "The cluster's project. Defaults to the provider's, and then to the subnetwork's."),
			"cluster": attrs.ClusterAttribute("The cluster of the Service"),
			"ignore":  attrs.IgnoreAttribute(),
			"force_destroy": attrs.Flag("Whether to delete empty groups of a cluster that is deleted or replaced. " +
				"Without this, the provider keeps a group if it cannot ask that group's cluster. Apply it before the destroy."),

			"id":     attrs.ComputedString("The import ID, as `<region>/<namespace>/<service>/<port>`."),
			"groups": attrs.ComputedMap("The link of each group, by its zone. Use it for the `backend` blocks of a backend service."),
			"service_annotations": attrs.ComputedMap("The annotation that makes the controller fill the groups. Put it on the Service. " +
				"For several ports of one Service, write the annotation yourself from each resource's `name`."),
			"backend_services": attrs.ComputedList("The IDs of the project's backend services that hold a group. A change shows after the next refresh."),
			"unused_groups": attrs.ComputedList("The IDs of groups that this resource had before an edit, and that nothing uses any more. " +
				"A plan empties this list, and its apply deletes them."),
			"ownership": attrs.OwnershipAttribute(),
		},
		Blocks: map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, defaultTimeout)},
	}
}

func (*groupsResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	attributes := locatorAttributes()
	attributes["service"] = identityschema.StringAttribute{RequiredForImport: true, Description: "The Service, as `namespace/name`."}
	attributes["service_port"] = identityschema.Int32Attribute{RequiredForImport: true, Description: "The port of the Service."}
	resp.IdentitySchema = identityschema.Schema{Attributes: attributes}
}
