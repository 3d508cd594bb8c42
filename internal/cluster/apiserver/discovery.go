package apiserver

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Served returns those of the resources that the cluster has. Only a list that lacks a
// resource shows that it is not installed. A 404 does not, since a proxy may have sent it.
func (c *Connection) Served(ctx context.Context, resources ...Resource) ([]Resource, error) {
	var groups metav1.APIGroupList
	if err := c.discover(ctx, "/apis", &groups); err != nil {
		return nil, fmt.Errorf("asking the cluster for its APIs: %w", err)
	}
	versions := metav1.ExtractGroupVersions(&groups)
	var served []Resource
	for _, resource := range resources {
		if !slices.Contains(versions, resource.GroupVersion().String()) {
			continue
		}
		var list metav1.APIResourceList
		if err := c.discover(ctx, path.Join("/apis", resource.Group, resource.Version), &list); err != nil {
			return nil, fmt.Errorf("asking the cluster for %s: %w", resource.GroupResource(), err)
		}
		if slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == resource.Resource }) {
			served = append(served, resource)
		}
	}
	return served, nil
}

func (c *Connection) discover(ctx context.Context, at string, into runtime.Object) error {
	answer := c.Core.Get().AbsPath(at).SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	body, err := answer.Raw()
	if err != nil {
		return answer.Error() // Only this error has the server's reason.
	}
	if json.Unmarshal(body, into) != nil || !strings.HasPrefix(into.GetObjectKind().GroupVersionKind().Kind, "API") {
		return ErrNotKubernetes
	}
	return nil
}
