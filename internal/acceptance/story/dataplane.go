package story

import (
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/probe"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/dataplane"
)

// DataPlane starts a data plane with no routes yet, and sends the probes of the story's future workspaces to it.
// A story with a probe must use one, and [Story.Workspace]. The provider in this process would probe the real network.
func (s *Story) DataPlane() *dataplane.Plane {
	s.T.Helper()
	plane, err := dataplane.Start(s.T.Context())
	s.Must(err)
	s.T.Cleanup(plane.Close)
	s.Setenv(probe.ProxyVariable + "=" + plane.URL())
	return plane
}

// WatchServices follows the Services of the story's cluster, for the routes of a data plane.
func (s *Story) WatchServices() *dataplane.Services {
	services := dataplane.WatchServices(s.Cluster, s.ClusterName)
	s.T.Cleanup(services.Stop)
	return services
}
