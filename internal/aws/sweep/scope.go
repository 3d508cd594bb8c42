package sweep

import (
	"context"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/evidence"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Scope is one cluster's share of a VPC, with the client that reaches it.
type Scope struct {
	model.ClusterInVPC
	client *api.Client
}

var _ scope.Scope = Scope{}

// New sends no request.
func New(client *api.Client, cluster model.ClusterInVPC) Scope {
	return Scope{ClusterInVPC: cluster, client: client}
}

// Leftovers reads the scope and judges it.
func (s Scope) Leftovers(ctx context.Context, witness workload.Witness, terms scope.Terms) (scope.Leftovers, error) {
	picture, err := s.Picture(ctx, witness, terms)
	if err != nil {
		return scope.Leftovers{}, err
	}
	return picture.Leftovers(), nil
}

// LivingMachine looks for a running instance that is tagged for the cluster.
func (s Scope) LivingMachine(ctx context.Context) (string, error) {
	return evidence.LivingMachine(ctx, s.client, s.ClusterInVPC)
}
