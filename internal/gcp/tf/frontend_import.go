package tf

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const invalidImportID = "Invalid import ID"

// importID returns the ID that means the same as an identity, valid or not.
func importID(cluster, project, region types.String, workloadID, detail string) string {
	id := strings.TrimSuffix(attrs.Text(region)+"/"+workloadID+"/"+detail, "/")
	if attrs.Text(project) != "" {
		id = "projects/" + attrs.Text(project) + "/regions/" + id
	}
	return strings.TrimPrefix(attrs.Text(cluster)+":"+id, ":")
}

func (r *frontendResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	const form = "<region>/<namespace>/<service>"
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	id := req.ID
	if id == "" && req.Identity != nil {
		var identity queryModel
		resp.Diagnostics.Append(req.Identity.Get(ctx, &identity)...)
		id = importID(identity.Cluster, identity.Project, identity.Region, identity.workloads().ID(), attrs.Text(identity.Family))
	}
	locator, err := model.ParseLocator(id, form)
	q := frontend.Query{Region: locator.Region, Workload: locator.Workload, Family: attrs.Family.Value(types.StringValue(locator.Detail))}
	if err == nil && locator.Detail != "" && q.Family == "" {
		err = fmt.Errorf("%q ends with a port, and so is the ID of an lbfrontend_gcp_endpoint_groups. Use %s", id, form)
	}
	resp.Diagnostics.Append(attrs.Errors(invalidImportID, err)...)
	conn, ok := r.connect(ctx, types.StringValue(string(locator.Cluster)), noIgnore, &resp.Diagnostics)
	if !ok {
		return
	}
	var p frontend.Position
	if q.Region, err = conn.finder().Region(ctx, q.Region); err == nil {
		p, err = conn.finder().Find(ctx, q, snapshot.Shared)
	}
	if resp.Diagnostics.Append(attrs.Errors("Cannot import the Service's frontend", err)...); err != nil {
		return
	}
	state := conn.imported(ctx, q, locator.Cluster, p)
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.queryModel)...)
}

// imported is the state of a frontend that no configuration describes yet.
func (c connection) imported(ctx context.Context, q frontend.Query, cluster workload.ClusterName, p frontend.Position) frontendModel {
	retained := p.Reserved()
	retain, name := frontend.AsImported(retained)
	if retain == frontend.RetainNone {
		retained = nil
	}
	state := frontendModel{
		queryModel: newQueryModel(q, cluster), foundModel: foundModel{}.seeing(p, retained, c.ignore),
		Retain: types.StringValue(string(retain)), AddressName: attrs.StringOrNull(name), ReleaseOnDestroy: types.BoolValue(false),
		Ignore: noIgnore, Timeouts: attrs.NoTimeouts(ctx),
	}
	state.ID = state.id(q)
	return state
}

var _ list.ListResource = (*frontendResource)(nil)

func (*frontendResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lists the cluster's Services that have a forwarding rule, for import. A dual-stack Service gives two results. " +
			"It leaves out GKE's own Services, and the frontends that an ignore rule of the provider matches. " +
			"Without a cluster connection, it lists each Service whose name is on only one frontend of the region.",
		Attributes: map[string]schema.Attribute{
			"project": schema.StringAttribute{MarkdownDescription: "The cluster's project. Defaults to the provider's.", Optional: true, Validators: projectFormat.Optional()},
			"region":  schema.StringAttribute{MarkdownDescription: "The cluster's region. Defaults to the provider's.", Optional: true, Validators: regionFormat.Optional()},
			"cluster": schema.StringAttribute{MarkdownDescription: "A key of the provider's `clusters`.", Optional: true, Validators: attrs.ClusterName.Optional()},
		},
	}
}

func (r *frontendResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	reading, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var filter struct {
		Project types.String `tfsdk:"project"`
		Region  types.String `tfsdk:"region"`
		Cluster types.String `tfsdk:"cluster"`
	}
	diags := req.Config.Get(ctx, &filter)
	var results []attrs.Listing[queryModel, frontendModel]
	if conn, ok := r.connect(reading, filter.Cluster, noIgnore, &diags); ok {
		var all []frontend.Served
		q, err := conn.queryOf(reading, queryModel{Project: filter.Project, Region: filter.Region})
		if err == nil {
			all, err = conn.finder().List(reading, q.Region, conn.ignore)
		}
		diags.Append(attrs.Errors("Cannot list the frontends", err)...)
		for _, served := range all {
			state := conn.imported(ctx, served.Query, attrs.ClusterName.Value(filter.Cluster), served.Position)
			results = append(results, attrs.Listing[queryModel, frontendModel]{
				Name: fmt.Sprintf("%s (%s)", served.Query.Workload.Name, served.Position.Rule.IP), Identity: state.queryModel,
				State: func(context.Context) (frontendModel, error) { return state, nil },
			})
		}
	}
	stream.Results = attrs.ListResults(ctx, req, diags, results)
}
