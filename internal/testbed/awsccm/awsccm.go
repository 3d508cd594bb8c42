// Package awsccm runs the real cloud-provider-aws, built from controllers/aws, against the AWS stand-in.
package awsccm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsnode"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// Without all four settings the controller would ask the instance metadata service for them.
const cloudConfig = `[Global]
Region = %s
VPC = %s
SubnetID = %s
KubernetesClusterID = %s
`

// Start starts the controller, with its files in dir. It serves Services without a loadBalancerClass: with a
// Network Load Balancer where the type annotation says "nlb", and otherwise with a Classic one.
func Start(ctx context.Context, dir string, cluster *kube.Cluster, cloud *awsapi.Server) (*process.Process, error) {
	binary, err := tools.Controller(ctx, "aws")
	if err != nil {
		return nil, err
	}
	if err := awsnode.Join(ctx, cluster, cloud.Network); err != nil {
		return nil, err
	}
	network, configFile := cloud.Network, filepath.Join(dir, "cloud.conf")
	config := fmt.Sprintf(cloudConfig, awsapi.Region, network.VPCID, network.Private[0].ID, network.ClusterName)
	if err := os.WriteFile(configFile, []byte(config), 0o600); err != nil {
		return nil, err
	}
	spec := process.Spec{Path: binary, Dir: dir, Args: []string{"-kubeconfig", cluster.Kubeconfig, "-cloud-config", configFile}}
	for name, value := range cloud.Environment(journal.Controller) {
		spec.Env = append(spec.Env, name+"="+value)
	}
	controller, err := process.Start(spec)
	if err != nil {
		return nil, err
	}
	if err := controller.WaitForLog(ctx, "Caches are synced"); err != nil {
		controller.Kill()
		return nil, err
	}
	return controller, nil
}
