package scoperesource

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func (d *inventoryDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = datasourceschema.Schema{
		MarkdownDescription: "Lists every frontend of a resource group, a VPC, a Google Cloud network or a bare-metal cluster, with its owner and its Services. " +
			"It also says what is wrong and what to do next, and writes the blocks that import the frontends. It changes nothing.",
		Attributes: map[string]datasourceschema.Attribute{
			"kubernetes": schema.SingleNestedAttribute{
				MarkdownDescription: "The scope on bare metal: the cluster's Services of type LoadBalancer, with the addresses in their status. " +
					"Use `kubernetes = {}` for all of them. To ignore one, use the kind `frontend` and the name `namespace/name`. Set exactly one scope.",
				Optional: true,
				Attributes: map[string]schema.Attribute{
					"namespace": schema.StringAttribute{
						MarkdownDescription: "List only the Services of this namespace. The provider then needs permission only there.",
						Optional:            true, Validators: namespaceFormat.Optional(),
					},
					"controller": schema.StringAttribute{
						MarkdownDescription: "The load balancer controller, with the same values as in `lbfrontend_service_address`. By default, the provider detects it for each Service.",
						Optional:            true, Validators: d.controllerFormat().Optional(),
					},
				},
			},
			"ignore": attrs.DataSourceIgnoreAttribute(),
			"managed_ids": schema.ListAttribute{
				MarkdownDescription: "The IDs of what your configuration already manages. A data source cannot see the state, so list them here. " +
					"They get no import block, and no `idle_address` finding. Give the `id` of each lbfrontend resource. " +
					"On Azure, also give its `retained_public_ip_address_id` or `public_ip_address_id`. Null values are skipped.",
				Optional: true, ElementType: types.StringType,
			},

			"frontends": frontendsAttribute(),
			"findings":  findingsAttribute(),
			"complete": schema.BoolAttribute{
				MarkdownDescription: "Whether the provider could check everything. If it is `false`, a warning says why, and some findings may be missing. " +
					"That happens if the provider cannot list the Services, or cannot confirm that the cluster belongs to this scope.",
				Computed: true,
			},
			"summary": attrs.ComputedString("The frontends as a table for a terminal, followed by each finding and its next step."),
			"diagram": attrs.ComputedString("The frontends and their Services as a Mermaid flowchart."),
			"import_blocks": attrs.ComputedString("An `import` block and a `resource` block for each frontend that is new to this provider. Save them as a `.tf` file. " +
				"Left out are orphans, the platform's frontends, what an ignore rule matches, what is in `managed_ids`, and what is in `reimport_blocks`. " +
				"A lent AWS load balancer looks like the controller's own, so put its ID in `managed_ids`."),
			"reimport_blocks": attrs.ComputedString("The same blocks for each frontend that an lbfrontend resource has pinned, made or changed. " +
				"Use them after you lost a state, or after a `removed` block with `destroy = false`. " +
				"They include what a state still holds, unless its ID is in `managed_ids`. Never import a frontend into two states."),
		},
	}
	for name, argument := range d.attributes(unplanned, path.MatchRoot("kubernetes")) {
		resp.Schema.Attributes[name] = argument
	}
}

func frontendsAttribute() schema.ListNestedAttribute {
	return computedObjects("Each Azure frontend, AWS load balancer, Google Cloud forwarding rule or bare-metal Service. The list is sorted by load balancer, and then by address.", map[string]schema.Attribute{
		"name":          attrs.ComputedString("The frontend's name."),
		"id":            attrs.ComputedString("The ARM ID, the ARN, the ID of a forwarding rule, or the name of a Classic Load Balancer. On bare metal it is the Service, as `namespace/name`."),
		"load_balancer": attrs.ComputedString("The name of its load balancer. On bare metal, the name of its controller."),
		"address":       attrs.ComputedString("The first of `addresses`. If there is none, `hostname`. Null if both are empty."),
		"addresses":     attrs.ComputedList("The IP addresses that it answers on."),
		"hostname":      attrs.ComputedString("Its DNS name, on AWS."),
		"owner":         attrs.ComputedString("`terraform`, `controller`, `platform`, `ignored` or `unmanaged`."),
		"reason":        attrs.ComputedString("Why it has this owner."),
		"services":      attrs.ComputedList("The Services that use it or ask for it, as `namespace/name`."),
		"workloads": attrs.ComputedList("The same, after the Gateways, Ingresses and Ingress groups that it serves. " +
			"Those are `gateway/namespace/name`, `ingress/namespace/name` and `ingress_group/name`."),
		"orphaned": schema.BoolAttribute{MarkdownDescription: "Whether its Service, Ingress or Gateway is gone and nothing else needs it.", Computed: true},
		"resource_type": attrs.ComputedString("The resource type to import it as. " +
			"Null for a Classic Load Balancer, for an Application Load Balancer that no controller made, and for a Service whose controller the provider cannot detect."),
		"import_id": attrs.ComputedString("The ID to use in an `import` block."),
	})
}

func findingsAttribute() schema.ListNestedAttribute {
	return computedObjects("What is wrong or at risk. The most urgent findings come first.", map[string]schema.Attribute{
		"code": attrs.ComputedString("`dead_address`: a Service's status shows an address that the cloud does not serve. " +
			"`address_conflict`: something else uses the address or the port that a Service asks for. " +
			"`address_mismatch`: a Service does not have the address that it asks for. " +
			"`stuck_address`: a Service is gone, but its leftovers still use an address. " +
			"`orphan`: a controller made something for a Service, an Ingress or a Gateway that is gone. " +
			"`idle_address`: `retain` kept an address on Azure or Google Cloud, and nothing uses it now. A sweep never deletes it. " +
			"`unprotected`: if you delete the Service, you lose its address."),
		"subject": attrs.ComputedString("The Service, as `namespace/name`. For `orphan`, `stuck_address` and `idle_address`, the name of the object in the cloud."),
		"cause":   attrs.ComputedString("What the provider found."),
		"cure":    attrs.ComputedString("What to do next."),
	})
}
