package cluster

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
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

// watchForChange starts from the present state, because the Service's own version may be older than
// the history that the API server keeps.
func (c *Client) watchForChange(ctx context.Context, name workload.Name, seen *Live) (changed bool) {
	changes, err := c.core.Get().Namespace(name.Namespace).Resource("services").
		Param("watch", "true").
		Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", name.Name).String()).
		MaxRetries(0).
		Watch(ctx)
	if err != nil {
		return false
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		object, ok := change.Object.(*corev1.Service)
		if !ok {
			return false
		}
		if seen == nil || change.Type == watch.Deleted || object.ResourceVersion != seen.version {
			return true
		}
	}
	return false
}
