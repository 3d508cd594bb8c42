// Package stage puts the testbed together outside a test, for the demo and the sandbox: one or two clusters,
// the cloud stand-ins, a data plane, and in each cluster one real controller, or on AWS two.
package stage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/probe"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awspolicy"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsreach"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/dataplane"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// Controller says which real controller serves the cluster. Two cannot: each would take every Service.
type Controller string

// The controllers, by the names of their modules in controllers/.
const (
	Azure   Controller = "azure"
	AWS     Controller = "aws"
	MetalLB Controller = "metallb"

	// AKS and AKSWithOwnEgress are Azure's controller on the profiles of those names.
	AKS              Controller = "aks"
	AKSWithOwnEgress Controller = "aks-own-egress"

	// GCP is cloud-provider-gcp alone. GKE has ingress-gce beside it.
	GCP Controller = "gcp"
	GKE Controller = "gke"
	// Cilium and KubeVIP are scripts of those controllers.
	Cilium  Controller = "cilium"
	KubeVIP Controller = "kube-vip"
)

func (c Controller) scripted() bool { return c == Cilium || c == KubeVIP }

// Controllers lists the real ones.
var Controllers = []Controller{Azure, AKS, AKSWithOwnEgress, AWS, GCP, GKE, MetalLB}

var profiles = map[Controller]azurecluster.Profile{Azure: azurecluster.SelfManaged, AKS: azurecluster.AKS, AKSWithOwnEgress: azurecluster.AKSWithOwnEgress}

// MetalLBPool is the range from which the bare-metal controllers assign addresses.
const MetalLBPool = "192.168.2.1-192.168.2.20"

// azureCacheTTL shortens the two minutes for which the controller caches public IPs, and the provider waits.
const azureCacheTTL = 3 * time.Second

// Title returns the name by which its makers call the controller.
func (c Controller) Title() string {
	switch c {
	case MetalLB:
		return "MetalLB controller"
	case AWS:
		return "cloud-provider-aws"
	case GCP:
		return "cloud-provider-gcp"
	case GKE:
		return "ingress-gce and cloud-provider-gcp"
	default:
		return "cloud-provider-azure"
	}
}

// Stage is a running testbed.
type Stage struct {
	// Dir is removed by Close.
	Dir     string
	Journal *journal.Journal
	// The stand-ins always run, so that no configuration falls through to a real account.
	ARM   *arm.Server
	AWS   *awsapi.Server
	GCP   *gcpapi.Server
	Plane *dataplane.Plane
	// Side is the provider's own cluster.
	Side
	// Green is nil unless the options ask for a second cluster.
	Green *Side

	closers []func()
}

// Options add to a stage.
type Options struct {
	// Green adds a second cluster with the same controller. On Azure it has a resource group of its own.
	Green bool
	// Gateways adds Envoy Gateway to each cluster, and on AWS the Gateways of the AWS Load Balancer Controller.
	Gateways bool
}

// Start starts a stage with one cluster.
func Start(ctx context.Context, controller Controller) (*Stage, error) {
	return StartWith(ctx, controller, Options{})
}

// StartWith starts a stage.
func StartWith(ctx context.Context, controller Controller, options Options) (*Stage, error) {
	if !slices.Contains(Controllers, controller) && !controller.scripted() {
		return nil, fmt.Errorf("there is no controller %q; there are %q", controller, Controllers)
	}
	s := &Stage{Journal: journal.New()}
	if err := s.start(ctx, controller, options); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Stage) start(ctx context.Context, controller Controller, options Options) (err error) {
	if s.Dir, err = os.MkdirTemp("", "lbfrontend-"); err != nil {
		return err
	}
	s.closers = append(s.closers, func() { _ = os.RemoveAll(s.Dir) })

	s.ARM = arm.StartOn(s.Journal)
	s.closers = append(s.closers, s.ARM.Close)
	role, err := azurecluster.RoleOf(azurecluster.Plan, azurecluster.Apply, azurecluster.DeleteAddresses)
	if err != nil {
		return err
	}
	s.ARM.Provider = s.ARM.NewPrincipal(journal.Provider, role)

	if s.AWS, err = awsapi.Start(s.Journal); err != nil {
		return err
	}
	s.closers = append(s.closers, s.AWS.Close)
	policy, err := awspolicy.Of(awspolicy.Plan, awspolicy.Apply)
	if err != nil {
		return err
	}
	s.AWS.Restrict(journal.Provider, policy)
	s.AWS.JudgeHealth(awsreach.Health)

	s.GCP = gcpapi.Start(s.Journal)
	s.closers = append(s.closers, s.GCP.Close)
	if err := s.GCP.Restrict(journal.Provider, gcpapi.Plan, gcpapi.Apply, gcpapi.Sweep); err != nil {
		return err
	}

	if s.Plane, err = dataplane.Start(ctx); err != nil {
		return err
	}
	s.closers = append(s.closers, s.Plane.Close)
	s.Plane.Follow(dataplane.OnAWS(s.AWS))

	s.Side = Side{stage: s, controller: controller, gateways: options.Gateways}
	if err := s.Side.start(ctx); err != nil || !options.Green {
		return err
	}
	s.Green = &Side{stage: s, controller: controller, gateways: options.Gateways, name: GreenName}
	return s.Green.start(ctx)
}

// Sides returns the clusters.
func (s *Stage) Sides() []*Side {
	if s.Green == nil {
		return []*Side{&s.Side}
	}
	return []*Side{&s.Side, s.Green}
}

// Close stops everything and removes its files.
func (s *Stage) Close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

// Environment returns the "NAME=value" variables that connect the provider to the stage. It must also trust
// the loopback certificate.
func (s *Stage) Environment() []string {
	variables := map[string]string{"KUBE_CONFIG_PATH": s.Cluster.Provider.Kubeconfig, "LBFRONTEND_AZURE_CONTROLLER_CACHE_TTL": azureCacheTTL.String()}
	variables[probe.ProxyVariable] = s.Plane.URL()
	maps.Copy(variables, s.ARM.Environment(s.ARM.Provider))
	maps.Copy(variables, s.AWS.Environment(journal.Provider))
	maps.Copy(variables, s.GCP.Environment(journal.Provider))
	var env []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}

// BeginApply lets the provider write until end is called.
func (s *Stage) BeginApply() (end func()) {
	ends := []func(){s.Journal.BeginApply()}
	for _, side := range s.Sides() {
		ends = append(ends, side.Cluster.Proxy.BeginApply())
	}
	return func() {
		for _, end := range ends {
			end()
		}
	}
}

// BrokenPromises reports what the provider did, in the clouds or the cluster, that it promises never to do.
func (s *Stage) BrokenPromises() error {
	broken := []error{s.Journal.Err()}
	for _, side := range s.Sides() {
		for _, violation := range side.Cluster.Proxy.Requests().Violations() {
			broken = append(broken, errors.New(violation))
		}
	}
	return errors.Join(broken...)
}

// ReservePublicIP makes an Azure public IP, as azurerm_public_ip would, and returns its ID.
func (s *Stage) ReservePublicIP(group, name string) (string, error) {
	id := arm.ID(group, arm.PublicIPAddresses, name)
	_, err := s.ARM.Do(journal.Test, http.MethodPut, id, arm.Doc{
		"location":   arm.Location,
		"sku":        arm.Doc{"name": "Standard"},
		"properties": arm.Doc{"publicIPAllocationMethod": "Static"},
	})
	return id, err
}
