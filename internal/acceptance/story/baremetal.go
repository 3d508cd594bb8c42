package story

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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

// KubeVIP starts the scripted kube-vip with a global range, for Services that have no class. The
// function that it returns restarts kube-vip's pods.
func (s *Story) KubeVIP(version kubevip.Version, pool string) (restart func()) {
	s.T.Helper()
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "kubevip"}, Data: map[string]string{"range-global": pool}}
	_, err := s.Cluster.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(s.T.Context(), config, metav1.CreateOptions{})
	s.Must(err)
	stop := kubevip.Start(s.Cluster.Client, version)
	s.T.Cleanup(func() { stop() })
	return func() {
		stop()
		stop = kubevip.Start(s.Cluster.Client, version)
	}
}

// Cilium starts the scripted LB IPAM with one pool, for Services that have no class.
func (s *Story) Cilium(cidrs ...string) {
	s.T.Helper()
	s.Must(s.Cluster.InstallCRDManifest([]byte(cilium.PoolDefinition)))
	var blocks []any
	for _, cidr := range cidrs {
		blocks = append(blocks, map[string]any{"cidr": cidr})
	}
	pool := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": cilium.Pools.GroupVersion().String(), "kind": "CiliumLoadBalancerIPPool",
		"metadata": map[string]any{"name": "default"}, "spec": map[string]any{"blocks": blocks},
	}}
	_, err := s.Cluster.Dynamic.Resource(cilium.Pools).Create(s.T.Context(), pool, metav1.CreateOptions{})
	s.Must(err)
	s.T.Cleanup(cilium.Start(s.Cluster.Client, s.Cluster.Dynamic))
}
