package tf

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func (r *serviceFrontendResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	id := req.ID
	if id == "" && req.Identity != nil {
		var identity serviceFrontendIdentity
		resp.Diagnostics.Append(req.Identity.Get(ctx, &identity)...)
		id = identity.id()
	}
	query, err := find.ParseImportID(id)
	if err == nil && query.Workload.IsZero() {
		err = fmt.Errorf("%q does not name a Service. Use <resource group>/<namespace>/<service>, or import the frontend as an lbfrontend_azure_frontend", id)
	}
	resp.Diagnostics.Append(attrs.Errors(invalidImportID, err)...)
	conn, ok := r.connect(ctx, noIgnore, &resp.Diagnostics)
	if !ok {
		return
	}

	var state serviceFrontendModel
	found, err := conn.findImported(ctx, query)
	if err == nil {
		state, err = conn.importedServiceFrontend(ctx, query, found)
	}
	resp.Diagnostics.Append(attrs.Errors("Cannot import the Service's frontend", err)...)
	if err == nil {
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	}
}

// importedServiceFrontend is the state of a Service's frontend that no configuration describes yet.
func (c connection) importedServiceFrontend(ctx context.Context, query find.Query, found owners.Found) (serviceFrontendModel, error) {
	spec := find.ServiceTakeover(found)
	state := serviceFrontendModel{
		Group:          types.StringValue(query.Group.Name),
		Service:        attrs.NameIn(query.Workload, workload.KindService),
		Gateway:        attrs.NameIn(query.Workload, workload.KindGateway),
		Family:         attrs.StringOrNull(string(query.Family)),
		Retain:         types.StringValue(string(spec.Retain)),
		PinPort:        types.Int32Value(spec.PinPort),
		AllowAKSWrites: types.BoolValue(false),
		Ignore:         noIgnore,
		Timeouts:       attrs.NoTimeouts(ctx),
		Token:          types.StringValue(string(spec.Token)),
	}
	position := find.PositionOf(found, spec)
	current, err := c.observePosition(ctx, position)
	return state.refreshed(position, current), err
}
