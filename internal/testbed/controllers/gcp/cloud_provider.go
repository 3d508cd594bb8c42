package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider-gcp/providers/gce"
	"k8s.io/cloud-provider/api"
	"k8s.io/cloud-provider/controllers/service"
	"k8s.io/component-base/featuregate"
	controllermetrics "k8s.io/component-base/metrics/prometheus/controllers"
	"k8s.io/ingress-gce/pkg/flags"
	"k8s.io/klog/v2"
)

const workers = 4

// runCloudProvider runs the service controller until ctx ends.
func runCloudProvider(ctx context.Context, builder clientBuilder) error {
	cloud, err := cloudprovider.InitCloudProvider(gce.ProviderName, flags.F.ConfigFilePath)
	if err != nil {
		return err
	}
	google, ok := cloud.(*gce.Cloud)
	if !ok {
		return fmt.Errorf("the cloud provider is a %T", cloud)
	}
	google.SetRateLimiter(noLimit{})
	factory := informers.NewSharedInformerFactory(builder.client, 0)
	google.Initialize(builder, ctx.Done())
	google.SetInformers(factory)
	if *retryDelay > 0 {
		cloud = quickRetries{google}
	}
	core := factory.Core().V1()
	controller, err := service.New(cloud, builder.client, core.Services(), core.Nodes(), "kubernetes", featuregate.NewFeatureGate())
	if err != nil {
		return err
	}
	factory.Start(ctx.Done())
	klog.Info("The controllers are ready")
	controller.Run(ctx, workers, controllermetrics.NewControllerManagerMetrics("testbed"))
	return nil
}

// quickRetries asks the service controller, whose own delays are constants, to come back sooner.
type quickRetries struct{ *gce.Cloud }

func (q quickRetries) LoadBalancer() (cloudprovider.LoadBalancer, bool) { return q, true }

func (q quickRetries) EnsureLoadBalancer(ctx context.Context, cluster string, svc *corev1.Service, nodes []*corev1.Node) (*corev1.LoadBalancerStatus, error) {
	status, err := q.Cloud.EnsureLoadBalancer(ctx, cluster, svc, nodes)
	if err == nil || err == cloudprovider.ImplementedElsewhere { //nolint:errorlint // The service controller compares it so.
		return status, err
	}
	return nil, api.NewRetryError(err.Error(), *retryDelay)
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
