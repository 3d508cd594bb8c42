package main

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// serve creates a Service, waits for the controller, and returns the address or host name in its status.
func (s *show) serve(service string, annotations map[string]string, ports ...int32) string {
	_, err := s.bed.Cluster.CreateService(s.ctx, kube.LoadBalancer(service, annotations, ports...))
	s.must(err)
	served, err := s.bed.Cluster.WaitServed(s.ctx, service)
	s.must(err)
	return strings.Join(served, ", ")
}

// deleteService deletes a Service and waits for the controller's cleanup.
func (s *show) deleteService(service string) {
	s.must(s.bed.Cluster.DeleteService(s.ctx, service))
	s.must(s.bed.Cluster.WaitGone(s.ctx, service))
}

// createBackend creates a Service that has no load balancer of its own.
func (s *show) createBackend(service string, port int32) {
	object := kube.LoadBalancer(service, nil, port)
	object.Spec.Type = corev1.ServiceTypeClusterIP
	_, err := s.bed.Cluster.CreateService(s.ctx, object)
	s.must(err)
}
