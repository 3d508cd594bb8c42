package tf

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	resourceschema "github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var _ datasource.DataSourceWithValidateConfig = (*frontendDataSource)(nil)

type frontendDataSource struct {
	configured
}

type frontendDataModel struct {
	queryModel
	foundModel
}

func (*frontendDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_gcp_service_frontend"
}

func (*frontendDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	attributes := map[string]schema.Attribute{}
	for _, part := range []map[string]resourceschema.Attribute{queryAttributes(), foundAttributes()} {
		for name, attribute := range part {
			attributes[name] = attribute
		}
	}
	attributes["forwarding_rule"] = attrs.ComputedString("The ID of the Service's forwarding rule.")
	attributes["ip_address"] = attrs.ComputedString("The Service's address.")
	attributes["retained_address_id"] = attrs.ComputedString("The ID of the reserved address, whoever reserved it. It is null if the address goes with the Service.")
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads the frontend of a Service on Google Cloud. It waits for a Service that exists and has no frontend yet. It retains nothing.",
		Attributes:          attributes,
	}
}

func (*frontendDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config frontendDataModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(config.workloads().CheckOne(path.Empty())...)
	}
}

func (d *frontendDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var config frontendDataModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	conn, ok := d.connect(ctx, config.Cluster, noIgnore, &resp.Diagnostics)
	if !ok {
		return
	}
	q, err := conn.queryOf(ctx, config.queryModel)
	var p frontend.Position
	if err == nil {
		p, err = conn.finder().Find(ctx, q, snapshot.Fresh)
	}
	if resp.Diagnostics.Append(attrs.Errors("Cannot find the Service's frontend", err)...); err != nil {
		return
	}
	if config.Project.IsNull() {
		config.Project = types.StringValue(q.Region.Project)
	}
	if config.Region.IsNull() {
		config.Region = types.StringValue(q.Region.Name)
	}
	config.foundModel = config.seeing(p, p.Reserved(), conn.ignore)
	config.ID, config.Ownership = config.id(q), ownershipOf(p.Rule, p.Reserved(), false, conn.ignore)
	resp.Diagnostics.Append(resp.State.Set(ctx, config)...)
}
