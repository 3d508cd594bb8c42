package tf

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

const retainDescription = "What stays when the Service is deleted. " +
	"With `none`, the controller deletes the frontend, and the public IP if it made that. " +
	"With `address`, the provider removes the controller's ownership tags from the public IP, so the controller never deletes it. " +
	"With `frontend`, the provider also adds a pin. The pin keeps the frontend, its private link service and the load balancer."

// claimAttributes are those of a frontend, whether it is a resource of its own or a load balancer's.
func claimAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"public_ip_address_id": attrs.OptionalString(publicIPID,
			"The ID of the frontend's public IP. Set exactly one of `public_ip_address_id`, `public_ip_prefix_id` and `subnet_id`."),
		"public_ip_prefix_id": attrs.OptionalString(prefixID, "The ID of the frontend's public IP prefix, for outbound rules. "+
			"Such a frontend cannot have `rules`, and gets no pin."),
		"subnet_id": attrs.OptionalString(subnetID, "The ID of the subnet of a private frontend."),
		"private_ip_address": attrs.SettledString(attrs.Address,
			"The address in `subnet_id`. If you leave it out, the provider chooses the highest free address. "+
				"The frontend keeps that address, also if it must be created again."),
		"private_ip_address_version": attrs.SettledString(attrs.Family,
			"`IPv4` or `IPv6`. Defaults to the version of `private_ip_address`, or else `IPv4`."),
		"zones": schema.SetAttribute{
			MarkdownDescription: "The availability zones of a private frontend. You cannot change them later. " +
				"A frontend with no zones can go down when one zone fails, so list every zone of the region. " +
				"A public frontend has the zones of its public IP.",
			Optional: true, Computed: true, ElementType: types.StringType,
			Validators: []validator.Set{setvalidator.ValueStringsAre(zone.Optional()...)},
		},
		"retain": attrs.SettledString(retain, retainDescription+" Defaults to `frontend`. "+
			"On the public load balancer of AKS, it defaults to `address`."),
		"pin_port":         pinPortAttribute(),
		"allow_aks_writes": allowAKSWritesAttribute(),
		"rules":            rulesAttribute(),

		"id": attrs.ComputedString("The frontend's ARM ID. It is null while the frontend waits for the controller to create it for a Service."),
		"frontend_name": attrs.ComputedString("The frontend's name in Azure. " +
			"If the controller made the frontend, this is the name that the controller chose."),
		"ip_address": attrs.ComputedString("The frontend's IP address. A prefix has none."),
		"pin_name":   pinNameAttribute(),
		"services":   servicesAttribute(),
		"service_annotations": schema.MapAttribute{
			MarkdownDescription: "The annotations that put a Service on this frontend.",
			Computed:            true, ElementType: types.StringType,
		},
		"ownership": attrs.OwnershipAttribute(),
	}
}

func pinPortAttribute() schema.Int32Attribute {
	return attrs.DefaultedNumber("The UDP port of the pin. A pin is an inbound NAT rule with no target, so it carries no traffic.", edit.DefaultPinPort, 1, maxPort-1)
}

func allowAKSWritesAttribute() schema.BoolAttribute {
	return attrs.Flag("Whether the provider may write a frontend, pin or rule to the public load balancer of AKS. " +
		"AKS may remove frontends that it does not know.")
}

func pinNameAttribute() schema.StringAttribute {
	return attrs.ComputedString("The name of the pin in Azure, if there is one.")
}

func claimTokenAttribute() schema.StringAttribute {
	return attrs.ComputedString("A token in the names of this resource's pin and rules. It shows which resource owns them. It is not a secret.")
}

func managedByAKSAttribute() schema.BoolAttribute {
	return schema.BoolAttribute{MarkdownDescription: "Whether AKS manages the load balancer. AKS manages the public load balancer of its cluster.", Computed: true}
}

func servicesAttribute() schema.ListAttribute {
	return schema.ListAttribute{
		MarkdownDescription: "The Services that use or ask for the address, as `namespace/name`. " +
			"Without a cluster connection, these are the Services in the public IP's tags, or else the last known ones. " +
			"Changes show after the next refresh.",
		Computed: true, ElementType: types.StringType,
	}
}
