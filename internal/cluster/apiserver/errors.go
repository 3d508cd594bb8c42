package apiserver

import (
	"errors"
	"io"
	"net"
	"net/http"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ErrStale means that a write was not made, because the Service has changed, gone or been
// re-created since it was read.
var ErrStale = errors.New("the Service changed after it was read")

// ErrNotKubernetes means that something else has answered in the API server's place.
var ErrNotKubernetes = errors.New("the answer is not that of a Kubernetes API server")

// Forbidden reports whether the cluster knows the caller and denies the request.
func Forbidden(err error) bool { return apierrors.IsForbidden(err) }

// NotFound reports whether the answer was a 404. It may be a proxy's, so it proves nothing absent.
func NotFound(err error) bool { return apierrors.IsNotFound(err) }

// Absent tells the API server's own "no such object" from the 404 of a proxy or a wrong path.
func Absent(err error, name string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	details := status.Status().Details
	return details != nil && details.Name == name
}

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

// errRefusedOnWindows is WSAECONNREFUSED, which Go does not map to ECONNREFUSED.
const errRefusedOnWindows = syscall.Errno(10061)

// noServerError is a failure that counts as workload.ErrNoServer too.
type noServerError struct{ cause error }

func (e noServerError) Error() string        { return e.cause.Error() }
func (e noServerError) Unwrap() error        { return e.cause }
func (e noServerError) Is(target error) bool { return target == workload.ErrNoServer }

// markNoServer marks the failures to connect that a deleted cluster causes. A timeout is not among them, since a
// firewall in front of a living cluster causes one too. Nor is a proxy that is down: its error is no "dial".
func markNoServer(err error) error {
	failure, ok := errors.AsType[*net.OpError](err)
	if !ok || failure.Op != "dial" {
		return err
	}
	lookup, _ := errors.AsType[*net.DNSError](failure)
	noSuchHost := lookup != nil && lookup.IsNotFound
	refused := errors.Is(failure, syscall.ECONNREFUSED) || errors.Is(failure, errRefusedOnWindows)
	if noSuchHost || refused {
		return noServerError{cause: err}
	}
	return err
}

// Answered reports whether an error is an API server's own answer, such as a
// refusal, and so shows that the cluster exists. A gateway's error page is not.
func Answered(err error) bool {
	_, status := errors.AsType[*apierrors.StatusError](err)
	return status && (!apierrors.IsUnexpectedServerError(err) || apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err))
}
