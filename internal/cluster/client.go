// Package cluster is the provider's access to Kubernetes: it reads Services and what surrounds
// them, and sets single fields of a Service or a Gateway. It never creates or deletes either.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	dialTimeout    = 5 * time.Second
	requestTimeout = 30 * time.Second
)

// Client talks to one cluster. It is safe for concurrent use.
type Client struct {
	core    rest.Interface // core/v1
	dynamic dynamic.Interface

	listing       *snapshot.Cache[string, listing] // by namespace
	loadBalancers *snapshot.Cache[struct{}, listing]
	services      *snapshot.Cache[workload.Name, *Live]
	gateways      *snapshot.Cache[workload.Name, *gateway]
	workloads     *snapshot.Cache[workload.Kind, []workload.Object]
	nodes         *snapshot.Cache[struct{}, []workload.Node]
	uid           *snapshot.Cache[struct{}, string]
	configMaps    *snapshot.Cache[workload.Name, map[string]string]
	namespaces    *snapshot.Cache[struct{}, map[string]map[string]string]
	endpoints     *snapshot.Cache[workload.Name, []Endpoint]
	custom        *snapshot.Cache[Resource, []CustomObject]
	decoded       decodedServices

	Moves Moves
}

// New returns a client without contacting the cluster. The error is workload.ErrNoCluster if neither
// config nor the environment names one.
func New(config Config) (*Client, error) {
	getenv := os.Getenv
	if config.NoVariables {
		getenv = func(string) string { return "" }
	}
	config, err := config.resolve(getenv)
	if err != nil {
		return nil, err
	}
	connection, err := config.restConfig()
	if err != nil {
		return nil, err
	}
	connection.UserAgent = FieldManager
	if config.UserAgent != "" {
		connection.UserAgent = config.UserAgent
	}
	return connect(connection, requestTimeout)
}

func connect(connection *rest.Config, timeout time.Duration) (*Client, error) {
	connection.QPS = -1 // the API server has its own flow control
	connection.WarningHandler = rest.NoWarnings{}
	connection.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	transport, err := rest.TransportFor(connection)
	if err != nil {
		return nil, fmt.Errorf("setting up the Kubernetes connection: %w", err)
	}
	httpClient := &http.Client{
		Transport: watched{rereading{abandoning{unencrypted{transport}}}},
		Timeout:   timeout,
		// The transport adds the credentials to every request, whichever host a redirect names.
		CheckRedirect: func(*http.Request, []*http.Request) error { return errRedirected },
	}

	c := &Client{}
	if c.dynamic, err = dynamic.NewForConfigAndClient(connection, httpClient); err != nil {
		return nil, fmt.Errorf("setting up the Kubernetes connection: %w", err)
	}
	if c.core, err = coreClient(connection, httpClient); err != nil {
		return nil, fmt.Errorf("setting up the Kubernetes connection: %w", err)
	}
	c.listing = shared(snapshot.Always[string](listingServices), c.listServices)
	c.loadBalancers = shared(snapshot.Always[struct{}](listingServices), c.listLoadBalancers)
	c.services = shared(snapshot.ForKey[workload.Name]("reading Service"), c.getService)
	c.gateways = shared(snapshot.ForKey[workload.Name]("reading Gateway"), c.getGateway)
	c.workloads = shared(listingKind, c.listWorkloads)
	c.nodes = shared(snapshot.Always[struct{}]("listing the cluster's Nodes"), c.listNodes)
	c.uid = shared(snapshot.Always[struct{}]("reading the namespace kube-system"), c.getUID)
	c.configMaps = shared(snapshot.ForKey[workload.Name]("reading ConfigMap"), c.getConfigMap)
	c.namespaces = shared(snapshot.Always[struct{}]("listing the cluster's namespaces"), c.listNamespaces)
	c.endpoints = shared(snapshot.ForKey[workload.Name]("listing the endpoints of Service"), c.listReadyEndpoints)
	c.custom = shared(listingResource, c.listCustom)
	return c, nil
}

const listingServices = "listing the cluster's Services"

func listingResource(resource Resource) string { return "listing " + resource.GroupResource().String() }

func listingKind(kind workload.Kind) string { return listingResource(workloadResources[kind]) }

// shared returns a cache whose every error begins with what was being read.
func shared[K comparable, V any](what snapshot.What[K], read func(context.Context, K) (V, error)) *snapshot.Cache[K, V] {
	return snapshot.New(what, func(ctx context.Context, key K) (V, error) {
		value, err := read(ctx, key)
		if err != nil {
			err = fmt.Errorf("%s: %w", what(key), err)
		}
		return value, err
	})
}

// ServerAddress returns the address at which the API server is reached. It is the zero Addr for a host name.
func (c *Client) ServerAddress() netip.Addr {
	addr, _ := address.Parse(c.core.Get().URL().Hostname())
	return addr
}

// coreClient has a scheme of its own. The generated clients share one that links every API group
// into the binary and registers them all at each start of the provider.
func coreClient(connection *rest.Config, httpClient *http.Client) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	core := rest.CopyConfig(connection)
	core.APIPath = "/api"
	core.GroupVersion = &corev1.SchemeGroupVersion
	core.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	core.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	return rest.RESTClientForConfigAndClient(core, httpClient)
}

var errRedirected = errors.New("the API server's address answered with a redirect, and the provider follows none. Check the host, the kubeconfig and any proxy")
