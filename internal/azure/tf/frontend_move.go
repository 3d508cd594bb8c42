package tf

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// A move between the two kinds of frontend resource keeps the token, and with it the pin. It makes no
// request, since the provider may not be configured yet. The refresh that follows fills in the rest.

const cannotMove = "Cannot move the frontend"

func (*frontendResource) MoveState(ctx context.Context) []resource.StateMover {
	return []resource.StateMover{moverFrom(ctx, &serviceFrontendResource{}, serviceFrontendModel.asFrontend)}
}

func (*serviceFrontendResource) MoveState(ctx context.Context) []resource.StateMover {
	return []resource.StateMover{moverFrom(ctx, &frontendResource{}, frontendModel.asServiceFrontend)}
}

// moverFrom goes by the type's name alone, as OpenTofu does not send the source provider's address.
func moverFrom[From, Identity any, To interface{ identity() Identity }](
	ctx context.Context, source resource.Resource, convert func(From) (To, error),
) resource.StateMover {
	var named resource.MetadataResponse
	var described resource.SchemaResponse
	source.Metadata(ctx, resource.MetadataRequest{ProviderTypeName: "lbfrontend"}, &named)
	source.Schema(ctx, resource.SchemaRequest{}, &described)
	return resource.StateMover{SourceSchema: &described.Schema, StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		if req.SourceTypeName != named.TypeName || req.SourceState == nil {
			return
		}
		var from From
		resp.Diagnostics.Append(req.SourceState.Get(ctx, &from)...)
		to, err := convert(from)
		resp.Diagnostics.Append(attrs.Errors(cannotMove, err)...)
		if resp.Diagnostics.HasError() {
			return
		}
		resp.Diagnostics.Append(resp.TargetState.Set(ctx, to)...)
		resp.Diagnostics.Append(storeUntagged(ctx, resp.TargetPrivate, loadUntagged(ctx, req.SourcePrivate))...)
		if resp.TargetIdentity != nil {
			resp.Diagnostics.Append(resp.TargetIdentity.Set(ctx, to.identity())...)
		}
	}}
}

// asFrontend is on the retained address, if there is one.
func (m serviceFrontendModel) asFrontend() (frontendModel, error) {
	at := m.lastSeen(nil).Spec.Address
	if id := publicIPID.Value(m.RetainedID); !id.IsZero() {
		at = model.Address{PublicIP: id}
	} else if ip := attrs.Address.Value(m.RetainedIP); ip.IsValid() && at.IsPrivate() {
		at.Private = ip
	}
	if m.LoadBalancerID.IsNull() || at.Identity() == "" {
		return frontendModel{}, errors.New("the state has no load balancer or no address. Remove the moved block and run terraform apply -refresh-only. " +
			"Then add the block again")
	}
	moved := frontendModel{
		claimModel: newClaimModel(at, m.retain()), LoadBalancerID: m.LoadBalancerID, Name: m.Name, Token: m.Token,
		Ignore: m.Ignore, Unmanaged: types.StringValue(string(ownership.Keep)), UnmanagedEntries: attrs.Entries(nil),
		ManagedByAKS: types.BoolValue(false), Timeouts: m.Timeouts,
	}
	moved.PinPort, moved.PinName, moved.AllowAKSWrites = m.PinPort, m.PinName, m.AllowAKSWrites
	moved.ID, moved.FrontendName = m.ID, m.Name
	if !m.Service.IsNull() {
		moved.Services = attrs.StringList([]string{attrs.Text(m.Service)})
	}
	return moved, nil
}

// asServiceFrontend has no Service yet, since the state may be older than that.
func (m frontendModel) asServiceFrontend() (serviceFrontendModel, error) {
	switch {
	case len(m.Rules.Elements()) > 0:
		return serviceFrontendModel{}, errors.New("this frontend has rules, and an lbfrontend_azure_service_frontend cannot have rules. Remove the rules and apply. " +
			"Then add the moved block")
	case attrs.Text(m.PrefixID) != "":
		return serviceFrontendModel{}, errors.New("this frontend is on a public IP prefix, and a Service cannot use a prefix. Remove the moved block")
	}
	moved := serviceFrontendModel{
		placeModel: placeModel{
			ID: m.ID, LoadBalancerID: m.LoadBalancerID, Name: m.FrontendName, IPAddress: m.IPAddress,
			PublicIPID: m.PublicIPID, SubnetID: m.SubnetID, Annotations: m.Annotations,
		},
		Group: types.StringValue(m.loadBalancer().Group.Name), Retain: m.Retain, PinPort: m.PinPort, AllowAKSWrites: m.AllowAKSWrites,
		Ignore: m.Ignore, Timeouts: m.Timeouts, Ownership: m.Ownership, PinName: m.PinName, Token: m.Token,
	}
	if m.address().Keeps(moved.retain()) {
		moved.RetainedID, moved.RetainedIP = m.PublicIPID, m.IPAddress
	}
	return moved, nil
}

// serviceOn returns the one Service on the frontend of a state that a move left. With
// none or several, or if the read fails, the configuration has to say, and an update follows.
func (c connection) serviceOn(ctx context.Context, state serviceFrontendModel) types.String {
	view, err := c.View(ctx, loadBalancerID.Value(state.LoadBalancerID), snapshot.Shared)
	if err != nil {
		return types.StringNull()
	}
	frontend := view.LoadBalancer.FrontendAt(state.lastSeen(nil).Spec.Address)
	if frontend == nil || len(view.ServiceNames(frontend)) != 1 {
		return types.StringNull()
	}
	return types.StringValue(view.ServiceNames(frontend)[0].String())
}
