// Package kubevip acts out what kube-vip and its cloud provider do to Services. It is scripted from
// a reading of their source and announces nothing.
package kubevip

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/loop"
)

const (
	addressesKey = "kube-vip.io/loadbalancerIPs"
	labelKey     = "implementation"
	labelValue   = "kube-vip"
)

// Version selects how kube-vip treats a changed request.
type Version int

const (
	// Current is 0.8.10 or later, which follows a changed request.
	Current Version = iota
	// Old is 0.7.0 to 0.8.9, which reads each Service's request once per start.
	Old
)

// Start runs kube-vip and its cloud provider for Services that have no class. To restart
// the pods, stop and start again.
func Start(client kubernetes.Interface, version Version) (stop func()) {
	announcer := announcer{client: client, version: version, active: map[types.UID]bool{}}
	return loop.Start(client, func(ctx context.Context, services []corev1.Service) error {
		var errs []error
		for i := range services {
			if service := &services[i]; loop.Serves(service) {
				err := allocate(ctx, client, service, services)
				if err == nil {
					err = announcer.announce(ctx, service)
				}
				errs = append(errs, err)
			}
		}
		return errors.Join(errs...)
	})
}

// allocate is kube-vip-cloud-provider. It checks a request against neither pools nor other Services.
func allocate(ctx context.Context, client kubernetes.Interface, service *corev1.Service, all []corev1.Service) error {
	wanted := service.DeepCopy()
	annotated := service.Annotations[addressesKey] != ""
	switch spec := service.Spec.LoadBalancerIP; {
	case annotated && (spec != "" || service.Labels[labelKey] == labelValue):
		return nil
	case annotated:
		metav1.SetMetaDataLabel(&wanted.ObjectMeta, labelKey, labelValue)
	case spec != "":
		metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, addressesKey, spec)
	default:
		address, err := lowestFree(ctx, client, service.Namespace, all)
		if err != nil {
			return err
		}
		metav1.SetMetaDataLabel(&wanted.ObjectMeta, labelKey, labelValue)
		metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, addressesKey, address)
		wanted.Spec.LoadBalancerIP = address
	}
	updated, err := client.CoreV1().Services(service.Namespace).Update(ctx, wanted, metav1.UpdateOptions{FieldManager: "kube-vip-cloud-provider"})
	if err == nil {
		*service = *updated
	}
	return err
}

// lowestFree supports pools given as one range.
func lowestFree(ctx context.Context, client kubernetes.Interface, namespace string, all []corev1.Service) (string, error) {
	config, err := client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "kubevip", metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	pool, found := config.Data["range-"+namespace]
	if !found {
		pool = config.Data["range-global"]
	}
	from, to, _ := strings.Cut(pool, "-")
	first, firstErr := netip.ParseAddr(from)
	last, lastErr := netip.ParseAddr(to)
	if err := errors.Join(firstErr, lastErr); err != nil {
		return "", err
	}
	var used []string
	for _, other := range all {
		if other.Labels[labelKey] == labelValue {
			used = append(used, strings.Split(other.Annotations[addressesKey], ",")...)
		}
	}
	for address := first; address.Compare(last) <= 0; address = address.Next() {
		if !slices.Contains(used, address.String()) {
			return address.String(), nil
		}
	}
	return "", fmt.Errorf("no address is free in %s", pool)
}

// announcer is kube-vip itself, which writes status.
type announcer struct {
	client  kubernetes.Interface
	version Version
	active  map[types.UID]bool
}

func (a announcer) announce(ctx context.Context, service *corev1.Service) error {
	if a.version == Old && a.active[service.UID] {
		return nil
	}
	// The cloud provider has always written the annotation by now, and every version puts it first.
	addresses := strings.Split(service.Annotations[addressesKey], ",")
	if !slices.Equal(addresses, loop.Status(service)) {
		services, options := a.client.CoreV1().Services(service.Namespace), metav1.UpdateOptions{FieldManager: "kube-vip"}
		metav1.SetMetaDataAnnotation(&service.ObjectMeta, "kube-vip.io/vipHost", "node-1")
		updated, err := services.Update(ctx, service, options)
		if err != nil {
			return err
		}
		loop.SetStatus(updated, addresses)
		if _, err := services.UpdateStatus(ctx, updated, options); err != nil {
			return err
		}
	}
	a.active[service.UID] = true
	return nil
}
