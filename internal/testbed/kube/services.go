package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// chartManager is the field manager of the Services made here, which play the part of a chart's.
const chartManager = "helm"

// split takes "namespace/name" apart. Every function here names a Service in that form.
func split(service string) (namespace, name string) {
	namespace, name, _ = strings.Cut(service, "/")
	return namespace, name
}

// LoadBalancer returns a Service of type LoadBalancer with the given TCP ports, or with port 80.
func LoadBalancer(service string, annotations map[string]string, ports ...int32) *corev1.Service {
	namespace, name := split(service)
	object := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: maps.Clone(annotations)},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Selector: map[string]string{"app": name}},
	}
	if len(ports) == 0 {
		ports = []int32{80}
	}
	for _, port := range ports {
		object.Spec.Ports = append(object.Spec.Ports, corev1.ServicePort{Name: fmt.Sprint("tcp-", port), Port: port})
	}
	return object
}

// Served returns the addresses or host names in a Service's status.
func Served(service *corev1.Service) []string {
	var served []string
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		served = append(served, cmp.Or(ingress.IP, ingress.Hostname))
	}
	return served
}

// EnsureNamespace creates a namespace unless it exists.
func (c *Cluster) EnsureNamespace(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	_, err := c.Client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
	return client.IgnoreAlreadyExists(err)
}

// CreateService creates a Service, and its namespace if need be, with Helm as its field manager.
func (c *Cluster) CreateService(ctx context.Context, service *corev1.Service) (*corev1.Service, error) {
	if err := c.EnsureNamespace(ctx, service.Namespace); err != nil {
		return nil, err
	}
	return c.Client.CoreV1().Services(service.Namespace).Create(ctx, service, metav1.CreateOptions{FieldManager: chartManager})
}

// Service reads a Service.
func (c *Cluster) Service(ctx context.Context, service string) (*corev1.Service, error) {
	namespace, name := split(service)
	return c.Client.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
}

// UpdateService edits a Service as Helm, starting again if someone else wrote in between.
func (c *Cluster) UpdateService(ctx context.Context, service string, edit func(*corev1.Service)) error {
	return c.editService(ctx, service, func(object *corev1.Service) error {
		edit(object)
		_, err := c.Client.CoreV1().Services(object.Namespace).Update(ctx, object, metav1.UpdateOptions{FieldManager: chartManager})
		return err
	})
}

// SetServed writes IP addresses into a Service's status, as a controller would.
func (c *Cluster) SetServed(ctx context.Context, service string, addresses ...string) error {
	return c.editService(ctx, service, func(object *corev1.Service) error {
		object.Status.LoadBalancer.Ingress = nil
		for _, address := range addresses {
			object.Status.LoadBalancer.Ingress = append(object.Status.LoadBalancer.Ingress, corev1.LoadBalancerIngress{IP: address})
		}
		_, err := c.Client.CoreV1().Services(object.Namespace).UpdateStatus(ctx, object, metav1.UpdateOptions{})
		return err
	})
}

func (c *Cluster) editService(ctx context.Context, service string, write func(*corev1.Service) error) error {
	backoff := retry.DefaultRetry
	backoff.Steps = 100
	return retry.RetryOnConflict(backoff, func() error {
		object, err := c.Service(ctx, service)
		if err != nil {
			return err
		}
		return write(object)
	})
}

// DeleteService asks for a Service's deletion, and does not wait for its finalizers.
func (c *Cluster) DeleteService(ctx context.Context, service string) error {
	namespace, name := split(service)
	return c.Client.CoreV1().Services(namespace).Delete(ctx, name, metav1.DeleteOptions{})
}

// StripFinalizers removes a Service's finalizers, as an impatient operator would.
func (c *Cluster) StripFinalizers(ctx context.Context, service string) error {
	return c.UpdateService(ctx, service, func(object *corev1.Service) { object.Finalizers = nil })
}

// WaitServed waits until a Service's status shows exactly the wanted addresses, in any order, or any at all
// if none is given. It returns what the status shows.
func (c *Cluster) WaitServed(ctx context.Context, service string, want ...string) ([]string, error) {
	var served []string
	err := Eventually(ctx, fmt.Sprintf("%s to be served %v", service, want), func(ctx context.Context) error {
		object, err := c.Service(ctx, service)
		if err != nil {
			return err
		}
		served = Served(object)
		isWanted := len(want) == 0 || slices.Equal(slices.Sorted(slices.Values(served)), slices.Sorted(slices.Values(want)))
		if len(served) == 0 || !isWanted {
			return fmt.Errorf("its status shows %v", served)
		}
		return nil
	})
	return served, c.withWarnings(ctx, service, err)
}

// WaitGone waits until a Service no longer exists.
func (c *Cluster) WaitGone(ctx context.Context, service string) error {
	err := Eventually(ctx, service+" to be gone", func(ctx context.Context) error {
		object, err := c.Service(ctx, service)
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err != nil {
			return err
		}
		return fmt.Errorf("it has the finalizers %v", object.Finalizers)
	})
	return c.withWarnings(ctx, service, err)
}

// Events returns the events about Services of that name.
func (c *Cluster) Events(ctx context.Context, service string) ([]corev1.Event, error) {
	namespace, name := split(service)
	selector := "involvedObject.kind=Service,involvedObject.name=" + name
	events, err := c.Client.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: selector})
	if err != nil {
		return nil, err
	}
	return events.Items, nil
}

// withWarnings adds to a failed wait what the controller had to say.
func (c *Cluster) withWarnings(ctx context.Context, service string, err error) error {
	if err == nil {
		return nil
	}
	events, _ := c.Events(ctx, service)
	for _, event := range events {
		if event.Type == corev1.EventTypeWarning {
			err = errors.Join(err, fmt.Errorf("%s: %s", event.Reason, event.Message))
		}
	}
	return err
}

// Node returns a ready Node.
func Node(name, internalIP, providerID string, labels map[string]string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{ProviderID: providerID},
		Status: corev1.NodeStatus{
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: internalIP}},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

// CreateNode creates a Node with the status it is given.
func (c *Cluster) CreateNode(ctx context.Context, node *corev1.Node) error {
	_, err := c.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
	return err
}
