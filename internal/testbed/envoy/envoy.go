// Package envoy runs the real Envoy Gateway, in its default mode, against a test cluster. It makes a Service and a
// Deployment for each Gateway, and listens on no port. No proxy runs, so no Gateway becomes Programmed.
package envoy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

const (
	// Class is the GatewayClass that the controller serves.
	Class = "envoy"
	// Namespace is the controller's, and holds the Services of all its Gateways.
	Namespace = "envoy-gateway-system"

	controllerName = "gateway.envoyproxy.io/gatewayclass-controller"
)

var classes = schema.GroupVersionResource{Group: "gateway.networking.k8s.io", Version: "v1", Resource: "gatewayclasses"}

// Start installs the controller, with its log in dir, and waits until it has accepted [Class]. Its Services have a
// selector and no endpoint, until [kube.Cluster.SetPodsRunning] gives them one.
func Start(ctx context.Context, dir string, cluster *kube.Cluster) (*process.Process, error) {
	binary, err := Build(ctx)
	if err != nil {
		return nil, err
	}
	err = errors.Join(InstallGatewayAPI(ctx, cluster), installOwnDefinitions(ctx, cluster), cluster.EnsureNamespace(ctx, Namespace))
	if err != nil {
		return nil, err
	}
	if err := cluster.CreateGatewayClass(ctx, Class, controllerName); err != nil {
		return nil, err
	}
	controller, err := process.Start(process.Spec{
		Path: binary, Dir: dir,
		Env: []string{"KUBECONFIG=" + cluster.Kubeconfig, "ENVOY_GATEWAY_NAMESPACE=" + Namespace},
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, kube.Patience)
	defer cancel()
	if err := controller.WaitUntil(ctx, func() bool { return classIsAccepted(ctx, cluster) }); err != nil {
		controller.Kill()
		return nil, fmt.Errorf("waiting for GatewayClass %s to be accepted: %w", Class, err)
	}
	return controller, nil
}

func classIsAccepted(ctx context.Context, cluster *kube.Cluster) bool {
	class, err := cluster.Dynamic.Resource(classes).Get(ctx, Class, metav1.GetOptions{})
	if err != nil {
		return false
	}
	conditions, _, _ := unstructured.NestedSlice(class.Object, "status", "conditions")
	return slices.ContainsFunc(conditions, func(entry any) bool {
		condition, _ := entry.(map[string]any)
		return condition["type"] == "Accepted" && condition["status"] == "True"
	})
}
