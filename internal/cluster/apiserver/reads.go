package apiserver

import (
	"context"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

const pageSize = 500

// GetObject reads one object. An answer that has no UID is not the API server's.
func GetObject(ctx context.Context, request *rest.Request, into interface {
	runtime.Object
	metav1.Object
}) error {
	err := request.Do(ctx).Into(into)
	if err == nil && into.GetUID() == "" {
		return ErrNotKubernetes
	}
	return err
}

// List takes an answer that is no list of an API server's for an error, not for an empty list.
func List(ctx context.Context, resource dynamic.ResourceInterface, options metav1.ListOptions) ([]unstructured.Unstructured, error) {
	list, err := resource.List(ctx, options)
	switch {
	case err != nil:
		return nil, err
	case list.GetResourceVersion() == "":
		return nil, ErrNotKubernetes
	}
	return list.Items, nil
}

type listOf[L any] interface {
	*L
	runtime.Object
	metav1.ListInterface
}

// EachPage visits a list page by page. After an error, what it has visited counts for nothing.
func EachPage[L any, P listOf[L]](ctx context.Context, request func() *rest.Request, visit func(P)) error {
	return EachAnswer(ctx, request, func(answer rest.Result) (metav1.ListInterface, error) {
		page := P(new(L))
		err := answer.Into(page)
		visit(page)
		return page, err
	})
}

// EachAnswer asks for the pages of a list. The API server keeps them consistent with each other.
func EachAnswer(ctx context.Context, request func() *rest.Request, decode func(rest.Result) (metav1.ListInterface, error)) error {
	for next := ""; ; {
		paged := request().Param("limit", strconv.Itoa(pageSize))
		if next != "" {
			paged.Param("continue", next)
		}
		page, err := decode(paged.Do(ctx))
		if err != nil {
			return err
		}
		if page.GetResourceVersion() == "" {
			return ErrNotKubernetes
		}
		next = page.GetContinue()
		if next == "" {
			return nil
		}
	}
}
