package story_test

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/envoy"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const edge = "web/edge"

func annotateInfrastructure(s *story.Story, key, value string) {
	s.T.Helper()
	s.Must(s.Cluster.UpdateGateway(s.T.Context(), edge, func(gateway *unstructured.Unstructured) {
		s.Must(unstructured.SetNestedField(gateway.Object, value, "spec", "infrastructure", "annotations", key))
	}))
}

func waitAnnotated(s *story.Story, service, key, want string) {
	s.T.Helper()
	s.Eventually(service+" to have "+key, func() error {
		live, err := s.Cluster.Service(s.T.Context(), service)
		if err == nil && live.Annotations[key] != want {
			return fmt.Errorf("its annotations are %v", live.Annotations)
		}
		return err
	})
}

func TestEnvoyGatewayKeepsAServiceForAGateway(t *testing.T) {
	const team = "example.com/team"
	s := story.New(t)
	controller := s.EnvoyGateway()

	service := s.CreateGateway(edge, 80, 8443)
	made := s.Service(service)
	var ports []int32
	for _, port := range made.Spec.Ports {
		ports = append(ports, port.Port)
	}
	check.Equal(t, ports, []int32{80, 8443})
	check.Equal(t, made.Spec.Type, "LoadBalancer")
	check.Equal(t, made.Namespace, envoy.Namespace)

	s.Must(s.Cluster.SetPodsRunning(t.Context(), service, true))
	if has, err := s.Cluster.HasEndpoints(t.Context(), made); !has {
		t.Errorf("the Service has no endpoint: %v", err)
	}

	annotateInfrastructure(s, team, "web")
	waitAnnotated(s, service, team, "web")

	// Envoy Gateway does not answer the deletion. It takes a change to what it generates, or a restart.
	s.DeleteService(service)
	annotateInfrastructure(s, "example.com/revision", "2")
	waitAnnotated(s, service, team, "web")

	s.DeleteService(service)
	s.Must(controller.Restart())
	waitAnnotated(s, service, team, "web")

	s.Must(s.Cluster.DeleteGateway(t.Context(), edge))
	s.Must(s.Cluster.WaitGone(t.Context(), service))
}

func TestAClusterServesAgainAfterEnvoyGateway(t *testing.T) {
	t.Setenv(kube.LenderVariable, "") // This process's own pool hands the second story the cluster of the first.
	var host, service string

	t.Run("leaving a Gateway behind", func(t *testing.T) {
		s := story.New(t, story.Serial)
		s.EnvoyGateway()
		host, service = s.Cluster.Config.Host, s.CreateGateway(edge)
	})
	t.Run("starting afresh", func(t *testing.T) {
		s := story.New(t, story.Serial)
		check.Same(t, "the API server", s.Cluster.Config.Host, host)
		if _, err := s.Cluster.Service(t.Context(), service); !apierrors.IsNotFound(err) {
			t.Errorf("reading the old Service: %v, want it gone", err)
		}
		groups, err := s.Cluster.Client.Discovery().ServerGroups()
		s.Must(err)
		for _, group := range groups.Groups {
			if strings.HasPrefix(group.Name, "gateway.") {
				t.Errorf("%s is still served", group.Name)
			}
		}

		// The definitions alone take a Gateway, which the controller serves once it comes.
		s.Must(envoy.InstallGatewayAPI(t.Context(), s.Cluster))
		_, err = s.Cluster.CreateGateway(t.Context(), kube.Gateway(edge, envoy.Class))
		s.Must(err)
		s.EnvoyGateway()
		again, err := s.Cluster.GatewayService(t.Context(), edge)
		s.Must(err)
		check.Same(t, "the Service's name", again, service)
	})
}
