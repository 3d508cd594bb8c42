package api

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/api/googleapi"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

var (
	errNotCompute = errors.New("the answer is not that of the Compute API. Check compute_custom_endpoint and any proxy")
	errRedirected = errors.New("the Compute API's address answered with a redirect, and the provider follows none. Check compute_custom_endpoint and any proxy")
	// errIncomplete is a list that lacks a region or a zone. That place is unknown, and not empty.
	errIncomplete = errors.New("the answer lacks some regions or zones")
)

// Error is a refusal by the Compute API. It came at once, or in an operation.
type Error struct {
	Status int
	// Reason is in camel case at once, and in upper case in an operation. It is empty if another server answered.
	Reason  string
	Message string
}

func (e *Error) Error() string {
	switch message := refusal.Plain(strings.TrimRight(e.Message, ". \n")); {
	case message == "":
		return fmt.Sprintf("status %d, with no message of the Compute API", e.Status)
	case e.Status == http.StatusUnauthorized:
		return fmt.Sprintf("Google refused the access token, which may have expired (%s)", message)
	case e.Status == http.StatusForbidden && strings.Contains(message, "permission"):
		return message + ". The permissions guide has the roles that the provider needs"
	default:
		return fmt.Sprintf("%s (status %d, %s)", message, e.Status, e.Reason)
	}
}

// hasReason ignores the difference between the two spellings.
func (e *Error) hasReason(reasons ...string) bool {
	return slices.Contains(reasons, strings.ToLower(strings.ReplaceAll(e.Reason, "_", "")))
}

// plain turns the library's errors into this package's.
func plain(err error) error {
	if refused, ok := errors.AsType[*googleapi.Error](err); ok {
		own := &Error{Status: refused.Code, Message: refused.Message}
		if len(refused.Errors) > 0 {
			own.Reason = refused.Errors[0].Reason
		}
		return own
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// NotFound reports whether the API itself said that the thing does not exist.
func NotFound(err error) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && refused.Status == http.StatusNotFound && refused.hasReason("notfound", "resourcenotfound")
}

// Forbidden reports whether a permission is missing. Google also answers 403 when a quota is used up.
func Forbidden(err error) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && refused.Status == http.StatusForbidden && refused.hasReason("forbidden", "insufficientpermissions")
}

// InUse reports whether a deletion was refused because something refers to the object.
func InUse(err error) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && refused.hasReason("resourceinusebyanotherresource")
}

// Transient reports whether a request may succeed if it is simply sent again.
func Transient(err error) bool {
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused.Status == http.StatusTooManyRequests || refused.Status >= http.StatusInternalServerError ||
			refused.hasReason("ratelimitexceeded", "userratelimitexceeded", "concurrentoperationsquotaexceeded", "operationinprogress", "resourcenotready")
	}
	_, onNetwork := errors.AsType[net.Error](err)
	return onNetwork || errors.Is(err, errIncomplete) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// lostRace reports whether a write may have met somebody else's, such as a controller's passing reservation.
func lostRace(err error) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && !InUse(err) && slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusPreconditionFailed}, refused.Status)
}
