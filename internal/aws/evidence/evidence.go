package evidence

import (
	"context"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Of says whether the cluster that gave the census is the expected one. A load balancer that is named
// after a live Service's UID shows that, and so does a Node on one of that cluster's instances.
func Of(ctx context.Context, client *api.Client, witness workload.Witness, expectedCluster model.ClusterInVPC, lbs []model.LoadBalancer, census workload.Census) scope.Evidence {
	if expectedCluster.ShownBy(lbs, census) {
		return scope.Evidence{Identified: true}
	}
	nodes, err := witness.Nodes(ctx, snapshot.Fresh)
	var instances []model.Instance
	if err == nil {
		instances, err = client.Instances(ctx, model.InstanceIDs(nodes))
	}
	var tagged []model.ClusterInVPC
	for _, instance := range instances {
		tagged = append(tagged, instance.Clusters()...)
	}
	switch {
	case err != nil:
		return scope.Evidence{Against: fmt.Errorf("none of the connected cluster's Services shows that it is %s, and looking up its Nodes failed: %w", expectedCluster, err)}
	case slices.Contains(tagged, expectedCluster):
		return scope.Evidence{Identified: true}
	case len(tagged) > 0:
		return scope.Evidence{Against: fmt.Errorf("the connected cluster's Nodes are tagged for %s, which is not %s", tagged[0], expectedCluster)}
	default:
		return scope.Evidence{Against: fmt.Errorf("none of the connected cluster's Services or Nodes shows that it is %s", expectedCluster)}
	}
}

// ProveFor returns the proof for the cluster whose controller holds the load balancer.
func ProveFor(ctx context.Context, client *api.Client, witness workload.Witness, lb model.LoadBalancer, census workload.Census) scope.Proof {
	return scope.Prove(census, func() scope.Evidence {
		all, err := client.NetworkLoadBalancers(ctx, snapshot.Shared)
		if err != nil {
			return scope.Evidence{Against: err}
		}
		return Of(ctx, client, witness, model.ClusterInVPC{Cluster: lb.Origin().Cluster, VPCID: lb.VPCID}, all, census)
	})
}

// CensusFor returns what is known of the Services, and of one workload in particular. Where the
// Services cannot be listed, that one may still be read by itself.
func CensusFor(ctx context.Context, witness workload.Witness, of workload.Ref, freshness snapshot.Freshness) workload.Census {
	census := witness.Census(ctx, freshness, of.Kind)
	if census.Gap() == nil || of.Service().IsZero() {
		return census
	}
	if svc, presence, _ := witness.Service(ctx, of.Service(), freshness); presence == workload.Present {
		return workload.Incomplete(census.Gap(), svc)
	}
	return census
}
