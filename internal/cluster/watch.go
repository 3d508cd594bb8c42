package cluster

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// pollInterval stands in for a watch that is forbidden or broken.
const pollInterval = 500 * time.Millisecond

// AwaitChange returns when the Service of ref may differ from seen (nil for an absent one), and after limit
// at the latest. The caller reads it again either way, so a dropped watch loses nothing.
func (c *Client) AwaitChange(ctx context.Context, ref workload.Ref, seen *Live, limit time.Duration) {
	name := ref.Service()
	if seen != nil {
		name = seen.Name
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if name.IsZero() || !c.watchForChange(ctx, name, seen) {
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
}

// watchForChange starts from the version that was seen. A watch from the present state can hang for seconds, while the API
// server's cache catches up with etcd. So that is only for a version that is older than the history that the server keeps.
func (c *Client) watchForChange(ctx context.Context, name workload.Name, seen *Live) (changed bool) {
	if seen != nil {
		changed, tooOld := c.watchFrom(ctx, seen.version, name, seen)
		if !tooOld {
			return changed
		}
	}
	changed, _ = c.watchFrom(ctx, "", name, seen)
	return changed
}

func (c *Client) watchFrom(ctx context.Context, version string, name workload.Name, seen *Live) (changed, tooOld bool) {
	changes, err := c.server.Core.Get().Namespace(name.Namespace).Resource("services").
		Param("watch", "true").
		Param("resourceVersion", version).
		Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", name.Name).String()).
		MaxRetries(0).
		Watch(ctx)
	if err != nil {
		return false, isTooOld(err)
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		object, ok := change.Object.(*corev1.Service)
		if !ok {
			return false, isTooOld(apierrors.FromObject(change.Object))
		}
		if seen == nil || change.Type == watch.Deleted || object.ResourceVersion != seen.version {
			return true, false
		}
	}
	return false, false
}

func isTooOld(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }
