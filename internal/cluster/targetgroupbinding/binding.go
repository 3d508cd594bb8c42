// Package targetgroupbinding reads and writes the objects by which a controller fills a target group from a Service.
package targetgroupbinding

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// The two APIs that serve TargetGroupBindings.
var (
	ControllerAPI = apiserver.Resource{Group: "elbv2.k8s.aws", Version: "v1beta1", Resource: "targetgroupbindings"}
	AutoModeAPI   = apiserver.Resource{Group: "eks.amazonaws.com", Version: "v1", Resource: "targetgroupbindings"}
)

const bindingKind = "TargetGroupBinding"

// BindingName locates a TargetGroupBinding.
type BindingName struct {
	API       apiserver.Resource
	Namespace string
	Name      string
}

func (n BindingName) String() string { return "TargetGroupBinding " + n.Namespace + "/" + n.Name }

// Binding is a TargetGroupBinding: it has a controller register a Service's endpoints in a target group.
type Binding struct {
	BindingName
	// ServiceName is in the binding's own namespace. ServicePort is a number or a port's name.
	ServiceName    string
	ServicePort    string
	TargetGroupARN string
	TargetType     string
	MultiCluster   bool
	// Admission is this provider's own rule in spec.networking.
	Admission Admission
	// Shared says that a move has turned on multiClusterTargetGroup, although MultiCluster does not ask for it. It stays on,
	// since the controller's record of a binding's own targets would be stale if it were turned off and on again.
	Shared bool
	// Partner is set while the targets pass between this binding and another one.
	Partner Partner

	// The rest is read only.
	UID         string
	Terminating bool
	Progress    Progress
	// object is all that was read, with the fields that others set.
	object *unstructured.Unstructured
}

// Progress is how far a controller has got with a TargetGroupBinding.
type Progress int

// The steps of a controller's work.
const (
	// Untouched means that no controller has ever looked at it.
	Untouched Progress = iota
	// Started means that a controller has yet to finish with the latest change.
	Started
	Finished
)

// progressOf goes by the finalizer, and by the status. EKS Auto Mode is not known to write a status.
func progressOf(api apiserver.Resource, raw *unstructured.Unstructured) Progress {
	observed, reported, _ := unstructured.NestedInt64(raw.Object, "status", "observedGeneration")
	switch {
	case !reported && len(raw.GetFinalizers()) == 0:
		return Untouched
	case observed >= raw.GetGeneration(), !reported && api == AutoModeAPI:
		return Finished
	default:
		return Started
	}
}

// Service names the bound Service.
func (b Binding) Service() workload.Name {
	return workload.Name{Namespace: b.Namespace, Name: b.ServiceName}
}

// NamedAfterGroup is true of a binding that was made together with its target group, by this provider or by a controller.
func (b Binding) NamedAfterGroup() bool {
	isGroupName := func(name string) bool { return strings.Contains(b.TargetGroupARN, ":targetgroup/"+name+"/") }
	return isGroupName(b.Name) || isGroupName(b.Twin().Name)
}

type bindingSpec struct {
	ServiceRef     serviceRef `json:"serviceRef"`
	TargetGroupARN string     `json:"targetGroupARN"`
	TargetType     string     `json:"targetType"`
	MultiCluster   bool       `json:"multiClusterTargetGroup"`
}

type serviceRef struct {
	Name string             `json:"name"`
	Port intstr.IntOrString `json:"port"`
}

// Parse reads a TargetGroupBinding from its JSON.
func Parse(encoded []byte) (Binding, error) {
	var raw unstructured.Unstructured
	if err := raw.UnmarshalJSON(encoded); err != nil {
		return Binding{}, errors.New("it holds no Kubernetes object") // The cause would quote it, and it may be a Secret.
	}
	kind := raw.GroupVersionKind()
	for _, api := range []apiserver.Resource{ControllerAPI, AutoModeAPI} {
		if kind.Group == api.Group && kind.Kind == bindingKind {
			return decode(api, &raw)
		}
	}
	return Binding{}, fmt.Errorf("it holds an object of kind %s, and not a %s", kind.Kind, bindingKind)
}

func decode(api apiserver.Resource, raw *unstructured.Unstructured) (Binding, error) {
	name := BindingName{API: api, Namespace: raw.GetNamespace(), Name: raw.GetName()}
	var object struct {
		Spec bindingSpec `json:"spec"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, &object); err != nil {
		return Binding{}, fmt.Errorf("reading %s: %w", name, err)
	}
	shared := raw.GetAnnotations()[sharedAnnotation] != ""
	return Binding{
		BindingName:    name,
		ServiceName:    object.Spec.ServiceRef.Name,
		ServicePort:    object.Spec.ServiceRef.Port.String(),
		TargetGroupARN: object.Spec.TargetGroupARN,
		TargetType:     object.Spec.TargetType,
		MultiCluster:   object.Spec.MultiCluster && !shared,
		Shared:         object.Spec.MultiCluster && shared,
		UID:            string(raw.GetUID()),
		Partner:        partnerOf(raw),
		Terminating:    raw.GetDeletionTimestamp() != nil,
		Admission:      admissionOf(raw),
		Progress:       progressOf(api, raw),
		object:         raw,
	}, nil
}

// stackPrefix returns the domain of the labels by which a controller names the workload that it made the binding for.
func (b Binding) stackPrefix() string {
	if b.object == nil || !b.NamedAfterGroup() {
		return ""
	}
	for key := range b.object.GetLabels() {
		if prefix, name, _ := strings.Cut(key, "/"); name == "stack" || name == "stack-name" {
			return prefix
		}
	}
	return ""
}

// MadeForRoutes reports whether a controller made the binding for an Ingress or a Gateway. Its Service is then only a backend.
func (b Binding) MadeForRoutes() bool {
	return strings.HasPrefix(b.stackPrefix(), "ingress.") || strings.HasPrefix(b.stackPrefix(), "gateway.")
}

// MadeByOther reports whether a binding that was read came with its target group: from a controller, or from this provider's binding of a port.
func (b Binding) MadeByOther() bool {
	ofPort := b.object != nil && b.NamedAfterGroup() && b.object.GetLabels()[managedByLabel] == apiserver.FieldManager
	return ofPort || b.stackPrefix() != ""
}
