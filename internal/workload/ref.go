package workload

import (
	"cmp"
	"strings"
)

// Kind is the sort of Kubernetes object that a controller works for.
type Kind string

// The kinds of workload.
const (
	KindService Kind = "Service"
	KindIngress Kind = "Ingress"
	KindGateway Kind = "Gateway"
	// KindIngressGroup is several Ingresses that share a load balancer. It has no namespace.
	KindIngressGroup Kind = "Ingress group"
)

// Kinds lists them all.
var Kinds = []Kind{KindService, KindGateway, KindIngress, KindIngressGroup}

// Argument is the name of the argument that names a workload of this kind.
func (k Kind) Argument() string { return strings.ReplaceAll(strings.ToLower(string(k)), " ", "_") }

// WithArticle returns "a Service" or "an Ingress".
func (k Kind) WithArticle() string {
	if k == KindIngress || k == KindIngressGroup {
		return "an " + string(k)
	}
	return "a " + string(k)
}

// Ref names a workload as far as the cloud shows it. The zero Ref is none.
type Ref struct {
	Kind Kind
	// Name is zero where nothing gives it.
	Name Name
	// CloudName is set for a Service that is known by its UID. Another Service of the same name is then not this one.
	CloudName string
}

// ServiceRef returns the Ref of the Service with that name, or the zero Ref for the zero Name.
func ServiceRef(name Name) Ref { return CloudRef("", name) }

// GatewayRef returns the Ref of the Gateway with that name.
func GatewayRef(name Name) Ref { return Ref{Kind: KindGateway, Name: name} }

// CloudRef returns the Ref of the Service from whose UID a cloud name was made. Either part may be missing.
func CloudRef(cloudName string, name Name) Ref {
	if cloudName == "" && name.IsZero() {
		return Ref{}
	}
	return Ref{Kind: KindService, Name: name, CloudName: cloudName}
}

// ParseRef reads what ID returns, for a Service or a workload of one of the kinds.
func ParseRef(id string, kinds ...Kind) (Ref, error) {
	kind, text := KindService, id
	first, rest, _ := strings.Cut(strings.TrimSpace(id), "/")
	for _, other := range kinds {
		// "gateway/web" is a Service in the namespace "gateway". No namespace has the underscore of "ingress_group".
		if strings.EqualFold(first, other.Argument()) && (strings.Contains(rest, "/") || other == KindIngressGroup) {
			kind, text = other, rest
		}
	}
	name, err := kind.ParseName(text)
	if err != nil {
		return Ref{}, err
	}
	return Ref{Kind: kind, Name: name}, nil
}

// ID returns "namespace/name" for a Service. For another kind it puts the kind in front, as in "gateway/namespace/name".
func (r Ref) ID() string {
	if r.Kind == KindService || r.Name.IsZero() {
		return r.Name.String()
	}
	return r.Kind.Argument() + "/" + r.Name.String()
}

// IsZero reports whether r refers to no workload.
func (r Ref) IsZero() bool { return r == Ref{} }

// Service returns the name if the workload is a Service, and otherwise the zero Name.
func (r Ref) Service() Name {
	if r.Kind != KindService {
		return Name{}
	}
	return r.Name
}

// String names the workload as it reads in a sentence.
func (r Ref) String() string {
	const firstGroup = len("a01234567")
	kind, hasUID := string(r.Kind), len(r.CloudName) >= firstGroup
	switch {
	case r.Name.IsZero() && hasUID:
		return "the Service with UID " + r.CloudName[1:firstGroup] + "-..."
	case r.Name.IsZero():
		return cmp.Or(r.Kind, KindService).WithArticle()
	case hasUID:
		return kind + " " + r.Name.String() + " (UID " + r.CloudName[1:firstGroup] + "-...)"
	default:
		return kind + " " + r.Name.String()
	}
}

// Object is a workload of any kind that the cluster has.
type Object struct {
	Ref         Ref
	UID         string
	Terminating bool
	Finalizers  []string
	// Annotations and the Hostnames of the status are those of an Ingress or a Gateway.
	Annotations map[string]string
	Hostnames   []string
	// Group is the Ingress group that an Ingress is in, or moves to.
	Group Ref
}
