package stage

import (
	"cmp"
	"context"
	"errors"
	"os"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsccm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsnode"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/dataplane"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/envoy"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/metallb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/cilium"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/kubevip"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/loop"
)

// GreenName is the name of the second cluster.
const GreenName = "green"

// Side is one cluster of a stage, with its controllers. Each of its Services that has a selector gets a ready endpoint.
type Side struct {
	Cluster *kube.Cluster
	// AzureCluster is nil unless the controller is Azure's.
	AzureCluster *azurecluster.Cluster
	// Controller is nil for a script.
	Controller *process.Process
	// AWSLBC is the AWS Load Balancer Controller. In the first cluster it runs beside cloud-provider-aws. It is nil with any other.
	AWSLBC *awslbc.Controller

	stage      *Stage
	name       string
	controller Controller
	gateways   bool
}

func (s *Side) atClose(closers ...func()) { s.stage.closers = append(s.stage.closers, closers...) }

func (s *Side) start(ctx context.Context) (err error) {
	if s.Cluster, err = kube.Start(ctx); err != nil {
		return err
	}
	s.atClose(s.Cluster.Stop)
	dir, err := os.MkdirTemp(s.stage.Dir, "controller-")
	if err != nil {
		return err
	}
	switch s.controller {
	case AWS:
		err = s.startOnAWS(ctx, dir)
	case GCP, GKE:
		err = s.startOnGCP(ctx, dir)
	default:
		err = s.startElsewhere(ctx, dir)
	}
	if s.Controller != nil {
		s.atClose(s.Controller.Kill)
	}
	if err != nil || !s.gateways {
		return err
	}
	gateways, err := envoy.Start(ctx, dir, s.Cluster)
	if err == nil {
		s.atClose(gateways.Kill)
	}
	return err
}

func (s *Side) startElsewhere(ctx context.Context, dir string) (err error) {
	services, plane := dataplane.WatchServices(s.Cluster, s.name), s.stage.Plane
	s.atClose(services.Stop, loop.Start(s.Cluster, s.runPods))
	switch s.controller {
	case MetalLB:
		plane.Follow(services.ByStatus)
		s.Controller, err = metallb.Start(ctx, dir, s.Cluster, MetalLBPool)
		return err
	case Cilium:
		plane.Follow(services.ByStatus)
		stop, err := cilium.Install(ctx, s.Cluster, "192.168.2.0/27")
		s.atClose(stop)
		return err
	case KubeVIP:
		pods, err := kubevip.Install(ctx, s.Cluster, kubevip.Current, MetalLBPool)
		plane.Follow(services.ByInterface(pods.Interface))
		s.atClose(pods.Stop)
		return err
	default:
		return s.startOnAzure(ctx, dir, services)
	}
}

func (s *Side) runPods(ctx context.Context, services []corev1.Service) error {
	var errs []error
	for i := range services {
		errs = append(errs, s.Cluster.EnsureEndpoints(ctx, &services[i]))
	}
	return errors.Join(errs...)
}

// startOnAzure gives two clusters a role on each other's resource group, which a public IP needs to pass between them.
func (s *Side) startOnAzure(ctx context.Context, dir string, services *dataplane.Services) (err error) {
	options := azurecluster.Options{Profile: profiles[s.controller], PublicIPCacheTTL: azureCacheTTL, Group: s.name}
	if s.name != "" && options.Profile != azurecluster.SelfManaged {
		options.Group = "MC_clusters_" + s.name + "_" + arm.Location
	}
	if s.AzureCluster, err = azurecluster.Prepare(ctx, s.stage.ARM, s.Cluster, options); err != nil {
		return err
	}
	first := s.stage.AzureCluster
	first.Rights.Grant(arm.GroupID(s.AzureCluster.Group))
	s.AzureCluster.Rights.Grant(arm.GroupID(first.Group))
	s.stage.Plane.Follow(services.OnAzure(s.stage.ARM, s.AzureCluster.Group))
	err = s.AzureCluster.StartController(ctx, dir)
	s.Controller = s.AzureCluster.Controller
	return err
}

// startOnAWS leaves the first cluster's Services with no class to cloud-provider-aws.
func (s *Side) startOnAWS(ctx context.Context, dir string) (err error) {
	cloud := s.stage.AWS
	network := cloud.Network
	if s.name != "" {
		if network, err = cloud.AddNeighbour(s.name); err != nil {
			return err
		}
	}
	if s.AWSLBC, err = awslbc.Start(ctx, dir, s.Cluster, cloud, awslbc.Options{NoServiceWebhook: true, Gateways: s.gateways, Network: &network}); err != nil {
		return err
	}
	s.atClose(s.AWSLBC.Kill, awsnode.RunPods(s.Cluster, cloud, network))
	if s.name == "" {
		s.Controller, err = awsccm.Start(ctx, dir, s.Cluster, cloud)
	}
	return err
}

func (s *Side) startOnGCP(ctx context.Context, dir string) error {
	home, err := gcpcluster.Prepare(ctx, s.stage.GCP, s.Cluster, cmp.Or(s.name, "blue"))
	if err != nil {
		return err
	}
	services, profile := dataplane.WatchServices(s.Cluster, s.name), gcpcluster.SelfManaged
	s.atClose(services.Stop, home.RunPods())
	s.stage.Plane.Follow(services.OnGoogle(s.stage.GCP))
	if s.controller == GKE {
		profile = gcpcluster.GKE
	}
	s.Controller, err = home.Start(ctx, dir, profile)
	return err
}
