// Package loop runs the scripted bare-metal controllers.
package loop

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// retryAfter is the pause after a failed pass, such as one that lost a race for a Service.
const retryAfter = 100 * time.Millisecond

// Pass reconciles every Service of the cluster once.
type Pass func(ctx context.Context, services []corev1.Service) error

// Start runs pass now and after every change to a Service, until stop is called.
func Start(client kubernetes.Interface, pass Pass) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ctx.Err() == nil {
			if passThenWait(ctx, client, pass) != nil {
				select {
				case <-ctx.Done():
				case <-time.After(retryAfter):
				}
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}

func passThenWait(ctx context.Context, client kubernetes.Interface, pass Pass) error {
	services := client.CoreV1().Services(metav1.NamespaceAll)
	list, err := services.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	if err := pass(ctx, list.Items); err != nil {
		return err
	}
	changes, err := services.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	if err != nil {
		return err
	}
	defer changes.Stop()
	<-changes.ResultChan()
	return nil
}

// Serves reports whether a cluster's default controller looks after the Service.
func Serves(service *corev1.Service) bool {
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer && service.Spec.LoadBalancerClass == nil
}

// Status lists the addresses in a Service's status.
func Status(service *corev1.Service) []string {
	var addresses []string
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		addresses = append(addresses, ingress.IP)
	}
	return addresses
}

// SetStatus puts addresses in a Service's status, in memory.
func SetStatus(service *corev1.Service, addresses []string) {
	service.Status.LoadBalancer.Ingress = nil
	for _, address := range addresses {
		service.Status.LoadBalancer.Ingress = append(service.Status.LoadBalancer.Ingress, corev1.LoadBalancerIngress{IP: address})
	}
}
