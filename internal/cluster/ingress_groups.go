package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// How an Ingress shows that it shares an Application Load Balancer with others.
const (
	groupFinalizerPrefix = "group.ingress.k8s.aws/"
	groupAnnotation      = "alb.ingress.kubernetes.io/group.name"
	soleFinalizer        = "ingress.k8s.aws/resources"
	applicationDomain    = ".elb.amazonaws."
)

// groupsOf returns the groups that the Ingresses are members of. A group is terminating once all its members are.
//
// An IngressClass can put an Ingress in a group too, and then only the finalizer shows it. So an Ingress that has an
// Application Load Balancer and no sign of either kind may be in any group, and the error says so.
func groupsOf(members []workload.Object) (groups []workload.Object, gap error) {
	for _, member := range members {
		names := groupNames(member)
		served := slices.ContainsFunc(member.Hostnames, func(host string) bool { return strings.Contains(host, applicationDomain) })
		if served && len(names) == 0 && !slices.Contains(member.Finalizers, soleFinalizer) {
			gap = fmt.Errorf("the Ingress %s has a load balancer and no finalizer, so it may be in any group", member.Ref.Name)
		}
		for _, name := range names {
			ref := groupRef(name)
			at := slices.IndexFunc(groups, func(group workload.Object) bool { return group.Ref == ref })
			if at < 0 {
				at, groups = len(groups), append(groups, workload.Object{Ref: ref, Terminating: true, Finalizers: member.Finalizers})
			}
			groups[at].Terminating = groups[at].Terminating && member.Terminating
			groups[at].Hostnames = slices.Concat(groups[at].Hostnames, member.Hostnames)
		}
	}
	return groups, gap
}

func groupRef(name string) workload.Ref {
	return workload.Ref{Kind: workload.KindIngressGroup, Name: workload.Name{Name: name}}
}

// groupNames has two names while an Ingress moves from one group to another.
func groupNames(ingress workload.Object) []string {
	var names []string
	if name := ingress.Annotations[groupAnnotation]; name != "" {
		names = append(names, name)
	}
	for _, finalizer := range ingress.Finalizers {
		if name, ok := strings.CutPrefix(finalizer, groupFinalizerPrefix); ok {
			names = append(names, name)
		}
	}
	return names
}
