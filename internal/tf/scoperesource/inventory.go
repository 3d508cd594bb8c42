package scoperesource

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/findings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var _ datasource.DataSource = (*inventoryDataSource)(nil)

var (
	namespaceFormat = attrs.NewFormat("namespace", func(text string) (string, error) {
		if _, err := workload.ParseName(text + "/name"); err != nil {
			return "", fmt.Errorf("%q is not a namespace. Use 1 to 63 lower-case letters, digits and hyphens. Do not start or end with a hyphen", text)
		}
		return text, nil
	})
)

type inventoryDataSource struct {
	scopes
	dialects dialect.Set
}

func (d *inventoryDataSource) controllerFormat() attrs.Format[dialect.Dialect] {
	return attrs.Format[dialect.Dialect]{Noun: "controller", Parse: d.dialects.Parse}
}

type inventoryModel struct {
	scopeModel
	Kubernetes types.Object
	ManagedIDs types.List
}

func (*inventoryDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_inventory"
}

func (d *inventoryDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	model := inventoryModel{
		scopeModel: d.read(ctx, req.Config, &resp.Diagnostics),
		Kubernetes: get[types.Object](ctx, req.Config, "kubernetes", &resp.Diagnostics),
		ManagedIDs: get[types.List](ctx, req.Config, "managed_ids", &resp.Diagnostics),
	}
	if resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	taken, err := d.take(ctx, model)
	providers, errIgnore := d.clients.ProviderIgnore(ctx)
	err = cmp.Or(err, errIgnore)
	if errors.Is(err, clients.ErrUnknown) {
		err = fmt.Errorf("%w. Add depends_on to the inventory, so that Terraform reads it during the apply", err)
	}
	resp.Diagnostics.Append(attrs.Errors("Cannot read the inventory", err)...)
	if err != nil {
		return
	}
	resp.Diagnostics.Append(mergedWarnings(taken.Doubts)...)
	taken = taken.InCluster(model.clusterName()).Managing(attrs.Texts(model.ManagedIDs))
	resp.State.Raw = req.Config.Raw
	resp.Diagnostics.Append(set(ctx, &resp.State, encodeInventory(taken, providers))...)
}

func (d *inventoryDataSource) take(ctx context.Context, model inventoryModel) (inventory.Inventory, error) {
	if err := d.checkCluster(ctx, model.scopeModel); err != nil {
		return inventory.Inventory{}, err
	}
	if !model.Kubernetes.IsNull() {
		return d.takeKubernetes(ctx, model)
	}
	opened, ignore, err := d.open(ctx, model.scopeModel)
	if err != nil {
		return inventory.Inventory{}, err
	}
	witness := d.witness(ctx, model.scopeModel)
	first, err := opened.Inventory(ctx, witness, ignore)
	if err != nil || !first.Has(inventory.DeadAddress) {
		return first, err
	}
	second, err := opened.Inventory(ctx, witness, ignore)
	return second.ConfirmedBy(first), err
}

func (d *inventoryDataSource) takeKubernetes(ctx context.Context, model inventoryModel) (inventory.Inventory, error) {
	ignore, errIgnore := d.clients.Ignore(ctx, model.ignore)
	client, err := d.clients.ClusterNamed(ctx, model.clusterName())
	if err := cmp.Or(err, errIgnore); err != nil {
		return inventory.Inventory{}, err
	}
	namespace := namespaceFormat.Value(attrs.Field(model.Kubernetes, "namespace"))
	gap := client.Census(ctx, snapshot.Fresh).Gap()
	if gap != nil && (namespace == "" || !apiserver.Forbidden(gap)) {
		return inventory.Inventory{}, gap
	}
	visible, err := client.Visible(ctx, namespace, snapshot.Shared)
	if err != nil || visible == nil {
		return inventory.Inventory{}, cmp.Or(err, gap)
	}
	given := d.controllerFormat().Value(attrs.Field(model.Kubernetes, "controller"))
	assigner := assignment.Assigner{Cluster: client, Dialects: d.dialects, Notes: &dialect.Notes{}}
	services, doubts := findings.Survey(ctx, assigner, visible, namespace, given)
	taken := findings.Of(services, namespace, ignore)
	taken.Doubts = doubts
	if gap != nil {
		taken.AddDoubt(fmt.Sprintf("The provider could not check for conflicts with Services outside namespace %q: %v.", namespace, gap),
			"To see such conflicts, allow the provider to list Services in all namespaces.")
	}
	return taken, nil
}

func encodeInventory(taken inventory.Inventory, providers ownership.IgnoreRules) map[string]attr.Value {
	frontends := objects(frontendsAttribute(), taken.Frontends, func(f inventory.Frontend) map[string]attr.Value {
		return map[string]attr.Value{
			"name":          types.StringValue(f.Name),
			"id":            types.StringValue(f.ID),
			"load_balancer": attrs.StringOrNull(f.LoadBalancer),
			"address":       attrs.StringOrNull(f.Address()),
			"addresses":     attrs.StringList(address.Strings(f.Addresses)),
			"hostname":      attrs.StringOrNull(f.Hostname),
			"owner":         types.StringValue(string(f.Owner)),
			"reason":        types.StringValue(f.Reason),
			"services":      attrs.StringList(workload.Strings(f.Services)),
			"workloads":     attrs.StringList(f.Workloads()),
			"orphaned":      types.BoolValue(f.Orphaned),
			"resource_type": attrs.StringOrNull(f.Import.ResourceType),
			"import_id":     attrs.StringOrNull(f.Import.ID),
		}
	})
	findings := objects(findingsAttribute(), taken.Findings, func(f inventory.Finding) map[string]attr.Value {
		return map[string]attr.Value{
			"code":    types.StringValue(string(f.Code)),
			"subject": types.StringValue(refusal.Plain(f.Subject)),
			"cause":   types.StringValue(refusal.Plain(f.Cause)),
			"cure":    types.StringValue(refusal.Plain(f.Cure)),
		}
	})
	return map[string]attr.Value{
		"frontends":       frontends,
		"findings":        findings,
		"complete":        types.BoolValue(len(taken.Doubts) == 0),
		"summary":         types.StringValue(taken.Summary()),
		"diagram":         types.StringValue(taken.Diagram()),
		"import_blocks":   types.StringValue(taken.ImportBlocks()),
		"reimport_blocks": types.StringValue(taken.ReimportBlocks(providers)),
	}
}
