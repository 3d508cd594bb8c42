// Command azure runs the service controller of the unmodified
// cloud-provider-azure, without the rest of cloud-controller-manager.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider/api"
	"k8s.io/cloud-provider/controllers/service"
	"k8s.io/component-base/featuregate"
	controllermetrics "k8s.io/component-base/metrics/prometheus/controllers"
	"k8s.io/klog/v2"
	"sigs.k8s.io/cloud-provider-azure/pkg/provider"
)

var (
	kubeconfig  = flag.String("kubeconfig", "", "path of the kubeconfig")
	cloudConfig = flag.String("cloud-config", "", "path of azure.json")
	clusterName = flag.String("cluster-name", "kubernetes", "name of the cluster, and so of its load balancers")
	retryDelay  = flag.Duration("retry-delay", 0, "delay before a failed Service is tried again; 0 keeps the usual 5 to 300 seconds")
)

func main() {
	klog.InitFlags(nil)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if *kubeconfig == "" || *cloudConfig == "" {
		return errors.New("-kubeconfig and -cloud-config are required")
	}
	config, err := clientcmd.BuildConfigFromFlags("", *kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	builder := clientBuilder{config, client}
	cloud, err := provider.NewCloudFromConfigFile(ctx, builder, *cloudConfig, true)
	if err != nil {
		return err
	}
	azure, ok := cloud.(*provider.Cloud)
	if !ok {
		return fmt.Errorf("the cloud provider is a %T", cloud)
	}
	factory := informers.NewSharedInformerFactory(client, 0)
	azure.Initialize(builder, ctx.Done())
	azure.SetInformers(factory)
	if *retryDelay > 0 {
		cloud = quickRetries{azure}
	}

	core := factory.Core().V1()
	controller, err := service.New(cloud, client, core.Services(), core.Nodes(), *clusterName, featuregate.NewFeatureGate())
	if err != nil {
		return err
	}
	factory.Start(ctx.Done())
	controller.Run(ctx, 1, controllermetrics.NewControllerManagerMetrics("testbed"))
	return nil
}

// quickRetries asks the service controller, whose own delays are constants, to
// come back sooner. It honours that for all but the deletion of a Service.
type quickRetries struct{ *provider.Cloud }

func (q quickRetries) LoadBalancer() (cloudprovider.LoadBalancer, bool) { return q, true }

func (q quickRetries) EnsureLoadBalancer(ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node) (*corev1.LoadBalancerStatus, error) {
	status, err := q.Cloud.EnsureLoadBalancer(ctx, cluster, svc, nodes)
	if err != nil {
		return nil, api.NewRetryError(err.Error(), *retryDelay)
	}
	return status, nil
}

// clientBuilder gives every part of the cloud provider the same client.
type clientBuilder struct {
	config *rest.Config
	client kubernetes.Interface
}

func (b clientBuilder) Config(string) (*rest.Config, error)         { return b.config, nil }
func (b clientBuilder) ConfigOrDie(string) *rest.Config             { return b.config }
func (b clientBuilder) Client(string) (kubernetes.Interface, error) { return b.client, nil }
func (b clientBuilder) ClientOrDie(string) kubernetes.Interface     { return b.client }
