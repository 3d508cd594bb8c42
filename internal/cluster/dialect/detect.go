package dialect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// cloudFinalizer is put on a Service by every controller built on k8s.io/cloud-provider.
const cloudFinalizer = "service.kubernetes.io/load-balancer-cleanup"

// Detect tells a Service's controller by the strongest kind of sign that the Service shows. It does
// not guess between two.
func (s Set) Detect(ctx context.Context, from Cluster, svc *cluster.Live) (Dialect, error) {
	// Without permission to list them there are no Nodes, and so no sign. The checks before a write tell of that.
	nodes := func() []workload.Node {
		listed, _ := from.Nodes(ctx, snapshot.Shared)
		return listed
	}
	found := s.candidates(svc, nodes)
	var suspects []workload.Node
	if len(svc.Addresses) > 0 && !found.explains(svc) {
		suspects = nodes()
	}
	if err := s.checkOnNodes(svc, suspects); err != nil {
		return nil, err
	}
	if len(found) == 1 {
		return found[0], nil
	}
	detail := fmt.Sprintf("Service %s does not show which controller serves it. The provider looked at its class, annotations, labels and field managers.", svc.Name)
	if len(found) > 1 {
		detail = fmt.Sprintf("Service %s shows signs of several controllers: %s.", svc.Name, strings.Join(found.Names(), ", "))
	}
	for _, d := range s {
		detail = strings.TrimSpace(detail + " " + d.Traits().Ignores(svc))
	}
	return nil, &refusal.Error{
		Summary: "Cannot detect the load balancer controller", Detail: detail,
		Unless:   "Unless this run starts the controller, and the controller serves the Service, the apply fails.",
		Cure:     "Set controller to one of " + strings.Join(s.matching(svc, mayServe).Names(), ", ") + ".",
		Argument: refusal.At("controller"), Live: true,
	}
}

func (s Set) candidates(svc *cluster.Live, nodes func() []workload.Node) Set {
	s = s.matching(svc, func(traits Traits, _ *cluster.Live) bool { return traits.Takes == nil || traits.Takes(svc.Service) })
	if found := s.matching(svc, hasClass); len(found) == 1 {
		return found
	}
	found := s.matching(svc, wasServedBy)
	if len(found) == 0 && svc.Class == "" && slices.Contains(svc.Finalizers, cloudFinalizer) {
		listed := nodes()
		found = s.matching(svc, func(traits Traits, _ *cluster.Live) bool { return runsOn(traits.NodeScheme, listed) })
	}
	if len(found) == 0 {
		return s.matching(svc, speaksTo)
	}
	return found
}

// explains reports whether there is one candidate, and it explains the Service's status.
func (s Set) explains(svc *cluster.Live) bool {
	return len(s) == 1 && (surelyServes(s[0].Traits(), svc) || address.Same(s[0].Asked(svc), svc.Addresses))
}

// matching leaves out a controller that ignores the Service, whatever signs of it there are.
func (s Set) matching(svc *cluster.Live, shows func(Traits, *cluster.Live) bool) Set {
	return slices.DeleteFunc(slices.Clone(s), func(d Dialect) bool { return !mayServe(d.Traits(), svc) || !shows(d.Traits(), svc) })
}

func mayServe(traits Traits, svc *cluster.Live) bool { return traits.Ignores(svc) == "" }

func surelyServes(traits Traits, svc *cluster.Live) bool {
	return hasClass(traits, svc) || isManagedBy(traits, svc)
}

func isManagedBy(traits Traits, svc *cluster.Live) bool {
	return slices.ContainsFunc(svc.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return slices.Contains(traits.Managers, entry.Manager) })
}

func hasClass(traits Traits, svc *cluster.Live) bool {
	return containsAny(svc.Class, traits.ClassWords)
}

// wasServedBy looks for what a controller wrote, which outweighs the annotations that a chart sets
// for every controller it may meet.
func wasServedBy(traits Traits, svc *cluster.Live) bool {
	return isManagedBy(traits, svc) ||
		slices.ContainsFunc(svc.Finalizers, func(finalizer string) bool { return slices.Contains(traits.Finalizers, finalizer) }) ||
		slices.ContainsFunc(svc.Conditions, func(c metav1.Condition) bool { return hasAnyPrefix(c.Type, traits.Prefixes) }) ||
		slices.ContainsFunc(svc.Hostnames, func(hostname string) bool { return containsAny(hostname, traits.Domains) }) ||
		slices.ContainsFunc(traits.Receipts, func(key string) bool { return svc.Annotations[key] != "" })
}

func speaksTo(traits Traits, svc *cluster.Live) bool {
	for field, mark := range traits.Marks {
		if value, _ := svc.Value(field); value == mark {
			return true
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(svc.Annotations)), func(key string) bool { return hasAnyPrefix(key, traits.Prefixes) })
}

func runsOn(scheme string, nodes []workload.Node) bool {
	return scheme != "" && slices.ContainsFunc(nodes, func(node workload.Node) bool {
		return strings.HasPrefix(node.ProviderID, scheme+"://")
	})
}

func containsAny(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(text), word) })
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
