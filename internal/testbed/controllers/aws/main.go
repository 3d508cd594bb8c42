// Command aws runs the real cloud-provider-aws under the real service controller, and nothing else of a cloud
// controller manager. It opens no port.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"time"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	cloudprovider "k8s.io/cloud-provider"
	awsprovider "k8s.io/cloud-provider-aws/pkg/providers/v1"
	"k8s.io/cloud-provider/controllers/service"
	"k8s.io/component-base/featuregate"
	controllermetrics "k8s.io/component-base/metrics/prometheus/controllers"
	"k8s.io/klog/v2"
)

const (
	name    = "aws-cloud-controller-manager"
	workers = 4
	resync  = 30 * time.Second
)

func main() {
	kubeconfig := flag.String("kubeconfig", "", "the cluster's kubeconfig")
	cloudConfig := flag.String("cloud-config", "", "cloud-provider-aws's INI file")
	klog.InitFlags(nil)
	flag.Parse()
	if err := run(context.Background(), *kubeconfig, *cloudConfig); err != nil {
		klog.Exit(err)
	}
}

func run(ctx context.Context, kubeconfig, cloudConfig string) error {
	if err := requireStandIn(); err != nil {
		return err
	}
	if kubeconfig == "" || cloudConfig == "" {
		return errors.New("-kubeconfig and -cloud-config are required")
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS, config.UserAgent = -1, name
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	cloud, err := cloudprovider.InitCloudProvider(awsprovider.ProviderName, cloudConfig)
	if err != nil {
		return err
	}
	factory := informers.NewSharedInformerFactory(client, resync)
	core := factory.Core().V1()
	controller, err := service.New(cloud, client, core.Services(), core.Nodes(), "kubernetes", featuregate.NewFeatureGate())
	if err != nil {
		return fmt.Errorf("building the service controller: %w", err)
	}
	factory.Start(ctx.Done())
	controller.Run(ctx, workers, controllermetrics.NewControllerManagerMetrics(name))
	return nil
}

// requireStandIn refuses the SDK's defaults, which are instance metadata and AWS's public endpoints.
func requireStandIn() error {
	if os.Getenv("AWS_EC2_METADATA_DISABLED") != "true" {
		return errors.New("AWS_EC2_METADATA_DISABLED must be true")
	}
	if endpoint, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL")); err == nil {
		if host, err := netip.ParseAddr(endpoint.Hostname()); err == nil && host.IsLoopback() {
			return nil
		}
	}
	return errors.New("AWS_ENDPOINT_URL must name a loopback address")
}
