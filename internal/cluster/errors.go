package cluster

import (
	"errors"
	"io"
	"net"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// Answered reports whether an error is an API server's own answer, such as a
// refusal, and so shows that the cluster exists. A gateway's error page is not.
func Answered(err error) bool {
	_, status := errors.AsType[*apierrors.StatusError](err)
	return status && (!apierrors.IsUnexpectedServerError(err) || apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err))
}

// Forbidden reports whether the cluster knows the caller and denies the request.
func Forbidden(err error) bool { return apierrors.IsForbidden(err) }

// NotFound reports whether the answer was a 404. It may be a proxy's, so it proves nothing absent.
func NotFound(err error) bool { return apierrors.IsNotFound(err) }

// Transient reports whether a request may succeed if it is simply made again.
func Transient(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := status.Status().Code
		return code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return true
	}
	return errors.Is(err, ErrStale) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		utilnet.IsTimeout(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
}
