package dataplane

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsreach"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/loop"
)

// Services follows the Services of one cluster. Their backends are called "namespace/name", after "cluster:" if the cluster has a name.
type Services struct {
	prefix string
	latest atomic.Pointer[[]corev1.Service]
	// Stop ends the watch.
	Stop func()
}

// WatchServices starts to follow a cluster.
func WatchServices(cluster *kube.Cluster, name string) *Services {
	s := &Services{}
	if name != "" {
		s.prefix = name + ":"
	}
	s.latest.Store(&[]corev1.Service{})
	s.Stop = loop.Start(cluster, func(_ context.Context, services []corev1.Service) error {
		s.latest.Store(&services)
		return nil
	})
	return s
}

func (s *Services) where(fits func(*corev1.Service) bool) []string {
	var backends []string
	for _, service := range *s.latest.Load() {
		if fits(&service) {
			backends = append(backends, s.prefix+service.Namespace+"/"+service.Name)
		}
	}
	return backends
}

// ByStatus is the Route of a controller whose speakers announce what the status shows, as those of MetalLB and Cilium do.
func (s *Services) ByStatus(target netip.AddrPort) []string {
	return s.where(func(service *corev1.Service) bool {
		hasPort := slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == int32(target.Port()) })
		return hasPort && slices.Contains(kube.Served(service), target.Addr().String())
	})
}

// ByInterface is the Route of kube-vip, whose status may show an address that its node does not have.
func (s *Services) ByInterface(addresses func() map[string]int) Route {
	return func(target netip.AddrPort) []string {
		if _, answers := addresses()[target.Addr().String()]; !answers {
			return nil
		}
		return s.ByStatus(target)
	}
}

// OnAzure is the Route through the rules of a resource group's load balancers.
func (s *Services) OnAzure(cloud *arm.Server, group string) Route {
	return func(target netip.AddrPort) (backends []string) {
		for _, lb := range cloud.List(group, arm.LoadBalancers) {
			for _, rule := range lb.Children(arm.Rules) {
				frontendID := rule.Text("properties.frontendIPConfiguration.id")
				frontend := lb.Child(arm.Frontends, frontendID[strings.LastIndex(frontendID, "/")+1:])
				address := cmp.Or(cloud.Address(frontend.Text("properties.publicIPAddress.id")), frontend.Text("properties.privateIPAddress"))
				if address == target.Addr().String() && rule.Int("properties.frontendPort") == int(target.Port()) {
					backends = append(backends, s.where(func(service *corev1.Service) bool {
						return strings.HasPrefix(rule.Name(), azurecluster.Prefix(service))
					})...)
				}
			}
		}
		return backends
	}
}

// OnAWS is the Route through the listeners of the load balancers that have public addresses. Its backend is the first healthy target.
func OnAWS(cloud *awsapi.Server) Route {
	return func(target netip.AddrPort) []string {
		account := cloud.Account()
		for _, lb := range account.LoadBalancers {
			if !slices.Contains(slices.Collect(maps.Values(account.PublicIPs(lb.ARN))), target.Addr().String()) {
				continue
			}
			if healthy := awsreach.Healthy(account, account.ListenersOf(lb.ARN)[int(target.Port())].TargetGroupARN); len(healthy) > 0 {
				return []string{healthy[0].ID}
			}
		}
		return nil
	}
}

// OnGoogle is the Route through the forwarding rules of the cluster's Services.
func (s *Services) OnGoogle(cloud *gcpapi.Server) Route {
	return func(target netip.AddrPort) (backends []string) {
		for _, rule := range cloud.All(gcpapi.Rules) {
			if gcpapi.Forwards(rule, target) {
				backends = append(backends, s.where(func(service *corev1.Service) bool { return gcpcluster.IsRuleOf(rule, service) })...)
			}
		}
		return backends
	}
}
