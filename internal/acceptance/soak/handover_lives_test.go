package soak_test

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/dataplane"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

var handoverLives = []life{
	{name: "address_handover_metallb", start: metalLBHandoverLife},
	{name: "address_handover_azure", start: azureHandoverLife(nil, false), sample: sample{kill, "there"}},
	{name: "address_handover_azure_private", start: azureHandoverLife(map[string]string{azurecluster.InternalAnnotation: "true"}, false)},
	{name: "address_handover_azure_clusters", start: azureHandoverLife(nil, true)},
	{name: "aws_target_binding", start: targetBindingLife, sample: sample{interrupt, "create"}},
}

const firstHolder, secondHolder = "nginx/web", "traefik/web"

// handoverStages move an address there and back. After each, exactly one candidate has it.
func handoverStages(s *story.Story, plane *dataplane.Plane, address string) []stage {
	second, secondBackend := is("service", secondHolder), secondHolder
	if s.Second != nil {
		second, secondBackend = second+", "+is("cluster", s.Second.ClusterName), s.Second.ClusterName+":"+secondHolder
	}
	onlyAnswer := func(backend string) func(cli.State) {
		return func(cli.State) {
			s.Eventually(backend+" alone to answer", func() error {
				if got := plane.Backends(netip.AddrPortFrom(netip.MustParseAddr(address), 80)); !slices.Equal(got, []string{backend}) {
					return fmt.Errorf("%q answer", got)
				}
				return nil
			})
		}
	}
	give := func(name, active, backend string) stage {
		candidates := object("candidates", object("first", is("service", firstHolder)), "second = { "+second+" }")
		return stage{name: name, check: onlyAnswer(backend), config: block("lbfrontend_address_handover.web", fmt.Sprintf("addresses = [%q]", address), is("active", active), candidates)}
	}
	return []stage{give("there", "second", secondBackend), give("back", "first", firstHolder), {name: "destroy", check: onlyAnswer(firstHolder)}}
}

// running gives the Service a ready pod before it exists.
func running(s *story.Story, name string, annotations map[string]string) *corev1.Service {
	s.Must(s.Cluster.SetPodsRunning(s.T.Context(), name, true))
	return kube.LoadBalancer(name, annotations)
}

func metalLBHandoverLife(t *testing.T, _ *cutter) (*story.Story, []stage) {
	s := story.New(t)
	s.MetalLB("192.168.2.2/31")
	plane := s.DataPlane()
	plane.Follow(s.WatchServices().ByStatus)
	address := s.Serve(running(s, firstHolder, nil))[0]
	s.Serve(running(s, secondHolder, nil))
	return s, handoverStages(s, plane, address)
}

func azureHandoverLife(annotations map[string]string, twoClusters bool) func(*testing.T, *cutter) (*story.Story, []stage) {
	return func(t *testing.T, c *cutter) (*story.Story, []stage) {
		z := newAzureWorld(story.New(t))
		if annotations == nil { // A private address moves with no write to Azure.
			z.Cloud.BeforeEach(azureProviderWrite, c.onWrite)
		}
		plane := z.DataPlane()
		plane.Follow(z.WatchServices().OnAzure(z.Cloud, z.Group))
		other, otherAzure := z.Story, z.Azure
		if twoClusters {
			other = z.AddCluster("green")
			otherAzure = other.JoinAzure(z.Cloud, story.AzureOptions{Options: azurecluster.Options{Group: "green"}})
			otherAzure.Rights.Grant(arm.GroupID(z.Group))
			plane.Follow(other.WatchServices().OnAzure(z.Cloud, otherAzure.Group))
		}
		held := z.Azure.Serve(running(z.Story, firstHolder, annotations))
		z.AllowUntagging(held.PublicIPID)
		z.AllowUntagging(otherAzure.Serve(running(other, secondHolder, annotations)).PublicIPID)
		return z.Story, handoverStages(z.Story, plane, held.Address)
	}
}

func targetBindingLife(t *testing.T, _ *cutter) (*story.Story, []stage) {
	a := awsWorld{story.NewAWS(t)} // The resource writes only to the clusters.
	green := a.AddCluster("green")
	group := a.ClientGroup("clients", 443)
	lb := a.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "edge", SecurityGroups: []string{group}, Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}})
	targetGroup := a.SeedTargetGroup(lb, 443)
	declare := func(name string, in *story.AWS) stage {
		in.StartController()
		backend := kube.LoadBalancer("web/api", nil, 8080)
		backend.Spec.Type = corev1.ServiceTypeClusterIP
		in.CreateService(backend)
		return stage{
			name: name,
			config: block("lbfrontend_aws_target_binding.api", is("target_group_arn", targetGroup), is("service", "web/api"), "service_port = 8080",
				is("cluster", in.ClusterName), fmt.Sprintf("allow_from_security_groups = [%q]", group)),
			check: func(cli.State) {
				check.Same(t, "TargetGroupBindings", []int{len(a.Bindings()) + len(green.Bindings()), len(in.Bindings())}, []int{1, 1})
				in.Reachable(lb.ARN, 443, "web/api")
			},
		}
	}
	return a.Story, []stage{
		declare("create", a.AWS), declare("move", green),
		{name: "destroy", check: func(cli.State) { check.Same(t, "TargetGroupBindings", len(a.Bindings())+len(green.Bindings()), 0) }},
	}
}
