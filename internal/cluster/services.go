package cluster

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// listing is one complete list of the cluster's Services, or of one namespace's.
type listing struct {
	census workload.Census
	live   map[workload.Name]*Live
	// sorted has the values of live, by name.
	sorted []*Live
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
		if !apiserver.Forbidden(err) {
			return listed.live[name], err
		}
		return c.services.Shared(ctx, name)
	}
	live, err := c.services.Fresh(ctx, name)
	if apiserver.Forbidden(err) {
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
	if apiserver.Forbidden(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return slices.Clone(listed.sorted), nil
}

// LoadBalancers is a fresh Visible for the Services of that type. Since version 1.31, the API server can leave the others out.
func (c *Client) LoadBalancers(ctx context.Context, namespace string) ([]*Live, error) {
	if listed, err := c.loadBalancers.Fresh(ctx, struct{}{}); !apierrors.IsBadRequest(err) && !apiserver.Forbidden(err) {
		return listed.sorted, err
	}
	all, err := c.Visible(ctx, namespace, snapshot.Fresh)
	return slices.DeleteFunc(all, func(svc *Live) bool { return svc.Type != workload.LoadBalancer }), err
}

// widestListing lists the cluster's Services or, where that is forbidden, the namespace's.
func (c *Client) widestListing(ctx context.Context, namespace string, freshness snapshot.Freshness) (listing, error) {
	listed, err := c.listing.Get(ctx, metav1.NamespaceAll, freshness)
	if apiserver.Forbidden(err) && namespace != metav1.NamespaceAll {
		return c.listing.Get(ctx, namespace, freshness)
	}
	return listed, err
}

func (c *Client) listServices(ctx context.Context, namespace string) (listing, error) {
	return c.listWith(ctx, func() *rest.Request { return c.server.Core.Get().Namespace(namespace).Resource("services") })
}

func (c *Client) listLoadBalancers(ctx context.Context, _ struct{}) (listing, error) {
	return c.listWith(ctx, func() *rest.Request {
		return c.server.Core.Get().Resource("services").Param("fieldSelector", "spec.type="+string(workload.LoadBalancer))
	})
}

func (c *Client) listWith(ctx context.Context, request func() *rest.Request) (listing, error) {
	var all []*Live
	err := apiserver.EachAnswer(ctx, request, func(answer rest.Result) (metav1.ListInterface, error) {
		page, err := c.decoded.page(answer)
		all = append(all, page.services...)
		return &page.ListMeta, err
	})
	if err != nil {
		return listing{}, err
	}
	slices.SortFunc(all, func(a, b *Live) int { return a.Name.Compare(b.Name) })
	services, byName := make([]workload.Service, len(all)), make(map[workload.Name]*Live, len(all))
	for i, live := range all {
		services[i], byName[live.Name] = live.Service, live
	}
	return listing{census: workload.Complete(services), live: byName, sorted: all}, nil
}

func (c *Client) getService(ctx context.Context, name workload.Name) (*Live, error) {
	var object corev1.Service
	err := apiserver.GetObject(ctx, onService(c.server.Core.Get(), name), &object)
	if apiserver.Absent(err, name.Name) {
		return nil, nil //nolint:nilnil // nil is the answer "there is none"
	}
	if err != nil {
		return nil, err
	}
	return newLive(&object), nil
}

func onService(request *rest.Request, name workload.Name) *rest.Request {
	return request.Namespace(name.Namespace).Resource("services").Name(name.Name)
}
