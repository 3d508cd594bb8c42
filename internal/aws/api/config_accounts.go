package api

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

var accountIDForm = regexp.MustCompile(`^\d{12}$`)

// IsAccountID reports whether text has the form of an account's ID.
func IsAccountID(text string) bool { return accountIDForm.MatchString(text) }

// Accounts limits the accounts that a client may work in. An empty list sets no limit.
type Accounts struct {
	Allowed, Forbidden []string
}

// check asks whose the credentials are, but only if there is a limit.
func (a Accounts) check(ctx context.Context, client *sts.Client) error {
	if len(a.Allowed) == 0 && len(a.Forbidden) == 0 {
		return nil
	}
	end := wait.Reading(ctx, "GetCallerIdentity")
	caller, err := client.GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	end(err == nil || IsRefused(err))
	if err != nil {
		return accountNotKnown(err)
	}
	accountID, identity := sdk.ToString(caller.Account), refusal.Plain(sdk.ToString(caller.Arn))
	refused := &refusal.Error{
		Summary: "AWS account not allowed",
		Cure:    "Check the profile, the roles and the AWS_* variables. If this is the right account, change the list.",
	}
	switch {
	case !IsAccountID(accountID):
		return accountNotKnown(errors.New("the answer names no account"))
	case slices.Contains(a.Forbidden, accountID):
		refused.Detail = fmt.Sprintf("The provider is signed in to the account %s, as %s. But aws.forbidden_account_ids has that account.", accountID, identity)
	case len(a.Allowed) > 0 && !slices.Contains(a.Allowed, accountID):
		refused.Detail = fmt.Sprintf("The provider is signed in to the account %s, as %s. But aws.allowed_account_ids has only %s.",
			accountID, identity, strings.Join(a.Allowed, ", "))
	default:
		return nil
	}
	return refused
}

func accountNotKnown(err error) error {
	if _, signInFailed := errors.AsType[*credentialsError](err); signInFailed {
		return Explain(err)
	}
	reason := err.Error()
	if answer, answered := errors.AsType[smithy.APIError](err); answered {
		reason = safeText(answer)
	}
	return &refusal.Error{
		Summary: "Cannot check the AWS account",
		Detail: fmt.Sprintf("The provider must know its account, because aws.allowed_account_ids or aws.forbidden_account_ids is set. "+
			"But sts:GetCallerIdentity failed: %s.", reason),
		Cure:  "Check that the credentials are valid, and that STS can be reached. aws.endpoints.sts and aws.sts_region say where STS is.",
		Cause: err,
	}
}
