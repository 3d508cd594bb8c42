package edit

import (
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Memory is what a resource remembers while its Service has yet to take the latest service_annotations.
type Memory struct {
	// Withdrawn holds, by annotation, the keys that the resource once put in a Service's list and no longer declares.
	// The Service still has them, and they would pass for its own.
	Withdrawn map[string][]string `json:"withdrawn,omitempty"`
	// Carried are earlier service_annotations that the Service still has.
	Carried map[string]string `json:"carried,omitempty"`
}

// MemoryAfter returns the memory once the request is met. A tag that an ignore rule matches only stops being managed, and is not withdrawn.
func (r Request) MemoryAfter() Memory {
	after, prior := Memory{Withdrawn: map[string][]string{}, Carried: r.Memory.Carried}, r.Prior.lists()
	prior[model.AnnotationTags] = owners.Unignored(r.Prior.Tags, r.Ignore)
	for annotation, declared := range r.Desired.lists() {
		keys := slices.DeleteFunc(slices.Concat(r.Memory.Withdrawn[annotation], prior[annotation].Keys()), func(key string) bool {
			_, stays := declared[key]
			return stays
		})
		if len(keys) > 0 {
			after.Withdrawn[annotation] = slices.Compact(slices.Sorted(slices.Values(keys)))
		}
	}
	return after
}

// follows says whether the Service carries annotations that the resource gave
// out, and so can be expected to take the new ones later in this apply.
func (r Request) follows(svc workload.Service) bool {
	return carries(svc, r.PriorAnnotations) || carries(svc, r.Memory.Carried)
}

// stillCarried returns the earlier annotations that a Service has in place of the latest, or nil.
func (r Request) stillCarried(svc workload.Service, latest map[string]string) map[string]string {
	switch {
	case carries(svc, latest), !r.follows(svc):
		return nil
	case carries(svc, r.PriorAnnotations):
		return r.PriorAnnotations
	default:
		return r.Memory.Carried
	}
}

// carries skips the annotations that a Service may set for itself.
func carries(svc workload.Service, annotations map[string]string) bool {
	for key, value := range annotations {
		optional := key == model.AnnotationTargetType || key == model.AnnotationNodeRules || key == model.AnnotationScheme && svc.Annotations[key] == ""
		if !optional && svc.Annotations[key] != value {
			return false
		}
	}
	return len(annotations) > 0
}
