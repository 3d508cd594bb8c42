package aws_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/smithy-go"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// callerWith says as whom the stand-in takes a client with this configuration.
func (a *account) callerWith(config api.Config) (journal.Actor, error) {
	client, err := api.New(a.ctx, config)
	if err != nil {
		return "", err
	}
	if _, err := client.NetworkLoadBalancers(a.ctx, snapshot.Fresh); err != nil {
		return "", err
	}
	return a.Journal.Since(a.Journal.Len() - 1)[0].Actor, nil
}

func writeFile(t *testing.T, directory, name, content string) string {
	t.Helper()
	path := filepath.Join(directory, name)
	check.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestSignIn(t *testing.T) {
	a := newSerialAccount(t)
	home := t.TempDir()
	t.Setenv("HOME", home)
	deployer := a.AddRole(awsapi.Role{Name: "deployer", Actor: "deployer", ExternalID: "secret-knock"})
	ci := a.AddRole(awsapi.Role{Name: "ci", Actor: "ci", WebIdentityToken: "oidc-token"})
	tokenFile := writeFile(t, home, "token", "oidc-token")
	keys := a.Credentials("profile")
	writeFile(t, home, "credentials", fmt.Sprintf("[base]\naws_access_key_id=%s\naws_secret_access_key=%s\n", keys.AccessKey, keys.SecretKey))
	writeFile(t, home, "config", fmt.Sprintf(
		"[profile base]\nregion=%[1]s\n[profile chained]\nregion=%[1]s\nsource_profile=base\nrole_arn=%[2]s\nexternal_id=secret-knock\n",
		awsapi.Region, deployer))
	profile := func(name string) func(*api.Config) {
		return func(c *api.Config) {
			*c = api.Config{Profile: name, SharedConfigFiles: []string{"~/config"}, SharedCredentialsFiles: []string{"~/credentials"}, Endpoints: c.Endpoints}
		}
	}
	assume := []api.AssumeRole{{Role: api.Role{ARN: deployer}, ExternalID: "secret-knock"}}

	for name, test := range map[string]struct {
		edit func(*api.Config)
		want journal.Actor
	}{
		"static keys":         {func(*api.Config) {}, journal.Provider},
		"profile":             {profile("base"), "profile"},
		"profile with a role": {profile("chained"), "deployer"},
		"assume role":         {func(c *api.Config) { c.AssumeRoles = assume }, "deployer"},
		"web identity":        {func(c *api.Config) { c.WebIdentity = &api.WebIdentity{Role: api.Role{ARN: ci}, Token: "oidc-token"} }, "ci"},
		"web identity file, then a role": {func(c *api.Config) {
			c.AccessKey, c.SecretKey = "", ""
			c.WebIdentity, c.AssumeRoles = &api.WebIdentity{Role: api.Role{ARN: ci}, TokenFile: tokenFile}, assume
		}, "deployer"},
	} {
		t.Run(name, func(t *testing.T) {
			config := a.config()
			test.edit(&config)
			got, err := a.callerWith(config)
			check.Must(t, err)
			equal(t, test.want, got)
		})
	}
}

func TestEnvironmentAloneIsEnough(t *testing.T) {
	a := newSerialAccount(t)
	for name, value := range a.Environment("from-environment") {
		t.Setenv(name, value)
	}
	t.Setenv("AWS_REGION", strings.ToUpper(awsapi.Region)+"\r")
	got, err := a.callerWith(api.Config{})
	check.Must(t, err)
	equal(t, "from-environment", got)

	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL_STS"} {
		check.Must(t, os.Unsetenv(name))
	}
	t.Setenv("AWS_ENDPOINT_URL", a.URL)
	t.Setenv("AWS_ROLE_ARN", a.AddRole(awsapi.Role{Name: "ci", Actor: "ci", WebIdentityToken: "oidc-token"}))
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", writeFile(t, t.TempDir(), "token", "oidc-token"))
	got, err = a.callerWith(api.Config{})
	check.Must(t, err)
	equal(t, "ci", got)
}

func TestFilesAndVariablesFromWindows(t *testing.T) {
	a := newSerialAccount(t)
	keys := a.Credentials("from-file")
	profile := fmt.Sprintf("[default]\r\naws_access_key_id = %s\r\naws_secret_access_key = %s\r\n", keys.AccessKey, keys.SecretKey)
	with := func(content string) api.Config {
		files := []string{writeFile(t, t.TempDir(), "credentials", content)}
		return api.Config{Region: awsapi.Region, Endpoints: a.endpoints(), SkipMetadata: true, SharedCredentialsFiles: files}
	}
	for _, readable := range []string{profile, "\ufeff# Written by Notepad\r\n" + profile} {
		got, err := a.callerWith(with(readable))
		check.Must(t, err)
		equal(t, "from-file", got)
	}
	for _, misread := range []string{"\ufeff" + profile, "\xff\xfe[\x00d\x00"} {
		_, err := api.New(a.ctx, with(misread))
		check.Fails(t, err, "credentials starts with a byte order mark")
	}

	// With keys in the environment the file does not matter, and they do.
	t.Setenv("AWS_ACCESS_KEY_ID", keys.AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", keys.SecretKey)
	_, err := a.callerWith(with("\ufeff" + profile))
	check.Must(t, err)
	t.Setenv("AWS_SECRET_ACCESS_KEY", keys.SecretKey+"\r")
	_, err = api.New(a.ctx, with(profile))
	check.Fails(t, err, "AWS_SECRET_ACCESS_KEY starts or ends with a space or a line break")
}

func TestEndpointsBeatTheEnvironment(t *testing.T) {
	a, other := newSerialAccount(t), newSerialAccount(t)
	t.Setenv("AWS_ENDPOINT_URL", other.URL)
	t.Setenv("AWS_ENDPOINT_URL_STS", other.URL)
	role := a.AddRole(awsapi.Role{Name: "ci", Actor: "ci", WebIdentityToken: "oidc-token"})
	t.Setenv("AWS_ROLE_ARN", role)
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", writeFile(t, t.TempDir(), "token", "oidc-token"))
	mark := other.Journal.Len()

	got, err := a.callerWith(api.Config{Region: awsapi.Region, Endpoints: a.endpoints()})
	check.Must(t, err)
	equal(t, "ci", got)
	equal(t, mark, other.Journal.Len())
}

func TestFaultsOfSignIn(t *testing.T) {
	a := newAccount(t)
	role := a.AddRole(awsapi.Role{Name: "ci", Actor: "ci", WebIdentityToken: "oidc-token"})

	config := a.config()
	config.Region = ""
	if _, err := a.callerWith(config); !errors.Is(err, api.ErrNoRegion) {
		t.Errorf("without a region: %v", err)
	}

	for region, cause := range map[string]string{"eu-west-1a": `Its region is "eu-west-1"`, "Europe (Ireland)": "Give the region's code"} {
		config.Region = region
		_, err := api.New(a.ctx, config)
		check.Fails(t, err, cause)
	}

	config = a.config()
	config.AccessKey, config.SecretKey = "", ""
	_, err := a.callerWith(config)
	wantRefusal(t, err, "No AWS credentials")

	config = a.config()
	config.WebIdentity = &api.WebIdentity{Role: api.Role{ARN: role}, Token: "stolen-token"}
	_, err = a.callerWith(config)
	wantRefusal(t, err, "Cannot sign in to AWS", "AssumeRoleWithWebIdentity")
	if strings.Contains(err.Error(), "stolen-token") {
		t.Errorf("the error shows the token: %v", err)
	}

	config = a.config()
	config.AccessKey = "AKIAUNKNOWN"
	_, err = a.callerWith(config)
	wantRefusal(t, err, "AWS rejected the credentials")

	a.Inject(awsapi.Fault{Trouble: awsapi.AccessDenied})
	_, err = a.callerWith(a.config())
	wantRefusal(t, err, "Allow elasticloadbalancing:DescribeLoadBalancers")
}

func TestSignatureFaultDoesNotQuoteTheSessionToken(t *testing.T) {
	err := api.Explain(&smithy.OperationError{OperationName: "DescribeTags", Err: &smithy.GenericAPIError{
		Code: "SignatureDoesNotMatch", Message: "The Canonical String should have been x-amz-security-token:SESSIONTOKEN",
	}})
	if refused := wantRefusal(t, err, "SignatureDoesNotMatch"); strings.Contains(refused.Error(), "SESSIONTOKEN") {
		t.Errorf("the error shows the token: %v", err)
	}
}
