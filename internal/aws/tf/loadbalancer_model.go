package tf

import (
	"cmp"
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/nlb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// The attributes of lend_to.
const (
	fieldCluster = "cluster_name"
	fieldService = "service"
)

var loanType = stringObjectType(fieldCluster, fieldService)

type loadBalancerModel struct {
	Name            types.String   `tfsdk:"name"`
	SubnetMappings  types.Map      `tfsdk:"subnet_mappings"`
	Scheme          types.String   `tfsdk:"scheme"`
	AddressType     types.String   `tfsdk:"ip_address_type"`
	SecurityGroups  types.Set      `tfsdk:"security_groups"`
	Tags            types.Map      `tfsdk:"tags"`
	Attributes      types.Map      `tfsdk:"attributes"`
	SourceNAT       types.Bool     `tfsdk:"ipv6_source_nat"`
	LendTo          types.Object   `tfsdk:"lend_to"`
	AllowZoneOutage types.Bool     `tfsdk:"allow_zone_outage"`
	ForceDestroy    types.Bool     `tfsdk:"force_destroy"`
	Ignore          types.List     `tfsdk:"ignore"`
	Unmanaged       types.String   `tfsdk:"unmanaged"`
	Timeouts        timeouts.Value `tfsdk:"timeouts"`

	loadBalancerFacts
	DefaultTags        types.Map    `tfsdk:"default_tags"`
	Controller         types.String `tfsdk:"controller"`
	ClusterName        types.String `tfsdk:"cluster_name"`
	PublicIPs          types.List   `tfsdk:"public_ips"`
	Services           types.List   `tfsdk:"services"`
	ServiceAnnotations types.Map    `tfsdk:"service_annotations"`
	Ownership          types.List   `tfsdk:"ownership"`
	UnmanagedEntries   types.List   `tfsdk:"unmanaged_entries"`
}

// loadBalancerFacts never change during a load balancer's life.
type loadBalancerFacts struct {
	ID               types.String `tfsdk:"id"`
	ARN              types.String `tfsdk:"arn"`
	LoadBalancerName types.String `tfsdk:"load_balancer_name"`
	DNSName          types.String `tfsdk:"dns_name"`
	ZoneID           types.String `tfsdk:"zone_id"`
	VPCID            types.String `tfsdk:"vpc_id"`
}

func (m loadBalancerModel) arn() model.ARN { return model.ARN(m.ARN.ValueString()) }

func (m loadBalancerModel) identity() loadBalancerIdentity { return loadBalancerIdentity{ARN: m.ARN} }

// written is the spec as written, less what is unknown.
func (m loadBalancerModel) written() edit.Spec {
	spec := edit.Spec{
		Name:            attrs.Text(m.Name),
		Scheme:          schemeFormat.Value(m.Scheme),
		AddressType:     addressTypeFormat.Value(m.AddressType),
		Mappings:        decodeMappings(m.SubnetMappings).spec(),
		SecurityGroups:  itemsOf(securityGroupFormat, m.SecurityGroups),
		Tags:            attrs.TextMap(m.Tags),
		Attributes:      attrs.TextMap(m.Attributes),
		AllowZoneOutage: m.AllowZoneOutage.ValueBool(),
	}
	if !m.SourceNAT.IsUnknown() {
		spec.SourceNAT = m.SourceNAT.ValueBoolPointer()
	}
	if !m.LendTo.IsNull() {
		spec.LendTo = &model.Loan{
			Cluster: clusterFormat.Value(attrs.Field(m.LendTo, fieldCluster)),
			Service: attrs.ServiceName.Value(attrs.Field(m.LendTo, fieldService)),
		}
	}
	return spec
}

// spec is the written spec with the defaults that follow from the addresses. It
// is taken from the configuration or the state: a plan mixes in computed addresses.
func (m loadBalancerModel) spec() edit.Spec {
	spec := m.written()
	spec.Scheme = cmp.Or(spec.Scheme, spec.ImpliedScheme(), model.InternetFacing)
	needsIPv6 := spec.WantsSourceNAT(false) || slices.ContainsFunc(spec.Mappings, func(m edit.Mapping) bool { return m.IPv6.IsValid() })
	if spec.AddressType == "" && needsIPv6 {
		spec.AddressType = model.DualStack
	}
	defaults := model.Tags(attrs.TextMap(m.DefaultTags))
	spec.Tags, spec.DefaultKeys = defaults.With(spec.Tags), defaults.Keys()
	return spec
}

// holder is the controller that held the load balancer when it was last read, if one did.
func (m loadBalancerModel) holder() model.Origin {
	if m.Controller.IsNull() {
		return model.Origin{}
	}
	origin := model.Origin{Controller: model.Controller(m.Controller.ValueString()), Cluster: m.ClusterName.ValueString()}
	if services := attrs.Texts(m.Services); len(services) == 1 {
		origin.Service = attrs.ServiceName.Value(types.StringValue(services[0]))
	}
	return origin
}

// adopted says that the load balancer is a controller's, so that name means nothing to it.
func (m loadBalancerModel) adopted() bool {
	return !m.Controller.IsNull() && (m.LendTo.IsNull() || attrs.Text(m.Name) != m.LoadBalancerName.ValueString())
}

// takesDefaultTags says whether the configuration m puts the provider's default tags on the load balancer of a state.
func (m loadBalancerModel) takesDefaultTags(state loadBalancerModel) bool {
	return state.Controller.IsNull() || !m.LendTo.IsNull()
}

// newLoadBalancerModel is the state that an import or a move starts from, with every default set.
func newLoadBalancerModel(ctx context.Context, lb model.LoadBalancer, declared edit.Spec) loadBalancerModel {
	mappings := mappingModels{}
	for _, mapping := range declared.Mappings {
		mappings[mapping.SubnetID] = mappingModel{}
	}
	m := loadBalancerModel{
		Name:            types.StringValue(declared.Name),
		SubnetMappings:  mappings.encode(),
		SecurityGroups:  types.SetNull(types.StringType),
		Tags:            mapOrNull(declared.Tags),
		Attributes:      types.MapNull(types.StringType),
		DefaultTags:     types.MapNull(types.StringType),
		LendTo:          types.ObjectNull(loanType.AttrTypes),
		AllowZoneOutage: types.BoolValue(false),
		ForceDestroy:    types.BoolValue(false),
		Ignore:          types.ListNull(attrs.IgnoreType),
		Unmanaged:       types.StringValue(string(ownership.Keep)),
		Timeouts:        attrs.NoTimeouts(ctx),
	}
	if len(declared.SecurityGroups) > 0 {
		m.SecurityGroups = attrs.StringSet(declared.SecurityGroups)
	}
	if loan := declared.LendTo; loan != nil {
		m.LendTo = types.ObjectValueMust(loanType.AttrTypes, map[string]attr.Value{
			fieldCluster: types.StringValue(loan.Cluster), fieldService: types.StringValue(loan.Service.String()),
		})
	}
	return m.refreshed(lb).observed(withoutFurtherReads(lb))
}

// withoutFurtherReads is the observation that the load balancer alone gives.
func withoutFurtherReads(lb model.LoadBalancer) nlb.Observation {
	return nlb.Observation{LoadBalancer: lb, Served: lb.Zones}
}

// refreshed gives the declared values their live ones.
func (m loadBalancerModel) refreshed(lb model.LoadBalancer) loadBalancerModel {
	if loan := m.written().LendTo; loan != nil && !lb.LentTo(*loan) {
		m.LendTo = types.ObjectNull(loanType.AttrTypes)
	}
	m.SubnetMappings = decodeMappings(m.SubnetMappings).refreshed(lb.Zones).encode()
	m.Scheme = refreshOptional(schemeFormat, m.Scheme, string(lb.Scheme))
	m.AddressType = refreshOptional(addressTypeFormat, m.AddressType, string(lb.AddressType))
	m.Tags = refreshKeys(m.Tags, lb.Tags)
	m.Attributes = refreshKeys(m.Attributes, lb.Attributes)
	m.SecurityGroups = refreshItems(securityGroupFormat, m.SecurityGroups, lb.SecurityGroups)
	if !m.SourceNAT.IsNull() {
		m.SourceNAT = types.BoolValue(lb.SourceNAT)
	}
	return m
}

// observed sets every computed attribute.
func (m loadBalancerModel) observed(seen nlb.Observation) loadBalancerModel {
	arn := types.StringValue(string(seen.ARN))
	m.loadBalancerFacts = loadBalancerFacts{
		ID: arn, ARN: arn,
		LoadBalancerName: types.StringValue(seen.Name),
		DNSName:          types.StringValue(seen.DNSName),
		ZoneID:           types.StringValue(seen.HostedZoneID),
		VPCID:            types.StringValue(seen.VPCID),
	}
	m.Controller = attrs.StringOrNull(string(seen.Origin().Controller))
	m.ClusterName = attrs.StringOrNull(seen.Origin().Cluster)
	m.PublicIPs = publicIPs(seen.Served)
	m.Services = attrs.StringList(workload.Strings(seen.Services))
	m.ServiceAnnotations = mapOrNull(seen.Annotations)
	m.Ownership = attrs.InOrderOf(m.Ownership, attrs.Ownership(seen.Owned), entryKey)
	m.UnmanagedEntries = attrs.Entries(seen.Unmanaged)
	return m
}

// applied is the plan with its unknown values filled in.
func (m loadBalancerModel) applied(declared edit.Spec, seen nlb.Observation, prior loadBalancerModel) loadBalancerModel {
	found := m.observed(seen)
	found.DefaultTags = attrs.KeepPlanned(m.DefaultTags, mapOrNull(declared.Tags.Without(m.written().Tags.Keys())))
	found.SubnetMappings = decodeMappings(m.SubnetMappings).applied(seen.Zones).encode()
	found.Scheme = attrs.KeepPlanned(m.Scheme, types.StringValue(string(seen.Scheme)))
	found.AddressType = attrs.KeepPlanned(m.AddressType, types.StringValue(string(seen.AddressType)))
	found.Controller = attrs.KeepPlanned(m.Controller, found.Controller)
	found.ClusterName = attrs.KeepPlanned(m.ClusterName, found.ClusterName)
	found.PublicIPs = attrs.KeepPlanned(m.PublicIPs, found.PublicIPs)
	found.Services = attrs.KeepPlanned(m.Services, found.Services)
	found.ServiceAnnotations = appliedAnnotations(m.ServiceAnnotations, found.ServiceAnnotations, prior.ServiceAnnotations)
	found.Ownership = attrs.AppliedOwnership(m.Ownership, found.Ownership, prior.Ownership, entryKey)
	found.UnmanagedEntries = attrs.KeepPlanned(m.UnmanagedEntries, found.UnmanagedEntries)
	return found
}

// appliedAnnotations fills in the values that the plan left unknown. If the apply found no annotations, they stay as they were.
func appliedAnnotations(planned, found, prior types.Map) types.Map {
	if planned.IsUnknown() || planned.IsNull() {
		return attrs.KeepPlanned(planned, found)
	}
	if found.IsNull() {
		found = prior
	}
	values, applied := attrs.TextMap(found), attrs.TextMap(planned)
	for key, value := range planned.Elements() {
		if value.IsUnknown() {
			applied[key] = values[key]
		}
	}
	return attrs.StringMap(applied)
}

// interrupted is the state after an update that failed part way: what was declared
// before, as far as the load balancer has it, and what the update gained.
func (m loadBalancerModel) interrupted(plan loadBalancerModel, gained edit.Spec, lb model.LoadBalancer) loadBalancerModel {
	mappings, before := decodeMappings(m.SubnetMappings), m.written()
	for _, mapping := range gained.Mappings {
		if !slices.ContainsFunc(before.Mappings, func(other edit.Mapping) bool { return other.SubnetID == mapping.SubnetID }) {
			mappings[mapping.SubnetID] = mappingModel{}
		}
	}
	m.SubnetMappings = mappings.encode()
	if own := gained.Tags.Without(gained.DefaultKeys); len(own) > 0 {
		m.Tags = attrs.StringMap(before.Tags.With(own))
	}
	if len(gained.Attributes) > 0 {
		m.Attributes = attrs.StringMap(before.Attributes.With(gained.Attributes))
	}
	if len(gained.SecurityGroups) > 0 {
		m.SecurityGroups = attrs.StringSet(slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.SecurityGroups, gained.SecurityGroups)))))
	}
	if gained.LendTo != nil {
		m.LendTo = plan.LendTo
	}
	return m.refreshed(lb)
}
