package main

import (
	"context"
	"errors"

	"github.com/GoogleCloudPlatform/k8s-cloud-provider/pkg/cloud"
	"golang.org/x/sync/errgroup"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/ingress-gce/cmd/glbc/app"
	"k8s.io/ingress-gce/pkg/backendconfig"
	backendconfigclient "k8s.io/ingress-gce/pkg/backendconfig/client/clientset/versioned"
	glbc "k8s.io/ingress-gce/pkg/context"
	"k8s.io/ingress-gce/pkg/crd"
	"k8s.io/ingress-gce/pkg/flags"
	"k8s.io/ingress-gce/pkg/frontendconfig"
	frontendconfigclient "k8s.io/ingress-gce/pkg/frontendconfig/client/clientset/versioned"
	"k8s.io/ingress-gce/pkg/instancegroups"
	"k8s.io/ingress-gce/pkg/l4lb"
	"k8s.io/ingress-gce/pkg/neg"
	"k8s.io/ingress-gce/pkg/neg/syncers/labels"
	negtypes "k8s.io/ingress-gce/pkg/neg/types"
	"k8s.io/ingress-gce/pkg/svcneg"
	svcnegclient "k8s.io/ingress-gce/pkg/svcneg/client/clientset/versioned"
	"k8s.io/klog/v2"
)

// startIngressGCE starts the controllers of ingress-gce. Its own main is not used, since that listens on every interface.
func startIngressGCE(ctx context.Context, config *rest.Config, client kubernetes.Interface) error {
	logger, stop := klog.Background(), ctx.Done()
	if err := ensureDefinitions(config); err != nil {
		return err
	}
	shared, err := newContext(ctx, config, client)
	if err != nil {
		return err
	}
	groups, err := neg.NewController(shared.KubeClient, shared.SvcNegClient, shared.EventRecorderClient, shared.KubeSystemUID,
		shared.IngressInformer, shared.ServiceInformer, shared.PodInformer, shared.NodeInformer, shared.EndpointSliceInformer,
		shared.SvcNegInformer, shared.NetworkInformer, shared.GKENetworkParamsInformer, shared.NodeTopologyInformer,
		shared.HasSynced, shared.L4Namer, shared.DefaultBackendSvcPort, negtypes.NewAdapter(shared.Cloud), shared.ZoneGetter,
		shared.ClusterNamer, flags.F.ResyncPeriod, flags.F.NegGCPeriod, workers,
		false, // readiness gates
		true,  // groups for internal Services
		false, false, labels.PodLabelPropagationConfig{}, false, false,
		true, // groups for external Services
		false, true, stop, logger)
	if err != nil {
		return err
	}
	internal, external := l4lb.NewILBController(shared, stop, logger), l4lb.NewL4NetLBController(shared, stop, logger)
	nodes := instancegroups.NewController(&instancegroups.ControllerConfig{
		NodeInformer: shared.NodeInformer, ZoneGetter: shared.ZoneGetter, IGManager: shared.InstancePool, HasSynced: shared.HasSynced, StopCh: stop,
	}, logger)
	shared.Start(stop)
	if !cache.WaitForCacheSync(stop, shared.HasSynced) {
		return errors.New("the caches were not filled")
	}
	for _, run := range []func(){groups.Run, internal.Run, external.Run, nodes.Run} {
		go run()
	}
	return nil
}

func ensureDefinitions(config *rest.Config) error {
	client, err := apiextensions.NewForConfig(config)
	if err != nil {
		return err
	}
	handler := crd.NewCRDHandler(client, klog.Background())
	var all errgroup.Group
	for _, definition := range []*crd.CRDMeta{svcneg.CRDMeta(), backendconfig.CRDMeta(), frontendconfig.CRDMeta()} {
		all.Go(func() error {
			_, err := handler.EnsureCRD(definition, true)
			return err
		})
	}
	return all.Wait()
}

func newContext(ctx context.Context, config *rest.Config, client kubernetes.Interface) (*glbc.ControllerContext, error) {
	logger := klog.Background()
	namer, err := app.NewNamer(client, "", "", logger)
	if err != nil {
		return nil, err
	}
	system, err := client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	google := app.NewGCEClient(logger)
	google.SetRateLimiter(noLimit{})
	return glbc.NewControllerContext(client, backendconfigclient.NewForConfigOrDie(config), frontendconfigclient.NewForConfigOrDie(config),
		nil, svcnegclient.NewForConfigOrDie(config), nil, nil, nil, client, google, namer, system.UID,
		glbc.ControllerContextConfig{
			ResyncPeriod: flags.F.ResyncPeriod, NumL4Workers: workers, NumL4NetLBWorkers: workers, MaxIGSize: flags.F.MaxIGSize,
			RunL4ILBController: true, RunL4NetLBController: true, EnableL4NetLBNEGs: true,
			EnableL4ILBDualStack: true, EnableL4NetLBDualStack: true,
		}, logger)
}

// noLimit lets a controller ask for an operation's result at once. Its own limit waits a second for each.
type noLimit struct{}

func (noLimit) Accept(context.Context, *cloud.RateLimitKey) error   { return nil }
func (noLimit) Observe(context.Context, error, *cloud.RateLimitKey) {}
