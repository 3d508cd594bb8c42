package story

import (
	corev1 "k8s.io/api/core/v1"
)

// CreateService creates a Service, such as one from kube.LoadBalancer, without waiting for its address.
func (s *Story) CreateService(service *corev1.Service) *corev1.Service {
	s.T.Helper()
	created, err := s.Cluster.CreateService(s.T.Context(), service)
	s.Must(err)
	return created
}

// Serve creates a Service and waits until it is served, as [Story.WaitServed] does.
func (s *Story) Serve(service *corev1.Service, want ...string) []string {
	s.T.Helper()
	s.CreateService(service)
	return s.WaitServed(service.Namespace+"/"+service.Name, want...)
}

// Service reads the Service "namespace/name".
func (s *Story) Service(name string) *corev1.Service {
	s.T.Helper()
	service, err := s.Cluster.Service(s.T.Context(), name)
	s.Must(err)
	return service
}

// UpdateService edits a Service as its chart would.
func (s *Story) UpdateService(name string, edit func(*corev1.Service)) {
	s.T.Helper()
	s.Must(s.Cluster.UpdateService(s.T.Context(), name, edit))
}

// WaitServed waits until a Service's status shows exactly the wanted addresses, or any if none is given, and
// returns them.
func (s *Story) WaitServed(name string, want ...string) []string {
	s.T.Helper()
	served, err := s.Cluster.WaitServed(s.T.Context(), name, want...)
	s.Must(err)
	return served
}

// DeleteService deletes a Service and waits until its controller has let it go.
func (s *Story) DeleteService(name string) {
	s.T.Helper()
	s.Must(s.Cluster.DeleteService(s.T.Context(), name))
	s.Must(s.Cluster.WaitGone(s.T.Context(), name))
}

// AbandonService removes a Service without its controller's cleanup. Stop the controller first.
func (s *Story) AbandonService(name string) {
	s.T.Helper()
	s.Must(s.Cluster.StripFinalizers(s.T.Context(), name))
	s.DeleteService(name)
}
