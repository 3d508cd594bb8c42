package story

import (
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/envoy"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

// EnvoyGateway starts the real Envoy Gateway. Its Services have no class, and get their addresses from whichever
// other controller the story starts.
func (s *Story) EnvoyGateway() *process.Process {
	s.T.Helper()
	controller, err := envoy.Start(s.T.Context(), s.T.TempDir(), s.Cluster)
	s.Must(err)
	s.Supervise(controller)
	return controller
}

// CreateGateway creates the Gateway "namespace/name" of Envoy's class, with the ports or with port 80. It waits for
// the Gateway's Service, though not for an address, and returns the Service's "namespace/name".
func (s *Story) CreateGateway(name string, ports ...int32) (service string) {
	s.T.Helper()
	_, err := s.Cluster.CreateGateway(s.T.Context(), kube.Gateway(name, envoy.Class, ports...))
	s.Must(err)
	service, err = s.Cluster.GatewayService(s.T.Context(), name)
	s.Must(err)
	return service
}
