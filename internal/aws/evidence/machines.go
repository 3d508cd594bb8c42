package evidence

import (
	"context"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
)

// LivingMachine names a running instance that is tagged for the cluster, or returns nothing.
func LivingMachine(ctx context.Context, client *api.Client, cluster model.ClusterInVPC) (string, error) {
	instances, err := client.RunningInstances(ctx, cluster.VPCID)
	for _, instance := range instances {
		if slices.Contains(instance.Clusters(), cluster) {
			return "instance " + instance.ID, nil
		}
	}
	return "", err
}

// LivingMachineBehind is LivingMachine for the cluster that a load balancer was made for. A binding names
// no cluster, so its healthy targets count.
func LivingMachineBehind(ctx context.Context, client *api.Client, lb model.LoadBalancer) (string, error) {
	for _, listener := range lb.Listeners {
		if group := listener.BindingGroup(); group != "" {
			targets, err := client.Targets(ctx, group)
			if err != nil || len(targets.Healthy) > 0 {
				return fmt.Sprintf("a healthy target in target group %q", group.Name()), err
			}
		}
	}
	if lb.Origin().Cluster == "" {
		return "", nil
	}
	return LivingMachine(ctx, client, model.ClusterInVPC{Cluster: lb.Origin().Cluster, VPCID: lb.VPCID})
}
