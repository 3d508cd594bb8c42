package model

import (
	"fmt"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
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

// Rewrites says whether the controller undoes what its Service does not ask for.
func (c Controller) Rewrites() bool { return c == LoadBalancerController || c == AutoMode }

// The tags by which the controllers know their own.
const (
	TagServiceName   = "kubernetes.io/service-name"
	TagClusterPrefix = "kubernetes.io/cluster/"
	tagLegacyCluster = "KubernetesCluster"

	TagControllerCluster  = "elbv2.k8s.aws/cluster"
	TagControllerStack    = "service.k8s.aws/stack"
	tagControllerResource = "service.k8s.aws/resource"

	TagAutoModeCluster = "eks:eks-cluster-name"
)

// StackTags lists the tags that name a workload. The cloud provider's comes last,
// since a load balancer that changed hands keeps it.
var StackTags = []struct {
	Key        string
	controller Controller
	kind       workload.Kind
}{
	{TagControllerStack, LoadBalancerController, workload.KindService},
	{"ingress.k8s.aws/stack", LoadBalancerController, workload.KindIngress},
	{"gateway.k8s.aws.nlb/stack", LoadBalancerController, workload.KindGateway},
	{"gateway.k8s.aws.alb/stack", LoadBalancerController, workload.KindGateway},
	{"service.eks.amazonaws.com/stack", AutoMode, workload.KindService},
	{"ingress.eks.amazonaws.com/stack", AutoMode, workload.KindIngress},
	{TagServiceName, CloudProvider, workload.KindService},
}

// Origin says which controller holds an object, and for what. The zero Origin is no controller.
type Origin struct {
	Controller Controller
	Cluster    string
	Workload   workload.Kind
	// Stack is the workload's name as tagged: "namespace/name", or an Ingress group.
	Stack string
	// Service is set when the workload is a Service with a well-formed name.
	Service workload.Name
}

// IsZero says that no controller holds the object.
func (o Origin) IsZero() bool { return o == Origin{} }

// String names the workload as it reads in a sentence.
func (o Origin) String() string {
	ref := o.Ref()
	text := refusal.Plain(ref.String()) // Anybody who may tag can choose a group's name.
	if o.Stack != "" && ref.Name.IsZero() {
		text = fmt.Sprintf("%s %q", o.Workload, o.Stack)
	}
	if o.Cluster != "" {
		text += fmt.Sprintf(" of cluster %q", o.Cluster)
	}
	return text
}

// Ref returns the workload by its name. An Ingress's stack that has no slash is the name of a group.
func (o Origin) Ref() workload.Ref {
	name, _ := o.Workload.ParseName(o.Stack) // A malformed name stays zero, which nothing proves to be gone.
	if o.Workload == workload.KindIngress && !strings.Contains(o.Stack, "/") {
		return workload.Ref{Kind: workload.KindIngressGroup, Name: workload.Name{Name: o.Stack}}
	}
	return workload.Ref{Kind: o.Workload, Name: name}
}

// Origin reads the controllers' tags, on an object of any kind.
func (t Tags) Origin() Origin {
	for _, candidate := range StackTags {
		stack, tagged := t[candidate.Key]
		if !tagged {
			continue
		}
		origin := Origin{
			Controller: candidate.controller,
			Cluster:    t.cluster(candidate.controller),
			Workload:   candidate.kind,
			Stack:      stack,
		}
		if candidate.kind == workload.KindService {
			origin.Service, _ = workload.ParseName(stack) // A malformed name stays zero.
		}
		return origin
	}
	return Origin{}
}

func (t Tags) cluster(controller Controller) string {
	switch controller {
	case LoadBalancerController:
		return t[TagControllerCluster]
	case AutoMode:
		return t[TagAutoModeCluster]
	default:
		for _, key := range t.Keys() {
			if name, ok := strings.CutPrefix(key, TagClusterPrefix); ok && t[key] == "owned" {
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
	if _, named := workload.CloudNamePrefix(lb.Name); named && origin.IsZero() && !lb.Tags.Marked() {
		return Origin{Controller: CloudProvider, Workload: workload.KindService}
	}
	return origin
}

// Workload returns what a controller holds the load balancer for, or the zero Ref.
// The cloud provider's Service is known by UID, so another of the same name does not count.
func (lb LoadBalancer) Workload() workload.Ref {
	origin := lb.Origin()
	ref := origin.Ref()
	if origin.Controller == CloudProvider {
		ref.CloudName, _ = workload.CloudNamePrefix(lb.Name)
	}
	return ref
}

// Loan names the Service that the AWS Load Balancer Controller is to use a load balancer for.
type Loan struct {
	Cluster string
	Service workload.Name
}

// Tags are the three by which the controller takes a load balancer for its own.
func (l Loan) Tags() Tags {
	return Tags{TagControllerCluster: l.Cluster, TagControllerStack: l.Service.String(), tagControllerResource: "LoadBalancer"}
}

// Origin is what the loan's tags say of the load balancer.
func (l Loan) Origin() Origin { return l.Tags().Origin() }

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
func (lb LoadBalancer) LentTo(loan Loan) bool { return len(loan.Tags().MissingFrom(lb.Tags)) == 0 }
