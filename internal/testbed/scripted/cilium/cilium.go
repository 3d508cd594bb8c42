// Package cilium acts out what Cilium's LB IPAM does to Services and pools. It is scripted from a
// reading of its source, for pools whose blocks are CIDRs.
package cilium

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/loop"
)

const satisfied = "satisfied"

// Start runs LB IPAM for Services that have no class.
func Start(cluster *kube.Cluster) (stop func()) {
	return loop.Start(cluster, func(ctx context.Context, services []corev1.Service) error {
		blocks, err := settlePools(ctx, cluster.Dynamic)
		if err != nil {
			return err
		}
		var errs []error
		for i := range services {
			if service := &services[i]; loop.Serves(service) && (allocator{blocks, services}).converge(service) {
				_, err := cluster.Client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{FieldManager: "cilium-operator-lb-ipam"})
				errs = append(errs, err)
			}
		}
		return errors.Join(errs...)
	}, Pools)
}

type allocator struct {
	blocks   []netip.Prefix
	services []corev1.Service
}

// converge updates the Service's status in memory and reports whether it changed. An address that
// is no longer requested is released even if the requested one is not to be had.
func (a allocator) converge(service *corev1.Service) bool {
	before := loop.Status(service)
	addresses, reason := before, satisfied
	if requested := requestOf(service); len(requested) > 0 {
		addresses = nil
		for _, address := range requested {
			if obstacle := a.obstacle(service, address); obstacle != "" {
				reason = obstacle
			} else {
				addresses = append(addresses, address.String())
			}
		}
	} else if len(before) == 0 {
		addresses, reason = a.firstFree(service)
	}
	condition := metav1.Condition{Type: "cilium.io/IPAMRequestSatisfied", Status: metav1.ConditionTrue, Reason: reason}
	if reason != satisfied {
		condition.Status = metav1.ConditionFalse
	}
	loop.SetStatus(service, addresses)
	return meta.SetStatusCondition(&service.Status.Conditions, condition) || !slices.Equal(before, addresses)
}

// requestOf adds spec.loadBalancerIP and the annotation together.
func requestOf(service *corev1.Service) []netip.Addr {
	annotation := cmp.Or(service.Annotations["lbipam.cilium.io/ips"], service.Annotations["io.cilium/lb-ipam-ips"])
	var requested []netip.Addr
	for text := range strings.SplitSeq(service.Spec.LoadBalancerIP+","+annotation, ",") {
		if address, err := netip.ParseAddr(strings.TrimSpace(text)); err == nil && !slices.Contains(requested, address) {
			requested = append(requested, address)
		}
	}
	return requested
}

func (a allocator) firstFree(service *corev1.Service) (addresses []string, reason string) {
	for _, block := range a.blocks {
		for address := block.Addr(); address.Is4() && block.Contains(address); address = address.Next() {
			if a.obstacle(service, address) == "" {
				return []string{address.String()}, satisfied
			}
		}
	}
	return nil, "out_of_ips"
}

// obstacle is the reason, as the condition gives it, for which the Service cannot have an address.
func (a allocator) obstacle(service *corev1.Service, address netip.Addr) string {
	if !slices.ContainsFunc(a.blocks, func(block netip.Prefix) bool { return block.Contains(address) }) {
		return "no_pool"
	}
	if slices.Contains(loop.Status(service), address.String()) {
		return ""
	}
	for i := range a.services {
		switch holder := &a.services[i]; {
		case !slices.Contains(loop.Status(holder), address.String()):
		case service.Annotations["lbipam.cilium.io/sharing-key"] == "":
			return "already_allocated"
		case !compatible(service, holder):
			return "already_allocated_incompatible_service"
		}
	}
	return ""
}

func compatible(a, b *corev1.Service) bool {
	admits := func(from, to *corev1.Service) bool {
		namespaces := strings.Split(from.Annotations["lbipam.cilium.io/sharing-cross-namespace"], ",")
		return from.Namespace == to.Namespace || slices.Contains(namespaces, "*") || slices.Contains(namespaces, to.Namespace)
	}
	const key = "lbipam.cilium.io/sharing-key"
	return a.Annotations[key] == b.Annotations[key] && admits(a, b) && admits(b, a) && !loop.SharePort(a, b) && sameBackends(a, b)
}

// sameBackends is false for Local Services with no selector, whose pods Cilium cannot compare.
func sameBackends(a, b *corev1.Service) bool {
	if a.Spec.ExternalTrafficPolicy != b.Spec.ExternalTrafficPolicy {
		return false
	}
	local := a.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
	return !local || len(a.Spec.Selector) > 0 && maps.Equal(a.Spec.Selector, b.Spec.Selector)
}

// Install is Start with the pools' definition and one pool named "default". Call stop even if there is an error.
func Install(ctx context.Context, cluster *kube.Cluster, cidrs ...string) (stop func(), err error) {
	if err := cluster.InstallCRDManifest([]byte(PoolDefinition)); err != nil {
		return func() {}, err
	}
	stop = Start(cluster)
	return stop, CreatePool(ctx, cluster.Dynamic, "default", cidrs...)
}
