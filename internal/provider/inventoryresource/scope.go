package inventoryresource

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/objectvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/awsresource"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

var (
	groupFormat        = attrs.Format[string]{Noun: "resource group name", Parse: azure.ParseGroupName, Equal: strings.EqualFold}
	azureClusterFormat = attrs.Format[string]{Noun: "cluster name", Parse: azure.ParseName, Equal: strings.EqualFold}
	awsClusterFormat   = attrs.NewFormat("cluster name", func(text string) (string, error) { return text, nil })
	vpcFormat          = attrs.NewFormat("VPC ID", aws.VPCID.Parse)
)

// scopeModel is the arguments that the three have in common.
type scopeModel struct {
	Azure  types.Object `tfsdk:"azure"`
	AWS    types.Object `tfsdk:"aws"`
	Ignore types.List   `tfsdk:"ignore"`
}

// onChange chooses a Format's plan modifiers.
type onChange func(attrs.Format[string]) []planmodifier.String

func unplanned(attrs.Format[string]) []planmodifier.String { return nil }

// azureScopeAttribute also demands exactly one scope, of `azure` and the others named.
func azureScopeAttribute(modifiers onChange, others ...string) schema.SingleNestedAttribute {
	var alternatives []path.Expression
	for _, name := range others {
		alternatives = append(alternatives, path.MatchRoot(name))
	}
	return schema.SingleNestedAttribute{
		MarkdownDescription: "The scope on Azure. Give exactly one scope.",
		Optional:            true,
		Validators:          []validator.Object{objectvalidator.ExactlyOneOf(alternatives...)},
		Attributes: map[string]schema.Attribute{
			"resource_group_name": schema.StringAttribute{
				MarkdownDescription: "The resource group of the cluster's load balancers. On AKS, that is the node resource group.",
				Required:            true, Validators: groupFormat.Required(), PlanModifiers: modifiers(groupFormat),
			},
			"cluster_name": schema.StringAttribute{
				MarkdownDescription: "Confines the scope to one of several clusters in the group. It is the controller's `--cluster-name`, " +
					"after which it names its load balancers and public IPs: on AKS always `kubernetes`, whatever the cluster is called.",
				Optional: true, Validators: azureClusterFormat.Optional(), PlanModifiers: modifiers(azureClusterFormat),
			},
		},
	}
}

func awsScopeAttribute(modifiers onChange) schema.SingleNestedAttribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: "The scope on AWS, in the provider's region. Give exactly one scope.",
		Optional:            true,
		Attributes: map[string]schema.Attribute{
			"cluster_name": schema.StringAttribute{
				MarkdownDescription: "The cluster's name, as its controllers put it in their tags.",
				Required:            true, Validators: awsClusterFormat.Required(), PlanModifiers: modifiers(awsClusterFormat),
			},
			"vpc_id": schema.StringAttribute{
				MarkdownDescription: "The VPC of the cluster's load balancers.",
				Required:            true, Validators: vpcFormat.Required(), PlanModifiers: modifiers(vpcFormat),
			},
		},
	}
}

func field(object types.Object, name string) types.String {
	value, _ := object.Attributes()[name].(types.String)
	return value
}

func (m scopeModel) awsScope() aws.Scope {
	return aws.Scope{Cluster: awsClusterFormat.Value(field(m.AWS, "cluster_name")), VPCID: vpcFormat.Value(field(m.AWS, "vpc_id"))}
}

// id names the scope.
func (m scopeModel) id(ctx context.Context) types.String {
	switch {
	case !attrs.FullyKnown(ctx, m.Azure, m.AWS):
		return types.StringUnknown()
	case m.Azure.IsNull():
		return types.StringValue(m.awsScope().VPCID + "/" + m.awsScope().Cluster)
	}
	id := groupFormat.Value(field(m.Azure, "resource_group_name")) + "/" + azureClusterFormat.Value(field(m.Azure, "cluster_name"))
	return types.StringValue(strings.TrimSuffix(id, "/"))
}

// cloud is a scope with its client.
type cloud interface {
	fmt.Stringer
	inventory(ctx context.Context, ignore ownership.IgnoreRules) (inventory.Inventory, error)
	leftovers(ctx context.Context, sweep ownership.Sweep) (ownership.Leftovers, error)
	sweep(ctx context.Context, sweep ownership.Sweep) (ownership.Leftovers, error)
	// teardown returns the read that a gate repeats.
	teardown(ignore ownership.IgnoreRules) func(context.Context) ([]ownership.Blocker, error)
}

// open returns the scope's cloud and the ignore rules in force.
func (m scopeModel) open(ctx context.Context, set *clients.Set) (cloud, ownership.IgnoreRules, error) {
	ignore, err := set.Ignore(ctx, m.Ignore)
	if err != nil {
		return nil, nil, err
	}
	if m.Azure.IsNull() {
		client, err := set.AWS(ctx)
		return awsCloud{Scope: m.awsScope(), client: client, set: set}, ignore, err
	}
	client, err := set.Azure(ctx)
	if err != nil {
		return nil, nil, err
	}
	group, err := client.Group(groupFormat.Value(field(m.Azure, "resource_group_name")))
	return azureCloud{Scope: azure.Scope{Group: group, Cluster: azureClusterFormat.Value(field(m.Azure, "cluster_name"))}, client: client}, ignore, err
}

type azureCloud struct {
	azure.Scope
	client *azure.Client
}

func (c azureCloud) inventory(ctx context.Context, ignore ownership.IgnoreRules) (inventory.Inventory, error) {
	holdings, err := c.client.Holdings(ctx, c.Scope, ownership.Sweep{Ignore: ignore})
	if azure.NotFound(err) {
		return inventory.Inventory{}, &refusal.Error{
			Summary: "No such resource group", Detail: fmt.Sprintf("The subscription has no %s.", c.Scope),
			Cure: "On AKS, the load balancers are in the node resource group.", Argument: refusal.At("azure").Attribute("resource_group_name"),
		}
	}
	if err != nil {
		return inventory.Inventory{}, err
	}
	return inventory.Azure(holdings, ignore), nil
}

// leftovers is not stopped by a missing group, which AKS deletes with its cluster.
func (c azureCloud) leftovers(ctx context.Context, sweep ownership.Sweep) (ownership.Leftovers, error) {
	holdings, err := c.client.Holdings(ctx, c.Scope, sweep)
	if azure.NotFound(err) {
		return ownership.Leftovers{Doubts: []string{fmt.Sprintf("The subscription has no %s.", c.Scope)}}, nil
	}
	if err != nil {
		return ownership.Leftovers{}, err
	}
	return holdings.Leftovers(), nil
}

func (c azureCloud) sweep(ctx context.Context, sweep ownership.Sweep) (ownership.Leftovers, error) {
	return c.client.Sweep(ctx, c.Scope, sweep)
}

func (c azureCloud) teardown(ignore ownership.IgnoreRules) func(context.Context) ([]ownership.Blocker, error) {
	return c.client.Teardown(c.Scope, ignore).Blockers
}

type awsCloud struct {
	aws.Scope
	client *aws.Client
	set    *clients.Set
}

func (c awsCloud) inventory(ctx context.Context, ignore ownership.IgnoreRules) (inventory.Inventory, error) {
	providers, err := c.set.Ignore(ctx, types.ListNull(attrs.IgnoreType))
	if err != nil {
		return inventory.Inventory{}, err
	}
	holdings, err := c.client.Holdings(ctx, c.Scope, ownership.Sweep{Ignore: ignore}, awsresource.Cluster(c.set))
	if err != nil {
		return inventory.Inventory{}, err
	}
	return inventory.AWS(holdings, ignore, providers), nil
}

func (c awsCloud) leftovers(ctx context.Context, sweep ownership.Sweep) (ownership.Leftovers, error) {
	holdings, err := c.client.Holdings(ctx, c.Scope, sweep, awsresource.Cluster(c.set))
	if err != nil {
		return ownership.Leftovers{}, err
	}
	return holdings.Leftovers(), nil
}

func (c awsCloud) sweep(ctx context.Context, sweep ownership.Sweep) (ownership.Leftovers, error) {
	return c.client.Sweep(ctx, c.Scope, sweep, awsresource.Cluster(c.set))
}

func (c awsCloud) teardown(ignore ownership.IgnoreRules) func(context.Context) ([]ownership.Blocker, error) {
	return func(ctx context.Context) ([]ownership.Blocker, error) { return c.client.Blockers(ctx, c.Scope, ignore) }
}
