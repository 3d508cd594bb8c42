package dialect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	if svc.Class != "" {
		if found := s.matching(svc, hasClass); len(found) == 1 {
			return found[0], nil
		}
	}
	found := s.matching(svc, wasServedBy)
	if len(found) == 0 && svc.Class == "" && slices.Contains(svc.Finalizers, cloudFinalizer) {
		// Without permission to list them there are no Nodes, and so no sign.
		nodes, _ := from.Nodes(ctx, snapshot.Shared)
		found = s.matching(svc, func(traits Traits, _ *cluster.Live) bool { return runsOn(traits, nodes) })
	}
	if len(found) == 0 {
		found = s.matching(svc, speaksTo)
	}
	if len(found) == 1 {
		return found[0], nil
	}
	detail := fmt.Sprintf("Nothing in the class, annotations, labels or field managers of Service %s shows which controller serves it.", svc.Name)
	if len(found) > 1 {
		detail = fmt.Sprintf("Service %s shows signs of several controllers: %s.", svc.Name, strings.Join(found.Names(), ", "))
	}
	return nil, &refusal.Error{
		Summary: "Cannot detect the load balancer controller", Detail: detail,
		Cure:     "Set controller to one of " + strings.Join(s.Names(), ", ") + ".",
		Argument: refusal.At("controller"), Live: true,
	}
}

func (s Set) matching(svc *cluster.Live, shows func(Traits, *cluster.Live) bool) Set {
	return slices.DeleteFunc(slices.Clone(s), func(d Dialect) bool { return !shows(d.Traits(), svc) })
}

func hasClass(traits Traits, svc *cluster.Live) bool {
	return containsAny(svc.Class, traits.ClassWords)
}

// wasServedBy looks for what a controller wrote, which outweighs the annotations that a chart sets
// for every controller it may meet.
func wasServedBy(traits Traits, svc *cluster.Live) bool {
	for _, entry := range svc.ManagedFields {
		if slices.Contains(traits.Managers, entry.Manager) {
			return true
		}
	}
	return slices.ContainsFunc(svc.Conditions, func(c metav1.Condition) bool { return hasAnyPrefix(c.Type, traits.Prefixes) }) ||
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

func runsOn(traits Traits, nodes []workload.Node) bool {
	return traits.NodeScheme != "" && slices.ContainsFunc(nodes, func(node workload.Node) bool {
		return strings.HasPrefix(node.ProviderID, traits.NodeScheme+"://")
	})
}

func containsAny(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(text), word) })
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
