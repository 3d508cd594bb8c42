// Package awslbc runs the real AWS Load Balancer Controller against the AWS stand-in, with its own definitions and
// its Service, TargetGroupBinding and Ingress webhooks. It listens on one loopback port, for those.
//
// Left out: its Pod webhooks, its IAM policy, and the add-ons for WAF and Shield.
package awslbc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsnode"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/certs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/envoy"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

// The classes of the Services, the Ingresses and the Gateways that the controller serves.
const (
	Class        = "service.k8s.aws/nlb"
	IngressClass = "alb"
	GatewayClass = "alb"
)

const (
	host          = "127.0.0.1"
	startAttempts = 3
)

// Options are the choices that the controller's chart offers.
type Options struct {
	// NoServiceWebhook leaves Services without a class to another controller, as enableServiceMutatorWebhook=false does.
	NoServiceWebhook bool
	// Gateways installs the Gateway API and the class [GatewayClass], for Application Load Balancers.
	Gateways bool
	// Network is the cluster's, if that is not the first of the cloud.
	Network *awsapi.Network
	// Flags are further flags, such as --external-managed-tags=team.
	Flags []string
}

// Controller is an installed controller. After Kill its webhooks stay registered, and refuse what they guard.
type Controller struct {
	*process.Process

	cluster *kube.Cluster
	options Options
	port    int
}

// InstallCRDs installs the controller's definitions alone, as an uninstalled chart leaves them.
func InstallCRDs(cluster *kube.Cluster) error {
	dir, err := source()
	if err != nil {
		return err
	}
	bases := filepath.Join(dir, "config", "crd", "bases")
	return cluster.InstallCRDs(filepath.Join(bases, "elbv2.k8s.aws_targetgroupbindings.yaml"), filepath.Join(bases, "elbv2.k8s.aws_ingressclassparams.yaml"))
}

func installGateways(ctx context.Context, cluster *kube.Cluster) error {
	dir, err := source()
	if err != nil {
		return err
	}
	err = errors.Join(envoy.InstallGatewayAPI(ctx, cluster), cluster.InstallCRDs(filepath.Join(dir, "config", "crd", "gateway", "gateway-crds.yaml")))
	if err != nil {
		return err
	}
	return cluster.CreateGatewayClass(ctx, GatewayClass, "gateway.k8s.aws/alb")
}

// Start installs the controller, with its files in dir, and waits until it works. It finds targets only while
// [awsnode.RunPods] runs.
func Start(ctx context.Context, dir string, cluster *kube.Cluster, cloud *awsapi.Server, options Options) (*Controller, error) {
	binary, err := Build(ctx)
	if err != nil {
		return nil, err
	}
	options.Network = cmp.Or(options.Network, &cloud.Network)
	if options.Gateways {
		if err := installGateways(ctx, cluster); err != nil {
			return nil, err
		}
	}
	class := &networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: IngressClass}, Spec: networkingv1.IngressClassSpec{Controller: "ingress.k8s.aws/alb"}}
	_, errClass := cluster.Client.NetworkingV1().IngressClasses().Create(ctx, class, metav1.CreateOptions{})
	err = errors.Join(errClass, InstallCRDs(cluster), awsnode.Join(ctx, cluster, *options.Network),
		certs.Loopback().WriteCAFile(filepath.Join(dir, "tls.crt")), certs.Loopback().WriteKeyFile(filepath.Join(dir, "tls.key")))
	if err != nil {
		return nil, err
	}
	c := &Controller{cluster: cluster, options: options}
	// Another process can take the port between its choice and its use.
	for range startAttempts {
		if err = c.launch(ctx, binary, dir, cloud); err == nil {
			return c, c.killOnError(c.installWebhooks(ctx))
		}
	}
	return nil, err
}

func (c *Controller) launch(ctx context.Context, binary, dir string, cloud *awsapi.Server) (err error) {
	if c.port, err = process.FreePort(); err != nil {
		return err
	}
	spec := process.Spec{Path: binary, Dir: dir, Args: append([]string{
		"--kubeconfig=" + c.cluster.Kubeconfig, "--cluster-name=" + c.options.Network.ClusterName,
		// Without these two it would ask the instance metadata service.
		"--aws-region=" + awsapi.Region, "--aws-vpc-id=" + cloud.Network.VPCID,
		// These two listen on every interface by default, and "0" turns them off.
		"--metrics-bind-addr=0", "--health-probe-bind-addr=0",
		fmt.Sprint("--webhook-bind-port=", c.port), "--webhook-cert-dir=" + dir,
		"--enable-leader-election=false", "--enable-waf=false", "--enable-wafv2=false", "--enable-shield=false",
		"--targetgroupbinding-max-exponential-backoff-delay=5s",
	}, c.options.Flags...)}
	for name, value := range cloud.Environment(journal.Controller) {
		spec.Env = append(spec.Env, name+"="+value)
	}
	earlier := c.logLength()
	if c.Process, err = process.Start(spec); err != nil {
		return err
	}
	return c.killOnError(c.waitUntilWorking(ctx, earlier))
}

func (c *Controller) killOnError(err error) error {
	if err != nil {
		c.Kill()
	}
	return err
}

// Restart starts the controller afresh, with empty caches, and waits until it works. It undoes [Controller.Uninstall] too.
func (c *Controller) Restart(ctx context.Context) error {
	c.Kill()
	earlier := c.logLength()
	if err := c.Process.Restart(); err != nil {
		return err
	}
	if err := c.waitUntilWorking(ctx, earlier); err != nil {
		return err
	}
	return c.installWebhooks(ctx)
}

// Uninstall ends the controller and removes its webhooks. Its definitions stay, as they do after helm uninstall.
func (c *Controller) Uninstall(ctx context.Context) error {
	c.Kill()
	return c.removeWebhooks(ctx)
}
