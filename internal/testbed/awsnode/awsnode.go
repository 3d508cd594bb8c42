// Package awsnode plays the node of a cluster on the AWS stand-in. No container runs, but each Service gets what
// a kubelet, the VPC CNI and the EndpointSlice controller would give it: a ready Pod with an address on the node's
// interface, and a slice that lists it.
package awsnode

import (
	"context"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsreach"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const nodeName = "node-0"

// Join registers the instance of the network as the cluster's Node, unless it is there already.
func Join(ctx context.Context, cluster *kube.Cluster, network awsapi.Network) error {
	labels := map[string]string{corev1.LabelTopologyRegion: awsapi.Region, corev1.LabelTopologyZone: network.Private[0].Zone}
	return client.IgnoreAlreadyExists(cluster.CreateNode(ctx, kube.Node(nodeName, "10.0.10.4", network.NodeProviderID(), labels)))
}

// Describe reads the Service "namespace/name" and its slices, for the judge.
func Describe(ctx context.Context, cluster *kube.Cluster, name string) (awsreach.Service, error) {
	described := awsreach.Service{Name: name}
	service, err := cluster.Service(ctx, name)
	if err != nil {
		return described, err
	}
	for _, port := range service.Spec.Ports {
		transport := awsreach.Transport(strings.ToLower(string(port.Protocol)))
		described.Ports = append(described.Ports, awsreach.Port{Transport: transport, Pod: int(podPort(port)), Node: int(port.NodePort)})
	}
	ofService := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service.Name}
	list, err := cluster.Client.DiscoveryV1().EndpointSlices(service.Namespace).List(ctx, ofService)
	if err != nil {
		return described, err
	}
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			ip, err := netip.ParseAddr(endpoint.Addresses[0])
			ready := endpoint.Conditions.Ready == nil || *endpoint.Conditions.Ready
			if err == nil && ready {
				described.Pods = append(described.Pods, ip)
			}
		}
	}
	return described, nil
}

// podPort is where the Pod listens. A named target port gets the number of the Service's own port.
func podPort(port corev1.ServicePort) int32 {
	if port.TargetPort.IntVal != 0 {
		return port.TargetPort.IntVal
	}
	return port.Port
}
