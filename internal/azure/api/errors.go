package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Error is an answer in which Azure says no, or an operation that failed.
type Error struct {
	Status     int
	Code       string
	Message    string
	Details    []string // the codes of the nested errors
	RetryAfter time.Duration
}

func (e *Error) Error() string {
	answer := e.Code
	if e.Status >= http.StatusMultipleChoices {
		answer = strings.TrimSpace(strconv.Itoa(e.Status) + " " + e.Code)
	}
	text := fmt.Sprintf("Azure answered %s: %s", answer, cmp.Or(e.Message, http.StatusText(e.Status)))
	if e.lacksVersion() {
		text += " Your cloud may not have this API version. " +
			"Set api_version in the provider's azure argument, or LBFRONTEND_AZURE_API_VERSION, to the newest version that it has."
	}
	return text
}

// Has reports whether the answer or one of its details has one of these codes.
func (e *Error) Has(codes ...string) bool {
	return slices.ContainsFunc(codes, func(code string) bool { return e.Code == code || slices.Contains(e.Details, code) })
}

type errorBody struct {
	Code    string      `json:"code"`
	Message string      `json:"message"`
	Details []errorBody `json:"details"`
}

func newAPIError(resp *http.Response) *Error {
	var body struct {
		Status string    `json:"status"`
		Error  errorBody `json:"error"`
	}
	if payload, err := runtime.Payload(resp); err == nil {
		_ = json.Unmarshal(payload, &body) // A gateway's answer is not JSON, and the status then stands alone.
	}
	failure := &Error{
		Status: resp.StatusCode, Code: cmp.Or(body.Error.Code, body.Status), Message: body.Error.Message,
		RetryAfter: retryAfter(resp),
	}
	for _, detail := range body.Error.Details {
		failure.Details = append(failure.Details, detail.Code)
		if !strings.Contains(failure.Message, detail.Message) {
			failure.Message += " " + detail.Message
		}
	}
	return failure
}

func retryAfter(resp *http.Response) time.Duration {
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	return time.Duration(seconds) * time.Second
}

type signInError struct {
	cause error
}

// codeExpiredAssertion is Entra's code for an OpenID Connect token that is too old.
const codeExpiredAssertion = "AADSTS700024"

func (e *signInError) Error() string {
	text := "signing in to Azure: " + e.cause.Error()
	if strings.Contains(text, codeExpiredAssertion) {
		text += "\n\nThe OpenID Connect token has expired. Use oidc_request_url, which gives a new token each time. " +
			"Or add an azure argument to the provider block, even an empty one. " +
			"The provider then signs in at the start, while the token is still valid."
	}
	return text
}

func (e *signInError) Unwrap() error { return e.cause }

// NonRetriable is the SDK's mark for an error that no retry cures. The credential has made its own retries.
func (*signInError) NonRetriable() {}

// SignInFailed reports whether err says that the provider got no token.
func SignInFailed(err error) bool {
	_, failed := errors.AsType[*signInError](err)
	return failed
}

// codeWrongTenant comes with 401 for a subscription of another tenant.
const codeWrongTenant = "InvalidAuthenticationTokenTenant"

// TurnedAway reports whether Azure keeps the identity out of a subscription. That shows nothing of what is in it.
func TurnedAway(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && (failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden || failure.Has("SubscriptionNotFound"))
}

// NotFound reports whether err is Azure's own word that an object, or its resource group, does not exist.
// Any other 404 shows nothing: it may be a proxy's, or about an unknown subscription.
func NotFound(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Status == http.StatusNotFound &&
		failure.Has("NotFound", "ResourceNotFound", "ParentResourceNotFound", "ResourceGroupNotFound")
}

// OutOfReach reports whether err only says that the object is gone, or that the identity may not read it.
func OutOfReach(err error) bool {
	return NotFound(err) || Forbidden(err) || HasCode(err, codeWrongTenant)
}

// errBadAnswer is the cause of an error about an answer that is not what was asked for.
var errBadAnswer = errors.New("the answer does not look like one from Azure")

// UnlessNotFound returns nil if Azure said that the resource does not exist, and otherwise the error.
func UnlessNotFound(err error) error {
	if NotFound(err) {
		return nil
	}
	return err
}

// Forbidden reports whether err is Azure's refusal for lack of a permission.
func Forbidden(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Status == http.StatusForbidden
}

// HasCode reports whether Azure answered with one of these error codes.
func HasCode(err error, codes ...string) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Has(codes...)
}

// transient reports whether starting again from a fresh read may succeed, and how
// long Azure asks to be left alone first. An error that is no answer from Azure
// counts: the request may or may not have arrived.
func transient(err error) (time.Duration, bool) {
	failure, answered := errors.AsType[*Error](err)
	if !answered {
		_, foreign := errors.AsType[*foreignURLError](err)
		_, refused := errors.AsType[*refusal.Error](err)
		return 0, !SignInFailed(err) && !foreign && !refused && !errors.Is(err, errBadAnswer)
	}
	statuses := []int{http.StatusRequestTimeout, http.StatusPreconditionFailed, http.StatusTooManyRequests}
	return failure.RetryAfter, slices.Contains(statuses, failure.Status) || failure.Status >= http.StatusInternalServerError || failure.isRace() ||
		failure.Has("Canceled", "CanceledAndSupersededDueToAnotherOperation", "AnotherOperationInProgress",
			"RetryableError", "RetryableErrorDueToAnotherOperation", "ReferencedResourceNotProvisioned", "InternalServerError")
}

// isRace reports whether a 409 asks for another try, or gives no reason. Azure also answers 409 for states that last, such as
// a lock, a missing registration or a group that is being deleted. Each of those has a code of its own.
func (e *Error) isRace() bool {
	unexplained := (e.Code == "" || e.Code == "Conflict") && len(e.Details) == 0
	return e.Status == http.StatusConflict && (unexplained || e.RetryAfter > 0)
}

// Refused reports whether Azure found the request itself wrong, so that sending it again cannot help.
func (e *Error) Refused() bool { return e.Status == http.StatusBadRequest }
