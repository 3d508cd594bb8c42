package sweep

import (
	"context"
	"fmt"
	"slices"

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
	return picture.LeftoversAndStrangers(), nil
}

// SignOfWrongScope finds nothing wrong with a VPC that shows no cluster at all: one on Fargate has no instance.
func (s Scope) SignOfWrongScope(ctx context.Context, _ workload.Witness) (string, error) {
	picture, err := s.readVPC(ctx)
	if err != nil {
		return "", err
	}
	var clusters []string
	for _, lb := range picture.LoadBalancers {
		clusters = append(clusters, lb.Origin().Cluster)
	}
	instances, _ := s.client.RunningInstances(ctx, s.VPCID) // The gate needs no right to read them.
	for _, instance := range instances {
		for _, tagged := range instance.Clusters() {
			clusters = append(clusters, tagged.Cluster)
		}
	}
	clusters = slices.DeleteFunc(clusters, func(name string) bool { return name == "" })
	switch {
	case slices.Contains(clusters, s.Cluster):
		return "", nil
	case len(clusters) > 0:
		return fmt.Sprintf("Nothing in %s is tagged for cluster %q, but something is tagged for cluster %q.", s.VPCID, s.Cluster, clusters[0]), nil
	case len(picture.securityGroups) == 0: // Every VPC has a default one.
		return fmt.Sprintf("The provider's account and region have no VPC %s.", s.VPCID), nil
	default:
		return "", nil
	}
}

// LivingMachine looks for a running instance that is tagged for the cluster.
func (s Scope) LivingMachine(ctx context.Context) (string, error) {
	return evidence.LivingMachine(ctx, s.client, s.ClusterInVPC)
}
