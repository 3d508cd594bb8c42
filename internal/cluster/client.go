// Package cluster is the provider's access to Kubernetes: it reads Services and what surrounds
// them, and sets single fields of a Service or a Gateway. It never creates or deletes either.
package cluster

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/access"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Client talks to one cluster. It is safe for concurrent use.
type Client struct {
	server *apiserver.Connection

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
	custom        *snapshot.Cache[apiserver.Resource, []CustomObject]
	decoded       decodedServices

	Bindings targetgroupbinding.Client
	Moves    Moves
}

// New returns a client without contacting the cluster. The error is workload.ErrNoCluster if neither
// config nor the environment names one.
func New(config access.Config) (*Client, error) {
	loaded, err := config.Load()
	if err != nil {
		return nil, err
	}
	server, err := apiserver.Connect(loaded)
	if err != nil {
		return nil, err
	}
	return newClient(server), nil
}

func newClient(server *apiserver.Connection) *Client {
	c := &Client{server: server, Bindings: targetgroupbinding.NewClient(server)}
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
	return c
}

// ServerAddress returns the address at which the API server is reached. It is the zero Addr for a host name.
func (c *Client) ServerAddress() netip.Addr { return c.server.Address() }

const listingServices = "listing the cluster's Services"

func listingResource(resource apiserver.Resource) string {
	return "listing " + resource.GroupResource().String()
}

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
