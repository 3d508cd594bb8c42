package arm

import (
	"fmt"
	"net/http"
)

// Error is one of ARM's refusals.
type Error struct {
	Status  int
	Code    string
	Message string
	Detail  string // the code of the one nested error, if any
}

func (e *Error) Error() string { return fmt.Sprintf("%d %s: %s", e.Status, e.Code, e.Message) }

func (e *Error) document() Doc {
	details := []any{}
	if e.Detail != "" {
		details = append(details, Doc{"code": e.Detail, "message": e.Message})
	}
	return Doc{"code": e.Code, "message": e.Message, "details": details}
}

func refuse(status int, code, format string, args ...any) *Error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(code, format string, args ...any) *Error {
	return refuse(http.StatusBadRequest, code, format, args...)
}

func danglingReference(id, user string) *Error {
	return invalid("InvalidResourceReference", "Resource %s, to which %s refers, was not found in the same region.", id, user)
}

func staleETag(id string) *Error {
	err := refuse(http.StatusPreconditionFailed, "PreconditionFailed", "The condition does not hold for the ETag of %s.", id)
	err.Detail = "PreconditionFailedEtagMismatch"
	return err
}

func notAuthorized(action, scope string) *Error {
	return refuse(http.StatusForbidden, "AuthorizationFailed", "The client is not authorized to perform action '%s' over scope '%s'.", action, scope)
}

func expiredToken() *Error {
	return refuse(http.StatusUnauthorized, "ExpiredAuthenticationToken", "The access token has expired.")
}

func methodNotAllowed(c *call) *Error {
	return refuse(http.StatusMethodNotAllowed, "MethodNotAllowed", "%s does not take %s.", c.path, c.method)
}
