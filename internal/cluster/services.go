package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const pageSize = 500

var errNotKubernetes = errors.New("the answer is not that of a Kubernetes API server")

// listing is one complete list of the cluster's Services, or of one namespace's.
type listing struct {
	census workload.Census
	live   map[workload.Name]*Live
}

// Census lists the Services, and the workloads of any other kinds given. What cannot be listed is a
// gap in it. A shared list is asked for only once, even if that fails.
func (c *Client) Census(ctx context.Context, freshness snapshot.Freshness, also ...workload.Kind) workload.Census {
	listed, err := c.listing.Get(ctx, metav1.NamespaceAll, freshness)
	if err != nil {
		return workload.Incomplete(err)
	}
	census := listed.census
	for _, kind := range also {
		if _, listable := workloadResources[kind]; listable {
			objects, gap := c.workloads.Get(ctx, kind, freshness)
			census = census.With(kind, objects, gap)
		}
	}
	return census
}

// Service reads one Service. A shared read comes from the list, unless listing is forbidden. The
// error is set exactly when the presence is Unknown.
func (c *Client) Service(ctx context.Context, name workload.Name, freshness snapshot.Freshness) (workload.Service, workload.Presence, error) {
	return presence(c.Live(ctx, name, freshness))
}

func presence(live *Live, err error) (workload.Service, workload.Presence, error) {
	switch {
	case err != nil:
		return workload.Service{}, workload.Unknown, err
	case live == nil:
		return workload.Service{}, workload.Absent, nil
	}
	return live.Service, workload.Present, nil
}

// Live returns a Service in full, or nil if the cluster says that there is none. Either of the
// permissions get and list is enough.
func (c *Client) Live(ctx context.Context, name workload.Name, freshness snapshot.Freshness) (*Live, error) {
	if freshness == snapshot.Shared {
		listed, err := c.widestListing(ctx, name.Namespace, freshness)
		if !Forbidden(err) {
			return listed.live[name], err
		}
		return c.services.Shared(ctx, name)
	}
	live, err := c.services.Fresh(ctx, name)
	if Forbidden(err) {
		if listed, listErr := c.widestListing(ctx, name.Namespace, freshness); listErr == nil {
			return listed.live[name], nil
		}
	}
	return live, err
}

// Visible returns the Services that the caller may list, ordered by name: the whole cluster's, else
// one namespace's, else none.
func (c *Client) Visible(ctx context.Context, namespace string, freshness snapshot.Freshness) ([]*Live, error) {
	listed, err := c.widestListing(ctx, namespace, freshness)
	if Forbidden(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	all := make([]*Live, 0, len(listed.live))
	for _, svc := range listed.census.Services() {
		all = append(all, listed.live[svc.Name])
	}
	return all, nil
}

// widestListing lists the cluster's Services or, where that is forbidden, the namespace's.
func (c *Client) widestListing(ctx context.Context, namespace string, freshness snapshot.Freshness) (listing, error) {
	listed, err := c.listing.Get(ctx, metav1.NamespaceAll, freshness)
	if Forbidden(err) && namespace != metav1.NamespaceAll {
		return c.listing.Get(ctx, namespace, freshness)
	}
	return listed, err
}

func (c *Client) listServices(ctx context.Context, namespace string) (listing, error) {
	var services []workload.Service
	byName := map[workload.Name]*Live{}
	request := func() *rest.Request { return c.core.Get().Namespace(namespace).Resource("services") }
	err := eachPage(ctx, request, func(page *corev1.ServiceList) {
		for i := range page.Items {
			live := newLive(&page.Items[i])
			services, byName[live.Name] = append(services, live.Service), live
		}
	})
	if err != nil {
		return listing{}, fmt.Errorf("listing the cluster's Services: %w", err)
	}
	return listing{census: workload.Complete(services), live: byName}, nil
}

func (c *Client) getService(ctx context.Context, name workload.Name) (*Live, error) {
	var object corev1.Service
	err := getObject(ctx, onService(c.core.Get(), name), &object)
	if Absent(err, name.Name) {
		return nil, nil //nolint:nilnil // nil is the answer "there is none"
	}
	if err != nil {
		return nil, fmt.Errorf("reading Service %s: %w", name, err)
	}
	return newLive(&object), nil
}

// getObject reads one object. An answer that has no UID is not the API server's.
func getObject(ctx context.Context, request *rest.Request, into interface {
	runtime.Object
	metav1.Object
}) error {
	err := request.Do(ctx).Into(into)
	if err == nil && into.GetUID() == "" {
		return errNotKubernetes
	}
	return err
}

func onService(request *rest.Request, name workload.Name) *rest.Request {
	return request.Namespace(name.Namespace).Resource("services").Name(name.Name)
}

// Absent tells the API server's own "no such object" from the 404 of a proxy or a wrong path.
func Absent(err error, name string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	details := status.Status().Details
	return details != nil && details.Name == name
}

type listOf[L any] interface {
	*L
	runtime.Object
	metav1.ListInterface
}

// eachPage visits a list page by page. The API server keeps the pages consistent with each other.
func eachPage[L any, P listOf[L]](ctx context.Context, request func() *rest.Request, visit func(P)) error {
	for next := ""; ; {
		paged := request().Param("limit", strconv.Itoa(pageSize))
		if next != "" {
			paged.Param("continue", next)
		}
		page := P(new(L))
		if err := paged.Do(ctx).Into(page); err != nil {
			return err
		}
		if page.GetResourceVersion() == "" {
			return errNotKubernetes
		}
		visit(page)
		next = page.GetContinue()
		if next == "" {
			return nil
		}
	}
}
