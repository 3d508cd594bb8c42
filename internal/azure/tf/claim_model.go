package tf

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var claimObjects = nestedOf[claimModel](claimAttributes())

// claimModel is a frontend, whether it is a resource of its own or a load balancer's.
type claimModel struct {
	PublicIPID     types.String `tfsdk:"public_ip_address_id"`
	PrefixID       types.String `tfsdk:"public_ip_prefix_id"`
	SubnetID       types.String `tfsdk:"subnet_id"`
	PrivateIP      types.String `tfsdk:"private_ip_address"`
	PrivateVersion types.String `tfsdk:"private_ip_address_version"`
	Zones          types.Set    `tfsdk:"zones"`
	Retain         types.String `tfsdk:"retain"`
	PinPort        types.Int32  `tfsdk:"pin_port"`
	AllowAKSWrites types.Bool   `tfsdk:"allow_aks_writes"`
	Rules          types.Map    `tfsdk:"rules"`

	ID           types.String `tfsdk:"id"`
	FrontendName types.String `tfsdk:"frontend_name"`
	IPAddress    types.String `tfsdk:"ip_address"`
	PinName      types.String `tfsdk:"pin_name"`
	Services     types.List   `tfsdk:"services"`
	Annotations  types.Map    `tfsdk:"service_annotations"`
	Ownership    types.List   `tfsdk:"ownership"`
}

// newClaimModel declares a frontend at an address, with defaults for the rest and nothing observed.
func newClaimModel(at model.Address, kept model.Retain) claimModel {
	m := claimModel{
		PublicIPID:     attrs.StringOrNull(at.PublicIP.String()),
		PrefixID:       attrs.StringOrNull(at.Prefix.String()),
		Zones:          types.SetNull(types.StringType),
		Retain:         types.StringValue(string(kept)),
		PinPort:        types.Int32Value(edit.DefaultPinPort),
		AllowAKSWrites: types.BoolValue(false),
		Rules:          ruleObjects.nullMap(),
		Services:       types.ListNull(types.StringType),
		Annotations:    types.MapNull(types.StringType),
		Ownership:      types.ListNull(attrs.OwnershipType),
	}
	return m.withPrivateAddress(at)
}

func (m claimModel) address() model.Address {
	at := model.Address{PublicIP: publicIPID.Value(m.PublicIPID), Prefix: prefixID.Value(m.PrefixID), Subnet: subnetID.Value(m.SubnetID)}
	if at.IsPrivate() {
		// A blank private_ip_address stays blank until the first refresh.
		at.Private = cmp.Or(attrs.Address.Value(m.PrivateIP), attrs.Address.Value(m.IPAddress))
		at.Family = cmp.Or(attrs.Family.Value(m.PrivateVersion), address.FamilyOf(at.Private))
		at.Zones = slices.Compact(slices.Sorted(slices.Values(attrs.Texts(m.Zones)))) // Two spellings may be one zone.
	}
	return at
}

func (m claimModel) claim(lb armid.ID, token model.Token) edit.FrontendSpec {
	spec := edit.FrontendSpec{
		Token: token, Address: m.address(), Retain: retain.Value(m.Retain), PinPort: m.PinPort.ValueInt32(),
		AllowAKSWrites: m.AllowAKSWrites.ValueBool(), Rules: map[string]model.Rule{}, ZonesLeftOut: m.Zones.IsUnknown(),
	}
	for key, rule := range ruleObjects.decodeMap(m.Rules) {
		spec.Rules[key] = rule.rule(lb)
	}
	return spec
}

// remember adds the Services that the state shows on the frontend.
func (m claimModel) remember(known owners.Known) {
	for _, text := range attrs.Texts(m.Services) {
		known.Add(m.FrontendName.ValueString(), attrs.ServiceName.Value(types.StringValue(text)))
	}
}

func (m claimModel) withPrivateAddress(at model.Address) claimModel {
	if !at.IsPrivate() {
		return m
	}
	m.SubnetID = subnetID.Refresh(m.SubnetID, at.Subnet.String())
	m.PrivateIP = attrs.Address.Refresh(m.PrivateIP, attrs.AddressText(at.Private))
	m.PrivateVersion = attrs.Family.Refresh(m.PrivateVersion, string(address.FamilyOf(at.Private)))
	switch {
	case !edit.SameZones(attrs.Texts(m.Zones), at.Zones):
		m.Zones = attrs.StringSet(at.Zones)
	case m.Zones.IsUnknown():
		m.Zones = types.SetNull(types.StringType)
	}
	return m
}

// observation is what a refresh or an apply found, with the limits of its knowledge.
type observation struct {
	read.Observation
	specs       []edit.FrontendSpec
	ignoreKnown bool
}

func (c connection) observe(ctx context.Context, view *owners.View, request edit.Request) (observation, error) {
	found, err := c.Observe(ctx, view, request)
	return observation{Observation: found, specs: request.Frontends, ignoreKnown: c.ignoreKnown}, err
}

func (o observation) onAKS(i int) bool { return o.specs[i].OnAKS(o.View.LoadBalancer) }

// ownership keeps what was last known where the cluster or the ignore rules are out of reach.
func (o observation) ownership(owned []ownership.Owned, last types.List) types.List {
	switch {
	case !o.ignoreKnown && !last.IsNull():
		return last
	case o.Unsure:
		owned = attrs.RememberServices(owned, last)
	}
	return attrs.InOrderOf(last, attrs.Ownership(owned), ownership.FoldedKey)
}

// unmanagedEntries lists nothing new on the strength of ignore rules that are partly unknown.
func (o observation) unmanagedEntries(last types.List) types.List {
	if !o.ignoreKnown {
		return last
	}
	return attrs.Entries(o.Unmanaged)
}

func (o observation) services(found []workload.Name, last types.List) types.List {
	if len(found) == 0 && o.Unsure {
		return attrs.StringList(attrs.Texts(last))
	}
	return attrs.StringList(workload.Strings(found))
}

// refreshed returns the observation's claim i as Azure has it, in m's spelling.
// Last is the state before, which in a refresh is m itself.
func (m claimModel) refreshed(o observation, i int, last claimModel) claimModel {
	lb, spec, status := o.View.LoadBalancer, o.specs[i], o.Statuses[i]
	at := spec.Address
	if status.Frontend != nil {
		at = status.Frontend.Address
	}
	m.FrontendName = azureName.Refresh(last.FrontendName, status.ID.ChildName)
	m = m.withPrivateAddress(at)
	m.ID = frontendID.Refresh(last.ID, status.ID.String())
	m.IPAddress = attrs.StringOrNull(attrs.AddressText(status.IP))
	m.Retain = refreshDefaulted(retain, m.Retain, status.Retain, model.DefaultRetain(spec.OnAKS(lb)))
	m.PinName, m.PinPort = refreshPin(spec.Token, status, m.PinPort)

	declared, rules := ruleObjects.decodeMap(m.Rules), map[string]ruleModel{}
	for key, live := range status.Rules {
		rules[key] = declared[key].refreshed(lb.ID, live, spec.Key != "")
	}
	m.Rules = ruleObjects.encodeMap(rules, m.Rules)

	m.Annotations = refreshAnnotations(last.Annotations, status.Annotations)
	m.Services = o.services(status.Services, last.Services)
	m.Ownership = o.ownership(o.OwnedOn(status), last.Ownership)
	return m
}

// drift says how the observation's frontend i differs from the state m.
func (m claimModel) drift(o observation, i int) diag.Diagnostics {
	stored := edit.Stored{Frontend: attrs.Text(m.FrontendName), Pinned: !m.PinName.IsNull()}
	return attrs.Warnings(o.specs[i].Drift(o.View.LoadBalancer, stored, o.Statuses[i])...)
}

// applied fills in what the plan m left unknown.
func (m claimModel) applied(o observation, i int, last claimModel) claimModel {
	found := m.refreshed(o, i, last)
	// The view may be older than the change to the public IP's tags.
	found.Retain = types.StringValue(string(model.DefaultRetain(o.onAKS(i))))

	m.PrivateIP = attrs.KeepPlanned(m.PrivateIP, found.PrivateIP)
	m.PrivateVersion = attrs.KeepPlanned(m.PrivateVersion, found.PrivateVersion)
	m.Zones = attrs.KeepPlanned(m.Zones, found.Zones)
	m.Retain = attrs.KeepPlanned(m.Retain, found.Retain)
	m.ID = attrs.KeepPlanned(m.ID, found.ID)
	m.FrontendName = attrs.KeepPlanned(m.FrontendName, found.FrontendName)
	m.IPAddress = attrs.KeepPlanned(m.IPAddress, found.IPAddress)
	m.PinName = attrs.KeepPlanned(m.PinName, found.PinName)
	m.Services = attrs.KeepPlanned(m.Services, found.Services)
	m.Annotations = attrs.KeepPlanned(m.Annotations, found.Annotations)
	m.Ownership = appliedOwnership(m.Ownership, found.Ownership, last.Ownership)
	return m
}

func refreshPin(token model.Token, status edit.Status, port types.Int32) (types.String, types.Int32) {
	if status.Pin == nil {
		return types.StringNull(), port
	}
	return types.StringValue(token.PinName()), types.Int32Value(status.Pin.Ports.From)
}

// refreshAnnotations keeps the spelling of the resource group, which Azure varies
// from one answer to the next. A change would otherwise ripple into the Service.
func refreshAnnotations(last types.Map, found map[string]string) types.Map {
	const key = model.AnnotationResourceGroup
	if before, ok := attrs.TextMap(last)[key]; ok && strings.EqualFold(before, found[key]) {
		found = maps.Clone(found)
		found[key] = before
	}
	return attrs.StringMap(found)
}
