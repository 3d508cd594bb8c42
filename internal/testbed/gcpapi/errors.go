package gcpapi

import (
	"fmt"
	"net/http"
)

// Error is a refusal of the API.
type Error struct {
	Status  int
	Reason  string
	Message string
	// Code is set for a refusal that comes in the operation, and not at once.
	Code string
}

func (e *Error) Error() string { return fmt.Sprintf("%d %s: %s", e.Status, e.Reason, e.Message) }

func notFound(id ID) *Error {
	return &Error{Status: http.StatusNotFound, Reason: "notFound", Message: fmt.Sprintf("The resource '%s' was not found", id)}
}

func invalid(format string, args ...any) *Error {
	return &Error{Status: http.StatusBadRequest, Reason: "invalid", Message: fmt.Sprintf(format, args...)}
}

func inUse(id, user ID) *Error {
	return &Error{
		Status: http.StatusBadRequest, Reason: "resourceInUseByAnotherResource",
		Message: fmt.Sprintf("The resource '%s' is already being used by '%s'", id, user),
	}
}

func ipInUse(ip string) *Error {
	return &Error{Status: http.StatusConflict, Code: "IP_IN_USE_BY_ANOTHER_RESOURCE", Message: fmt.Sprintf("IP '%s' is already being used by another resource.", ip)}
}

// ErrUnavailable is the refusal of a server that is busy.
var ErrUnavailable = &Error{Status: http.StatusServiceUnavailable, Reason: "backendError", Message: "The service is unavailable. Please try again."}

// ErrOutOfQuota is a refusal that comes in the operation.
var ErrOutOfQuota = &Error{Status: http.StatusForbidden, Code: "QUOTA_EXCEEDED", Message: "Quota exceeded."}

type problem struct {
	Code    string `json:"code,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message"`
}

type problems struct {
	Code    int       `json:"code,omitempty"`
	Message string    `json:"message,omitempty"`
	Errors  []problem `json:"errors"`
}

func (e *Error) body() map[string]problems {
	return map[string]problems{"error": {Code: e.Status, Message: e.Message, Errors: []problem{{Reason: e.Reason, Message: e.Message}}}}
}
