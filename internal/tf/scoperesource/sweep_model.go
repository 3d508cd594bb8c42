package scoperesource

import (
	"cmp"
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
		MarkdownDescription: "Deletes what a controller left in the cloud for Services, Ingresses and Gateways that are gone. Each refresh lists these leftovers in `orphans`, " +
			"and the plan shows them as removed from that list. The apply deletes only those, and checks each one again first.\n\n" +
			"Creating this resource deletes nothing, and neither does destroying it. A change of scope replaces it.",
		Attributes: map[string]schema.Attribute{
			"ignore": attrs.IgnoreAttribute(),
			"cluster_deleted": schema.BoolAttribute{
				MarkdownDescription: "Set this to `true` only after you have deleted the cluster. The sweep then deletes **all** load balancers and other parts " +
					"that the cluster's controllers made in this scope, unless something else needs them or an ignore rule matches them. " +
					"If the cluster still runs, its Services, Ingresses and Gateways lose their traffic.\n\n" +
					"The provider makes two checks. First, the cluster must not answer: its host name is not found, the connection is refused, " +
					"or the provider has no `kubernetes` setting. Second, the cloud must show no machine of the cluster. " +
					"A running cluster can pass both checks, for example on Fargate, so read the plan.\n\n" +
					"The apply that turns this on deletes nothing new. The next plan lists what the cluster left, and its apply deletes that. " +
					"If a controller later makes something new in the scope, the sweep stops deleting. Remove this setting when you are done. Defaults to `false`.",
				Optional: true, Computed: true, Default: booldefault.StaticBool(false),
			},
			"delete_addresses": schema.BoolAttribute{
				MarkdownDescription: "Whether the sweep also deletes the public IPs that the controller made on Azure, or left reserved on Google Cloud, for Services that are gone. " +
					"You cannot get a deleted address back. The sweep never deletes a retained public IP, a public IP that somebody else made, or an Elastic IP. " +
					"Defaults to `false`.",
				Optional: true, Computed: true, Default: booldefault.StaticBool(false),
			},

			"id":             attrs.ComputedString("The name of the scope."),
			"orphans":        orphansAttribute("What the next apply deletes. Each item comes before the items that it uses."),
			"kept_addresses": orphansAttribute("The public IPs of Services that are gone. They stay unless you set `delete_addresses = true`."),
		},
		Blocks: map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, sweepTimeout)},
	}
	// The framework runs no modifier inside an object that is unknown as a whole.
	const description = "A scope that is not known yet replaces the resource."
	ifUnknown := func(_ context.Context, req planmodifier.ObjectRequest, resp *objectplanmodifier.RequiresReplaceIfFuncResponse) {
		resp.RequiresReplace = req.PlanValue.IsUnknown()
	}
	for name, attribute := range r.attributes(attrs.Format[string].Replaces) {
		if argument, isScope := attribute.(schema.SingleNestedAttribute); isScope {
			argument.PlanModifiers = []planmodifier.Object{objectplanmodifier.RequiresReplaceIf(ifUnknown, description, description)}
			attribute = argument
		}
		resp.Schema.Attributes[name] = attribute
	}
}

func orphansAttribute(description string) schema.ListNestedAttribute {
	return computedObjects(description, map[string]schema.Attribute{
		"kind":    attrs.ComputedString("Its kind, as in an ignore rule."),
		"name":    attrs.ComputedString("Its name. An ignore rule can match this."),
		"id":      attrs.ComputedString("Its ID in the cloud."),
		"address": attrs.ComputedString("Its first IP address, if it has one."),
		"service": attrs.ComputedString("The Service that it was made for, as `namespace/name`. Null if no tag names the Service."),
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

// addressWarning warns of the addresses that a plan deletes. No evidence rules out a second cluster of the same name, and a deleted address is lost.
func (m sweepModel) addressWarning(prior sweepModel) []refusal.Warning {
	var lines []string
	for _, element := range slices.Concat(prior.Orphans.Elements(), prior.KeptAddresses.Elements()) {
		if orphan, _ := element.(types.Object); isAddress(orphan) {
			lines = append(lines, addressLine(orphan))
		}
	}
	mayDelete := m.DeleteAddresses.ValueBool() || m.DeleteAddresses.IsUnknown()
	if len(lines) == 0 || !mayDelete {
		return nil
	}
	return []refusal.Warning{{
		Summary: "The sweep will delete addresses",
		Detail: "This plan deletes these public IPs. You cannot get a deleted address back.\n\n" + refusal.List(lines) +
			"\n\nIf a second cluster with the same name uses this scope, its Services can look deleted. The provider cannot always see such a cluster.",
		Cure:     "Before you apply, check that no other cluster has these Services. To keep the addresses, set delete_addresses = false.",
		Argument: refusal.At("delete_addresses"),
	}}
}

func addressLine(orphan types.Object) string {
	text := func(name string) string { return attrs.Text(attrs.Field(orphan, name)) }
	address := cmp.Or(text("address"), text("name"))
	if text("service") == "" {
		return address
	}
	return address + " of Service " + text("service")
}

func isAddress(orphan types.Object) bool {
	return attrs.Field(orphan, "kind").ValueString() == string(ownership.PublicIP)
}
