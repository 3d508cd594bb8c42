package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type objectKey struct {
	resource        schema.GroupVersionResource
	namespace, name string
}

type objects map[objectKey]metav1.ObjectMeta

// keptByTheServer says whether the API server makes and removes the object itself.
func (k objectKey) keptByTheServer() bool {
	switch k.resource.Resource {
	case "ipaddresses", "servicecidrs", "apiservices", "flowschemas", "prioritylevelconfigurations":
		return true
	case "configmaps":
		return k.name == "extension-apiserver-authentication" || k.name == "kube-apiserver-legacy-service-account-token-tracking"
	}
	return false
}

// Wipe returns the cluster to how it started, with a new proxy and a new [Cluster.Provider]. Whatever writes
// to the cluster must have been stopped.
func (c *Cluster) Wipe(ctx context.Context) error {
	if c.lender != nil {
		return errors.New("a borrowed cluster is wiped by its lender")
	}
	c.Proxy.Refuse()
	// Listing is most of the cost, so each later round lists only the resources that had something to remove.
	var occupied resourceSet
	err := Eventually(ctx, "the cluster to be empty", func(ctx context.Context) error {
		found, err := c.objects(ctx, occupied)
		if err != nil {
			occupied = nil // A definition may have gone, and its resource with it.
			return err
		}
		for key := range c.original {
			delete(found, key)
		}
		occupied = resourceSet{}
		for key := range found {
			occupied[key.resource] = struct{}{}
		}
		// Namespaces go last: the finalizers of an object whose namespace is gone cannot be edited.
		isOccupied := slices.ContainsFunc(slices.Collect(maps.Keys(found)), func(key objectKey) bool { return key.namespace != "" })
		var remaining []error
		for key, object := range found {
			if key.resource.Resource != "namespaces" || !isOccupied {
				remaining = append(remaining, fmt.Errorf("%v is there", key), c.remove(ctx, key, object))
			}
		}
		return errors.Join(remaining...)
	})
	if err != nil {
		return err
	}
	return c.openProxy()
}

type resourceSet = map[schema.GroupVersionResource]struct{}

func (c *Cluster) deletableResources() (resourceSet, error) {
	served, err := c.Client.Discovery().ServerPreferredResources()
	if err != nil {
		return nil, err
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, served))
	delete(resources, eventsv1.SchemeGroupVersion.WithResource("events")) // The core group has the same objects.
	return resources, err
}

// objects lists the objects of these resources. Nil stands for all whose objects can be deleted.
func (c *Cluster) objects(ctx context.Context, resources resourceSet) (_ objects, err error) {
	if resources == nil {
		if resources, err = c.deletableResources(); err != nil {
			return nil, err
		}
	}
	lister, err := metadata.NewForConfig(c.Config)
	if err != nil {
		return nil, err
	}
	found := objects{}
	for resource := range resources {
		list, err := lister.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", resource, err)
		}
		for _, object := range list.Items {
			if key := (objectKey{resource, object.Namespace, object.Name}); !key.keptByTheServer() {
				found[key] = object.ObjectMeta
			}
		}
	}
	return found, nil
}

func (c *Cluster) remove(ctx context.Context, key objectKey, object metav1.ObjectMeta) error {
	// A definition's finalizer is the API server's own, which deletes its objects. A second request would only disturb it.
	isDefinition := key.resource.Resource == "customresourcedefinitions"
	if isDefinition && object.DeletionTimestamp != nil {
		return nil
	}
	resource := c.Dynamic.Resource(key.resource).Namespace(key.namespace)
	if err := resource.Delete(ctx, key.name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}); err != nil {
		return client.IgnoreNotFound(err)
	}
	switch {
	case key.resource.Resource == "namespaces":
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: key.name}}
		_, err := c.Client.CoreV1().Namespaces().Finalize(ctx, namespace, metav1.UpdateOptions{})
		return client.IgnoreNotFound(err)
	case isDefinition || len(object.Finalizers) == 0:
		return nil
	}
	_, err := resource.Patch(ctx, key.name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	return client.IgnoreNotFound(err)
}
