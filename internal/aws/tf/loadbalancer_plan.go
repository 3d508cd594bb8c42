package tf

import (
	"context"
	"maps"
	"net/netip"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/nlb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// ModifyPlan takes no planned value from a live read, since it runs again during the apply.
func (r *loadBalancerResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var config, plan, state loadBalancerModel
	exists, stays := !req.State.Raw.IsNull(), !req.Plan.Raw.IsNull()
	if exists {
		resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	}
	if stays {
		resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
		resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	}
	switch {
	case resp.Diagnostics.HasError():
	case !stays:
		r.checkDelete(ctx, state, &resp.Diagnostics)
	case !exists:
		plan.PublicIPs = config.declaredPublicIPs()
		plan = plan.withArguments(ctx, config, state)
		// A load balancer that turns out to be adopted gets no default tags.
		plan.DefaultTags = types.MapUnknown(types.StringType)
		if r.planDefaultTags(ctx, config.Tags).IsNull() {
			plan.DefaultTags = types.MapNull(types.StringType)
		}
		resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
		resp.Diagnostics.Append(attrs.Warnings(plan.cautions(config, state)...)...)
		replaced := attrs.ReadPrivate[model.ARN](ctx, req.Private, replacedKey, &resp.Diagnostics)
		r.checkPredecessor(ctx, config, replaced, &resp.Diagnostics)
		if resp.Diagnostics.HasError() {
			return
		}
		r.check(ctx, config, state, &resp.Diagnostics, func(client *api.Client, request edit.Request) ([]refusal.Warning, error) {
			warnings, err := nlb.CheckCreate(ctx, client, request, replaced)
			return warnings, r.clients.Siblings.Roster.Explain(err)
		})
	default:
		r.planUpdate(ctx, config, plan.withArguments(ctx, config, state), state, req, resp)
	}
}

func (r *loadBalancerResource) planUpdate(
	ctx context.Context, config, plan, state loadBalancerModel, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	attrs.StorePrivate(ctx, resp.Private, replacedKey, state.ARN.ValueString(), &resp.Diagnostics)
	plan.DefaultTags = types.MapNull(types.StringType)
	if config.takesDefaultTags(state) {
		plan.DefaultTags = r.planDefaultTags(ctx, config.Tags)
	}
	if config.LendTo.IsUnknown() && !plan.DefaultTags.IsNull() {
		plan.DefaultTags = types.MapUnknown(types.StringType)
	}
	plan = plan.withResults(config, state)
	resp.Diagnostics.Append(attrs.Warnings(plan.cautions(config, state)...)...)
	var diags diag.Diagnostics
	plan.UnmanagedEntries, diags = attrs.PlanUnmanaged(plan.Unmanaged, plan.UnmanagedEntries, state.UnmanagedEntries)
	resp.Diagnostics.Append(diags...)
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)

	resp.RequiresReplace = plan.replaces(state)
	resp.Diagnostics.Append(r.declare(plan, state, len(resp.RequiresReplace) > 0)...)
	if len(resp.RequiresReplace) > 0 {
		r.checkDelete(ctx, state, &resp.Diagnostics)
		r.checkReplacement(ctx, config, state, resp.RequiresReplace, &resp.Diagnostics)
		return
	}
	if r.settle(req, resp, plan.DefaultTags) {
		return
	}
	memory := attrs.ReadPrivate[edit.Memory](ctx, req.Private, memoryKey, &resp.Diagnostics)
	lastRead := attrs.ReadPrivate[*edit.LastRead](ctx, req.Private, lastReadKey, &resp.Diagnostics)
	plan.UnmanagedEntries = types.ListUnknown(attrs.EntryType) // The update may also add to it.
	if change, known := r.forecast(ctx, config, state, lastRead, memory); known {
		plan = plan.withForecast(ctx, config, state, change)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
	r.check(ctx, config, state, &resp.Diagnostics, func(client *api.Client, request edit.Request) ([]refusal.Warning, error) {
		request.Memory = memory
		return nlb.CheckUpdate(ctx, client, state.arn(), request)
	})
}

// withArguments plans the optional arguments that the configuration leaves out.
func (m loadBalancerModel) withArguments(ctx context.Context, config, state loadBalancerModel) loadBalancerModel {
	spec, mappingsKnown := config.spec(), attrs.FullyKnown(ctx, config.SubnetMappings)
	if config.Scheme.IsNull() {
		switch implied := spec.ImpliedScheme(); {
		case !state.Scheme.IsNull() && (implied == "" || implied == state.spec().Scheme):
			m.Scheme = state.Scheme
		case implied != "" || mappingsKnown:
			m.Scheme = types.StringValue(string(spec.Scheme))
		default:
			m.Scheme = types.StringUnknown()
		}
	}
	if config.AddressType.IsNull() {
		switch prior := addressTypeFormat.Value(state.AddressType); {
		case prior == model.DualStack, spec.AddressType == "" && prior != "" && !config.mayGetIPv6():
			m.AddressType = state.AddressType
		case spec.AddressType != "":
			m.AddressType = types.StringValue(string(spec.AddressType))
		default:
			m.AddressType = types.StringUnknown() // An adopted load balancer keeps its own.
		}
	}
	if !config.SubnetMappings.IsUnknown() && !slices.ContainsFunc(mapValues(config.SubnetMappings), attr.Value.IsUnknown) {
		retyped := !m.AddressType.Equal(state.AddressType)
		m.SubnetMappings = planMappings(
			decodeMappings(config.SubnetMappings), decodeMappings(m.SubnetMappings), decodeMappings(state.SubnetMappings), retyped,
		).encode()
	}
	return m
}

func mapValues(value types.Map) []attr.Value { return slices.Collect(maps.Values(value.Elements())) }

func (m loadBalancerModel) mayGetIPv6() bool {
	for _, mapping := range decodeMappings(m.SubnetMappings) {
		if mapping.IPv6.IsUnknown() || mapping.Prefix.IsUnknown() {
			return true
		}
	}
	return m.SubnetMappings.IsUnknown() || m.SourceNAT.IsUnknown()
}

// withResults keeps each computed value known unless an argument that it follows from changes. withForecast fills in more.
func (m loadBalancerModel) withResults(config, state loadBalancerModel) loadBalancerModel {
	m.loadBalancerFacts = state.loadBalancerFacts
	m.Services, m.Ownership = state.Services, types.ListUnknown(attrs.OwnershipType)
	m.UnmanagedEntries = types.ListUnknown(attrs.EntryType)
	m.Controller, m.ClusterName = state.Controller, state.ClusterName
	m.PublicIPs, m.ServiceAnnotations = state.PublicIPs, state.ServiceAnnotations

	sameLoan := m.LendTo.Equal(state.LendTo)
	removesZones := attrs.Policy.Value(m.Unmanaged) == ownership.Remove && hasEntry(state.UnmanagedEntries, ownership.Frontend)
	sameAddresses := m.SubnetMappings.Equal(state.SubnetMappings) && m.AddressType.Equal(state.AddressType) && !removesZones
	sameRewritten := m.Tags.Equal(state.Tags) && m.DefaultTags.Equal(state.DefaultTags) && m.SecurityGroups.Equal(state.SecurityGroups) && m.SourceNAT.Equal(state.SourceNAT)
	sameMirrored := m.Attributes.Equal(state.Attributes) && (sameRewritten || state.Controller.ValueString() == string(model.CloudProvider))
	if !sameLoan {
		m.Controller, m.ClusterName = types.StringUnknown(), types.StringUnknown()
		m.Services = types.ListUnknown(types.StringType)
	}
	if !sameAddresses {
		m.PublicIPs = types.ListUnknown(types.StringType)
	}
	// Zones that the configuration does not declare, or drops and cannot take out, have addresses too.
	if allDeclared := state.Controller.IsNull() && state.PublicIPs.Equal(state.declaredPublicIPs()); !sameAddresses && allDeclared && m.Ignore.IsNull() {
		m.PublicIPs = config.declaredPublicIPs()
	}
	if !sameLoan || !state.Controller.IsNull() && (!sameAddresses || !sameMirrored) {
		m.ServiceAnnotations = types.MapUnknown(types.StringType)
	}
	return m
}

// declaredPublicIPs is known if every mapping gives its public_ip, so that for_each can go over them.
func (m loadBalancerModel) declaredPublicIPs() types.List {
	var addresses []netip.Addr
	for _, mapping := range m.written().Mappings {
		addresses = append(addresses, mapping.PublicIP)
	}
	if len(addresses) == 0 || slices.Contains(addresses, netip.Addr{}) {
		return types.ListUnknown(types.StringType)
	}
	return attrs.StringList(address.Strings(address.Sorted(addresses)))
}

func hasEntry(entries types.List, kind ownership.Kind) bool {
	return slices.ContainsFunc(entries.Elements(), func(element attr.Value) bool { return keyOfElement(element).Kind == kind })
}

func (m loadBalancerModel) argumentsKnown(ctx context.Context) bool {
	return attrs.FullyKnown(ctx, m.Name, m.SubnetMappings, m.Scheme, m.AddressType, m.SecurityGroups, m.Tags, m.Attributes, m.SourceNAT, m.LendTo, m.AllowZoneOutage)
}

// check runs a live check once everything that it depends on is known.
func (r *loadBalancerResource) check(
	ctx context.Context, config, state loadBalancerModel, diags *diag.Diagnostics,
	run func(*api.Client, edit.Request) ([]refusal.Warning, error),
) {
	request, unknownRules := r.request(ctx, config, state)
	if unknownRules != nil || !config.argumentsKnown(ctx) {
		return
	}
	if client := r.clientIfKnown(ctx, diags); client != nil {
		warnings, err := run(client, request)
		diags.Append(attrs.PlanResult(cannotCheckLoadBalancer, warnings, err)...)
	}
}

// checkDelete is an early warning only. Delete decides again, since a replacement may never come here.
func (r *loadBalancerResource) checkDelete(ctx context.Context, state loadBalancerModel, diags *diag.Diagnostics) {
	removal, unknownRules := r.removal(ctx, state)
	if client := r.clientIfKnown(ctx, diags); client != nil && unknownRules == nil {
		warnings, err := nlb.CheckDelete(ctx, client, state.arn(), removal)
		diags.Append(attrs.PlanResult(cannotCheckLoadBalancer, warnings, err)...)
	}
}
