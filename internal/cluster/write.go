package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

const (
	// FieldManager is the name under which the provider holds fields.
	FieldManager = "terraform-provider-lbfrontend"

	// ResyncAnnotation is changed to make a controller look at a Service again.
	ResyncAnnotation = "lbfrontend/resync"
)

// ErrStale means that a write was not made, because the Service has changed, gone or been
// re-created since it was read.
var ErrStale = errors.New("the Service changed after it was read")

// servicePatch always names the UID and the version that were read. With the UID the API server can
// neither create a Service nor write to a new one of the same name; with the version, whatever was checked still holds.
type servicePatch struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     map[string]string `json:"spec,omitempty"`
}

func patchOf(read *Live) servicePatch {
	return servicePatch{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		Metadata: metav1.ObjectMeta{
			Namespace:       read.Name.Namespace,
			Name:            read.Name.Name,
			UID:             types.UID(read.UID),
			ResourceVersion: read.version,
		},
	}
}

// Apply makes fields all that the provider holds on the Service, by server-side apply. It takes them
// from any other manager, so the caller must have looked at Managers first.
func (c *Client) Apply(ctx context.Context, read *Live, fields Fields) (*Live, error) {
	patch := patchOf(read)
	patch.Metadata.Annotations, patch.Metadata.Labels, patch.Spec = fields.in(annotations), fields.in(labels), fields.in(spec)
	return c.patch(ctx, read, types.ApplyPatchType, patch)
}

// Nudge makes the Service's controller reconcile it. None of them retries or repairs on a timer, and
// all but kube-vip react to a changed annotation.
func (c *Client) Nudge(ctx context.Context, read *Live) (*Live, error) {
	patch := patchOf(read)
	patch.Metadata.Annotations = map[string]string{ResyncAnnotation: time.Now().UTC().Format(time.RFC3339Nano)}
	return c.patch(ctx, read, types.MergePatchType, patch)
}

// Release gives up the provider's fields and leaves their values.
func (c *Client) Release(ctx context.Context, read *Live) error {
	others := slices.DeleteFunc(slices.Clone(read.ManagedFields), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == FieldManager
	})
	switch len(others) {
	case len(read.ManagedFields):
		return nil
	case 0:
		others = []metav1.ManagedFieldsEntry{{}} // the API server reads an empty list as "no change"
	}
	patch := patchOf(read)
	patch.Metadata.ManagedFields = others
	_, err := c.patch(ctx, read, types.MergePatchType, patch)
	return err
}

func (c *Client) patch(ctx context.Context, read *Live, patchType types.PatchType, patch servicePatch) (*Live, error) {
	if read.UID == "" || read.version == "" {
		return nil, fmt.Errorf("writing to Service %s: it was not read from the cluster", read.Name)
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, fmt.Errorf("writing to Service %s: %w", read.Name, err)
	}
	request := onService(c.core.Patch(patchType), read.Name).Param("fieldManager", FieldManager).Body(body)
	if patchType == types.ApplyPatchType {
		request.Param("force", "true")
	}
	wait.Writing(ctx, "change Service "+read.Name.String())
	var written corev1.Service
	if err := request.Do(ctx).Into(&written); err != nil {
		if stale(err, read.Name.Name) {
			err = ErrStale
		}
		return nil, fmt.Errorf("writing to Service %s: %w", read.Name, err)
	}
	return newLive(&written), nil
}

func stale(err error, name string) bool {
	if apierrors.IsConflict(err) || absent(err, name) {
		return true
	}
	cause, invalid := apierrors.StatusCause(err, metav1.CauseTypeFieldValueInvalid)
	return invalid && cause.Field == "metadata.uid"
}

// LockAddresses lets one caller at a time check that addresses are free and then ask for them, so
// that two resources of one apply cannot both find the same address free.
func (c *Client) LockAddresses(addresses []netip.Addr) (unlock func()) {
	var held []*sync.Mutex
	for _, addr := range slices.Compact(slices.SortedFunc(slices.Values(addresses), netip.Addr.Compare)) {
		stored, _ := c.addressLocks.LoadOrStore(addr, new(sync.Mutex))
		if lock, ok := stored.(*sync.Mutex); ok {
			lock.Lock()
			held = append(held, lock)
		}
	}
	return func() {
		for _, lock := range held {
			lock.Unlock()
		}
	}
}
