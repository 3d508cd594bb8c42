package inventoryresource

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/attrs"
)

type sweepModel struct {
	scopeModel
	ClusterDeleted  types.Bool     `tfsdk:"cluster_deleted"`
	DeleteAddresses types.Bool     `tfsdk:"delete_addresses"`
	Timeouts        timeouts.Value `tfsdk:"timeouts"`

	ID            types.String `tfsdk:"id"`
	Orphans       types.List   `tfsdk:"orphans"`
	KeptAddresses types.List   `tfsdk:"kept_addresses"`
}

func (*sweepResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Removes what a controller made for a Service that no longer exists. Each refresh lists such things in `orphans`, " +
			"the plan shows that list going to empty, and the apply removes exactly those, each proved again first. " +
			"Creating the resource only looks, and destroying it removes nothing. A change of scope replaces it.",
		Attributes: map[string]schema.Attribute{
			"azure":  azureScopeAttribute(attrs.Format[string].Replaces, "aws"),
			"aws":    awsScopeAttribute(attrs.Format[string].Replaces),
			"ignore": attrs.IgnoreAttribute(),
			"cluster_deleted": schema.BoolAttribute{
				MarkdownDescription: "Your word that the cluster is gone, and with it every Service, Ingress and Gateway. " +
					"It is refused while the configured cluster answers, and while it cannot be asked for want of credentials or a trusted certificate. " +
					"The apply that turns it on only looks, and the word is void once a controller makes anything new in the scope. Defaults to `false`.",
				Optional: true, Computed: true, Default: booldefault.StaticBool(false),
			},
			"delete_addresses": schema.BoolAttribute{
				MarkdownDescription: "Also delete the Azure public IPs that the controller allocated for those Services. A deleted address cannot be had back. " +
					"A retained public IP, one that anybody else made, and an Elastic IP are never deleted. Defaults to `false`.",
				Optional: true, Computed: true, Default: booldefault.StaticBool(false),
			},

			"id":             attrs.ComputedString("The scope's name."),
			"orphans":        orphansAttribute("What the next apply removes, each before those that it uses."),
			"kept_addresses": orphansAttribute("The public IPs that would be among `orphans` with `delete_addresses = true`."),
		},
		Blocks: map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, sweepTimeout)},
	}
}

func orphansAttribute(description string) schema.ListNestedAttribute {
	return computedObjects(description, map[string]schema.Attribute{
		"kind":    attrs.ComputedString("`rule`, `probe`, `frontend`, `load_balancer`, `public_ip`, `target_group` or `security_group`."),
		"name":    attrs.ComputedString("Its name, as ignore rules match it."),
		"id":      attrs.ComputedString("Its ID in the cloud."),
		"address": attrs.ComputedString("Its first IP address, if it has one."),
		"service": attrs.ComputedString("The Service that it was made for, as `namespace/name`, where a tag still says."),
	})
}

func encodeOrphans(orphans []ownership.Made) types.List {
	return objects(orphansAttribute(""), orphans, func(made ownership.Made) map[string]attr.Value {
		first := types.StringNull()
		if len(made.Addresses) > 0 {
			first = types.StringValue(made.Addresses[0].String())
		}
		return map[string]attr.Value{
			"kind":    types.StringValue(string(made.Kind)),
			"name":    types.StringValue(made.Name),
			"id":      types.StringValue(made.ID),
			"address": first,
			"service": attrs.StringOrNull(made.Service.String()),
		}
	})
}

// showing returns the model with what a look found.
func (m sweepModel) showing(found ownership.Leftovers) sweepModel {
	var orphans, kept []ownership.Made
	for _, orphan := range found.Orphans {
		if orphan.Kind == ownership.PublicIP && !m.DeleteAddresses.ValueBool() {
			kept = append(kept, orphan)
		} else {
			orphans = append(orphans, orphan)
		}
	}
	m.Orphans, m.KeptAddresses = encodeOrphans(orphans), encodeOrphans(kept)
	return m
}

// swept returns the model as it is once the prior state's orphans are removed.
func (m sweepModel) swept(ctx context.Context, prior sweepModel) sweepModel {
	m.Orphans = encodeOrphans(nil)
	_, kept := m.partition(prior)
	if m.KeptAddresses = types.ListValueMust(m.Orphans.ElementType(ctx), kept); m.DeleteAddresses.IsUnknown() {
		m.KeptAddresses = types.ListUnknown(m.Orphans.ElementType(ctx))
	}
	return m
}

// partition sorts all that the prior state lists into what the plan shows as going and
// what stays, by this model's delete_addresses, which may be new.
func (m sweepModel) partition(prior sweepModel) (goingIDs []string, kept []attr.Value) {
	kept = []attr.Value{}
	for _, element := range slices.Concat(prior.Orphans.Elements(), prior.KeptAddresses.Elements()) {
		orphan, _ := element.(types.Object)
		if field(orphan, "kind").ValueString() == string(ownership.PublicIP) && !m.DeleteAddresses.ValueBool() {
			kept = append(kept, element)
		} else {
			goingIDs = append(goingIDs, field(orphan, "id").ValueString())
		}
	}
	return goingIDs, kept
}
