package serviceresource

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

const addressTimeout = 10 * time.Minute

func (r *addressResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Gives an existing Service the addresses that you ask for, or fails and says why. It checks the request first, and warns of each check that it cannot make. " +
			"Then it sets only the fields for the address, and waits until the Service is served. If the Service loses an address later, the next plan shows that. " +
			"It never creates or deletes a Service. After a destroy, the Service keeps its address.",
		Attributes: map[string]schema.Attribute{
			"service": attrs.OptionalString(attrs.ServiceName, "The Service, as `namespace/name`. Set this or `gateway`. If it does not exist yet, the apply waits for it. "+
				"If you change this, the new Service gets the addresses. The old Service keeps what it has. To move an address between two Services, use `lbfrontend_address_handover`."),
			"gateway": gatewayAttribute(),
			"cluster": attrs.ClusterAttribute("The cluster of the Service or the Gateway"),
			"probe":   probeAttribute("If it fails, the apply fails, and the Service keeps its new request."),
			"addresses": schema.ListAttribute{
				Required:            true,
				ElementType:         types.StringType,
				MarkdownDescription: "The addresses to serve. kube-vip and Cilium take any number. MetalLB, Azure and Google Cloud take at most one IPv4 and one IPv6 address. On AWS, the address in each zone. Order and spelling do not matter.",
			},
			"controller": attrs.SettledString(controllerFormat(r.dialects), describeController(r.dialects)),
			"mode": schema.StringAttribute{
				Optional: true, Computed: true,
				MarkdownDescription: "`apply` (the default) sets the request on the Service. `verify` changes nothing. It waits for the addresses, and reports when they change. On AWS both only verify, because the controllers there ignore a new address on an existing Service.",
				Default:             stringdefault.StaticString(string(modeApply)),
				Validators:          modeFormat.Optional(),
				PlanModifiers:       modeFormat.Updates(),
			},
			"sharing_key": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "Lets Services with the same key share an address, if their ports differ. With any key, the Service may share an address that another Service has in `spec.externalIPs`. Azure and Google Cloud need no key. If you leave this out, a key from the Service's chart stays.",
				PlanModifiers:       sharingKeyFormat.Updates(),
			},
			"force": schema.BoolAttribute{
				Optional: true, Computed: true,
				MarkdownDescription: "Whether to overwrite an address that Helm, Argo CD, kubectl or another tool has set. The next run of that tool may undo the change, or fail. It skips no other check. Defaults to `false`.",
				Default:             booldefault.StaticBool(false),
			},
			"allow_outside_pool": allowOutsidePoolAttribute(),
			"allow_node_address": schema.BoolAttribute{Optional: true, MarkdownDescription: allowNodeAddressDescription + " Defaults to `false`."},
			"id":                 attrs.ComputedString("The Service as `namespace/name`, or the Gateway as `gateway/namespace/name`. With `cluster`, that name and a colon come first."),
			"served_addresses": schema.ListAttribute{
				Computed:            true,
				ElementType:         types.StringType,
				MarkdownDescription: "The addresses at which the Service is served, IPv4 first. On kube-vip, a router's address from UPnP is left out. In a cloud they are confirmed with its API, and limited to the IP families of `addresses`. When `addresses` changes, this is unknown until the apply.",
			},
			"hostname": schema.StringAttribute{Computed: true, MarkdownDescription: "The hostname in the Service's status, which only AWS sets."},
			"annotations": schema.MapAttribute{
				Computed:            true,
				ElementType:         types.StringType,
				MarkdownDescription: "The annotations through which the Service asks for its addresses, whoever set them.",
			},
		},
		Blocks: map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, addressTimeout)},
	}
}

func (*addressResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"service": identityschema.StringAttribute{OptionalForImport: true, Description: "The Service, as namespace/name. Set this or gateway."},
		"gateway": identityschema.StringAttribute{OptionalForImport: true, Description: "The Gateway, as namespace/name."},
		"cluster": identityschema.StringAttribute{OptionalForImport: true, Description: "A key of the provider's clusters."},
	}}
}
