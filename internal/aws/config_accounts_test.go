package aws_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
)

func TestAFailedLookupOfTheAccountGivesNoClient(t *testing.T) {
	fault := func(code string) string {
		return "<ErrorResponse><Error><Code>" + code + "</Code><Message>token SESSIONTOKEN</Message></Error></ErrorResponse>"
	}
	for name, answer := range map[string]struct {
		status     int
		body, want string
	}{
		"a wrong signature": {http.StatusForbidden, fault("SignatureDoesNotMatch"), "SignatureDoesNotMatch"},
		"a server's fault":  {http.StatusInternalServerError, "", "sts:GetCallerIdentity failed"},
		"a proxy's page":    {http.StatusOK, "<html>Sign in</html>", "did not come from AWS"},
		"no account":        {http.StatusOK, "<GetCallerIdentityResponse><GetCallerIdentityResult/></GetCallerIdentityResponse>", "names no account"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			a.Tap.Set(func(w http.ResponseWriter, _ *http.Request) bool {
				w.WriteHeader(answer.status)
				fmt.Fprint(w, answer.body)
				return true
			})
			config := a.config()
			config.MaxRetries, config.Accounts.Forbidden = new(0), []string{"444455556666"}
			client, err := api.New(a.ctx, config)
			wantRefusal(t, err, "Cannot check the AWS account", answer.want)
			if client != nil || strings.Contains(err.Error(), "SESSIONTOKEN") {
				t.Errorf("got the client %v and %v", client, err)
			}
		})
	}
}

func TestAFailedSignInIsNotBlamedOnTheAccountCheck(t *testing.T) {
	a := newAccount(t)
	config := a.config()
	config.Accounts.Allowed = []string{awsapi.AccountID}
	config.AssumeRoles = []api.AssumeRole{{Role: api.Role{ARN: a.AddRole(awsapi.Role{Name: "closed", Trusts: "another"})}}}
	_, err := api.New(a.ctx, config)
	wantRefusal(t, err, "Cannot sign in to AWS", "role/closed")

	config.AccessKey, config.SecretKey, config.AssumeRoles = "", "", nil
	_, err = api.New(a.ctx, config)
	wantRefusal(t, err, "No AWS credentials")
}
