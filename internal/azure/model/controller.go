package model

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// AnnotationPrefix starts every Service annotation that cloud-provider-azure reads.
const AnnotationPrefix = "service.beta.kubernetes.io/azure-"

// The Service annotations by which cloud-provider-azure chooses an address.
const (
	AnnotationIPv4          = AnnotationPrefix + "load-balancer-ipv4"
	AnnotationIPv6          = AnnotationPrefix + "load-balancer-ipv6"
	AnnotationResourceGroup = AnnotationPrefix + "load-balancer-resource-group"
	AnnotationInternal      = AnnotationPrefix + "load-balancer-internal"
	AnnotationSubnet        = AnnotationPrefix + "load-balancer-internal-subnet"
	AnnotationPublicIPName  = AnnotationPrefix + "pip-name"
	AnnotationPublicIPv6    = AnnotationPrefix + "pip-name-ipv6"
	AnnotationPrefixID      = AnnotationPrefix + "pip-prefix-id"
	AnnotationPrefixIDv6    = AnnotationPrefix + "pip-prefix-id-ipv6"
	AnnotationDNSLabel      = AnnotationPrefix + "dns-label-name"
	AnnotationPrivateLink   = AnnotationPrefix + "pls-create"
	// AnnotationAdditional lists addresses that status shows and that have no frontend.
	AnnotationAdditional = AnnotationPrefix + "additional-public-ips"
)

// The tags by which the controller takes a public IP for its own. It still reads the legacy ones.
const (
	ServiceTag       = "k8s-azure-service"
	ClusterTag       = "k8s-azure-cluster-name"
	LegacyServiceTag = "service"
	LegacyClusterTag = "kubernetes-cluster-name"
)

// The tags that name the one Service which may set a public IP's DNS label. They outlive it.
const (
	DNSLabelTag       = "k8s-azure-dns-label-service"
	LegacyDNSLabelTag = "kubernetes-dns-label-service"
)

const (
	DefaultClusterName = "kubernetes"
	InternalSuffix     = "-internal"
	IPv6Suffix         = "-ipv6"
	SharedProbeName    = "cluster-service-shared-health-probe"
)

// controllerPublicIPName matches <cluster>-<Service's cloud name>[-<prefix>][-IPv6].
var controllerPublicIPName = regexp.MustCompile(`(?i)^(.+?)-(a[0-9a-f]{31})(?:-.*)?$`)

// ClusterName returns the name of the cluster whose controller would use this
// load balancer, in lower case.
func (lb *LoadBalancer) ClusterName() string {
	return strings.TrimSuffix(strings.ToLower(lb.ID.Name), InternalSuffix)
}

// IsClusterPool reports whether the controller keeps the cluster's nodes in this pool.
func (lb *LoadBalancer) IsClusterPool(pool *Part) bool {
	name := strings.TrimSuffix(pool.Key.ID, IPv6Suffix)
	return name == lb.ClusterName() || name == DefaultClusterName
}

// IsControllersPool reports whether the pool is the cluster's, or one that a Service's rule uses.
func (lb *LoadBalancer) IsControllersPool(pool *Part) bool {
	usesIt := func(rule *Part) bool { return rule.CloudName != "" && rule.Used(ownership.Pool) == pool.Key }
	return lb.IsClusterPool(pool) || slices.ContainsFunc(lb.Parts(ownership.Rule), usesIt)
}

// UsedByController reports whether the load balancer holds anything made for a Service.
func (lb *LoadBalancer) UsedByController() bool {
	return slices.ContainsFunc(lb.AllParts(), func(part *Part) bool { return part.CloudName != "" })
}

func attributeTag(name string) ownership.Attribution {
	switch name = strings.ToLower(name); {
	case strings.HasPrefix(name, "k8s-azure-"), name == LegacyClusterTag, name == LegacyDNSLabelTag:
		return ownership.Attribution{Owner: ownership.Controller, Reason: "a tag of the cloud controller"}
	case strings.HasPrefix(name, aksTagPrefix):
		return ownership.Attribution{Owner: ownership.Platform, Reason: "a tag of AKS"}
	case strings.HasPrefix(name, "hidden-link:"), strings.HasPrefix(name, "hidden-related:"):
		return ownership.Attribution{Owner: ownership.Platform, Reason: "a tag of Azure"}
	default:
		return ownership.Attribution{}
	}
}

// Reserved returns the owner that a tag's or a frontend's name alone gives it, if any.
func Reserved(kind ownership.Kind, name string) (ownership.Attribution, bool) {
	var found ownership.Attribution
	_, serviceNamed := workload.CloudNamePrefix(name)
	switch {
	case kind == ownership.Tag:
		found = attributeTag(name)
	case serviceNamed:
		found = ownership.Attribution{Owner: ownership.Controller, Reason: "named after a Service's UID"}
	case IsAKSName(kind, name):
		found = ownership.Attribution{Owner: ownership.Platform, Platform: PlatformAKS, Reason: "named as AKS names its outbound entries"}
	}
	return found, found.Owner != ""
}

// MadeByController returns the cluster and the Service-derived name that the
// controller put into the address's name, if it is the controller that made it.
func (p *PublicIP) MadeByController() (cluster, cloudName string, ok bool) {
	match := controllerPublicIPName.FindStringSubmatch(p.ID.Name)
	if match == nil {
		return "", "", false
	}
	return match[1], strings.ToLower(match[2]), true
}

// ClusterTag returns the cluster that the address's tags name, if any.
func (p *PublicIP) ClusterTag() string {
	if name, _ := p.Tag(ClusterTag); name != "" {
		return name
	}
	name, _ := p.Tag(LegacyClusterTag)
	return name
}

// OwnershipTags returns the names of the tags by which the controller would
// delete the address. A `service` tag counts only on an address that a
// controller has plainly had; on any other it is the user's own.
func (p *PublicIP) OwnershipTags() []string {
	var names []string
	if listed, _ := p.Tag(ServiceTag); listed != "" {
		names = append(names, ServiceTag)
	}
	_, _, made := p.MadeByController()
	if listed, _ := p.Tag(LegacyServiceTag); len(parseServiceList(listed)) > 0 && (made || p.ClusterTag() != "") {
		names = append(names, LegacyServiceTag)
	}
	return names
}

// Managed reports whether the controller's ownership tags are on the address.
func (p *PublicIP) Managed() bool { return p != nil && len(p.OwnershipTags()) > 0 }

// Bound reports whether a tag of the controller's still ties the address to a Service: an ownership
// tag, or on an address that the controller made, the one that keeps other Services from its DNS label.
func (p *PublicIP) Bound() bool {
	if p == nil {
		return false
	}
	_, _, made := p.MadeByController()
	current, _ := p.Tag(DNSLabelTag)
	legacy, _ := p.Tag(LegacyDNSLabelTag)
	return p.Managed() || made && current+legacy != ""
}

// TaggedServices returns the Services that the ownership tags name. Tags carry
// no UID and can be stale, so they prove nothing about a Service's life.
func (p *PublicIP) TaggedServices() []workload.Name {
	if !p.Managed() {
		return nil
	}
	listed, _ := p.Tag(p.OwnershipTags()[0])
	return parseServiceList(listed)
}

func parseServiceList(listed string) []workload.Name {
	var names []workload.Name
	for item := range strings.SplitSeq(listed, ",") {
		if name, err := workload.ParseName(item); err == nil {
			names = append(names, name)
		}
	}
	return names
}

// Handles reports whether the cloud controller serves svc, or has yet to clean up after it.
func Handles(svc workload.Service) bool {
	return svc.Class == "" && (svc.Type == workload.LoadBalancer || slices.Contains(svc.Finalizers, "service.kubernetes.io/load-balancer-cleanup"))
}

// WantsInternal reports whether svc asks for a private address.
func WantsInternal(svc workload.Service) bool { return svc.Annotations[AnnotationInternal] == "true" }

// RequestedAddresses returns the addresses that svc asks for. Either address
// annotation hides spec.loadBalancerIP altogether.
func RequestedAddresses(svc workload.Service) []netip.Addr {
	texts := []string{svc.Annotations[AnnotationIPv4], svc.Annotations[AnnotationIPv6]}
	if texts[0] == "" && texts[1] == "" {
		texts = []string{svc.LoadBalancerIP}
	}
	var addrs []netip.Addr
	for _, text := range texts {
		if addr, err := address.Parse(text); err == nil {
			addrs = append(addrs, addr)
		}
	}
	return addrs
}

// RequestedPublicIPNames returns the names of the public IPs that svc asks for.
func RequestedPublicIPNames(svc workload.Service) []string {
	names := []string{svc.Annotations[AnnotationPublicIPName], svc.Annotations[AnnotationPublicIPv6]}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func addressAnnotation(ip netip.Addr) string {
	if address.FamilyOf(ip) == address.IPv6 {
		return AnnotationIPv6
	}
	return AnnotationIPv4
}

// PublicAnnotations returns the annotations that put a Service on a public IP.
// They name it by address, which unlike its name beats a leftover spec.loadBalancerIP. One that
// comes from a prefix is named as well, since only its name beats a leftover request for the prefix.
func PublicAnnotations(ip *PublicIP) map[string]string {
	if !ip.IP.IsValid() {
		return map[string]string{AnnotationPublicIPName: ip.ID.Name, AnnotationResourceGroup: ip.ID.Group.Name}
	}
	annotations := map[string]string{addressAnnotation(ip.IP): ip.IP.String(), AnnotationResourceGroup: ip.ID.Group.Name}
	if !ip.Prefix.IsZero() {
		annotations[nameAnnotation(ip.IP)] = ip.ID.Name
	}
	return annotations
}

func nameAnnotation(ip netip.Addr) string {
	if ip.Is6() {
		return AnnotationPublicIPv6
	}
	return AnnotationPublicIPName
}

// Outranking returns the Service's annotation by which the controller would choose another public IP
// than this one, whatever address the Service asks for. The order is name, prefix, address.
func Outranking(svc workload.Service, ip *PublicIP) (annotation string, found bool) {
	name, prefix := AnnotationPublicIPName, AnnotationPrefixID
	if ip.IP.Is6() && len(svc.Families) > 1 {
		name, prefix = AnnotationPublicIPv6, AnnotationPrefixIDv6
	}
	if named := svc.Annotations[name]; named != "" {
		return name, named != ip.ID.Name
	}
	return prefix, svc.Annotations[prefix] != ""
}

// PrivateAnnotations returns the annotations that put a Service on a private
// frontend. The controller names its own frontends after the subnet annotation
// and gets stuck on a pinned one if that changes, so for them it is repeated exactly.
func PrivateAnnotations(frontendName string, at Address) map[string]string {
	annotations := map[string]string{AnnotationInternal: "true", addressAnnotation(at.Private): at.Private.String()}
	subnet := at.Subnet.ChildName
	if _, ok := workload.CloudNamePrefix(frontendName); ok {
		spelled := strings.TrimPrefix(strings.TrimSuffix(frontendName[workload.CloudNameLength:], "-IPv6"), "-")
		if spelled == "" || strings.EqualFold(spelled, subnet) {
			subnet = spelled
		}
	}
	if subnet != "" {
		annotations[AnnotationSubnet] = subnet
	}
	return annotations
}
