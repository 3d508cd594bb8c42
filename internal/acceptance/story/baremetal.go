package story

import (
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/metallb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/cilium"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/kubevip"
)

// MetalLB starts MetalLB's real controller with one pool, for Services that have no class.
func (s *Story) MetalLB(pool ...string) *process.Process {
	s.T.Helper()
	controller, err := metallb.Start(s.T.Context(), s.T.TempDir(), s.Cluster, pool...)
	s.Must(err)
	s.Supervise(controller)
	return controller
}

// KubeVIP starts the scripted kube-vip with a global range, for Services that have no class. Each
// Service that has a selector gets an endpoint.
func (s *Story) KubeVIP(version kubevip.Version, pool string) *kubevip.Pods {
	s.T.Helper()
	pods, err := kubevip.Install(s.T.Context(), s.Cluster, version, pool)
	s.T.Cleanup(pods.Stop)
	s.Must(err)
	return pods
}

// Cilium starts the scripted LB IPAM with one pool named "default", for Services that have no class.
func (s *Story) Cilium(cidrs ...string) {
	s.T.Helper()
	stop, err := cilium.Install(s.T.Context(), s.Cluster, cidrs...)
	s.T.Cleanup(stop)
	s.Must(err)
}
