package model

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Origin is what the name and the description of a controller's object say. It is zero for any other object.
type Origin struct {
	// Family is the same for the objects that make up one load balancer.
	Family string
	// Cluster is one of the IDs of the cluster. A name that is made from a Service's UID has none.
	Cluster string
	// Workload is zero for what all Services of the cluster share.
	Workload workload.Ref
}

// IsZero reports whether no controller made the object.
func (o Origin) IsZero() bool { return o == Origin{} }

// IsShared reports whether the object is for all Services of its cluster.
func (o Origin) IsShared() bool { return !o.IsZero() && o.Workload.IsZero() }

// For names what the object was made for.
func (o Origin) For() string {
	if o.IsShared() {
		return "the cluster's Services"
	}
	return o.Workload.String()
}

// The controllers' names. The one group of each is the Service's UID or an ID of the cluster.
var (
	byUID    = regexp.MustCompile(`^(?:k8s-fw-|k8s-)?(a[0-9a-f]{31})(?:-hc|-http-hc|-deny)?(?:-ipv6)?$`)
	forAll   = regexp.MustCompile(`^k8s-([0-9a-f]{16})-(?:node|node-hc|node-http-hc|internal-.+)$|^k8s-ig--([0-9a-f]{16})(?:-\d+)?$|^k8s2-([0-9a-z]{8})-l4-shared-hc(?:-fw)?(?:-ipv6)?$`)
	byName   = regexp.MustCompile(`^k8s2-(?:tcp-|udp-|l3-)?([0-9a-z]{8})-`)
	ingress  = regexp.MustCompile(`^k8s2-(?:fr|fs|tp|ts|um|rm|cr)-([0-9a-z]{8})-|^k8s-(?:fw|fws|tp|tps|um|be)-.*--([0-9a-f]{16})$|^k8s1-([0-9a-f]{8})-`)
	gateway  = regexp.MustCompile(`^gkegw\d*-([0-9a-z]{4})-`)
	reserved = regexp.MustCompile(`^(?:a[0-9a-f]{31}|k8s\d*-|gkegw)`)
)

func idIn(pattern *regexp.Regexp, name string) string {
	match := pattern.FindStringSubmatch(name)
	if match == nil {
		return ""
	}
	return strings.Join(match[1:], "")
}

// OriginOf reads what a controller's object says of itself.
func OriginOf(id ID, note Note) Origin {
	service := workload.Ref{Kind: workload.KindService, Name: note.Workload.Service()}
	switch name := id.Name; {
	case note.Mark != "" || id.Collection == Instances:
		return Origin{}
	case id.Collection == EndpointGroups:
		return originOfGroup(id, note)
	case byUID.MatchString(name):
		cloudName := idIn(byUID, name)
		return Origin{Family: cloudName, Workload: workload.CloudRef(cloudName, service.Name)}
	case forAll.MatchString(name) && (service.Name.IsZero() || !byName.MatchString(name)):
		return Origin{Family: id.String(), Cluster: idIn(forAll, name)}
	case byName.MatchString(name):
		return originByName(id, idIn(byName, name), service)
	case ingress.MatchString(name):
		made := workload.Ref{Kind: workload.KindIngress}
		if note.Workload.Kind == workload.KindIngress {
			made = note.Workload
		}
		return Origin{Family: id.String(), Cluster: idIn(ingress, name), Workload: made}
	case gateway.MatchString(name):
		return Origin{Family: "gateway " + idIn(gateway, name), Workload: workload.Ref{Kind: workload.KindGateway}}
	default:
		return Origin{}
	}
}

func originOfGroup(id ID, note Note) Origin {
	switch {
	case note.ClusterUID == "" || note.Workload.IsZero():
		return Origin{}
	case note.Port == 0:
		return originByName(id, ClusterHash(note.ClusterUID), note.Workload)
	default:
		return Origin{Family: id.String(), Cluster: ClusterHash(note.ClusterUID), Workload: note.Workload}
	}
}

func originByName(id ID, cluster string, service workload.Ref) Origin {
	if service.Name.IsZero() {
		return Origin{Family: id.String(), Cluster: cluster, Workload: service}
	}
	return Origin{Family: cluster + " " + service.Name.String(), Cluster: cluster, Workload: service}
}

// ClusterHash returns the ID that ingress-gce makes of the UID of kube-system.
func ClusterHash(uid string) string { return hash(uid) }

func hash(text string) string {
	const digits, length = "0123456789abcdefghijklmnopqrstuvwxyz", 8
	sum := sha256.Sum256([]byte(text))
	short := make([]byte, length)
	for i := range short {
		short[i] = digits[int(sum[i])%len(digits)]
	}
	return string(short)
}

// IsPlatforms reports whether GKE itself installs the Service. It lives as long as the cluster.
func IsPlatforms(ref workload.Ref) bool {
	name := ref.Service()
	return strings.HasPrefix(name.Namespace, "gke-managed-") || name.Namespace == "gke-system" || name.Namespace == "gmp-system" ||
		name == workload.Name{Namespace: "kube-system", Name: "default-http-backend"}
}

// ParseAddressName refuses a name under which a controller would delete the Address.
func ParseAddressName(text string) (string, error) {
	if reserved.MatchString(text) {
		return "", fmt.Errorf("%q looks like a name that a controller makes, and a controller deletes an address with such a name. Choose another name", text)
	}
	return ParseName(text)
}

const ownPrefix = "lbfrontend-"

// AddressName returns the name under which the provider reserves an IP. It names no Service, since an address may pass between Services.
func AddressName(spot Spot) string {
	name := ownPrefix + strings.Trim(strings.NewReplacer(".", "-", ":", "-").Replace(spot.IP.String()), "-")
	if spot.IsInternal() {
		name += "-" + hash(spot.Subnetwork.String())
	}
	return name
}

// GroupName returns the name of endpoint groups for which nobody has chosen one. It differs for each cluster and subnetwork.
func GroupName(note Note, subnetwork ID) string {
	service := note.Workload.Name
	tail := fmt.Sprintf("-%d-%s", note.Port, hash(note.ClusterUID+" "+service.String()+" "+subnetwork.String()))
	head := ownPrefix + service.Namespace + "-" + service.Name
	return head[:min(len(head), MaxNameLength-len(tail))] + tail
}
