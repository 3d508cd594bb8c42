package tf

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/findings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/sweep"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/cloud"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var (
	scopeGroup = cloud.ScopeField{
		Name: "resource_group_name", Required: true, Format: groupName,
		Description: "The resource group of the cluster's load balancers. On AKS, that is the node resource group.",
	}
	scopeCluster = cloud.ScopeField{
		Name: "cluster_name", Format: attrs.Format[string]{Noun: "cluster name", Parse: armid.ParseName, Equal: strings.EqualFold},
		Description: "Limits the scope to one cluster, if the resource group has several. " +
			"Use the controller's `--cluster-name`, which is in the names of its load balancers and public IPs. " +
			"On AKS this is always `kubernetes`, whatever the name of the cluster is.",
	}
)

func (c configured) scopeArgument() cloud.ScopeArgument {
	return cloud.ScopeArgument{
		Description: "The scope on Azure.",
		Fields:      []cloud.ScopeField{scopeGroup, scopeCluster},
		ID: func(argument types.Object) string {
			return strings.TrimSuffix(scopeGroup.Value(argument)+"/"+scopeCluster.Value(argument), "/")
		},
		Open: func(ctx context.Context, argument types.Object, _ []string) (cloud.Scope, error) {
			writer, err := c.azure.Get(ctx)
			if err != nil {
				return nil, err
			}
			group, err := writer.Group(scopeGroup.Value(argument))
			return groupScope{sweep.New(writer.Client, group, scopeCluster.Value(argument))}, err
		},
	}
}

type groupScope struct{ *sweep.Scope }

func (s groupScope) Inventory(ctx context.Context, witness workload.Witness, ignore ownership.IgnoreRules) (inventory.Inventory, error) {
	picture, err := s.Picture(ctx, witness, scope.Terms{Ignore: ignore})
	if api.NotFound(err) {
		resourceGroup := s.String()
		return inventory.Inventory{}, &refusal.Error{
			Summary: "No such resource group", Detail: fmt.Sprintf("The subscription has no %s.", resourceGroup),
			Cure: "Check the name. On AKS, the load balancers are in the node resource group.", Argument: refusal.At(cloudName).Attribute(scopeGroup.Name),
		}
	}
	if err != nil {
		return inventory.Inventory{}, err
	}
	return findings.Of(picture, ignore), nil
}
