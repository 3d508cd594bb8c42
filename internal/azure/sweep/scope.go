package sweep

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Scope is a resource group, or one cluster's share of it.
type Scope struct {
	Group armid.Group
	// Cluster is the controller's --cluster-name. Empty stands for every cluster in the group.
	Cluster string

	client *api.Client
	// watched are the public IPs that Blockers has seen on a blocking frontend. The controller deletes them last.
	watched map[string]bool
}

var _ scope.Scope = (*Scope)(nil)

// New sends no request.
func New(client *api.Client, group armid.Group, cluster string) *Scope {
	return &Scope{Group: group, Cluster: cluster, client: client, watched: map[string]bool{}}
}

func (s *Scope) String() string { return fmt.Sprintf("resource group %q", s.Group.Name) }

// among returns those of the group's load balancers that are in the scope.
func (s *Scope) among(lbs []*model.LoadBalancer) []*model.LoadBalancer {
	return slices.DeleteFunc(slices.Clone(lbs), func(lb *model.LoadBalancer) bool {
		named := strings.EqualFold(s.Cluster, lb.ClusterName())
		hasPool := lb.Part(ownership.FoldedKey(ownership.Pool, s.Cluster)) != nil
		return s.Cluster != "" && !named && !hasPool
	})
}

// Leftovers is not stopped by a missing group, which AKS deletes with its cluster.
func (s *Scope) Leftovers(ctx context.Context, witness workload.Witness, terms scope.Terms) (scope.Leftovers, error) {
	picture, err := s.Picture(ctx, witness, terms)
	if api.NotFound(err) {
		var nothing scope.Leftovers
		nothing.AddDoubt(fmt.Sprintf("The subscription has no %s.", s),
			"Check resource_group_name. If the group was deleted with its cluster, nothing is left to sweep, and you can remove the sweep.")
		return nothing, nil
	}
	if err != nil {
		return scope.Leftovers{}, err
	}
	return picture.Leftovers(), nil
}

// SignOfWrongScope finds nothing wrong with a cluster that has no load balancer yet, unless its Nodes run elsewhere.
func (s *Scope) SignOfWrongScope(ctx context.Context, witness workload.Witness) (string, error) {
	lbs, err := s.loadBalancers(ctx)
	switch {
	case api.NotFound(err):
		return fmt.Sprintf("The subscription has no %s.", s), nil
	case err != nil || len(s.among(lbs)) > 0:
		return "", err
	}
	if other := model.First(lbs, (*model.LoadBalancer).UsedByController); other != nil {
		return fmt.Sprintf("The %s has no load balancer of cluster %q, but it has one of cluster %q.", s, s.Cluster, other.ClusterName()), nil
	}
	nodes, _ := witness.Nodes(ctx, snapshot.Shared) // The gate needs no cluster.
	if len(nodes) > 0 && !slices.ContainsFunc(nodes, func(node workload.Node) bool { return owners.RunsIn(node, s.Group) }) {
		return fmt.Sprintf("The %s has no load balancer of the cluster, and none of its Nodes runs there. On AKS, use the node resource group.", s), nil
	}
	return "", nil
}

// LivingMachine looks in the pools of the scope's load balancers.
func (s *Scope) LivingMachine(ctx context.Context) (string, error) {
	lbs, err := s.loadBalancers(ctx)
	if err != nil {
		return "", api.UnlessNotFound(err)
	}
	return read.LivingMachine(ctx, s.client, s.among(lbs)...)
}
