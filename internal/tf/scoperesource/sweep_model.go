package scoperesource

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/objectplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

type sweepModel struct {
	scopeModel
	ClusterDeleted  types.Bool
	DeleteAddresses types.Bool
	Timeouts        timeouts.Value

	Orphans       types.List
	KeptAddresses types.List
}

func (r *sweepResource) model(ctx context.Context, from source, diags *diag.Diagnostics) sweepModel {
	return sweepModel{
		scopeModel:      r.read(ctx, from, diags),
		ClusterDeleted:  get[types.Bool](ctx, from, "cluster_deleted", diags),
		DeleteAddresses: get[types.Bool](ctx, from, "delete_addresses", diags),
		Timeouts:        get[timeouts.Value](ctx, from, "timeouts", diags),
		Orphans:         get[types.List](ctx, from, "orphans", diags),
		KeptAddresses:   get[types.List](ctx, from, "kept_addresses", diags),
	}
}

// store sets the computed attributes.
func (m sweepModel) store(ctx context.Context, to target) diag.Diagnostics {
	return set(ctx, to, map[string]attr.Value{"id": m.id(ctx), "orphans": m.Orphans, "kept_addresses": m.KeptAddresses})
}

func (r *sweepResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Removes what a controller made for a Service that no longer exists. Each refresh lists such things in `orphans`, " +
			"the plan shows that list going to empty, and the apply removes exactly those, each proved again first. " +
			"Creating the resource only looks, and destroying it removes nothing. A change of scope replaces it.",
		Attributes: map[string]schema.Attribute{

			"ignore": attrs.IgnoreAttribute(),
			"cluster_deleted": schema.BoolAttribute{
				MarkdownDescription: "Set this to say that the cluster is deleted, and with it every Service, Ingress and Gateway. " +
					"It is accepted only if no cluster is configured, its name is not found, or the connection is refused, and only if the cloud shows no machine of the cluster. " +
					"The apply that turns it on only looks. It stops working once a controller makes anything new in the scope. Defaults to `false`.",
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
	// The framework runs no modifier inside an object that is unknown as a whole.
	const description = "A scope that is not known yet replaces the resource."
	ifUnknown := func(_ context.Context, req planmodifier.ObjectRequest, resp *objectplanmodifier.RequiresReplaceIfFuncResponse) {
		resp.RequiresReplace = req.PlanValue.IsUnknown()
	}
	for name, attribute := range r.attributes(attrs.Format[string].Replaces) {
		argument, _ := attribute.(schema.SingleNestedAttribute)
		argument.PlanModifiers = []planmodifier.Object{objectplanmodifier.RequiresReplaceIf(ifUnknown, description, description)}
		resp.Schema.Attributes[name] = argument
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

func encodeOrphans(orphans []scope.Made) types.List {
	return objects(orphansAttribute(""), orphans, func(made scope.Made) map[string]attr.Value {
		first := types.StringNull()
		if len(made.Addresses) > 0 {
			first = types.StringValue(made.Addresses[0].String())
		}
		return map[string]attr.Value{
			"kind":    types.StringValue(string(made.Kind)),
			"name":    types.StringValue(made.Name),
			"id":      types.StringValue(made.ID),
			"address": first,
			"service": attrs.StringOrNull(made.Workload.Service().String()),
		}
	})
}

// showing returns the model with what a look found.
func (m sweepModel) showing(found scope.Leftovers) sweepModel {
	var orphans, kept []scope.Made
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
	m.KeptAddresses = types.ListValueMust(m.Orphans.ElementType(ctx), kept)
	if m.DeleteAddresses.IsUnknown() {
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
		if isAddress(orphan) && !m.DeleteAddresses.ValueBool() {
			kept = append(kept, element)
		} else {
			goingIDs = append(goingIDs, attrs.Field(orphan, "id").ValueString())
		}
	}
	return goingIDs, kept
}

// addressWarning warns of the addresses that a plan deletes. No evidence rules out a second cluster of the same name, and an address cannot be had back.
func (m sweepModel) addressWarning(prior sweepModel) []refusal.Warning {
	var lines []string
	for _, element := range slices.Concat(prior.Orphans.Elements(), prior.KeptAddresses.Elements()) {
		if orphan, _ := element.(types.Object); isAddress(orphan) {
			lines = append(lines, attrs.Text(attrs.Field(orphan, "address"))+" "+attrs.Text(attrs.Field(orphan, "service")))
		}
	}
	mayDelete := m.DeleteAddresses.ValueBool() || m.DeleteAddresses.IsUnknown()
	if len(lines) == 0 || !mayDelete {
		return nil
	}
	return []refusal.Warning{{
		Summary: "The sweep will delete addresses",
		Detail: "A deleted address cannot be had back:\n\n" + refusal.List(lines) + "\n\nIf a second cluster with the same name uses this scope, " +
			"its live Services can look like deleted ones. The provider cannot always see such a cluster.",
		Cure:     "Before you apply, check that no other cluster has these Services.",
		Argument: refusal.At("delete_addresses"),
	}}
}

func isAddress(orphan types.Object) bool {
	return attrs.Field(orphan, "kind").ValueString() == string(ownership.PublicIP)
}
