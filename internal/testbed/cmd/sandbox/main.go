// Command sandbox leaves the testbed up until Ctrl-C, and prints how to point a configuration at it.
//
//	sandbox [azure|aws|metallb]
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/certs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/stage"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

//go:embed starter
var starters embed.FS

const sampleService = "shop/web"

func main() {
	controller := stage.Azure
	if len(os.Args) > 1 {
		controller = stage.Controller(os.Args[1])
	}
	process.Main(func(ctx context.Context) error { return run(ctx, controller) })
}

func run(ctx context.Context, controller stage.Controller) error {
	fmt.Println("Starting the testbed.")
	bed, err := stage.Start(ctx, controller)
	if err != nil {
		return err
	}
	defer bed.Close()

	inputs, err := populate[controller](ctx, bed)
	if err != nil {
		return err
	}
	s := sandbox{bed: bed, controller: controller, inputs: inputs}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	s.print()

	select {
	case <-ctx.Done():
		fmt.Println("\nStopping the testbed.")
		return nil
	case <-bed.Controller.Exited():
		return fmt.Errorf("the controller has ended:\n%s", bed.Controller.LogTail())
	}
}

// populate gives the cluster a Service and a spare address, and returns inputs for a configuration.
var populate = map[stage.Controller]func(context.Context, *stage.Stage) ([]string, error){
	stage.Azure:   populateAzure,
	stage.AWS:     populateAWS,
	stage.MetalLB: populateMetalLB,
}

func populateAzure(ctx context.Context, bed *stage.Stage) ([]string, error) {
	publicIP, err := bed.ReservePublicIP("ingress")
	if err != nil {
		return nil, err
	}
	return []string{
		"TF_VAR_resource_group_name=" + bed.AzureCluster.Group,
		"TF_VAR_load_balancer_id=" + bed.AzureCluster.LoadBalancerID(),
		"TF_VAR_public_ip_address_id=" + publicIP,
		"TF_VAR_subnet_id=" + bed.AzureCluster.SubnetID(azurecluster.FrontendSubnet),
	}, serve(ctx, bed, nil)
}

func populateAWS(ctx context.Context, bed *stage.Stage) ([]string, error) {
	// Bindings need the AWS Load Balancer Controller. Its script ends with the process.
	if _, err := awslbc.Start(ctx, awslbc.Controller, bed.Cluster, bed.AWS); err != nil {
		return nil, err
	}
	// These are the Elastic IPs of the examples.
	publicIPs := []string{"203.0.113.10", "203.0.113.11", "203.0.113.20", "203.0.113.21"}
	for _, publicIP := range publicIPs {
		bed.AWS.AllocateAddress(publicIP)
	}
	fmt.Printf("The account has the Elastic IPs %s. A script of the AWS Load Balancer Controller runs too.\n", strings.Join(publicIPs, ", "))
	return []string{
		"TF_VAR_cluster_name=" + awsapi.ClusterName,
		"TF_VAR_vpc_id=" + bed.AWS.Network.VPCID,
		"TF_VAR_subnet_a=" + bed.AWS.Network.Public[0].ID,
		"TF_VAR_subnet_b=" + bed.AWS.Network.Public[1].ID,
		"TF_VAR_public_ip=" + publicIPs[0],
	}, serve(ctx, bed, map[string]string{"service.beta.kubernetes.io/aws-load-balancer-type": "nlb"})
}

func populateMetalLB(ctx context.Context, bed *stage.Stage) ([]string, error) {
	_, lastAddress, _ := strings.Cut(stage.MetalLBPool, "-")
	return []string{"TF_VAR_address=" + lastAddress}, serve(ctx, bed, nil)
}

func serve(ctx context.Context, bed *stage.Stage, annotations map[string]string) error {
	if _, err := bed.Cluster.CreateService(ctx, kube.LoadBalancer(sampleService, annotations)); err != nil {
		return err
	}
	_, err := bed.Cluster.WaitServed(ctx, sampleService)
	return err
}

type sandbox struct {
	bed        *stage.Stage
	controller stage.Controller
	inputs     []string

	program string
	exports string
}

func (s *sandbox) path(name string) string { return filepath.Join(s.bed.Dir, name) }

// forgetAccounts keeps a shell's own cloud and cluster settings from mixing with the sandbox's.
const forgetAccounts = `unset $(env | sed -n -E 's/^((ARM|AZURE|AWS|KUBE)_[A-Za-z0-9_]*)=.*/\1/p')` + "\n"

func (s *sandbox) prepare(ctx context.Context) error {
	chosen, err := cli.Chosen()
	if err != nil {
		return err
	}
	if s.program, err = tools.Find(ctx, chosen); err != nil {
		return err
	}
	for _, variable := range slices.Concat(s.bed.Environment(), s.inputs, []string{
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"KUBECONFIG=" + s.bed.Cluster.Kubeconfig,
		"SSL_CERT_FILE=" + s.path("ca.pem"),
		"TF_CLI_CONFIG_FILE=" + s.path("cli.tfrc"),
	}) {
		name, value, _ := strings.Cut(variable, "=")
		s.exports += fmt.Sprintf("export %s=%s\n", name, process.Quote(value))
	}
	// A folder with the CLI alone, so that nothing else on the user's PATH is shadowed.
	s.exports += fmt.Sprintf("export PATH=%s:\"$PATH\"\n", process.Quote(s.path("bin")))
	return errors.Join(
		os.Mkdir(s.path("bin"), 0o700),
		os.Symlink(s.program, filepath.Join(s.path("bin"), chosen.Name)),
		certs.Loopback().WriteCAFile(s.path("ca.pem")),
		os.WriteFile(s.path("env.sh"), []byte(forgetAccounts+s.exports), 0o600),
		s.installProvider(ctx),
	)
}

// installProvider puts the provider in a mirror of the sandbox's own, and writes a configuration that uses it.
func (s *sandbox) installProvider(ctx context.Context) error {
	source, err := tools.ProviderSource()
	if err != nil {
		return err
	}
	binary, err := tools.Provider(ctx)
	if err != nil {
		return err
	}
	starter, err := fs.Sub(starters, "starter/"+string(s.controller))
	if err != nil {
		return err
	}
	installation := fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n  direct { exclude = [%q] }\n}\n", s.path("mirror"), source)
	versions := fmt.Sprintf("terraform {\n  required_providers {\n    lbfrontend = { source = %q }\n  }\n}\n", source)
	return errors.Join(
		cli.Mirror(s.path("mirror"), source, "0.0.1", binary),
		os.WriteFile(s.path("cli.tfrc"), []byte(installation), 0o600),
		os.CopyFS(s.path("starter"), starter),
		os.WriteFile(s.path("starter/versions.tf"), []byte(versions), 0o600),
	)
}

func (s *sandbox) print() {
	fmt.Printf(`
The testbed is up: a real API server, the real %[1]s, and stand-ins for Azure and AWS.
The cluster has one Service, %[2]s. These variables point the provider and kubectl at it:

%[3]s
In a new shell, set them all and try the starter configuration, or your own:

  . %[4]s
  cd %[5]s
  %[6]s init && %[6]s apply

That shell's proxy refuses every host but this one. To download other providers: HTTPS_PROXY= %[6]s init
The controller's log is %[7]s
Ctrl-C stops the testbed and removes these files, the starter among them.
`, s.controller.Title(), sampleService, s.exports, process.Quote(s.path("env.sh")), process.Quote(s.path("starter")),
		filepath.Base(s.program), s.bed.Controller.LogPath())
}
