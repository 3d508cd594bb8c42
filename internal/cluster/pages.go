package cluster

import (
	"context"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

const pageSize = 500

type listOf[L any] interface {
	*L
	runtime.Object
	metav1.ListInterface
}

// eachPage visits a list page by page. After an error, what it has visited counts for nothing.
func eachPage[L any, P listOf[L]](ctx context.Context, request func() *rest.Request, visit func(P)) error {
	return eachAnswer(ctx, request, func(answer rest.Result) (metav1.ListInterface, error) {
		page := P(new(L))
		err := answer.Into(page)
		visit(page)
		return page, err
	})
}

// eachAnswer asks for the pages of a list. The API server keeps them consistent with each other.
func eachAnswer(ctx context.Context, request func() *rest.Request, decode func(rest.Result) (metav1.ListInterface, error)) error {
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
			return errNotKubernetes
		}
		next = page.GetContinue()
		if next == "" {
			return nil
		}
	}
}
