package targets

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// portOf returns the Service's port that has the number or the name.
func portOf(svc workload.Service, numberOrName string) (workload.Port, bool) {
	at := slices.IndexFunc(svc.Ports, func(port workload.Port) bool {
		return port.Name == numberOrName || strconv.Itoa(int(port.Number)) == numberOrName
	})
	if at < 0 {
		return workload.Port{}, false
	}
	return svc.Ports[at], true
}

// ownTargets returns a test of whether a target leads to the Service. Two clusters can use one node port, so between clusters the instance counts too.
func ownTargets(ctx context.Context, client *cluster.Client, spec Spec, betweenClusters bool) (isOwn func(model.Target) bool, err error) {
	svc, _, err := client.Service(ctx, spec.Service(), snapshot.Fresh)
	if err != nil {
		return nil, err
	}
	port, _ := portOf(svc, spec.ServicePort)
	if model.TargetType(spec.TargetType) == model.TargetPods {
		endpoints, err := client.ReadyEndpoints(ctx, spec.Service(), snapshot.Fresh)
		pods := podTargets(endpoints, port)
		return func(target model.Target) bool { return pods[target] }, err
	}
	if !betweenClusters {
		return func(target model.Target) bool { return target.Port == port.NodePort }, nil
	}
	nodes, err := client.Nodes(ctx, snapshot.Fresh)
	return func(target model.Target) bool {
		isTarget := func(node workload.Node) bool { return strings.HasSuffix(node.ProviderID, "/"+target.ID) }
		return target.Port == port.NodePort && slices.ContainsFunc(nodes, isTarget)
	}, err
}

func podTargets(endpoints []cluster.Endpoint, port workload.Port) map[model.Target]bool {
	targets := map[model.Target]bool{}
	for _, endpoint := range endpoints {
		for _, addr := range endpoint.Addresses {
			targets[model.NewTarget(addr.String(), endpoint.Ports[port.Name])] = true
		}
	}
	return targets
}
