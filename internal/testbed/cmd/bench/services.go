package main

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/metallb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

const pool = "192.168.2.0/24"

// serve creates Services on the pool's addresses from first on. With ask, each asks for its own. It returns the addresses by name.
func (b *testbed) serve(ctx context.Context, first, count int, ask bool) (map[string]string, error) {
	addresses := map[string]string{}
	for i := first; i < first+count; i++ {
		name, annotations := fmt.Sprint("web-", i), map[string]string{}
		addresses[name] = fmt.Sprint("192.168.2.", i)
		if ask {
			annotations["metallb.io/loadBalancerIPs"] = addresses[name]
		}
		if _, err := b.cluster.CreateService(ctx, kube.LoadBalancer("bench/"+name, annotations)); err != nil {
			return nil, err
		}
	}
	for name := range addresses {
		if _, err := b.cluster.WaitServed(ctx, "bench/"+name); err != nil {
			return nil, err
		}
	}
	return addresses, nil
}

// serviceAddresses has both providers ask for the same addresses, which server-side apply lets them share.
func serviceAddresses(ctx context.Context, b *testbed) ([]comparison, error) {
	const count = 200
	theirs, own, err := rivals(ctx, tools.KubernetesProvider)
	if err != nil {
		return nil, err
	}
	controller, err := metallb.Start(ctx, b.dir, b.cluster, pool)
	if err != nil {
		return nil, err
	}
	defer controller.Kill()
	f := field{bed: b}
	var inputs map[string]string
	inputs, f.err = b.serve(ctx, 1, count, true)
	f.enter(ctx, theirs, "kubernetes", inputs)
	f.enter(ctx, own, "service_addresses", inputs)
	_, plans, err := f.compare(ctx, count)
	return []comparison{{fmt.Sprintf("Plan %d Service addresses", count), plans}}, err
}

// clusterGrowth moves Services to new addresses, first in a small cluster and then beside many others.
func clusterGrowth(ctx context.Context, b *testbed) ([]comparison, error) {
	const count, others = 40, 5000
	own, err := ours(ctx)
	if err != nil {
		return nil, err
	}
	controller, err := metallb.Start(ctx, b.dir, b.cluster, pool)
	if err != nil {
		return nil, err
	}
	defer controller.Kill()
	var costs []cost
	for i, plain := range []int{0, others} {
		f := field{bed: b}
		var inputs map[string]string
		if inputs, f.err = b.serve(ctx, 100+i*count, count, false); f.err == nil {
			f.err = b.addPlainServices(ctx, plain)
		}
		f.enter(ctx, own.as(fmt.Sprintf("beside %d other Services", plain)), "service_addresses", inputs)
		if f.err != nil {
			return nil, f.err
		}
		spent, err := apply(ctx, f.contenders...)
		if err != nil {
			return nil, err
		}
		costs = append(costs, spent...)
	}
	return []comparison{{fmt.Sprintf("Give %d Services new addresses", count), costs}}, nil
}

// addPlainServices makes headless ones, which take nothing of the cluster's range.
func (b *testbed) addPlainServices(ctx context.Context, count int) error {
	var all errgroup.Group
	all.SetLimit(8)
	for i := range count {
		service := kube.LoadBalancer(fmt.Sprint("bench/plain-", i), nil)
		service.Spec = corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Ports: service.Spec.Ports, Selector: service.Spec.Selector}
		all.Go(func() error {
			_, err := b.cluster.CreateService(ctx, service)
			return err
		})
	}
	return all.Wait()
}
