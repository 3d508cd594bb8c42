package inventoryresource

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

var _ datasource.DataSourceWithConfigure = (*inventoryDataSource)(nil)

var (
	controllerFormat = attrs.Format[dialect.Dialect]{Noun: "controller", Parse: dialect.Parse}
	namespaceFormat  = attrs.NewFormat("namespace", func(text string) (string, error) {
		if _, err := service.ParseName(text + "/name"); err != nil {
			return "", fmt.Errorf("%q is not a namespace: use 1 to 63 lower-case letters, digits and inner hyphens", text)
		}
		return text, nil
	})
)

type inventoryDataSource struct {
	clients *clients.Set
}

type inventoryModel struct {
	scopeModel
	Kubernetes types.Object `tfsdk:"kubernetes"`

	Frontends    types.List   `tfsdk:"frontends"`
	Findings     types.List   `tfsdk:"findings"`
	Complete     types.Bool   `tfsdk:"complete"`
	Summary      types.String `tfsdk:"summary"`
	Diagram      types.String `tfsdk:"diagram"`
	ImportBlocks types.String `tfsdk:"import_blocks"`
}

func (*inventoryDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_inventory"
}

func (d *inventoryDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.clients = clients.From(req.ProviderData)
}

func (d *inventoryDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model inventoryModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	taken, err := d.take(ctx, model)
	if errors.Is(err, clients.ErrUnknown) {
		err = fmt.Errorf("%w; add depends_on, so that the inventory is read during the apply", err)
	}
	if resp.Diagnostics.Append(attrs.Errors("Cannot take the inventory", err)...); err != nil {
		return
	}
	if len(taken.Doubts) > 0 {
		resp.Diagnostics.AddWarning("The inventory may lack findings", plainParagraphs(taken.Doubts))
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model.showing(taken))...)
}

func (d *inventoryDataSource) take(ctx context.Context, model inventoryModel) (inventory.Inventory, error) {
	if !model.Kubernetes.IsNull() {
		return d.takeKubernetes(ctx, model)
	}
	scope, ignore, err := model.open(ctx, d.clients)
	if err != nil {
		return inventory.Inventory{}, err
	}
	first, err := scope.inventory(ctx, ignore)
	if err != nil || !first.Has(inventory.DeadAddress) {
		return first, err
	}
	second, err := scope.inventory(ctx, ignore)
	return second.Confirming(first), err
}

func (d *inventoryDataSource) takeKubernetes(ctx context.Context, model inventoryModel) (inventory.Inventory, error) {
	ignore, errIgnore := d.clients.Ignore(ctx, model.Ignore)
	client, err := d.clients.Cluster(ctx)
	if err = cmp.Or(err, errIgnore); err != nil {
		return inventory.Inventory{}, err
	}
	namespace := namespaceFormat.Value(field(model.Kubernetes, "namespace"))
	gap := client.FreshCensus(ctx).Gap()
	if gap != nil && (namespace == "" || !cluster.Forbidden(gap)) {
		return inventory.Inventory{}, gap
	}
	visible, err := client.Visible(ctx, namespace, snapshot.Shared)
	if err != nil || visible == nil {
		return inventory.Inventory{}, cmp.Or(err, gap)
	}
	given := controllerFormat.Value(field(model.Kubernetes, "controller"))
	tenants := make([]inventory.Tenant, len(visible))
	for i, live := range visible {
		tenants[i] = inventory.Tenant{Live: live, Dialect: given}
		if given == nil && live.Type == service.LoadBalancer {
			tenants[i].Dialect, _ = dialect.Detect(ctx, client, live) // A Service with no sign of a controller is listed all the same.
		}
	}
	taken := inventory.Kubernetes(tenants, namespace, ignore)
	if gap != nil {
		taken.Doubts = []string{fmt.Sprintf("Conflicts with Services outside namespace %q cannot be seen: %v.", namespace, gap)}
	}
	return taken, nil
}

func (m inventoryModel) showing(taken inventory.Inventory) inventoryModel {
	m.Frontends = objects(frontendsAttribute(), taken.Frontends, func(f inventory.Frontend) map[string]attr.Value {
		return map[string]attr.Value{
			"name":          types.StringValue(f.Name),
			"id":            types.StringValue(f.ID),
			"load_balancer": attrs.StringOrNull(f.LoadBalancer),
			"address":       attrs.StringOrNull(f.Address()),
			"addresses":     attrs.StringList(address.Strings(f.Addresses)),
			"hostname":      attrs.StringOrNull(f.Hostname),
			"owner":         types.StringValue(string(f.Owner)),
			"reason":        types.StringValue(f.Reason),
			"services":      attrs.StringList(service.Strings(f.Services)),
			"orphaned":      types.BoolValue(f.Orphaned),
			"resource_type": attrs.StringOrNull(f.Import.ResourceType),
			"import_id":     attrs.StringOrNull(f.Import.ID),
		}
	})
	m.Findings = objects(findingsAttribute(), taken.Findings, func(f inventory.Finding) map[string]attr.Value {
		return map[string]attr.Value{
			"code":    types.StringValue(string(f.Code)),
			"subject": types.StringValue(inventory.Plain(f.Subject)),
			"cause":   types.StringValue(inventory.Plain(f.Cause)),
			"cure":    types.StringValue(inventory.Plain(f.Cure)),
		}
	})
	m.Complete = types.BoolValue(len(taken.Doubts) == 0)
	m.Summary = types.StringValue(taken.Summary())
	m.Diagram = types.StringValue(taken.Diagram())
	m.ImportBlocks = types.StringValue(taken.ImportBlocks())
	return m
}
