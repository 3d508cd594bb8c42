package model

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Controller is one of Google's two controllers. On GKE both run, and each Service has one of them.
type Controller string

const (
	// CloudProvider makes target pools, and the internal load balancers of clusters without subsetting.
	CloudProvider Controller = "cloud-provider-gcp"
	// GKE is ingress-gce.
	GKE Controller = "gke"
)

// The annotations that the controllers read.
const (
	// AnnotationAddresses has up to two names of Addresses. Only GKE reads it, and skips an unknown name in silence.
	AnnotationAddresses      = "networking.gke.io/load-balancer-ip-addresses"
	AnnotationType           = "networking.gke.io/load-balancer-type"
	AnnotationTier           = "cloud.google.com/network-tier"
	AnnotationBackendService = "cloud.google.com/l4-rbs"
	AnnotationInternalSubnet = "networking.gke.io/internal-load-balancer-subnet"
	AnnotationGroups         = "cloud.google.com/neg"

	annotationOldType     = "cloud.google.com/load-balancer-type"
	annotationSubnet      = "networking.gke.io/load-balancer-subnet"
	annotationGroupStatus = "cloud.google.com/neg-status"
)

// ClassPrefix starts each loadBalancerClass of the two controllers.
const ClassPrefix = "networking.gke.io/l4-regional-"

// Finalizers are those that each controller puts on a Service. An older cloud-provider-gcp puts none on an external one.
var Finalizers = map[Controller][]string{
	CloudProvider: {"gke.networking.io/l4-ilb-v1", "gke.networking.io/l4-netlb-v1"},
	GKE:           {"gke.networking.io/l4-ilb-v2", "gke.networking.io/l4-netlb-v2", "gke.networking.io/l4-netlb-v3"},
}

// ControllerOf returns the controller that a Service on Google Cloud has.
func ControllerOf(svc workload.Service) Controller {
	for _, controller := range []Controller{GKE, CloudProvider} {
		if slices.ContainsFunc(svc.Finalizers, func(finalizer string) bool { return slices.Contains(Finalizers[controller], finalizer) }) {
			return controller
		}
	}
	byClass := strings.HasPrefix(svc.Class, ClassPrefix) && !strings.HasSuffix(svc.Class, "-legacy")
	// The annotation counts only for a new Service. GKE removes it from one that has a target pool.
	if byClass || svc.Annotations[AnnotationBackendService] == "enabled" && len(svc.Addresses) == 0 {
		return GKE
	}
	return CloudProvider
}

// SchemeFor returns the scheme that a Service asks for.
func SchemeFor(svc workload.Service) Scheme {
	internal := strings.HasPrefix(svc.Class, ClassPrefix+"internal")
	if svc.Class == "" {
		internal = slices.ContainsFunc([]string{AnnotationType, annotationOldType}, func(key string) bool {
			return svc.Annotations[key] == "Internal" || svc.Annotations[key] == "internal"
		})
	}
	if internal {
		return Internal
	}
	return External
}

// TierFor returns the tier that a Service asks for. The controllers take no annotation for Premium.
func TierFor(svc workload.Service) Tier {
	if svc.Annotations[AnnotationTier] == "Standard" && SchemeFor(svc) == External {
		return Standard
	}
	return Premium
}

// SubnetNameFor returns the subnetwork that a Service names, or nothing for that of the Nodes.
func SubnetNameFor(svc workload.Service) string {
	switch {
	case ControllerOf(svc) == CloudProvider:
		return svc.Annotations[AnnotationInternalSubnet]
	case SchemeFor(svc) == External:
		return svc.Annotations[annotationSubnet]
	default:
		return cmp.Or(svc.Annotations[annotationSubnet], svc.Annotations[AnnotationInternalSubnet])
	}
}

// AddressNames returns the names of Addresses in the Service's annotation, whichever controller it has.
func AddressNames(svc workload.Service) []string {
	return strings.FieldsFunc(svc.Annotations[AnnotationAddresses], func(r rune) bool { return r == ',' || r == ' ' })
}

// Asked returns the IPs that the Service's controller reads from it. IPOf gives the zero Addr for a name that no Address has.
func Asked(svc workload.Service, ipOf func(name string) netip.Addr) []netip.Addr {
	var asked []netip.Addr
	if names := AddressNames(svc); ControllerOf(svc) == GKE {
		const read = 2
		for _, name := range names[:min(len(names), read)] {
			if ip := ipOf(name); ip.IsValid() && !address.HasFamilyOf(asked, ip) {
				asked = append(asked, ip)
			}
		}
	}
	if ip, err := netip.ParseAddr(svc.LoadBalancerIP); err == nil && ip.Is4() && !address.HasFamilyOf(asked, ip) {
		asked = append(asked, ip)
	}
	return address.Sorted(asked)
}

// IPOf returns the IP of the Address with that name, or the zero Addr.
func (f Frontends) IPOf(name string) netip.Addr {
	if reserved := f.AddressNamed(name); reserved != nil {
		return reserved.IP
	}
	return netip.Addr{}
}

// Wants reports whether a Service has the IP of a rule or an Address, or asks for it in any way.
func Wants(svc workload.Service, held Object) bool {
	named := held.ID.Collection == Addresses && slices.Contains(AddressNames(svc), held.ID.Name)
	return named || svc.LoadBalancerIP == held.IP.String() || slices.Contains(svc.Addresses, held.IP)
}

// serves goes by the UID where the name has it. Any other name is the same for a Service of that name in another cluster.
func (o *Object) serves(svc workload.Service, cloudName string) bool {
	made := o.Origin.Workload
	if made.CloudName != "" || made.Service() != svc.Name {
		return made.CloudName == cloudName
	}
	annotated := false
	for key, value := range svc.Annotations {
		if strings.HasPrefix(key, "service.kubernetes.io/") && strings.Contains(key, "-forwarding-rule") {
			if value == o.ID.Name {
				return true
			}
			annotated = true
		}
	}
	return !annotated && slices.Contains(svc.Addresses, o.IP)
}

// Controller returns the controller that made a rule.
func (o Object) Controller() Controller {
	if o.Note.ByGKE {
		return GKE
	}
	return CloudProvider
}

// AnnotationsFor returns what puts a new Service of the controller on IPs of one scheme, tier and subnetwork. Those that
// are reserved have the ID of their Address. For cloud-provider-gcp, the IP itself goes into spec.loadBalancerIP.
func AnnotationsFor(controller Controller, places ...Object) map[string]string {
	annotations := map[string]string{}
	var names []string
	for _, place := range places {
		if place.ID.Collection == Addresses {
			names = append(names, place.ID.Name)
		}
	}
	if controller == GKE && len(names) > 0 {
		annotations[AnnotationAddresses] = strings.Join(names, ",")
	}
	first := places[0]
	if first.IsInternal() {
		annotations[AnnotationType] = "Internal"
	} else if controller == GKE {
		annotations[AnnotationBackendService] = "enabled"
	}
	if first.IsInternal() && !first.Subnetwork.IsZero() {
		annotations[AnnotationInternalSubnet] = first.Subnetwork.Name
	}
	if first.Tier == Standard {
		annotations[AnnotationTier] = "Standard"
	}
	return annotations
}

type exposedPort struct {
	Name string `json:"name,omitempty"`
}

type groupRequest struct {
	Ingress bool                   `json:"ingress,omitempty"`
	Ports   map[string]exposedPort `json:"exposed_ports"`
}

// GroupAnnotations returns what makes the controller fill the groups of that name from a port of the Service.
func GroupAnnotations(port int32, name string) map[string]string {
	text, _ := json.Marshal(groupRequest{Ports: map[string]exposedPort{strconv.Itoa(int(port)): {Name: name}}}) // Strings always encode.
	return map[string]string{AnnotationGroups: string(text)}
}

// GroupAskedFor returns the name of the groups that a Service asks for on a port. It is empty if the controller is to choose it.
func GroupAskedFor(svc workload.Service, port int32) (name string, asked bool) {
	var request groupRequest
	_ = json.Unmarshal([]byte(svc.Annotations[AnnotationGroups]), &request) // The controller skips a Service whose request it cannot read.
	exposed, asked := request.Ports[strconv.Itoa(int(port))]
	return exposed.Name, asked
}

// NamesGroup reports whether the controller fills the group for the Service, or may do so. A request that cannot be read counts.
func NamesGroup(svc workload.Service, group Object) bool {
	text, own := svc.Annotations[AnnotationGroups], group.Note.Workload.Service() == svc.Name
	if quoted := strconv.Quote(group.ID.Name); strings.Contains(text, quoted) || strings.Contains(svc.Annotations[annotationGroupStatus], quoted) {
		return true
	}
	var request groupRequest
	if !own || text == "" {
		return false
	}
	if json.Unmarshal([]byte(text), &request) != nil {
		return true
	}
	name, asked := GroupAskedFor(svc, group.Note.Port)
	return strings.HasPrefix(group.ID.Name, "k8s1-") && (request.Ingress || asked && name == "")
}

// MachinesOf returns the machines of the Nodes that run on Google Cloud.
func MachinesOf(nodes []workload.Node) []ID {
	var machines []ID
	for _, node := range nodes {
		path, onGoogle := strings.CutPrefix(node.ProviderID, NodeScheme+"://")
		if parts := strings.Split(path, "/"); onGoogle && len(parts) == 3 {
			machines = append(machines, InZone(parts[0], parts[1], Instances, parts[2]))
		}
	}
	return machines
}

// NodeScheme starts the provider ID of each Node.
const NodeScheme = "gce"
