package aws

import (
	"fmt"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
)

// Controller is a Kubernetes controller that makes load balancers on AWS.
type Controller string

// The controllers.
const (
	// CloudProvider finds a load balancer by a name derived from the Service's UID.
	// It sets tags at creation only, and keeps others' tags.
	CloudProvider Controller = "cloud-provider-aws"
	// LoadBalancerController finds a load balancer by tags alone, and rewrites
	// its tags, security groups and subnets from the Service's annotations.
	LoadBalancerController Controller = "aws-load-balancer-controller"
	// AutoMode is the closed-source controller of EKS Auto Mode. It is taken to
	// behave like LoadBalancerController, under tags of its own.
	AutoMode Controller = "eks-auto-mode"
)

// Controllers lists the controllers.
func Controllers() []Controller { return []Controller{CloudProvider, LoadBalancerController, AutoMode} }

// rewrites says whether the controller undoes what its Service does not ask for.
func (c Controller) rewrites() bool { return c == LoadBalancerController || c == AutoMode }

// The tags by which the controllers know their own.
const (
	tagServiceName   = "kubernetes.io/service-name"
	tagClusterPrefix = "kubernetes.io/cluster/"
	tagLegacyCluster = "KubernetesCluster"

	tagControllerCluster  = "elbv2.k8s.aws/cluster"
	tagControllerStack    = "service.k8s.aws/stack"
	tagControllerResource = "service.k8s.aws/resource"

	tagAutoModeCluster = "eks:eks-cluster-name"
)

// Workload is the kind of Kubernetes object that a controller works for.
type Workload string

// The workloads.
const (
	ForService Workload = "Service"
	ForIngress Workload = "Ingress"
	ForGateway Workload = "Gateway"
)

// stackTags lists the tags that name a workload. The cloud provider's comes last,
// since a load balancer that changed hands keeps it.
var stackTags = []struct {
	key        string
	controller Controller
	workload   Workload
}{
	{tagControllerStack, LoadBalancerController, ForService},
	{"ingress.k8s.aws/stack", LoadBalancerController, ForIngress},
	{"gateway.k8s.aws.nlb/stack", LoadBalancerController, ForGateway},
	{"gateway.k8s.aws.alb/stack", LoadBalancerController, ForGateway},
	{"service.eks.amazonaws.com/stack", AutoMode, ForService},
	{"ingress.eks.amazonaws.com/stack", AutoMode, ForIngress},
	{tagServiceName, CloudProvider, ForService},
}

// Origin says which controller holds an object, and for what. The zero Origin is no controller.
type Origin struct {
	Controller Controller
	Cluster    string
	Workload   Workload
	// Stack is the workload's name as tagged: "namespace/name", or an Ingress group.
	Stack string
	// Service is set when the workload is a Service with a well-formed name.
	Service service.Name
}

// IsZero says that no controller holds the object.
func (o Origin) IsZero() bool { return o == Origin{} }

// String names the workload as it reads in a sentence.
func (o Origin) String() string {
	text := fmt.Sprintf("%s %s", o.Workload, o.Service)
	switch {
	case o.Stack == "":
		text = "a " + string(o.Workload)
	case o.Service.IsZero():
		text = fmt.Sprintf("%s %q", o.Workload, o.Stack)
	}
	if o.Cluster != "" {
		text += fmt.Sprintf(" of cluster %q", o.Cluster)
	}
	return text
}

// Origin reads the controllers' tags, on an object of any kind.
func (t Tags) Origin() Origin {
	for _, candidate := range stackTags {
		stack, tagged := t[candidate.key]
		if !tagged {
			continue
		}
		origin := Origin{
			Controller: candidate.controller,
			Cluster:    t.cluster(candidate.controller),
			Workload:   candidate.workload,
			Stack:      stack,
		}
		if candidate.workload == ForService {
			origin.Service, _ = service.ParseName(stack) // A malformed name stays zero.
		}
		return origin
	}
	return Origin{}
}

func (t Tags) cluster(controller Controller) string {
	switch controller {
	case LoadBalancerController:
		return t[tagControllerCluster]
	case AutoMode:
		return t[tagAutoModeCluster]
	default:
		for _, key := range t.Keys() {
			if name, ok := strings.CutPrefix(key, tagClusterPrefix); ok && t[key] == "owned" {
				return name
			}
		}
		return t[tagLegacyCluster]
	}
}

// Origin says which controller holds the load balancer. The cloud provider also
// takes over an untagged one that has the name it looks for. On one that this provider
// made, such a name is that of an imported predecessor, whose Service is gone.
func (lb LoadBalancer) Origin() Origin {
	origin := lb.Tags.Origin()
	if _, named := service.CloudNamePrefix(lb.Name); named && origin.IsZero() && !lb.Tags.Marked() {
		return Origin{Controller: CloudProvider, Workload: ForService}
	}
	return origin
}

// Service looks up the Service that a controller holds the load balancer for.
// The cloud provider's is known by UID, so a namesake does not count.
func (lb LoadBalancer) Service(census service.Census) (service.Service, service.Presence) {
	origin := lb.Origin()
	if cloudName, named := service.CloudNamePrefix(lb.Name); named && origin.Controller == CloudProvider {
		return census.LookupCloudName(cloudName)
	}
	if origin.Service.IsZero() {
		return service.Service{}, service.Unknown
	}
	return census.Lookup(origin.Service)
}

// Loan names the Service that the AWS Load Balancer Controller is to use a load balancer for.
type Loan struct {
	Cluster string
	Service service.Name
}

// tags are the three by which the controller takes a load balancer for its own.
func (l Loan) tags() Tags {
	return Tags{tagControllerCluster: l.Cluster, tagControllerStack: l.Service.String(), tagControllerResource: "LoadBalancer"}
}

func (l Loan) origin() Origin { return l.tags().Origin() }

// Loan returns the loan that the load balancer is tagged for, as long as the
// controller has not taken it up: its first pass removes this provider's mark.
func (lb LoadBalancer) Loan() (Loan, bool) {
	origin := lb.Origin()
	if !lb.Tags.Marked() || origin.Controller != LoadBalancerController || origin.Service.IsZero() {
		return Loan{}, false
	}
	return Loan{Cluster: origin.Cluster, Service: origin.Service}, true
}

// LentTo says whether the load balancer has the loan's tags, whether or not the controller has taken it up.
func (lb LoadBalancer) LentTo(loan Loan) bool { return len(loan.tags().missingFrom(lb.Tags)) == 0 }
