// Package metallb runs MetalLB's real controller against a test cluster. There is no speaker, so
// addresses are assigned and not announced.
package metallb

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

const (
	namespace = "metallb-system"
	podName   = "controller"
)

var pools = schema.GroupVersionResource{Group: "metallb.io", Version: "v1beta1", Resource: "ipaddresspools"}

// Start runs the controller, with its log in dir, and one pool named "default" that has the given
// CIDRs and ranges. The controller listens on no port.
func Start(ctx context.Context, dir string, cluster *kube.Cluster, addresses ...string) (*process.Process, error) {
	binary, definitions, err := build(ctx)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(cluster.InstallCRDs(definitions), cluster.EnsureNamespace(ctx, namespace)); err != nil {
		return nil, err
	}
	// The controller reads its own Pod when it starts.
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: podName},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: podName, Image: "metallb"}}},
	}
	if _, err := cluster.Client.CoreV1().Pods(namespace).Create(ctx, pod, metav1.CreateOptions{}); err != nil {
		return nil, err
	}
	if err := CreatePool(ctx, cluster, "default", map[string]any{"addresses": addresses}); err != nil {
		return nil, err
	}
	return process.Start(process.Spec{
		Path: binary, Dir: dir,
		Args: []string{"--namespace=" + namespace, "--pod-name=" + podName, "--webhook-mode=disabled", "--port=0"},
		Env:  []string{"KUBECONFIG=" + cluster.Kubeconfig},
	})
}

// CreatePool creates an IPAddressPool.
func CreatePool(ctx context.Context, cluster *kube.Cluster, name string, spec map[string]any) error {
	pool := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": pools.GroupVersion().String(), "kind": "IPAddressPool", "metadata": map[string]any{"name": name}, "spec": spec,
	}}
	_, err := cluster.Dynamic.Resource(pools).Namespace(namespace).Create(ctx, pool, metav1.CreateOptions{})
	return err
}
