package tf

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func (*frontendResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes := claimAttributes()
	attributes["load_balancer_id"] = attrs.RequiredString(loadBalancerID, "The ID of the load balancer. "+
		"It can come from `lbfrontend_azure_load_balancer`, `azurerm_lb` or the controller.")
	attributes["name"] = attrs.SettledString(azureName, "The frontend's name, if Terraform creates the frontend. "+
		"It defaults to the name of the public IP or prefix, or to a name made from the private address. "+
		"It is required if the provider chooses the private address. A frontend that exists is never renamed.")
	attributes["ignore"] = attrs.IgnoreAttribute()
	attributes["unmanaged"] = attrs.UnmanagedAttribute(ownership.Keep)
	attributes["unmanaged_entries"] = attrs.UnmanagedEntriesAttribute()
	attributes["claim_token"] = claimTokenAttribute()
	attributes["managed_by_aks"] = managedByAKSAttribute()
	resp.Schema = schema.Schema{
		MarkdownDescription: "A frontend of an Azure load balancer. You choose its address, and Services can use it. " +
			"If no frontend has the address, Terraform creates one. If the controller made one first, Terraform manages that one as it is.\n\n" +
			"A public IP with `retain = \"address\"` and no rules does not need the load balancer to exist. " +
			"The controller creates the load balancer for the first Service. A change of load balancer or address replaces the resource. " +
			"The plan fails if the new frontend cannot be created, or warns if another resource of this provider could free what it needs.\n\nA destroy removes the pin and the rules of this resource. " +
			"It removes the frontend only if nothing else uses it. Otherwise a warning says what uses it. A public IP is never deleted.",
		Attributes: attributes,
		Blocks:     map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, defaultTimeout)},
	}
}

func (*frontendResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"load_balancer_id": identityschema.StringAttribute{RequiredForImport: true, Description: "The load balancer's ID."},
		"address": identityschema.StringAttribute{
			RequiredForImport: true,
			Description:       "The private address, or the ID of the public IP or prefix. For an import, you can also use the public IP address itself.",
		},
	}}
}

type frontendModel struct {
	claimModel

	LoadBalancerID   types.String   `tfsdk:"load_balancer_id"`
	Name             types.String   `tfsdk:"name"`
	Ignore           types.List     `tfsdk:"ignore"`
	Unmanaged        types.String   `tfsdk:"unmanaged"`
	UnmanagedEntries types.List     `tfsdk:"unmanaged_entries"`
	Token            types.String   `tfsdk:"claim_token"`
	ManagedByAKS     types.Bool     `tfsdk:"managed_by_aks"`
	Timeouts         timeouts.Value `tfsdk:"timeouts"`

	memory memory
}

// frontendIdentity is in lower case, since an identity may never change and Azure's spelling does.
type frontendIdentity struct {
	LoadBalancerID types.String `tfsdk:"load_balancer_id"`
	Address        types.String `tfsdk:"address"`
}

func newFrontendIdentity(lb armid.ID, at model.Address) frontendIdentity {
	return frontendIdentity{LoadBalancerID: types.StringValue(lb.Key()), Address: types.StringValue(at.Key())}
}

func (m frontendModel) identity() frontendIdentity {
	return newFrontendIdentity(m.loadBalancer(), m.address())
}

func (m frontendModel) loadBalancer() armid.ID { return loadBalancerID.Value(m.LoadBalancerID) }

func (m frontendModel) token() model.Token { return model.Token(m.Token.ValueString()) }

// update declares the claim of m, under the name that the configuration gives.
func (m frontendModel) update(name types.String, ignore ownership.IgnoreRules) edit.Request {
	spec := m.claim(m.loadBalancer(), m.token())
	spec.Name = azureName.Value(name)
	return edit.Request{LoadBalancer: m.loadBalancer(), Frontends: []edit.FrontendSpec{spec}, Ignore: ignore}
}

// held is update for a resource that is in the state.
func (m frontendModel) held(ignore ownership.IgnoreRules) edit.Request {
	request := m.update(m.Name, ignore)
	request.Frontends[0].Established, request.Known = true, m.memory.known()
	m.remember(request.Known)
	return request
}

// services returns the Services that the attributes show.
func (m frontendModel) services() owners.Known {
	known := owners.Known{}
	m.remember(known)
	return known
}

// release is the request that destroys a resource that is in the state.
func (m frontendModel) release(ignore ownership.IgnoreRules) edit.Request {
	request := m.held(ignore)
	request.Frontends, request.Prior = nil, request.Frontends
	return request
}

// change is update for a resource whose state is prior.
func (m frontendModel) change(name types.String, prior frontendModel, ignore ownership.IgnoreRules) edit.Request {
	request := m.update(name, ignore)
	before := prior.held(ignore)
	request.Prior, request.Known = before.Frontends, before.Known
	request.Frontends[0].Established = request.Frontends[0].Address.Same(request.Prior[0].Address)
	request.Listed = attrs.Listed(m.Unmanaged, prior.UnmanagedEntries, ownership.FoldedKey)
	return request
}

func (m frontendModel) refreshed(o observation) frontendModel {
	m.claimModel = m.claimModel.refreshed(o, 0, m.claimModel)
	m.UnmanagedEntries = o.unmanagedEntries(m.UnmanagedEntries)
	m.ManagedByAKS = types.BoolValue(o.onAKS(0))
	return m
}

func (m frontendModel) applied(o observation, last claimModel) frontendModel {
	m.claimModel = m.claimModel.applied(o, 0, last)
	m.UnmanagedEntries = attrs.KeepPlanned(m.UnmanagedEntries, attrs.Entries(o.Unmanaged))
	m.ManagedByAKS = attrs.KeepPlanned(m.ManagedByAKS, types.BoolValue(o.onAKS(0)))
	return m
}
