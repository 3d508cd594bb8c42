package tf

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/findings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/sweep"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/cloud"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var (
	scopeCluster = cloud.ScopeField{
		Name: "cluster_name", Required: true, Format: attrs.NewFormat("cluster name", func(text string) (string, error) { return text, nil }),
		Description: "The cluster's name, as it is in its controllers' tags.",
	}
	scopeVPC = cloud.ScopeField{
		Name: "vpc_id", Required: true, Format: attrs.NewFormat("VPC ID", model.VPCID.Parse),
		Description: "The VPC of the cluster's load balancers.",
	}
)

func (c configured) scopeArgument() cloud.ScopeArgument {
	return cloud.ScopeArgument{
		Description: "The scope on AWS, in the provider's region.",
		Fields:      []cloud.ScopeField{scopeCluster, scopeVPC},
		ID: func(argument types.Object) string {
			return scopeVPC.Value(argument) + "/" + scopeCluster.Value(argument)
		},
		Open: func(ctx context.Context, argument types.Object, _ []string) (cloud.Scope, error) {
			client, err := c.connect(ctx)
			cluster := model.ClusterInVPC{Cluster: scopeCluster.Value(argument), VPCID: scopeVPC.Value(argument)}
			return vpcScope{Scope: sweep.New(client, cluster), configured: c}, err
		},
	}
}

type vpcScope struct {
	sweep.Scope
	configured configured
}

func (s vpcScope) Inventory(ctx context.Context, witness workload.Witness, ignore ownership.IgnoreRules) (inventory.Inventory, error) {
	providers, err := s.configured.importIgnore(ctx)
	if err != nil {
		return inventory.Inventory{}, err
	}
	picture, err := s.Picture(ctx, witness, scope.Terms{Ignore: ignore})
	if err != nil {
		return inventory.Inventory{}, err
	}
	return findings.Of(picture, ignore, providers), nil
}
