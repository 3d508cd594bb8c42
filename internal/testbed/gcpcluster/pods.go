package gcpcluster

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/loop"
)

// RunPods gives each Service that has a selector a ready endpoint, until stop is called. One that asks for
// endpoint groups also gets a Pod on the first Node, since the controller looks that up.
func (c *Cluster) RunPods() (stop func()) {
	started := map[string]bool{}
	return loop.Start(c.kube, func(ctx context.Context, services []corev1.Service) error {
		var errs []error
		for _, service := range services {
			name := service.Namespace + "/" + service.Name
			if service.Annotations[GroupsAnnotation] == "" {
				errs = append(errs, c.kube.EnsureEndpoints(ctx, &service))
			} else if !started[name] {
				err := c.startPod(ctx, &service, fmt.Sprintf("10.%d.0.%d", 100+c.number, 2+len(started)))
				started[name], errs = err == nil, append(errs, err)
			}
		}
		return errors.Join(errs...)
	})
}

func (c *Cluster) startPod(ctx context.Context, service *corev1.Service, ip string) error {
	node, named := c.Node.Name(), metav1.ObjectMeta{Name: service.Name + "-pod", Labels: service.Spec.Selector}
	pods := c.kube.Client.CoreV1().Pods(service.Namespace)
	pod := &corev1.Pod{ObjectMeta: named, Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "app", Image: "app"}}}}
	if _, err := pods.Create(ctx, pod, metav1.CreateOptions{}); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, PodIP: ip, PodIPs: []corev1.PodIP{{IP: ip}}}
	if _, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{}); err != nil {
		return err
	}
	named.Labels = map[string]string{discoveryv1.LabelServiceName: service.Name}
	slice := &discoveryv1.EndpointSlice{ObjectMeta: named, AddressType: discoveryv1.AddressTypeIPv4, Endpoints: []discoveryv1.Endpoint{{
		Addresses: []string{ip}, NodeName: &node, Conditions: discoveryv1.EndpointConditions{Ready: new(true)},
		TargetRef: &corev1.ObjectReference{Kind: "Pod", Namespace: service.Namespace, Name: pod.Name},
	}}}
	for _, port := range service.Spec.Ports {
		slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &port.Name, Protocol: &port.Protocol, Port: &port.Port})
	}
	_, err := c.kube.Client.DiscoveryV1().EndpointSlices(service.Namespace).Create(ctx, slice, metav1.CreateOptions{})
	return client.IgnoreAlreadyExists(err)
}
