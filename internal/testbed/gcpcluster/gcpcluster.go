// Package gcpcluster makes a cluster run on the Google Cloud stand-in: its network and machines, and the real controllers.
package gcpcluster

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// The network that all clusters share. It has one subnetwork for their Nodes, and one that a Service must ask for.
var (
	Network        = gcpapi.Global(gcpapi.Networks, "main")
	NodeSubnet     = gcpapi.Regional(gcpapi.Region, gcpapi.Subnetworks, "nodes")
	FrontendSubnet = gcpapi.Regional(gcpapi.Region, gcpapi.Subnetworks, "frontends")
)

// Profile says which controllers a cluster has.
type Profile string

const (
	// SelfManaged has only cloud-provider-gcp.
	SelfManaged Profile = "cloud-provider-gcp"
	// GKE also has ingress-gce, which takes the internal Services, and the external ones that ask for it.
	GKE Profile = "gke"
)

// The annotations that the controllers read.
const (
	AddressesAnnotation      = "networking.gke.io/load-balancer-ip-addresses"
	TypeAnnotation           = "networking.gke.io/load-balancer-type"
	SubnetAnnotation         = "networking.gke.io/internal-load-balancer-subnet"
	BackendServiceAnnotation = "cloud.google.com/l4-rbs"
	TierAnnotation           = "cloud.google.com/network-tier"
	GroupsAnnotation         = "cloud.google.com/neg"
)

// Cluster is a cluster with one Node.
type Cluster struct {
	Name string
	// ID is the one in the ConfigMap ingress-uid.
	ID   string
	Node gcpapi.ID

	cloud *gcpapi.Server
	kube  *kube.Cluster
	// number tells the clusters of one network apart.
	number int
}

// AddNetwork makes the network, unless it exists.
func AddNetwork(cloud *gcpapi.Server) error {
	if _, exists := cloud.Get(Network); exists {
		return nil
	}
	_, err := cloud.Insert(journal.Test, Network, gcpapi.Object{})
	for id, subnet := range map[gcpapi.ID]gcpapi.Object{
		NodeSubnet:     {Range: "10.10.0.0/22", StackType: "IPV4_IPV6", IPv6Access: "EXTERNAL"},
		FrontendSubnet: {Range: "10.20.0.0/24", StackType: "IPV4_IPV6", IPv6Access: "INTERNAL"},
	} {
		subnet.Network = Network.Link()
		_, errSubnet := cloud.Insert(journal.Test, id, subnet)
		err = errors.Join(err, errSubnet)
	}
	return err
}

// Prepare gives a cluster its ID, and a Node in the region's first zone. No controller runs yet.
func Prepare(ctx context.Context, cloud *gcpapi.Server, cluster *kube.Cluster, name string) (*Cluster, error) {
	c, err := Describe(cloud, cluster, name)
	if err != nil {
		return nil, err
	}
	_, err = cluster.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "ingress-uid"}, Data: map[string]string{"uid": c.ID, "provider-uid": c.ID},
	}, metav1.CreateOptions{})
	return c, errors.Join(err, c.register(ctx, c.Node))
}

// Describe is the cloud's half of Prepare, for a cluster that has its Node already.
func Describe(cloud *gcpapi.Server, cluster *kube.Cluster, name string) (c *Cluster, err error) {
	c = &Cluster{Name: name, ID: fmt.Sprintf("%.8x", sha256.Sum256([]byte(name))), cloud: cloud, kube: cluster, number: len(cloud.All(gcpapi.Instances))}
	if err := AddNetwork(cloud); err != nil {
		return nil, err
	}
	c.Node, err = c.addMachine(gcpapi.Zones(gcpapi.Region)[0])
	return c, err
}

// Tag is the network tag of the cluster's machines.
func (c *Cluster) Tag() string { return "gke-" + c.Name + "-node" }

func (c *Cluster) addMachine(zone string) (gcpapi.ID, error) {
	id := gcpapi.Zonal(zone, gcpapi.Instances, "gke-"+c.Name+"-"+zone)
	ip := fmt.Sprint("10.10.0.", 2+len(c.cloud.All(gcpapi.Instances)))
	_, err := c.cloud.Insert(journal.Platform, id, gcpapi.Object{
		Status: "RUNNING", Tags: gcpapi.Tags{Items: []string{c.Tag()}},
		Interfaces: []gcpapi.Interface{{Network: Network.Link(), Subnetwork: NodeSubnet.Link(), IP: ip}},
	})
	return id, err
}

// AddNode adds a Node in another zone.
func (c *Cluster) AddNode(ctx context.Context, zone string) error {
	id, err := c.addMachine(zone)
	return errors.Join(err, c.register(ctx, id))
}

func (c *Cluster) register(ctx context.Context, id gcpapi.ID) error {
	machine, exists := c.cloud.Get(id)
	if !exists {
		return fmt.Errorf("%s does not exist", id)
	}
	zone := gcpapi.IDOf(machine.Zone).Name()
	labels := map[string]string{corev1.LabelTopologyRegion: gcpapi.Region, corev1.LabelTopologyZone: zone}
	node := kube.Node(id.Name(), machine.Interfaces[0].IP, fmt.Sprintf("gce://%s/%s/%s", gcpapi.Project, zone, id.Name()), labels)
	node.Spec.PodCIDR = fmt.Sprintf("10.%d.0.0/16", 100+c.number)
	return c.kube.CreateNode(ctx, node)
}

// Without the first three settings the controllers would ask the metadata server for them.
const cloudConfig = `[global]
project-id = %s
local-zone = %s
network-name = %s
subnetwork-name = %s
node-tags = %s
regional = true
api-endpoint = %s
container-api-endpoint = %[6]s
`

// Start runs the real controllers, with their files in dir. Ingress-gce collects endpoint groups every second, and not every two minutes.
func (c *Cluster) Start(ctx context.Context, dir string, profile Profile) (*process.Process, error) {
	binary, err := tools.Controller(ctx, "gcp")
	if err != nil {
		return nil, err
	}
	configFile := filepath.Join(dir, "gce.conf")
	config := fmt.Sprintf(cloudConfig, gcpapi.Project, gcpapi.Zones(gcpapi.Region)[0], Network.Link(), NodeSubnet.Link(), c.Tag(), c.cloud.Endpoint)
	args := []string{"--kubeconfig", c.kube.Kubeconfig, "--config-file-path", configFile, "--retry-delay=1s"}
	if profile == GKE {
		config, args = config+"alpha-features = ILBSubsets\n", append(args, "--gke", "--neg-gc-period=1s")
	}
	if err := os.WriteFile(configFile, []byte(config), 0o600); err != nil {
		return nil, err
	}
	controller, err := process.Start(process.Spec{Path: binary, Dir: dir, Args: args, Env: []string{"GCE_METADATA_HOST=" + c.cloud.Host}})
	if err != nil {
		return nil, err
	}
	if err := controller.WaitForLog(ctx, "The controllers are ready"); err != nil {
		controller.Kill()
		return nil, err
	}
	return controller, nil
}
