package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// The two APIs that serve TargetGroupBindings.
var (
	ControllerBindings = Resource{Group: "elbv2.k8s.aws", Version: "v1beta1", Resource: "targetgroupbindings"}
	AutoModeBindings   = Resource{Group: "eks.amazonaws.com", Version: "v1", Resource: "targetgroupbindings"}
)

const managedByLabel = "app.kubernetes.io/managed-by"

// BindingName locates a TargetGroupBinding.
type BindingName struct {
	API       Resource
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

	// Terminating is read only.
	Terminating bool
	uid         types.UID
	ours        bool
}

// Service names the bound Service.
func (b Binding) Service() workload.Name {
	return workload.Name{Namespace: b.Namespace, Name: b.ServiceName}
}

type bindingObject struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            struct {
		ServiceRef struct {
			Name string             `json:"name"`
			Port intstr.IntOrString `json:"port"`
		} `json:"serviceRef"`
		TargetGroupARN string `json:"targetGroupARN"`
		TargetType     string `json:"targetType"`
		MultiCluster   bool   `json:"multiClusterTargetGroup,omitempty"`
	} `json:"spec"`
}

// BindingAPIs returns those of the two APIs that the cluster serves. It needs no permission.
func (c *Client) BindingAPIs(ctx context.Context) ([]Resource, error) {
	return c.served(ctx, ControllerBindings, AutoModeBindings)
}

// Binding reads a TargetGroupBinding. With no error, found is the cluster's own word.
func (c *Client) Binding(ctx context.Context, name BindingName) (binding Binding, found bool, err error) {
	object, err := c.dynamic.Resource(name.API).Namespace(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if absent(err, name.Name) {
		return Binding{}, false, nil
	}
	if apierrors.IsNotFound(err) {
		if apis, err := c.BindingAPIs(ctx); err == nil && !slices.Contains(apis, name.API) {
			return Binding{}, false, nil
		}
	}
	if err != nil {
		return Binding{}, false, fmt.Errorf("reading %s: %w", name, err)
	}
	binding, err = decodeBinding(name.API, object)
	return binding, err == nil, err
}

// Bindings lists the TargetGroupBindings of both APIs in all namespaces.
func (c *Client) Bindings(ctx context.Context) ([]Binding, error) {
	apis, err := c.BindingAPIs(ctx)
	if err != nil {
		return nil, err
	}
	var bindings []Binding
	for _, api := range apis {
		items, err := c.listAll(ctx, api)
		if err != nil {
			return nil, err
		}
		for i := range items {
			binding, err := decodeBinding(api, &items[i])
			if err != nil {
				return nil, err
			}
			bindings = append(bindings, binding)
		}
	}
	return bindings, nil
}

func decodeBinding(api Resource, raw *unstructured.Unstructured) (Binding, error) {
	name := BindingName{API: api, Namespace: raw.GetNamespace(), Name: raw.GetName()}
	var object bindingObject
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, &object); err != nil {
		return Binding{}, fmt.Errorf("reading %s: %w", name, err)
	}
	return Binding{
		BindingName:    name,
		ServiceName:    object.Spec.ServiceRef.Name,
		ServicePort:    object.Spec.ServiceRef.Port.String(),
		TargetGroupARN: object.Spec.TargetGroupARN,
		TargetType:     object.Spec.TargetType,
		MultiCluster:   object.Spec.MultiCluster,
		Terminating:    raw.GetDeletionTimestamp() != nil,
		uid:            raw.GetUID(),
		// The name and the target group's are the same, and are this provider's.
		ours: strings.Contains(object.Spec.TargetGroupARN, ":targetgroup/"+name.Name+"/"),
	}, nil
}

// ApplyBinding makes or updates a TargetGroupBinding by server-side apply, so that
// fields set by others stay. A binding's target group cannot change, so one left
// from an earlier target group of the same name is deleted first.
func (c *Client) ApplyBinding(ctx context.Context, want Binding) error {
	var object bindingObject
	object.TypeMeta = metav1.TypeMeta{APIVersion: want.API.GroupVersion().String(), Kind: "TargetGroupBinding"}
	object.Metadata = metav1.ObjectMeta{Namespace: want.Namespace, Name: want.Name, Labels: map[string]string{managedByLabel: FieldManager}}
	object.Spec.ServiceRef.Name, object.Spec.ServiceRef.Port = want.ServiceName, intstr.Parse(want.ServicePort)
	object.Spec.TargetGroupARN, object.Spec.TargetType, object.Spec.MultiCluster = want.TargetGroupARN, want.TargetType, want.MultiCluster

	return wait.Until(ctx, want.String()+" to be applied", func(ctx context.Context) error {
		live, found, err := c.Binding(ctx, want.BindingName)
		switch {
		case err != nil:
			return againIfTransient(err)
		case found && (live.Terminating || live.TargetGroupARN != want.TargetGroupARN):
			return c.deleteBinding(ctx, live)
		case found && live.ServiceName == want.ServiceName && live.ServicePort == want.ServicePort && live.MultiCluster == want.MultiCluster:
			return nil
		}
		patch := object
		patch.Metadata.UID = live.uid
		body, err := json.Marshal(patch)
		if err == nil {
			options := metav1.PatchOptions{FieldManager: FieldManager, Force: new(true)}
			_, err = c.dynamic.Resource(want.API).Namespace(want.Namespace).Patch(ctx, want.Name, types.ApplyPatchType, body, options)
		}
		if err != nil {
			return againIfTransient(fmt.Errorf("applying %s: %w", want, err))
		}
		return nil
	})
}

// DeleteBinding deletes a TargetGroupBinding of this provider's, and waits until its
// controller has deregistered the targets and let it go.
func (c *Client) DeleteBinding(ctx context.Context, name BindingName) error {
	return wait.Until(ctx, name.String()+" to be deleted", func(ctx context.Context) error {
		live, found, err := c.Binding(ctx, name)
		if err != nil || !found {
			return againIfTransient(err)
		}
		return c.deleteBinding(ctx, live)
	})
}

// deleteBinding returns wait.Again unless it fails: only a read shows that the binding is gone.
func (c *Client) deleteBinding(ctx context.Context, live Binding) error {
	if !live.ours {
		return fmt.Errorf("%s is somebody else's, for %s, and was left alone", live, live.TargetGroupARN)
	}
	if !live.Terminating {
		options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &live.uid}}
		err := c.dynamic.Resource(live.API).Namespace(live.Namespace).Delete(ctx, live.Name, options)
		if err != nil && !absent(err, live.Name) {
			return againIfTransient(fmt.Errorf("deleting %s: %w", live, err))
		}
	}
	return wait.Again(errors.New("its controller has yet to deregister the targets and remove its finalizer"))
}

func againIfTransient(err error) error {
	if Transient(err) || apierrors.IsConflict(err) {
		return wait.Again(err)
	}
	return err
}
