package tf

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// foundAttributes are those that the resource and the data source have in common.
func foundAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"id":              attrs.ComputedString("The import ID, as `<region>/<namespace>/<service>`."),
		"forwarding_rule": attrs.ComputedString("The ID of the Service's forwarding rule. It is null while the Service has none."),
		"ip_address": attrs.ComputedString("The Service's current address. If the Service has none, this is the retained address. " +
			"For DNS, use `retained_ip_address`, which does not follow the Service."),
		"scheme":              attrs.ComputedString("`EXTERNAL` or `INTERNAL`."),
		"network_tier":        attrs.ComputedString("`PREMIUM` or `STANDARD`."),
		"backend_service":     attrs.ComputedString("The ID of the backend service behind the rule. It is null for a target pool."),
		"controller":          attrs.ComputedString("The Service's controller: `gke` or `cloud-provider-gcp`. On GKE, the second serves each Service that has a target pool."),
		"retained_address_id": attrs.ComputedString("The ID of the reserved address."),
		"retained_ip_address": attrs.ComputedString("The reserved IP address."),
		"load_balancer_ip": attrs.ComputedString("The value for `spec.loadBalancerIP` that puts a new Service on the address. cloud-provider-gcp reads only that field. " +
			"It is null for IPv6, and for an external address that is not reserved."),
		"service_annotations": attrs.ComputedMap("The annotations that a new Service needs for the address, beside `load_balancer_ip`. " +
			"Copy them into the chart's values. The Service cannot refer to them, because they come from the Service."),
		"ownership": attrs.OwnershipAttribute(),
	}
}

// queryAttributes name the Service.
func queryAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"service": attrs.OptionalString(attrs.ServiceName, "The Service, as `namespace/name`. Set this or `gateway`. "+
			"Without a cluster connection, the provider finds it by the description of its forwarding rule."),
		"gateway": attrs.OptionalString(attrs.NameOf(workload.KindGateway), "A Gateway, as `namespace/name`, in place of `service`. "+
			"The provider finds the Service that was generated for it. That needs a cluster connection."),
		"cluster":   attrs.ClusterAttribute("The cluster of the Service"),
		"ip_family": attrs.OptionalString(attrs.Family, "`IPv4` or `IPv6`. It chooses one of the two frontends of a dual-stack Service. By default that is the IPv4 one."),
		"project":   attrs.SettledString(projectFormat, "The cluster's project. Defaults to the provider's, and then to that of the Nodes."),
		"region":    attrs.SettledString(regionFormat, "The cluster's region. Defaults to the provider's, and then to that of the Nodes."),
	}
}

func (*frontendResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes := map[string]schema.Attribute{
		"retain": attrs.DefaultedString(retainFormat, frontend.RetainNone, "`address` reserves the Service's address, so that it outlives the Service. "+
			"If somebody has reserved it already, that is enough. `none` changes nothing in Google Cloud. An address that was retained before stays reserved."),
		"address_name": attrs.OptionalString(addressName, "The name under which to reserve the address. By default it starts with `lbfrontend-` and has the address in it. "+
			"Google cannot rename an address. A name like those of the controllers is refused."),
		"release_on_destroy": attrs.Flag("Whether a destroy releases the retained address. It never releases one that a Service has or asks for, or that somebody else reserved. " +
			"You cannot get an external address back. Apply this before the destroy. A replacement releases nothing."),
		"ignore": attrs.IgnoreAttribute(),
	}
	maps.Copy(attributes, queryAttributes())
	maps.Copy(attributes, foundAttributes())
	resp.Schema = schema.Schema{
		MarkdownDescription: "The frontend that a controller made for a Service on Google Cloud. When you create this resource, it waits for the controller. " +
			"After that, its values stay known in every plan. If the Service is created again, the resource follows it. " +
			"It never forgets a retained address, and the plan warns if the Service has left that address.\n\n" +
			"It never changes the Service or its forwarding rule. No edit replaces it. A destroy keeps the address reserved, unless you set `release_on_destroy`.",
		Attributes: attributes,
		Blocks:     map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, defaultTimeout)},
	}
}

// locatorAttributes are those that the identities of both resources have.
func locatorAttributes() map[string]identityschema.Attribute {
	return map[string]identityschema.Attribute{
		"region":  identityschema.StringAttribute{RequiredForImport: true, Description: "The cluster's region."},
		"project": identityschema.StringAttribute{OptionalForImport: true, Description: "The cluster's project."},
		"cluster": identityschema.StringAttribute{OptionalForImport: true, Description: "A key of the provider's clusters."},
	}
}

func (*frontendResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	attributes := locatorAttributes()
	attributes["service"] = identityschema.StringAttribute{OptionalForImport: true, Description: "The Service, as `namespace/name`. Set this or `gateway`."}
	attributes["gateway"] = identityschema.StringAttribute{OptionalForImport: true, Description: "The Gateway, as `namespace/name`."}
	attributes["ip_family"] = identityschema.StringAttribute{OptionalForImport: true, Description: "`IPv4` or `IPv6`, for a dual-stack Service."}
	resp.IdentitySchema = identityschema.Schema{Attributes: attributes}
}
