package tf

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func (*loadBalancerResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "An Azure load balancer that Terraform shares with a cloud controller. Use it instead of `azurerm_lb`. " +
			"It owns the frontends, pools and tags that it declares, and does not change anything else. " +
			"If the load balancer exists and has only the controller's entries, Terraform takes it over.\n\n" +
			"A change of name, resource group, location or SKU replaces the load balancer. A destroy waits for Services that are being deleted. " +
			"It fails while the load balancer has [somebody else's part](../guides/ownership.md#deleting-a-whole-load-balancer), such as the rule of a live Service.",
		Attributes: map[string]schema.Attribute{
			"name": attrs.RequiredString(azureName, "The load balancer's name. The controller uses the name of its cluster, which is `kubernetes` by default. "+
				"For private frontends, it adds `-internal` to that name."),
			"resource_group_name": attrs.RequiredString(groupName, "The resource group, in the provider's subscription."),
			"location":            attrs.RequiredString(location, "The region, such as `westeurope` or `West Europe`."),
			"sku":                 attrs.DefaultedString(sku, model.StandardSKU, "`Standard`, `Basic` or `Gateway`."),
			"tags": schema.MapAttribute{
				MarkdownDescription: "The tags that Terraform owns. Other tags stay. You cannot use keys that are reserved for the controller or AKS.",
				Optional:            true, ElementType: types.StringType,
				Validators: []validator.Map{mapvalidator.SizeAtMost(model.MaxTags), mapvalidator.ValueStringsAre(stringvalidator.UTF8LengthAtMost(model.MaxTagValueLength))},
			},
			"frontends": schema.MapNestedAttribute{
				MarkdownDescription: "The frontends that Terraform owns, by name. Each works like an `lbfrontend_azure_frontend`. " +
					"The address identifies a frontend, so a new key for the same address renames nothing in Azure.",
				Optional:     true,
				Validators:   []validator.Map{mapvalidator.SizeAtMost(model.MaxFrontends), mapvalidator.NoNullValues()},
				NestedObject: attrs.NestedObject(claimAttributes()),
			},
			"backend_pools": schema.SetAttribute{
				MarkdownDescription: "The names of the backend pools to create. A rule can use one as its `backend_pool`. " +
					"Terraform does not manage their members. If you remove a pool from this list, it stays while it has members or a rule uses it.",
				Optional: true, ElementType: types.StringType, Validators: []validator.Set{setvalidator.NoNullValues()},
			},
			"ignore":        attrs.IgnoreAttribute(),
			"unmanaged":     attrs.UnmanagedAttribute(ownership.Warn),
			"force_destroy": attrs.Flag(attrs.ForceDestroyDescription),

			"id": attrs.ComputedString("The load balancer's ARM ID."),
			"backend_pool_ids": schema.MapAttribute{
				MarkdownDescription: "The ARM ID of each of `backend_pools`, by name.", Computed: true, ElementType: types.StringType,
			},
			"managed_by_aks":    managedByAKSAttribute(),
			"ownership":         attrs.OwnershipAttribute(),
			"unmanaged_entries": attrs.UnmanagedEntriesAttribute(),
		},
		Blocks: map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, defaultTimeout)},
	}
}

func (*loadBalancerResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"id": identityschema.StringAttribute{RequiredForImport: true, Description: "The load balancer's ARM ID."},
	}}
}
