package apiserver

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
)

// Afterwards returns a short context in which to explain a wait that has ended. It works with a context that has ended too.
func Afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), dialTimeout)
}

// LatestWarning returns the latest warning event that has these fields as "Reason: message", or nothing if there is
// none or events cannot be read.
func (c *Connection) LatestWarning(ctx context.Context, namespace string, selector fields.Set) string {
	selector["type"] = corev1.EventTypeWarning
	request := func() *rest.Request {
		return c.Core.Get().Namespace(namespace).Resource("events").Param("fieldSelector", selector.String())
	}
	var latest *corev1.Event
	err := EachPage(ctx, request, func(page *corev1.EventList) {
		for i := range page.Items {
			if event := &page.Items[i]; latest == nil || !lastSeen(event).Before(lastSeen(latest)) {
				latest = event
			}
		}
	})
	if err != nil || latest == nil {
		return ""
	}
	return latest.Reason + ": " + latest.Message
}

// lastSeen covers both event APIs, which keep the time in different fields.
func lastSeen(event *corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	case !event.EventTime.IsZero():
		return event.EventTime.Time
	}
	return event.CreationTimestamp.Time
}
