package api

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/smithy-go"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// ErrNotFound is every form of absence, once the adapter has confirmed it.
var ErrNotFound = errors.New("not found")

// NotFound is a refusal that errors.Is takes for ErrNotFound.
func NotFound(summary, detail, cure string) *refusal.Error {
	return &refusal.Error{Summary: summary, Detail: detail, Cure: cure, Cause: ErrNotFound}
}

// HasCode reports whether AWS answered with one of these error codes.
func HasCode(err error, codes ...string) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, answer.ErrorCode())
}

// IsGone recognises the answer of Elastic Load Balancing about an object that does not exist.
func IsGone(err error) bool {
	return HasCode(err, "LoadBalancerNotFound", "TargetGroupNotFound", "ListenerNotFound")
}

// IsThrottled reports whether AWS asked for fewer requests.
func IsThrottled(err error) bool {
	return retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err) == sdk.TrueTernary
}

// Transient covers throttling, server faults and lost answers. After the last
// two, only a read can tell whether a write took effect.
func Transient(err error) bool {
	if _, garbled := errors.AsType[*smithy.DeserializationError](err); garbled {
		return true
	}
	return retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err) == sdk.TrueTernary
}

// credentialsError marks a fault in finding credentials, which the SDK gives no type.
type credentialsError struct{ cause error }

func (e *credentialsError) Error() string { return e.cause.Error() }

func (e *credentialsError) Unwrap() error { return e.cause }

type markedCredentials struct{ source sdk.CredentialsProvider }

func (m markedCredentials) Retrieve(ctx context.Context) (sdk.Credentials, error) {
	found, err := m.source.Retrieve(ctx)
	if err != nil {
		return found, &credentialsError{cause: err}
	}
	return found, nil
}

var deniedAction = regexp.MustCompile(`to perform: ([a-z0-9-]+:[A-Za-z0-9]+)`)

// Explain turns the faults that users can fix into refusals that say how.
func Explain(err error) error {
	call, isCall := errors.AsType[*smithy.OperationError](err)
	answer, answered := errors.AsType[smithy.APIError](err)
	if missing, ok := errors.AsType[*credentialsError](err); ok && !answered && !errors.Is(err, context.Canceled) {
		return &refusal.Error{
			Summary: "No AWS credentials",
			Detail:  fmt.Sprintf("The provider found no valid credentials: %v.", missing.cause),
			Cure:    "Set aws.profile or the AWS_* variables. For a single sign-on profile, run aws sso login.",
			Cause:   err,
		}
	}
	if !isCall || !answered {
		return err
	}
	action := "elasticloadbalancing:" + call.Operation()
	if call.Service() == ec2.ServiceID {
		action = "ec2:" + call.Operation()
	}
	if signIn, ok := errors.AsType[*smithy.OperationError](call.Err); ok {
		return &refusal.Error{
			Summary: "Cannot sign in to AWS",
			Detail:  fmt.Sprintf("The %s request %s failed with %s.", signIn.Service(), signIn.Operation(), safeText(answer)),
			Cure:    "Check the provider's aws settings. Check that the role's trust policy allows the identity that Terraform runs as.",
			Cause:   err,
		}
	}
	switch answer.ErrorCode() {
	case "AccessDenied", "AccessDeniedException", "UnauthorizedOperation":
		// AWS checks some actions on the caller's behalf, and only its message names them.
		if named := deniedAction.FindStringSubmatch(answer.ErrorMessage()); named != nil {
			action = named[1]
		}
		return &refusal.Error{
			Summary: "AWS denied " + action,
			Detail:  fmt.Sprintf("AWS answered %s.", safeText(answer)),
			Cure:    fmt.Sprintf("Allow %s for the identity that Terraform runs as.", action),
			Cause:   err,
		}
	case "AuthFailure", "ExpiredToken", "ExpiredTokenException", "InvalidClientTokenId", "SignatureDoesNotMatch":
		return &refusal.Error{
			Summary: "AWS rejected the credentials",
			Detail:  fmt.Sprintf("The request %s failed with %s.", action, safeText(answer)),
			Cure:    "Sign in again, or check the provider's aws settings and the AWS_* variables.",
			Cause:   err,
		}
	}
	return err
}

// safeText leaves out the message of a signature fault, which quotes the session token.
func safeText(answer smithy.APIError) string {
	if answer.ErrorCode() == "SignatureDoesNotMatch" {
		return answer.ErrorCode()
	}
	return answer.ErrorCode() + ": " + strings.TrimRight(answer.ErrorMessage(), ". ")
}

// IsRefused says that AWS answered a write with no, so that it certainly had no effect.
func IsRefused(err error) bool {
	_, answered := errors.AsType[smithy.APIError](err)
	return answered && (IsThrottled(err) || !Transient(err))
}
