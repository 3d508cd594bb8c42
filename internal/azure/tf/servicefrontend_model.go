package tf

import (
	"cmp"
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func (*serviceFrontendResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "The frontend that the Azure cloud controller chose for a Service. When you create this resource, it waits for the controller. " +
			"After that, its values stay known in every plan, also when you upgrade the Service's chart. " +
			"If the Service is created again, the resource follows it. " +
			"It never forgets a retained address, and the plan warns if the Service has left that address.\n\n" +
			"A destroy removes the pin, if there is one. The Service keeps working, and a retained public IP stays retained.",
		Attributes: map[string]schema.Attribute{
			"resource_group_name": attrs.RequiredString(groupName, "The resource group of the cluster's load balancers. On AKS that is the node resource group."),
			"service": attrs.OptionalString(attrs.ServiceName, "The Service, as `namespace/name`. Set this or `gateway`. "+
				"Without a cluster connection, the provider finds it only by the tags of a public IP that the controller made. "+
				"If you change it, Terraform first retains the address of the new Service, and then stops managing the old frontend. "+
				"`ownership` shows the new frontend after the next refresh."),
			"gateway":          gatewayAttribute(),
			"ip_family":        attrs.OptionalString(attrs.Family, "`IPv4` or `IPv6`. It chooses one of the two frontends of a dual-stack Service."),
			"retain":           attrs.DefaultedString(retain, model.RetainNone, retainDescription),
			"pin_port":         pinPortAttribute(),
			"allow_aks_writes": allowAKSWritesAttribute(),
			"ignore":           attrs.IgnoreAttribute(),

			"id":               attrs.ComputedString("The frontend's ARM ID. It is null if neither the Service nor the retained address has a frontend."),
			"load_balancer_id": attrs.ComputedString("The ID of the frontend's load balancer."),
			"name":             attrs.ComputedString("The frontend's name."),
			"ip_address": attrs.ComputedString("The Service's current address. If the Service has none, this is the retained address. " +
				"For DNS, use `retained_ip_address`, which does not follow the Service."),
			"public_ip_address_id": attrs.ComputedString("The ID of the public IP with `ip_address`, if that is public."),
			"subnet_id":            attrs.ComputedString("The ID of the subnet of `ip_address`, if that is private."),
			"service_annotations": schema.MapAttribute{
				MarkdownDescription: "The annotations that put a Service on the retained address. If no address is retained, they are for `ip_address`. " +
					"Copy them into the chart's values. The Service cannot refer to them, because this resource waits for the Service.",
				Computed: true, ElementType: types.StringType,
			},
			"ownership":                     attrs.OwnershipAttribute(),
			"retained_public_ip_address_id": attrs.ComputedString("The ID of the retained public IP. It stays the same while that public IP exists."),
			"retained_ip_address":           attrs.ComputedString("The retained address, public or private."),
			"pin_name":                      pinNameAttribute(),
			"claim_token":                   claimTokenAttribute(),
		},
		Blocks: map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, defaultTimeout)},
	}
}

func gatewayAttribute() schema.StringAttribute {
	return attrs.OptionalString(attrs.NameOf(workload.KindGateway), "A Gateway, as `namespace/name`, in place of `service`. "+
		"The provider finds the Service that was generated for it. That needs a cluster connection.")
}

func (*serviceFrontendResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"resource_group_name": identityschema.StringAttribute{RequiredForImport: true, Description: "The resource group of the cluster's load balancers."},
		"service":             identityschema.StringAttribute{OptionalForImport: true, Description: "The Service, as `namespace/name`. Set this or `gateway`."},
		"gateway":             identityschema.StringAttribute{OptionalForImport: true, Description: "The Gateway, as `namespace/name`."},
		"ip_family":           identityschema.StringAttribute{OptionalForImport: true, Description: "`IPv4` or `IPv6`, for a dual-stack Service."},
	}}
}

type serviceFrontendModel struct {
	placeModel

	Group          types.String   `tfsdk:"resource_group_name"`
	Service        types.String   `tfsdk:"service"`
	Gateway        types.String   `tfsdk:"gateway"`
	Family         types.String   `tfsdk:"ip_family"`
	Retain         types.String   `tfsdk:"retain"`
	PinPort        types.Int32    `tfsdk:"pin_port"`
	AllowAKSWrites types.Bool     `tfsdk:"allow_aks_writes"`
	Ignore         types.List     `tfsdk:"ignore"`
	Timeouts       timeouts.Value `tfsdk:"timeouts"`

	Ownership  types.List   `tfsdk:"ownership"`
	RetainedID types.String `tfsdk:"retained_public_ip_address_id"`
	RetainedIP types.String `tfsdk:"retained_ip_address"`
	PinName    types.String `tfsdk:"pin_name"`
	Token      types.String `tfsdk:"claim_token"`
}

// placeModel is where a frontend was last seen.
type placeModel struct {
	ID             types.String `tfsdk:"id"`
	LoadBalancerID types.String `tfsdk:"load_balancer_id"`
	Name           types.String `tfsdk:"name"`
	IPAddress      types.String `tfsdk:"ip_address"`
	PublicIPID     types.String `tfsdk:"public_ip_address_id"`
	SubnetID       types.String `tfsdk:"subnet_id"`
	Annotations    types.Map    `tfsdk:"service_annotations"`
}

// seen returns the position of a claim, in m's spelling. With no frontend, it keeps m's load balancer.
func (m placeModel) seen(spec edit.FrontendSpec, status edit.Status) placeModel {
	if !status.ID.IsZero() {
		m.LoadBalancerID = loadBalancerID.Refresh(m.LoadBalancerID, status.ID.Parent().String())
	}
	m.ID = frontendID.Refresh(m.ID, status.ID.String())
	m.Name = azureName.Refresh(m.Name, status.ID.ChildName)
	m.IPAddress = attrs.Address.Refresh(m.IPAddress, attrs.AddressText(status.IP))
	m.PublicIPID = publicIPID.Refresh(m.PublicIPID, spec.Address.PublicIP.String())
	m.SubnetID = subnetID.Refresh(m.SubnetID, spec.Address.Subnet.String())
	m.Annotations = refreshAnnotations(m.Annotations, status.Annotations)
	return m
}

type serviceFrontendIdentity struct {
	Group   types.String `tfsdk:"resource_group_name"`
	Service types.String `tfsdk:"service"`
	Gateway types.String `tfsdk:"gateway"`
	Family  types.String `tfsdk:"ip_family"`
}

func newServiceFrontendIdentity(query find.Query) serviceFrontendIdentity {
	return serviceFrontendIdentity{
		Group:   types.StringValue(strings.ToLower(query.Group.Name)),
		Service: attrs.NameIn(query.Workload, workload.KindService),
		Gateway: attrs.NameIn(query.Workload, workload.KindGateway),
		Family:  attrs.StringOrNull(string(query.Family)),
	}
}

// id returns the import ID that means the same.
func (i serviceFrontendIdentity) id() string {
	return strings.TrimSuffix(attrs.Text(i.Group)+"/"+attrs.ServiceOrGateway(i.Service, i.Gateway).ID()+"/"+attrs.Text(i.Family), "/")
}

func (m serviceFrontendModel) workloads() attrs.WorkloadArguments {
	return attrs.ServiceOrGateway(m.Service, m.Gateway)
}

// query looks in the subscription in which the frontend was last seen, if it was.
func (m serviceFrontendModel) query() find.Query {
	return find.Query{
		Group:    armid.Group{Subscription: loadBalancerID.Value(m.LoadBalancerID).Group.Subscription, Name: groupName.Value(m.Group)},
		Workload: m.workloads().Ref(), Family: attrs.Family.Value(m.Family), Argument: m.workloads().Argument(),
	}
}

func (m serviceFrontendModel) identity() serviceFrontendIdentity {
	return newServiceFrontendIdentity(m.query())
}

func (m serviceFrontendModel) token() model.Token { return model.Token(m.Token.ValueString()) }

func (m serviceFrontendModel) retain() model.Retain {
	return cmp.Or(retain.Value(m.Retain), model.RetainNone)
}

func (m serviceFrontendModel) claimOn(at model.Address) edit.FrontendSpec {
	return edit.FrontendSpec{
		Token: m.token(), Address: at, Retain: m.retain(), PinPort: m.PinPort.ValueInt32(),
		AdoptOnly: true, ImportID: m.identity().id(), AllowAKSWrites: m.AllowAKSWrites.ValueBool(),
	}
}

// lastSeen keeps to the last IP version, so that a Service that turns dual-stack is still one match.
func (m serviceFrontendModel) lastSeen(ignore ownership.IgnoreRules) find.LastSeen {
	query, ip := m.query(), attrs.Address.Value(m.IPAddress)
	if ip.IsValid() {
		query.Family = address.FamilyOf(ip)
	}
	at := model.Address{PublicIP: publicIPID.Value(m.PublicIPID), Subnet: subnetID.Value(m.SubnetID)}
	if at.IsPrivate() {
		at.Private = ip
	}
	return find.LastSeen{Query: query, Spec: m.claimOn(at), Retained: publicIPID.Value(m.RetainedID), Ignore: ignore}
}

// refreshed needs a position where something is held. Current is the observation of the
// Service's frontend, or else the held one's; it is empty if neither is on a load balancer.
func (m serviceFrontendModel) refreshed(position find.Position, current observation) serviceFrontendModel {
	held, annotations := position.Held, m.Annotations
	if current.View == nil {
		m.placeModel, m.Ownership = m.seen(held.Spec, held.Status), attrs.Ownership(nil)
	} else {
		m.placeModel, m.Ownership = m.seen(current.specs[0], current.Statuses[0]), current.ownership(current.Owned, m.Ownership)
	}
	m.Annotations = refreshAnnotations(annotations, held.Status.Annotations)

	// With no frontend on the retained address there is nothing to pin, so a plan could not correct any drift.
	if held.Status.Frontend != nil {
		m.Retain = refreshDefaulted(retain, m.Retain, held.Status.Retain, model.RetainNone)
		m.PinName, m.PinPort = refreshPin(held.Spec.Token, held.Status, m.PinPort)
	}
	wasRetained := !m.RetainedID.IsNull() && publicIPID.Value(m.RetainedID).Equal(held.Spec.Address.PublicIP)
	return m.retaining(held, wasRetained || held.Spec.Address.Keeps(m.retain()))
}

func (m serviceFrontendModel) retaining(held *find.Held, retained bool) serviceFrontendModel {
	if !retained {
		m.RetainedID, m.RetainedIP = types.StringNull(), types.StringNull()
		return m
	}
	m.RetainedID = publicIPID.Refresh(m.RetainedID, held.Spec.Address.PublicIP.String())
	m.RetainedIP = attrs.StringOrNull(attrs.AddressText(held.Status.IP))
	return m
}

// applied fills in what the plan m left unknown.
func (m serviceFrontendModel) applied(position find.Position, current observation, last serviceFrontendModel) serviceFrontendModel {
	found := last.refreshed(position, current).retaining(position.Held, position.Held.Spec.Address.Keeps(m.retain()))
	if m.LoadBalancerID.IsUnknown() {
		m.placeModel = found.placeModel
	}
	m.Ownership = appliedOwnership(m.Ownership, found.Ownership, last.Ownership)
	m.RetainedID = attrs.KeepPlanned(m.RetainedID, found.RetainedID)
	m.RetainedIP = attrs.KeepPlanned(m.RetainedIP, found.RetainedIP)
	m.PinName = planPinName(m.Retain, position.Held.Spec.Token)
	return m
}

func (m serviceFrontendModel) planHeld(prior serviceFrontendModel) serviceFrontendModel {
	m.placeModel, m.Token = prior.placeModel, prior.Token
	m.PinName = planPinName(m.Retain, m.token())
	switch {
	case !m.Retain.IsUnknown() && m.retain() == model.RetainNone:
		m.RetainedID, m.RetainedIP = types.StringNull(), types.StringNull()
	case !m.Retain.IsUnknown() && (m.retain() == prior.retain() || !prior.RetainedID.IsNull()):
		m.RetainedID, m.RetainedIP = prior.RetainedID, prior.RetainedIP
	default:
		m.RetainedID, m.RetainedIP = types.StringUnknown(), types.StringUnknown()
	}
	return m
}

// drift says how the position differs from the state m. The position may hold nothing.
func (m serviceFrontendModel) drift(position find.Position) []refusal.Warning {
	held, retained := position.Held, publicIPID.Value(m.RetainedID)
	switch {
	case !retained.IsZero() && (held == nil || !retained.Equal(held.Spec.Address.PublicIP)):
		return []refusal.Warning{edit.RetainedAddressGone(retained)}
	case held == nil || held.Status.Frontend == nil || held.Status.Vanished:
		return nil // If something is retained, the position warns that the Service has left it.
	default:
		return held.Spec.Drift(held.View.LoadBalancer, edit.Stored{Pinned: !m.PinName.IsNull()}, held.Status)
	}
}
