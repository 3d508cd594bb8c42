package tf

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/groups"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

type groupsModel struct {
	Service      types.String   `tfsdk:"service"`
	Port         types.Int32    `tfsdk:"service_port"`
	Subnetwork   types.String   `tfsdk:"subnetwork"`
	Name         types.String   `tfsdk:"name"`
	Zones        types.Set      `tfsdk:"zones"`
	Project      types.String   `tfsdk:"project"`
	Cluster      types.String   `tfsdk:"cluster"`
	Ignore       types.List     `tfsdk:"ignore"`
	ForceDestroy types.Bool     `tfsdk:"force_destroy"`
	Timeouts     timeouts.Value `tfsdk:"timeouts"`

	ID              types.String `tfsdk:"id"`
	Groups          types.Map    `tfsdk:"groups"`
	Annotations     types.Map    `tfsdk:"service_annotations"`
	BackendServices types.List   `tfsdk:"backend_services"`
	Unused          types.List   `tfsdk:"unused_groups"`
	Ownership       types.List   `tfsdk:"ownership"`
}

type groupsIdentity struct {
	Service types.String `tfsdk:"service"`
	Port    types.Int32  `tfsdk:"service_port"`
	Region  types.String `tfsdk:"region"`
	Project types.String `tfsdk:"project"`
	Cluster types.String `tfsdk:"cluster"`
}

func (m groupsModel) identity(spec groups.Spec) groupsIdentity {
	return groupsIdentity{
		Service: types.StringValue(spec.Service.String()), Port: types.Int32Value(spec.Port), Region: types.StringValue(spec.Region().Name),
		Project: types.StringValue(spec.Project), Cluster: attrs.StringOrNull(string(attrs.ClusterName.Value(m.Cluster))),
	}
}

// spec completes the arguments from the provider's settings. An unknown value counts as one that is left out.
func (m groupsModel) spec(defaults model.Region) (groups.Spec, error) {
	spec := groups.Spec{
		Service: attrs.ServiceName.Value(m.Service), Port: m.Port.ValueInt32(), Name: groupName.Value(m.Name),
		Subnetwork: subnetworkFormat.Value(m.Subnetwork), Zones: slices.Compact(slices.Sorted(slices.Values(attrs.Texts(m.Zones)))),
	}
	if len(spec.Zones) > 0 {
		defaults.Name = model.RegionOf(spec.Zones[0])
	}
	spec.Project = cmp.Or(projectFormat.Value(m.Project), defaults.Project, spec.Subnetwork.Region.Project)
	spec.Subnetwork.Region = spec.Subnetwork.Region.Or(model.Region{Project: spec.Project, Name: defaults.Name})
	if !spec.Subnetwork.Region.IsWhole() {
		return spec, &refusal.Error{
			Summary: "No Google Cloud project or region", Detail: "The subnetwork is given by its name, and the provider's gcp setting lacks a project or a region.",
			Cure: "Give the subnetwork's ID, or set both in the provider.", Argument: refusal.At("subnetwork"),
		}
	}
	return spec, nil
}

// isFor reports whether both are known to be for the same Service, port and cluster, in the same place.
func (m groupsModel) isFor(other groupsModel, defaults model.Region) bool {
	mine, _ := m.spec(defaults) // A subnetwork that lacks its region is like no other.
	theirs, _ := other.spec(defaults)
	return attrs.ServiceName.Same(m.Service, other.Service) && m.Port.Equal(other.Port) && attrs.ClusterName.Same(m.Cluster, other.Cluster) &&
		!m.Subnetwork.IsUnknown() && !m.Project.IsUnknown() && mine.Subnetwork == theirs.Subnetwork && mine.Project == theirs.Project
}

func (m groupsModel) id(spec groups.Spec) types.String {
	return types.StringValue(model.Locator{
		Cluster: attrs.ClusterName.Value(m.Cluster), Region: model.Region{Name: spec.Region().Name},
		Workload: workload.ServiceRef(spec.Service), Detail: strconv.Itoa(int(spec.Port)),
	}.String())
}

func (m groupsModel) groupIDs() []model.ID {
	return idsOf(slices.Sorted(maps.Values(attrs.TextMap(m.Groups))))
}

func idsOf(links []string) []model.ID {
	ids := make([]model.ID, len(links))
	for i, link := range links {
		ids[i] = model.IDOf(link)
	}
	return ids
}

func textsOf(ids []model.ID) []string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = id.String()
	}
	return texts
}

func (c connection) links(ids []model.ID) types.Map {
	links := map[string]string{}
	for _, id := range ids {
		links[id.Zone] = c.Client.Link(id)
	}
	return attrs.StringMap(links)
}

// seeing returns the model with what exists. It leaves the arguments, and unused_groups.
func (c connection) seeing(m groupsModel, spec groups.Spec, status groups.Status) groupsModel {
	var ids, backendServices []model.ID
	var entries []ownership.Entry
	for _, group := range status.Groups {
		ids, entries = append(ids, group.ID), append(entries, group.Entry())
	}
	for _, backendService := range status.BackendServices {
		backendServices = append(backendServices, backendService.ID)
	}
	owned := ownership.Classify(entries, ownership.Intent{Declared: ownership.KeysOf(entries)})
	m.ID, m.Groups, m.BackendServices = m.id(spec), c.links(ids), attrs.StringList(textsOf(backendServices))
	m.Annotations = attrs.StringMap(model.GroupAnnotations(spec.Port, spec.Name))
	m.Ownership = attrs.InOrderOf(m.Ownership, attrs.Ownership(owned), ownership.FoldedKey)
	return m
}

// applied fills in what the plan m left unknown.
func (c connection) applied(m groupsModel, spec groups.Spec, status groups.Status) groupsModel {
	found := c.seeing(m, spec, status)
	m.Name, m.Project = attrs.KeepPlanned(m.Name, types.StringValue(spec.Name)), attrs.KeepPlanned(m.Project, types.StringValue(spec.Project))
	m.Zones, m.ID = attrs.KeepPlanned(m.Zones, attrs.StringSet(spec.Zones)), attrs.KeepPlanned(m.ID, found.ID)
	// The controller may have collected a group already. The next refresh shows that.
	m.Groups, m.Annotations = attrs.KeepPlanned(m.Groups, c.links(spec.IDs())), attrs.KeepPlanned(m.Annotations, found.Annotations)
	m.BackendServices, m.Ownership = attrs.KeepPlanned(m.BackendServices, found.BackendServices), attrs.KeepPlanned(m.Ownership, found.Ownership)
	m.Unused = attrs.StringList(nil)
	return m
}

// formerKey holds, in private state, the IDs of the groups that the resource had before an edit and has not deleted yet.
const formerKey = "former_groups"

func readFormer(ctx context.Context, private attrs.PrivateState, diags *diag.Diagnostics) []model.ID {
	return idsOf(attrs.ReadPrivate[[]string](ctx, private, formerKey, diags))
}

func storeFormer(ctx context.Context, private attrs.PrivateState, ids []model.ID, diags *diag.Diagnostics) {
	attrs.StorePrivate(ctx, private, formerKey, slices.Compact(slices.Sorted(slices.Values(textsOf(ids)))), diags)
}

func without(ids, others []model.ID) []model.ID {
	distinct := slices.Compact(slices.SortedFunc(slices.Values(ids), model.ID.Compare))
	return slices.DeleteFunc(distinct, func(id model.ID) bool { return slices.Contains(others, id) })
}
