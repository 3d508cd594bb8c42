package tf

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func (r *loadBalancerResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	identity := loadBalancerIdentity{ID: types.StringValue(req.ID)}
	if req.ID == "" && req.Identity != nil {
		resp.Diagnostics.Append(req.Identity.Get(ctx, &identity)...)
	}
	id, err := armid.LoadBalancerType.ParseID(identity.ID.ValueString())
	resp.Diagnostics.Append(attrs.Errors(invalidImportID, err)...)
	conn, ok := r.connect(ctx, noIgnore, &resp.Diagnostics)
	if !ok {
		return
	}

	var state loadBalancerModel
	view, err := conn.ReadableView(ctx, id, snapshot.Shared)
	if err == nil {
		state, err = conn.importedLoadBalancer(ctx, view)
	}
	resp.Diagnostics.Append(attrs.Errors("Cannot import the load balancer", err)...)
	if err == nil {
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, newLoadBalancerIdentity(id))...)
	}
}

// importedLoadBalancer is the state of a load balancer that no configuration describes yet.
func (c connection) importedLoadBalancer(ctx context.Context, view *owners.View) (loadBalancerModel, error) {
	declared := find.TakeoverOf(view, c.ignore)
	found, err := c.observe(ctx, view, declared)
	return newLoadBalancerModel(ctx, declared).refreshed(found), err
}

// peerState is what a move needs of the state of hashicorp/azurerm's azurerm_lb.
type peerState struct {
	ID        string            `json:"id"`
	Location  string            `json:"location"`
	SKU       string            `json:"sku"`
	Tags      map[string]string `json:"tags"`
	Frontends []struct {
		Name      string   `json:"name"`
		PublicIP  string   `json:"public_ip_address_id"`
		Prefix    string   `json:"public_ip_prefix_id"`
		Subnet    string   `json:"subnet_id"`
		PrivateIP string   `json:"private_ip_address"`
		Zones     []string `json:"zones"`
	} `json:"frontend_ip_configuration"`
}

// declaration leaves out what azurerm's refreshes picked up of the controller's and the platform's.
func (s peerState) declaration() (edit.Request, error) {
	id, err := armid.LoadBalancerType.ParseID(s.ID)
	maps.DeleteFunc(s.Tags, func(name, _ string) bool { return model.CheckDeclarable(ownership.Tag, name) != nil })
	declared := edit.Request{LoadBalancer: id, Own: &edit.LoadBalancerSpec{Location: s.Location, SKU: s.SKU, Tags: s.Tags}}
	for _, frontend := range s.Frontends {
		if model.CheckDeclarable(ownership.Frontend, frontend.Name) != nil {
			continue
		}
		declared.Frontends = append(declared.Frontends, edit.FrontendSpec{Key: frontend.Name, Retain: model.RetainNone, Address: model.Address{
			PublicIP: publicIPID.Value(types.StringValue(frontend.PublicIP)),
			Prefix:   prefixID.Value(types.StringValue(frontend.Prefix)),
			Subnet:   subnetID.Value(types.StringValue(frontend.Subnet)),
			Private:  attrs.Address.Value(types.StringValue(frontend.PrivateIP)),
			Zones:    frontend.Zones,
		}})
	}
	return declared, err
}

func (*loadBalancerResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: moveFromPeer}}
}

// moveFromPeer makes no request, since the provider may not be configured yet; the
// refresh that follows fills in the rest. It goes by the type's name alone, as
// OpenTofu does not send the source provider's address.
func moveFromPeer(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	if req.SourceTypeName != "azurerm_lb" || req.SourceRawState == nil {
		return
	}
	var source peerState
	var declared edit.Request
	err := json.Unmarshal(req.SourceRawState.JSON, &source)
	if err == nil {
		declared, err = source.declaration()
	}
	if err != nil {
		resp.Diagnostics.AddError("Cannot move the load balancer", fmt.Sprintf("The provider cannot read the state of the azurerm_lb: %v. "+
			"Use a removed block and an import block instead of the moved block.", err))
		return
	}
	resp.Diagnostics.Append(resp.TargetState.Set(ctx, newLoadBalancerModel(ctx, declared))...)
	if resp.TargetIdentity != nil {
		resp.Diagnostics.Append(resp.TargetIdentity.Set(ctx, newLoadBalancerIdentity(declared.LoadBalancer))...)
	}
}
