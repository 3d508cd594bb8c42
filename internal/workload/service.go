package workload

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
)

// Type is a Service's spec.type.
type Type string

// The Service types.
const (
	ClusterIP    Type = "ClusterIP"
	NodePort     Type = "NodePort"
	LoadBalancer Type = "LoadBalancer"
	ExternalName Type = "ExternalName"
)

// Protocol is a port's protocol, spelled as Kubernetes spells it.
type Protocol string

// The port protocols.
const (
	TCP  Protocol = "TCP"
	UDP  Protocol = "UDP"
	SCTP Protocol = "SCTP"
)

// Port is one of a Service's ports.
type Port struct {
	Name     string
	Protocol Protocol
	Number   int32
	// NodePort is zero if the Service has none.
	NodePort int32
}

// Service is what load balancing needs to know of a Kubernetes Service.
type Service struct {
	Name        Name
	UID         string
	Type        Type
	Class       string // spec.loadBalancerClass
	Annotations map[string]string
	Labels      map[string]string
	Finalizers  []string
	// Gateways are the UIDs of the Gateways among its owners.
	Gateways    []string
	Terminating bool
	Ports       []Port
	Families    []address.Family

	// LoadBalancerIP is spec.loadBalancerIP as written: the API accepts any string.
	LoadBalancerIP string

	// Addresses and Hostnames come from status.loadBalancer.ingress.
	Addresses []netip.Addr
	Hostnames []string
}

// CommonPort returns a port that both Services use, if there is one.
func (s Service) CommonPort(other Service) (Port, bool) {
	for _, port := range s.Ports {
		if slices.ContainsFunc(other.Ports, func(theirs Port) bool { return theirs.Number == port.Number && theirs.Protocol == port.Protocol }) {
			return port, true
		}
	}
	return Port{}, false
}

// CloudNameLength is the length of a CloudName.
const CloudNameLength = 32

// CloudName is the name that k8s.io/cloud-provider derives from a Service's UID,
// and that cloud controllers give to what they make for it. The UID's last
// digit is lost, so the name cannot be turned back into a UID.
func (s Service) CloudName() string {
	name := "a" + strings.ReplaceAll(s.UID, "-", "")
	return name[:min(len(name), CloudNameLength)]
}

// CloudNamePrefix returns the CloudName with which name starts, in lower case.
func CloudNamePrefix(name string) (string, bool) {
	if len(name) < CloudNameLength {
		return "", false
	}
	prefix := strings.ToLower(name[:CloudNameLength])
	if prefix[0] != 'a' || strings.TrimLeft(prefix, "0123456789abcdef") != "" {
		return "", false
	}
	return prefix, true
}

// Node is what shows which cloud machines a cluster runs on.
type Node struct {
	Name       string
	ProviderID string
	Addresses  []netip.Addr
}
