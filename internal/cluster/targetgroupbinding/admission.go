package targetgroupbinding

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// admissionAnnotation lists the security groups of this provider's rule in spec.networking. That list has
// no keys, so nothing else tells the rule from those of others.
const admissionAnnotation = "lbfrontend/allow-from-security-groups"

// Admission has the controller open the targets' security groups to other groups. The zero Admission opens nothing.
//
// It names no port, because the targets' ports follow the Service, which may change or come later.
type Admission struct {
	// From holds the IDs of the security groups, sorted.
	From []string
	// UDP adds that protocol. TCP is always admitted, since health checks use it.
	UDP bool
}

func (a Admission) equal(other Admission) bool {
	return slices.Equal(a.From, other.From) && (len(a.From) == 0 || a.UDP == other.UDP)
}

// rule is the element of spec.networking.ingress.
func (a Admission) rule() map[string]any {
	var from []any
	for _, id := range a.From {
		from = append(from, map[string]any{"securityGroup": map[string]any{"groupID": id}})
	}
	ports := []any{map[string]any{"protocol": "TCP"}}
	if a.UDP {
		ports = append(ports, map[string]any{"protocol": "UDP"})
	}
	return map[string]any{"from": from, "ports": ports}
}

// splitRules returns this provider's rule, and those of others. A rule that somebody has edited is theirs.
func splitRules(object *unstructured.Unstructured) (own Admission, others []any) {
	rules, _, _ := unstructured.NestedSlice(object.Object, "spec", "networking", "ingress")
	listed := object.GetAnnotations()[admissionAnnotation]
	for _, udp := range []bool{false, true} {
		own = Admission{From: strings.Split(listed, ","), UDP: udp}
		if at := slices.IndexFunc(rules, func(rule any) bool { return reflect.DeepEqual(rule, own.rule()) }); at >= 0 {
			return own, slices.Delete(rules, at, at+1)
		}
	}
	return Admission{}, rules
}

func admissionOf(object *unstructured.Unstructured) Admission {
	own, _ := splitRules(object)
	return own
}

// HasOthersRules says whether a binding that was read has rules in spec.networking beside this provider's.
func (b Binding) HasOthersRules() bool {
	if b.object == nil {
		return false
	}
	_, others := splitRules(b.object)
	return len(others) > 0
}

// putOn makes this the provider's rule on the object, beside the rules of others.
func (a Admission) putOn(object *unstructured.Unstructured) error {
	_, rules := splitRules(object)
	annotations := object.GetAnnotations()
	delete(annotations, admissionAnnotation)
	if len(a.From) > 0 {
		rules = append(rules, a.rule())
		annotations = withEntry(annotations, admissionAnnotation, strings.Join(a.From, ","))
	}
	object.SetAnnotations(annotations)
	if len(rules) == 0 {
		unstructured.RemoveNestedField(object.Object, "spec", "networking")
		return nil
	}
	return unstructured.SetNestedSlice(object.Object, rules, "spec", "networking", "ingress")
}

func withEntry(entries map[string]string, key, value string) map[string]string {
	if entries == nil {
		entries = map[string]string{}
	}
	entries[key] = value
	return entries
}
