package tf

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

const invalidImportID = "Invalid import ID"

// noIgnore is the `ignore` of a resource that no configuration describes yet.
var noIgnore = types.ListNull(attrs.IgnoreType)

func (r *frontendResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	query, err := find.ParseImportID(req.ID)
	if req.ID == "" && req.Identity != nil {
		var identity frontendIdentity
		resp.Diagnostics.Append(req.Identity.Get(ctx, &identity)...)
		query, err = identity.query()
	}
	resp.Diagnostics.Append(attrs.Errors(invalidImportID, err)...)
	conn, ok := r.connect(ctx, noIgnore, &resp.Diagnostics)
	if !ok {
		return
	}

	var state frontendModel
	found, err := conn.findImported(ctx, query)
	if err == nil {
		state, err = conn.importedFrontend(ctx, found)
	}
	resp.Diagnostics.Append(attrs.Errors("Cannot import the frontend", err)...)
	if err == nil {
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	}
}

func (i frontendIdentity) query() (find.Query, error) {
	lb, err := armid.LoadBalancerType.ParseID(i.LoadBalancerID.ValueString())
	query := find.Query{LoadBalancer: lb, Address: model.Address{PublicIP: publicIPID.Value(i.Address), Prefix: prefixID.Value(i.Address)}}
	query.IP, _ = address.Parse(i.Address.ValueString())
	if !query.IP.IsValid() && query.Address.Key() == "" {
		err = errors.Join(err, fmt.Errorf("the address %s is neither an IP address nor the ID of a public IP or prefix", i.Address))
	}
	return query, err
}

// findImported looks for a query's resource group in the provider's subscription.
func (c connection) findImported(ctx context.Context, query find.Query) (owners.Found, error) {
	if name := query.Group.Name; name != "" {
		var err error
		if query.Group, err = c.Group(name); err != nil {
			return owners.Found{}, err
		}
	}
	return find.Frontend(ctx, c.Reader, query, snapshot.Shared)
}

// importedFrontend is the state of a frontend that no configuration describes yet.
func (c connection) importedFrontend(ctx context.Context, found owners.Found) (frontendModel, error) {
	spec := find.Takeover(found)
	state := frontendModel{
		claimModel:       newClaimModel(spec.Address, spec.Retain),
		LoadBalancerID:   types.StringValue(found.View.LoadBalancer.ID.String()),
		Name:             types.StringValue(spec.Name),
		Ignore:           noIgnore,
		Unmanaged:        types.StringValue(string(ownership.Keep)),
		UnmanagedEntries: attrs.Entries(nil),
		Token:            types.StringValue(string(spec.Token)),
		Timeouts:         attrs.NoTimeouts(ctx),
	}
	seen, err := c.observe(ctx, found.View, edit.Request{Frontends: []edit.FrontendSpec{spec}, Ignore: c.ignore})
	return state.refreshed(seen), err
}
