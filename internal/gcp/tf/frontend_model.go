package tf

import (
	"cmp"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

type frontendModel struct {
	queryModel
	foundModel
	Retain           types.String   `tfsdk:"retain"`
	AddressName      types.String   `tfsdk:"address_name"`
	ReleaseOnDestroy types.Bool     `tfsdk:"release_on_destroy"`
	Ignore           types.List     `tfsdk:"ignore"`
	Timeouts         timeouts.Value `tfsdk:"timeouts"`
}

// queryModel names a Service. It is the resource's identity too.
type queryModel struct {
	Service types.String `tfsdk:"service"`
	Gateway types.String `tfsdk:"gateway"`
	Cluster types.String `tfsdk:"cluster"`
	Family  types.String `tfsdk:"ip_family"`
	Project types.String `tfsdk:"project"`
	Region  types.String `tfsdk:"region"`
}

func newQueryModel(q frontend.Query, cluster workload.ClusterName) queryModel {
	return queryModel{
		Service: attrs.NameIn(q.Workload, workload.KindService), Gateway: attrs.NameIn(q.Workload, workload.KindGateway),
		Cluster: attrs.StringOrNull(string(cluster)), Family: attrs.StringOrNull(string(q.Family)),
		Project: types.StringValue(q.Region.Project), Region: types.StringValue(q.Region.Name),
	}
}

func (m queryModel) workloads() attrs.WorkloadArguments {
	return attrs.ServiceOrGateway(m.Service, m.Gateway)
}

func (m queryModel) query() frontend.Query {
	return frontend.Query{
		Region:   model.Region{Project: projectFormat.Value(m.Project), Name: regionFormat.Value(m.Region)},
		Workload: m.workloads().Ref(), Family: attrs.Family.Value(m.Family),
	}
}

// in fills in the project and the region where the configuration leaves them open.
func (m queryModel) in(region model.Region) queryModel {
	m.Project = attrs.KeepPlanned(m.Project, types.StringValue(region.Project))
	m.Region = attrs.KeepPlanned(m.Region, types.StringValue(region.Name))
	return m
}

// id has no project, since few configurations have two.
func (m queryModel) id(q frontend.Query) types.String {
	locator := model.Locator{Cluster: attrs.ClusterName.Value(m.Cluster), Region: model.Region{Name: q.Region.Name}, Workload: q.Workload, Detail: string(q.Family)}
	return types.StringValue(locator.String())
}

// names reports whether both are known to name the same frontend.
func (m queryModel) names(other queryModel) bool {
	return m.workloads().Same(other.workloads()) && attrs.ClusterName.Same(m.Cluster, other.Cluster) && attrs.Family.Same(m.Family, other.Family) &&
		projectFormat.Same(m.Project, other.Project) && regionFormat.Same(m.Region, other.Region)
}

// foundModel is what was last seen of a frontend.
type foundModel struct {
	ID             types.String `tfsdk:"id"`
	Rule           types.String `tfsdk:"forwarding_rule"`
	IP             types.String `tfsdk:"ip_address"`
	Scheme         types.String `tfsdk:"scheme"`
	Tier           types.String `tfsdk:"network_tier"`
	BackendService types.String `tfsdk:"backend_service"`
	Controller     types.String `tfsdk:"controller"`
	RetainedID     types.String `tfsdk:"retained_address_id"`
	RetainedIP     types.String `tfsdk:"retained_ip_address"`
	LoadBalancerIP types.String `tfsdk:"load_balancer_ip"`
	Annotations    types.Map    `tfsdk:"service_annotations"`
	Ownership      types.List   `tfsdk:"ownership"`
}

func unknownFrontend() foundModel {
	text := types.StringUnknown()
	return foundModel{text, text, text, text, text, text, text, text, text, text, types.MapUnknown(types.StringType), types.ListUnknown(attrs.OwnershipType)}
}

func (m foundModel) retained() frontend.Retained {
	return frontend.Retained{ID: model.IDOf(m.RetainedID.ValueString()), IP: attrs.Address.Value(m.RetainedIP)}
}

// seeing returns the model for a position. With neither a rule nor a retained Address, it keeps the last address.
func (m foundModel) seeing(p frontend.Position, retained *model.Object, ignore ownership.IgnoreRules) foundModel {
	m.Rule, m.BackendService, m.RetainedID, m.RetainedIP = types.StringNull(), types.StringNull(), types.StringNull(), types.StringNull()
	m.Ownership = attrs.InOrderOf(m.Ownership, ownershipOf(p.Rule, cmp.Or(retained, p.Reserved()), retained != nil, ignore), ownership.FoldedKey)
	if rule := p.Rule; rule != nil {
		m.Rule, m.Controller = types.StringValue(rule.ID.String()), types.StringValue(string(rule.Controller()))
		if len(rule.Uses) > 0 && rule.Uses[0].Collection == model.BackendServices {
			m.BackendService = types.StringValue(rule.Uses[0].String())
		}
	}
	if retained != nil {
		m.RetainedID, m.RetainedIP = types.StringValue(retained.ID.String()), types.StringValue(retained.IP.String())
	}
	current := cmp.Or(p.Rule, retained)
	if current == nil {
		return m
	}
	m.IP, m.Scheme, m.Tier = types.StringValue(current.IP.String()), types.StringValue(string(current.Scheme)), types.StringValue(string(current.Tier))
	home := *cmp.Or(retained, p.Reserved(), current)
	m.Annotations = attrs.StringMap(model.AnnotationsFor(model.Controller(m.Controller.ValueString()), home))
	m.LoadBalancerIP = types.StringNull()
	if canAsk := home.IsInternal() || home.ID.Collection == model.Addresses; canAsk && home.IP.Is4() {
		m.LoadBalancerIP = types.StringValue(home.IP.String())
	}
	return m
}

// ownershipOf lists the rule and its Address. Either may be nil.
func ownershipOf(rule, reserved *model.Object, retained bool, ignore ownership.IgnoreRules) types.List {
	intent := ownership.Intent{Ignore: ignore}
	var entries []ownership.Entry
	for _, o := range []*model.Object{rule, reserved} {
		if o != nil {
			entries = append(entries, o.Entry())
		}
	}
	if retained && reserved.Note.Mark != "" {
		intent.Declared = ownership.SetOf(reserved.Key())
	}
	return attrs.Ownership(ownership.Classify(entries, intent))
}

// applied keeps each value that the plan m knew.
func (m foundModel) applied(found foundModel) foundModel {
	keep := attrs.KeepPlanned[types.String]
	return foundModel{
		ID: keep(m.ID, found.ID), Rule: keep(m.Rule, found.Rule), IP: keep(m.IP, found.IP), Scheme: keep(m.Scheme, found.Scheme), Tier: keep(m.Tier, found.Tier),
		BackendService: keep(m.BackendService, found.BackendService), Controller: keep(m.Controller, found.Controller),
		RetainedID: keep(m.RetainedID, found.RetainedID), RetainedIP: keep(m.RetainedIP, found.RetainedIP), LoadBalancerIP: keep(m.LoadBalancerIP, found.LoadBalancerIP),
		Annotations: attrs.KeepPlanned(m.Annotations, found.Annotations), Ownership: attrs.KeepPlanned(m.Ownership, found.Ownership),
	}
}

func (m frontendModel) retains() bool { return retainFormat.Value(m.Retain) == frontend.RetainAddress }

// lastSeen keeps to the last IP version, so that a Service that turns dual-stack is still one match.
func (m frontendModel) lastSeen(q frontend.Query) frontend.Query {
	if ip := attrs.Address.Value(m.IP); ip.IsValid() {
		q.Family = address.FamilyOf(ip)
	}
	q.Last = model.IDOf(m.Rule.ValueString())
	return q
}
