package cluster

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
)

// Field is one of the parts of a Service through which it can ask for an address.
type Field struct {
	section section
	key     string
}

type section string

const (
	annotations section = "annotations"
	labels      section = "labels"
	spec        section = "spec"
)

// LoadBalancerIP is spec.loadBalancerIP.
var LoadBalancerIP = Field{spec, "loadBalancerIP"}

// Annotation returns the Field of an annotation.
func Annotation(key string) Field { return Field{annotations, key} }

// Label returns the Field of a label.
func Label(key string) Field { return Field{labels, key} }

func (f Field) String() string {
	switch f.section {
	case annotations:
		return "annotation " + f.key
	case labels:
		return "label " + f.key
	default:
		return "spec." + f.key
	}
}

// Fields are values for some fields of a Service.
type Fields map[Field]string

// Annotations returns the annotations among the fields.
func (f Fields) Annotations() map[string]string { return f.in(annotations) }

func (f Fields) in(wanted section) map[string]string {
	values := map[string]string{}
	for field, value := range f {
		if field.section == wanted {
			values[field.key] = value
		}
	}
	return values
}

// Value returns a field's value, and whether the Service has the field.
func (l *Live) Value(field Field) (value string, found bool) {
	if l.OnGateway(field) {
		return l.through.infrastructure[field.key], true
	}
	switch field.section {
	case annotations:
		value, found = l.Annotations[field.key]
	case labels:
		value, found = l.Labels[field.key]
	default:
		value, found = l.LoadBalancerIP, l.LoadBalancerIP != ""
	}
	return value, found
}

// Managers returns the field managers that hold a field.
func (l *Live) Managers(field Field) []string {
	entries, held := l.ManagedFields, fieldsOf
	if l.OnGateway(field) {
		entries, held = l.through.managedFields, infrastructureOf
	}
	var managers []string
	for _, entry := range entries {
		if slices.Contains(held(entry), field) && !slices.Contains(managers, entry.Manager) {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}

// Applied returns the fields that this provider has applied and still holds.
func (l *Live) Applied() Fields {
	entries, held := l.ManagedFields, fieldsOf
	if l.through != nil {
		entries, held = l.through.managedFields, infrastructureOf
	}
	applied := Fields{}
	for _, entry := range entries {
		if entry.Manager == apiserver.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply {
			for _, field := range held(entry) {
				applied[field], _ = l.Value(field)
			}
		}
	}
	return applied
}

// Differs reports whether applying the fields would change a value, as opposed to only who holds it.
func (l *Live) Differs(fields Fields) bool {
	for field, wanted := range fields {
		if value, _ := l.Value(field); value != wanted {
			return true
		}
	}
	for field, value := range l.Applied() {
		if _, kept := fields[field]; !kept && value != "" && len(l.Managers(field)) == 1 {
			return true
		}
	}
	return false
}

// ThroughGateway reports whether the Service's request is written to its Gateway.
func (l *Live) ThroughGateway() bool { return l.through != nil }

// OnGateway reports whether the field is one that the Service gets from its Gateway's spec.infrastructure.
func (l *Live) OnGateway(field Field) bool {
	if l.through == nil || field.section != annotations {
		return false
	}
	_, found := l.through.infrastructure[field.key]
	return found
}

// Writable returns those of the fields that can be written. Only annotations reach a Service through its Gateway.
func (l *Live) Writable(fields Fields) Fields {
	kept := maps.Clone(fields)
	maps.DeleteFunc(kept, func(field Field, _ string) bool { return l.through != nil && field.section != annotations })
	return kept
}

// members are those of a map in the FieldsV1 format, where each is named "f:<key>".
type members map[string]struct{}

func (m members) fields(in section) []Field {
	var fields []Field
	for key := range m {
		if key, isMember := strings.CutPrefix(key, "f:"); isMember && (in != spec || key == LoadBalancerIP.key) {
			fields = append(fields, Field{in, key})
		}
	}
	return fields
}

// fieldsOf returns the fields that an entry of a Service holds.
func fieldsOf(entry metav1.ManagedFieldsEntry) []Field {
	var set struct {
		Metadata struct {
			Annotations members `json:"f:annotations"`
			Labels      members `json:"f:labels"`
		} `json:"f:metadata"`
		Spec members `json:"f:spec"`
	}
	if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &set) != nil {
		return nil
	}
	return slices.Concat(set.Metadata.Annotations.fields(annotations), set.Metadata.Labels.fields(labels), set.Spec.fields(spec))
}

// infrastructureOf returns the annotations for its Service that an entry of a Gateway holds.
func infrastructureOf(entry metav1.ManagedFieldsEntry) []Field {
	var set struct {
		Spec struct {
			Infrastructure struct {
				Annotations members `json:"f:annotations"`
			} `json:"f:infrastructure"`
		} `json:"f:spec"`
	}
	if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &set) != nil {
		return nil
	}
	return set.Spec.Infrastructure.Annotations.fields(annotations)
}
