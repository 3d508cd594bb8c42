package targetgroupbinding

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

const (
	managedByLabel = "app.kubernetes.io/managed-by"
	// checkpointPrefix starts the annotations by which the controller skips work that it has done for this very object.
	checkpointPrefix = "elbv2.k8s.aws/checkpoint"
	// webhookPatience is how long the controller's webhook may lag behind AWS and the cluster.
	webhookPatience = 15 * time.Second
)

// webhookDefaults are the fields that the controller's webhook fills in from the target group.
var webhookDefaults = []string{"targetGroupName", "targetGroupProtocol", "ipAddressType", "vpcID"}

// Succeeding returns the binding as one that takes the place of old, and so starts from the fields that others set there.
func (b Binding) Succeeding(old Binding) Binding {
	b.object = old.object
	return b
}

// Apply makes or updates a TargetGroupBinding. The fields that others set stay. A binding's
// target group cannot change, so one left from an earlier target group of the same name is made anew.
func (c Client) Apply(ctx context.Context, want Binding) error {
	return wait.Until(ctx, want.String()+" to be applied", func(ctx context.Context) error {
		live, found, err := c.Get(ctx, want.BindingName)
		switch {
		case err != nil:
			return againIfTransient(err)
		case !found:
			err = c.create(ctx, want)
		case live.Terminating || live.TargetGroupARN != want.TargetGroupARN:
			want = want.Succeeding(live)
			return c.deleteIfOwn(ctx, live, want.TargetGroupARN)
		case !live.satisfies(want):
			err = c.patch(ctx, live, want)
		}
		if err != nil {
			return againIfTransient(fmt.Errorf("applying %s: %w", want, err))
		}
		return nil
	})
}

func (b Binding) satisfies(want Binding) bool {
	return b.ServiceName == want.ServiceName && b.ServicePort == want.ServicePort && b.MultiCluster == want.MultiCluster &&
		b.Admission.equal(want.Admission) && b.Partner == want.Partner && b.sharesGroup() == want.sharesGroup()
}

func (c Client) create(ctx context.Context, want Binding) error {
	object := want.inherited()
	object.SetGroupVersionKind(want.API.GroupVersion().WithKind(bindingKind))
	object.SetNamespace(want.Namespace)
	object.SetName(want.Name)
	object.SetLabels(withEntry(object.GetLabels(), managedByLabel, apiserver.FieldManager))
	if err := want.putOn(object); err != nil {
		return err
	}
	wait.Writing(ctx, "create "+want.String())
	return pastWebhook(ctx, func(ctx context.Context) error {
		_, err := c.server.Dynamic.Resource(want.API).Namespace(want.Namespace).Create(ctx, object, metav1.CreateOptions{FieldManager: apiserver.FieldManager})
		return err
	})
}

// inherited returns a new object with what is worth keeping of the binding's predecessor, if it has one.
func (b Binding) inherited() *unstructured.Unstructured {
	spec := map[string]any{}
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	if b.object == nil {
		return object
	}
	former, _, _ := unstructured.NestedMap(b.object.Object, "spec")
	maps.Copy(spec, former)
	maps.DeleteFunc(spec, func(field string, _ any) bool { return slices.Contains(webhookDefaults, field) })
	annotations := b.object.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, checkpointPrefix) || key == corev1.LastAppliedConfigAnnotation
	})
	object.SetAnnotations(annotations)
	object.SetLabels(b.object.GetLabels())
	return object
}

// putOn sets the fields that this provider owns.
func (b Binding) putOn(object *unstructured.Unstructured) error {
	own, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&bindingSpec{
		ServiceRef:     serviceRef{Name: b.ServiceName, Port: intstr.Parse(b.ServicePort)},
		TargetGroupARN: b.TargetGroupARN, TargetType: b.TargetType, MultiCluster: b.sharesGroup(),
	})
	if err != nil {
		return err
	}
	spec, _, _ := unstructured.NestedMap(object.Object, "spec")
	maps.Copy(spec, own)
	maps.DeleteFunc(spec, func(field string, _ any) bool { return field == "multiClusterTargetGroup" && !b.sharesGroup() })
	object.Object["spec"] = spec
	b.noteMove(object)
	return b.Admission.putOn(object)
}

// patch sends only what differs, and only to the version that was read. Server-side apply
// would not do: it could neither share the list of network rules, nor clear another manager's field.
func (c Client) patch(ctx context.Context, live, want Binding) error {
	before, after := live.object.DeepCopy(), live.object.DeepCopy()
	before.SetResourceVersion("") // This puts the version in the patch.
	if err := want.putOn(after); err != nil {
		return err
	}
	from, errFrom := before.MarshalJSON()
	to, errTo := after.MarshalJSON()
	patch, err := jsonpatch.CreateMergePatch(from, to)
	if err := errors.Join(errFrom, errTo, err); err != nil {
		return err
	}
	wait.Writing(ctx, "change "+live.String())
	return pastWebhook(ctx, func(ctx context.Context) error {
		_, err := c.server.Dynamic.Resource(live.API).Namespace(live.Namespace).Patch(ctx, live.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: apiserver.FieldManager})
		return err
	})
}

// pastWebhook repeats a write that the controller's webhook denies because its own reads lag or are throttled.
func pastWebhook(ctx context.Context, write func(context.Context) error) error {
	signs := []string{"TargetGroupNotFound", "is already bound to", "Throttling"}
	return wait.Briefly(ctx, "the controller's webhook to catch up", webhookPatience, func(ctx context.Context) error {
		err := write(ctx)
		lagging := apiserver.Answered(err) && slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(err.Error(), sign) })
		if lagging {
			return wait.Again(err)
		}
		return err
	})
}

// Delete deletes a TargetGroupBinding that is for the target group, or is named after its own. It waits until the
// controller has deregistered the targets and let it go.
func (c Client) Delete(ctx context.Context, name BindingName, targetGroupARN string) error {
	return wait.Until(ctx, name.String()+" to be deleted", func(ctx context.Context) error {
		live, found, err := c.Get(ctx, name)
		if err != nil || !found {
			return againIfTransient(err)
		}
		return c.deleteIfOwn(ctx, live, targetGroupARN)
	})
}

// deleteIfOwn returns wait.Again unless it fails: only a read shows that the binding is gone.
func (c Client) deleteIfOwn(ctx context.Context, live Binding, targetGroupARN string) error {
	if live.TargetGroupARN != targetGroupARN && !live.NamedAfterGroup() {
		return fmt.Errorf("%s belongs to somebody else and is for %s, so it stays", live, live.TargetGroupARN)
	}
	if err := c.StartDeletion(ctx, live); err != nil {
		return againIfTransient(err)
	}
	return wait.Again(errors.New("its controller has not yet removed the targets and its finalizer"))
}

// StartDeletion deletes the object that was read, and no namesake. It does not wait for the controller to clean up.
func (c Client) StartDeletion(ctx context.Context, live Binding) error {
	if live.Terminating {
		return nil
	}
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: new(live.object.GetUID())}}
	wait.Writing(ctx, "delete "+live.String())
	err := c.server.Dynamic.Resource(live.API).Namespace(live.Namespace).Delete(ctx, live.Name, options)
	if err != nil && !apiserver.Absent(err, live.Name) {
		return fmt.Errorf("deleting %s: %w", live, err)
	}
	return nil
}

func againIfTransient(err error) error {
	if apiserver.Transient(err) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return wait.Again(err)
	}
	return err
}
