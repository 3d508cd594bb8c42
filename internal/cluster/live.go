package cluster

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Live is one version of a Service, with what it takes to write to it safely. It is shared between
// callers, who must not modify it.
type Live struct {
	workload.Service

	Selector      map[string]string
	LocalTraffic  bool // externalTrafficPolicy is Local
	ExternalIPs   []netip.Addr
	Gateway       workload.Name // that the Service was generated for, if any
	Conditions    []metav1.Condition
	ManagedFields []metav1.ManagedFieldsEntry

	version string
	// through is set if the Service was found through its Gateway. Its request is then written there.
	through *gateway
}

func newLive(object *corev1.Service) *Live {
	delete(object.Annotations, corev1.LastAppliedConfigAnnotation) // a second copy of the object
	live := &Live{
		Service: workload.Service{
			Name:           workload.Name{Namespace: object.Namespace, Name: object.Name},
			UID:            string(object.UID),
			Type:           workload.Type(object.Spec.Type),
			Annotations:    object.Annotations,
			Labels:         object.Labels,
			Finalizers:     object.Finalizers,
			Terminating:    object.DeletionTimestamp != nil,
			LoadBalancerIP: object.Spec.LoadBalancerIP,
		},
		Selector:      object.Spec.Selector,
		LocalTraffic:  object.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal,
		Conditions:    object.Status.Conditions,
		ManagedFields: object.ManagedFields,
		version:       object.ResourceVersion,
	}
	live.noteGateway(object.OwnerReferences)
	if object.Spec.LoadBalancerClass != nil {
		live.Class = *object.Spec.LoadBalancerClass
	}
	for _, port := range object.Spec.Ports {
		live.Ports = append(live.Ports, workload.Port{Name: port.Name, Protocol: workload.Protocol(port.Protocol), Number: port.Port, NodePort: port.NodePort})
	}
	for _, family := range object.Spec.IPFamilies {
		live.Families = append(live.Families, address.Family(family))
	}
	for _, text := range object.Spec.ExternalIPs {
		live.ExternalIPs = appendAddress(live.ExternalIPs, text)
	}
	for _, ingress := range object.Status.LoadBalancer.Ingress {
		live.Addresses = appendAddress(live.Addresses, ingress.IP)
		if ingress.Hostname != "" {
			live.Hostnames = append(live.Hostnames, ingress.Hostname)
		}
	}
	return live
}

// noteGateway records the Gateway that the Service was generated for.
func (l *Live) noteGateway(owners []metav1.OwnerReference) {
	l.Gateway = l.LabelledGateway()
	for _, owner := range owners {
		if owner.Kind == string(workload.KindGateway) {
			l.Gateways = append(l.Gateways, string(owner.UID))
			l.Gateway = cmp.Or(l.Gateway, workload.Name{Namespace: l.Name.Namespace, Name: owner.Name})
		}
	}
}

// Title names the Service in a message, together with its Gateway if it has one.
func (l *Live) Title() string {
	if l.Gateway.IsZero() {
		return "Service " + l.Name.String()
	}
	return "Service " + l.Name.String() + " of Gateway " + l.Gateway.String()
}

// appendAddress adds text if it is an address that is not there yet.
func appendAddress(addresses []netip.Addr, text string) []netip.Addr {
	if parsed, err := address.Parse(text); err == nil && !slices.Contains(addresses, parsed) {
		return append(addresses, parsed)
	}
	return addresses
}
