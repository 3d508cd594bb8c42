package tf

import (
	"context"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// loadBalancerTimeout covers a swap in three zones, each of which takes minutes to go out and to come back.
const loadBalancerTimeout = 30 * time.Minute

func (*loadBalancerResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "A Network Load Balancer on addresses that you choose. Terraform owns the addresses. It also owns the tags, " +
			"attributes and security groups that you declare. It does not own the listeners or the target groups.\n\n" +
			"A Service can use the load balancer in three ways:\n\n" +
			"- **Bound**: you add an `lbfrontend_aws_binding`. The load balancer stays when its Services are deleted.\n" +
			"- **Adopted**: a controller's load balancer already has these addresses, or you import it. It is deleted with its Service. The Elastic IPs stay.\n" +
			"- **Lent**: you set `lend_to`. The load balancer is deleted with its Service. The Elastic IPs stay.\n\n" +
			"If a controller owns the load balancer, a destroy leaves it in place, with a warning. If Terraform owns it, a destroy fails while it has a listener. " +
			"To take over an `aws_lb`, use a `moved` block.",
		Attributes: loadBalancerAttributes(),
		Blocks:     map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, loadBalancerTimeout)},
	}
}

func loadBalancerAttributes() map[string]schema.Attribute {
	return withLoadBalancerResults(map[string]schema.Attribute{
		"name": schema.StringAttribute{
			MarkdownDescription: "The name for a new load balancer. It has up to 32 letters, digits and hyphens. It cannot start or end with a hyphen, " +
				"or start with `internal-`. A change replaces the load balancer. An adopted load balancer keeps its own name, and is not replaced.",
			Required: true, Validators: nameFormat.Required(), PlanModifiers: nameFormat.Updates(),
		},
		"subnet_mappings": mappingsAttribute(),
		"scheme": schema.StringAttribute{
			MarkdownDescription: "`internet-facing` or `internal`. A new load balancer is `internal` by default if it has a " +
				"`private_ipv4_address`, and otherwise `internet-facing`. A change replaces it.",
			Optional: true, Computed: true, Validators: schemeFormat.Optional(), PlanModifiers: schemeFormat.Updates(),
		},
		"ip_address_type": schema.StringAttribute{
			MarkdownDescription: "`ipv4` or `dualstack`. With an `ipv6_address` it defaults to `dualstack`. " +
				"Otherwise a new load balancer is `ipv4`, and an existing one stays as it is.",
			Optional: true, Computed: true, Validators: addressTypeFormat.Optional(), PlanModifiers: addressTypeFormat.Updates(),
		},
		"security_groups": setAttribute(securityGroupFormat,
			"The IDs of the security groups to attach. Groups that others attach stay. If you leave this out, all groups stay as they are. "+
				"AWS cannot add a group to a load balancer that was created with none. So adding the first group replaces a load balancer that Terraform owns. "+
				"On a controller's load balancer, it is an error."),
		"attributes": schema.MapAttribute{
			MarkdownDescription: "The load balancer's attributes, with the keys of AWS, such as `load_balancing.cross_zone.enabled`, `deletion_protection.enabled` " +
				"or `access_logs.s3.enabled`. Terraform owns only the keys that you declare. If you remove a key, it goes back to the default of AWS.",
			Optional: true, ElementType: types.StringType,
		},
		edit.ArgSourceNAT: schema.BoolAttribute{
			MarkdownDescription: "Gives each zone an IPv6 prefix to send traffic from. UDP needs this on a dual-stack load balancer. " +
				"It makes the load balancer dual-stack. If you leave this out, a new load balancer has no prefixes, and an existing one stays as it is.",
			Optional: true,
		},
		"tags": schema.MapAttribute{
			MarkdownDescription: "The load balancer's tags. Terraform owns only the keys that you declare. " +
				"You cannot declare the keys of the controllers, of AWS or of this provider (`lbfrontend-*`).",
			Optional: true, ElementType: types.StringType,
		},
		"lend_to": schema.SingleNestedAttribute{
			MarkdownDescription: "Lends the load balancer to a Service. This adds the tags that make the AWS Load Balancer Controller use it. Give the Service " +
				"this resource's `service_annotations`. The controller deletes the load balancer when the Service is deleted. Also set `security_groups`, " +
				"or the controller opens the nodes to all clients.",
			Optional: true,
			Attributes: map[string]schema.Attribute{
				fieldCluster: schema.StringAttribute{
					MarkdownDescription: "The controller's `--cluster-name`, or the ARN of an EKS cluster of that name.",
					Required:            true, Validators: clusterFormat.Required(), PlanModifiers: clusterFormat.Updates(),
				},
				fieldService: schema.StringAttribute{
					MarkdownDescription: "The Service, as `namespace/name`. It does not have to exist yet.",
					Required:            true, Validators: attrs.ServiceName.Required(), PlanModifiers: attrs.ServiceName.Updates(),
				},
			},
		},
		"allow_zone_outage": schema.BoolAttribute{
			MarkdownDescription: "Allows a change that stops traffic in a zone. Removing a subnet does that, and so does changing its address. " +
				"Only one zone is down at a time, for some minutes. Its connections are cut. Defaults to `false`.",
			Optional: true, Computed: true, Default: booldefault.StaticBool(false),
		},
		"force_destroy": schema.BoolAttribute{
			MarkdownDescription: attrs.ForceDestroyDescription + " Defaults to `false`.",
			Optional:            true, Computed: true, Default: booldefault.StaticBool(false),
		},
		"ignore":    attrs.IgnoreAttribute(),
		"unmanaged": attrs.UnmanagedAttribute(ownership.Keep),
	})
}

func withLoadBalancerResults(arguments map[string]schema.Attribute) map[string]schema.Attribute {
	maps.Copy(arguments, map[string]schema.Attribute{
		"id":                 attrs.ComputedString(describeARN),
		"arn":                attrs.ComputedString(describeARN),
		"load_balancer_name": attrs.ComputedString("The load balancer's name in AWS. It differs from `name` if a controller made it."),
		"dns_name":           attrs.ComputedString(describeDNSName),
		"zone_id":            attrs.ComputedString(describeZoneID),
		"vpc_id":             attrs.ComputedString(describeVPCID),
		"controller":         attrs.ComputedString(describeController + " Null unless the load balancer is adopted or lent."),
		"cluster_name":       attrs.ComputedString("The cluster of that controller."),
		"default_tags":       defaultTagsAttribute("The provider's `default_tags` that this resource sets. An adopted load balancer gets none."),
		"public_ips":         attrs.ComputedList(describePublicIPs),
		"services":           attrs.ComputedList(describeServices),
		"service_annotations": attrs.ComputedMap("The annotations to give the Service. They keep it on these addresses, and stop the controller from undoing " +
			"what you declare. If the Service has its own items in a list, such as tags, they stay in that list. Null unless the load balancer is adopted or lent."),
		"ownership":         attrs.OwnershipAttribute(),
		"unmanaged_entries": attrs.UnmanagedEntriesAttribute(),
	})
	return arguments
}

func mappingsAttribute() schema.MapNestedAttribute {
	return schema.MapNestedAttribute{
		MarkdownDescription: "The addresses, by subnet ID. Give one subnet for each zone. With `{}`, AWS chooses the address. A change does not replace the load balancer. " +
			"To remove a subnet or change its address, set `allow_zone_outage`.",
		Required: true,
		Validators: []validator.Map{
			mapvalidator.SizeAtLeast(1), mapvalidator.NoNullValues(), mapvalidator.KeysAre(subnetFormat.Required()...),
		},
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			fieldPublicIP: mappingField(elasticIPFormat,
				"An Elastic IP of this account, by its address. Give this or `allocation_id`. The provider fills in the other."),
			fieldAllocationID: mappingField(allocationFormat, "An Elastic IP, by its allocation ID."),
			fieldPrivateIP:    mappingField(attrs.Address, "An address in the subnet, for an internal load balancer."),
			fieldIPv6:         mappingField(attrs.Address, "An address in the subnet's IPv6 range. It makes the load balancer dual-stack."),
			fieldPrefix: attrs.OptionalString(sourceNATPrefixFormat,
				"A /80 prefix in the subnet's IPv6 range to send traffic from. It turns `ipv6_source_nat` on. If you leave it out, AWS chooses."),
		}},
	}
}

func mappingField[T any](format attrs.Format[T], description string) schema.StringAttribute {
	return schema.StringAttribute{
		MarkdownDescription: description, Optional: true, Computed: true, Validators: format.Optional(), PlanModifiers: format.Updates(),
	}
}

type loadBalancerIdentity struct {
	ARN types.String `tfsdk:"arn"`
}

func (*loadBalancerResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"arn": identityschema.StringAttribute{RequiredForImport: true, Description: describeARN},
	}}
}
