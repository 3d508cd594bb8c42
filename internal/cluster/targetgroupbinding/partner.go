package targetgroupbinding

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Users' clusters store these, so every later release must read them.
const (
	// partnerAnnotation has a Partner, as "cluster:namespace/name". The cluster is empty for the provider's own.
	partnerAnnotation = "lbfrontend/moving-with"
	// sharedAnnotation is on a binding that is Shared.
	sharedAnnotation = "lbfrontend/shared-by-move"
	twinSuffix       = "-b"
)

// Twin returns the other of the two names that a binding has in turn. During a move, one namespace needs both.
func (n BindingName) Twin() BindingName {
	if first, isSecond := strings.CutSuffix(n.Name, twinSuffix); isSecond {
		n.Name = first
	} else {
		n.Name += twinSuffix
	}
	return n
}

// Partner is the other TargetGroupBinding of a move. Each of the two names the other, so that a
// later run can end a move that was cut short. The zero Partner is none.
type Partner struct {
	Cluster workload.ClusterName
	Name    workload.Name
}

// IsZero reports whether no move is under way.
func (p Partner) IsZero() bool { return p == Partner{} }

func partnerOf(object *unstructured.Unstructured) Partner {
	cluster, rest, _ := strings.Cut(object.GetAnnotations()[partnerAnnotation], ":")
	namespace, name, found := strings.Cut(rest, "/")
	if !found {
		return Partner{}
	}
	return Partner{Cluster: workload.ClusterName(cluster), Name: workload.Name{Namespace: namespace, Name: name}}
}

// noteMove sets the annotations of a move.
func (b Binding) noteMove(object *unstructured.Unstructured) {
	annotations := object.GetAnnotations()
	delete(annotations, partnerAnnotation)
	delete(annotations, sharedAnnotation)
	if !b.Partner.IsZero() {
		annotations = withEntry(annotations, partnerAnnotation, string(b.Partner.Cluster)+":"+b.Partner.Name.String())
	}
	if b.Shared && !b.MultiCluster {
		annotations = withEntry(annotations, sharedAnnotation, "true")
	}
	object.SetAnnotations(annotations)
}

// sharesGroup is the value of multiClusterTargetGroup.
func (b Binding) sharesGroup() bool { return b.MultiCluster || b.Shared }
