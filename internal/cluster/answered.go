package cluster

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Answered reports whether an error is an API server's own answer, such as a
// refusal, and so shows that the cluster exists. A gateway's error page is not.
func Answered(err error) bool {
	_, status := errors.AsType[*apierrors.StatusError](err)
	return status && (!apierrors.IsUnexpectedServerError(err) || apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err))
}
