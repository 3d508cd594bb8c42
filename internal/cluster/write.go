package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ResyncAnnotation is changed to make a controller look at a Service again.
const ResyncAnnotation = "lbfrontend/resync"

// servicePatch always names the UID and the version that were read. With the UID the API server can neither create
// a Service nor write to a new one of the same name. With the version, whatever was checked still holds.
type servicePatch struct {
	metav1.TypeMeta
	Metadata patchMetadata     `json:"metadata"`
	Spec     map[string]string `json:"spec,omitempty"`
}

// patchMetadata has annotations that may be null, which a merge patch removes.
type patchMetadata struct {
	metav1.ObjectMeta
	Annotations map[string]*string `json:"annotations,omitempty"`
}

func identify(name workload.Name, uid, version string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name, UID: types.UID(uid), ResourceVersion: version}
}

func patchOf(read *Live) servicePatch {
	return servicePatch{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		Metadata: patchMetadata{ObjectMeta: identify(read.Name, read.UID, read.version), Annotations: map[string]*string{}},
	}
}

// Apply makes fields all that the provider holds on the Service, by server-side apply. It takes them
// from any other manager, so the caller must have looked at Managers first.
func (c *Client) Apply(ctx context.Context, read *Live, fields Fields) (*Live, error) {
	if read.through != nil {
		return c.applyThroughGateway(ctx, read, fields)
	}
	patch := patchOf(read)
	patch.Metadata.Labels, patch.Spec = fields.in(labels), fields.in(spec)
	for key, value := range fields.Annotations() {
		patch.Metadata.Annotations[key] = &value
	}
	return c.patch(ctx, read, types.ApplyPatchType, patch)
}

// Nudge makes the Service's controller reconcile it. None of them retries or repairs on a timer, and
// all but kube-vip react to a changed annotation.
func (c *Client) Nudge(ctx context.Context, read *Live) (*Live, error) {
	return c.Note(ctx, read, ResyncAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
}

// Note sets an annotation of the provider's own, which no controller reads. An empty value removes it.
func (c *Client) Note(ctx context.Context, read *Live, key, value string) (*Live, error) {
	if read.Annotations[key] == value {
		return read, nil
	}
	patch := patchOf(read)
	patch.Metadata.Annotations[key] = nil
	if value != "" {
		patch.Metadata.Annotations[key] = &value
	}
	return c.patch(ctx, read, types.MergePatchType, patch)
}

// Release gives up the provider's fields on a Service or a Gateway, and leaves their values.
func (c *Client) Release(ctx context.Context, ref workload.Ref) error {
	if ref.Kind == workload.KindGateway {
		read, err := c.gateways.Fresh(ctx, ref.Name)
		if read == nil {
			return err
		}
		return c.releaseGateway(ctx, read)
	}
	read, err := c.Live(ctx, ref.Name, snapshot.Fresh)
	if read == nil {
		return err
	}
	others, held := otherManagers(read.ManagedFields)
	if !held {
		return nil
	}
	patch := patchOf(read)
	patch.Metadata.ManagedFields = others
	_, err = c.patch(ctx, read, types.MergePatchType, patch)
	return err
}

// otherManagers returns the entries without the provider's, and whether it had any.
func otherManagers(entries []metav1.ManagedFieldsEntry) (others []metav1.ManagedFieldsEntry, held bool) {
	others = slices.DeleteFunc(slices.Clone(entries), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == apiserver.FieldManager })
	held = len(others) < len(entries)
	if len(others) == 0 {
		others = []metav1.ManagedFieldsEntry{{}} // The API server reads an empty list as "no change".
	}
	return others, held
}

func (c *Client) patch(ctx context.Context, read *Live, patchType types.PatchType, patch servicePatch) (*Live, error) {
	if read.UID == "" || read.version == "" {
		return nil, fmt.Errorf("writing to Service %s: it was not read from the cluster", read.Name)
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, fmt.Errorf("writing to Service %s: %w", read.Name, err)
	}
	request := onService(c.server.Core.Patch(patchType), read.Name).Param("fieldManager", apiserver.FieldManager).Body(body)
	if patchType == types.ApplyPatchType {
		request.Param("force", "true")
	}
	wait.Writing(ctx, "change Service "+read.Name.String())
	var written corev1.Service
	if err := request.Do(ctx).Into(&written); err != nil {
		return nil, fmt.Errorf("writing to Service %s: %w", read.Name, staleOr(err, read.Name.Name))
	}
	return newLive(&written).throughGateway(read.through), nil
}

// staleOr returns ErrStale for each way in which the API server says that the object is no longer as it was read.
func staleOr(err error, name string) error {
	cause, invalid := apierrors.StatusCause(err, metav1.CauseTypeFieldValueInvalid)
	if apierrors.IsConflict(err) || apiserver.Absent(err, name) || invalid && cause.Field == "metadata.uid" {
		return apiserver.ErrStale
	}
	return err
}
