package aws_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// operator may only assume the role.
const operator journal.Actor = "operator"

const (
	webToken   = "header.claims-of-the-pipeline.signature"
	externalID = "agreed-in-advance"
)

func TestEveryWayToSignIn(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	allocate(a, ipA)
	role := a.Cloud.AddRole(awsapi.Role{Name: "deploy", Actor: journal.Provider, ExternalID: externalID, WebIdentityToken: webToken})
	for _, service := range []awsapi.Service{awsapi.ELBv2, awsapi.EC2} {
		a.Cloud.Inject(awsapi.Fault{Match: awsapi.Match{Actor: operator, Service: service}, Trouble: awsapi.AccessDenied, Rate: 1})
	}
	assume := func(id string) story.Setting {
		return a.SignIn(a.Keys(operator) + fmt.Sprintf("assume_role = { role_arn = %q, external_id = %q }", role, id))
	}
	config := loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA}))
	w := a.Workspace()
	base := w.Folder.Env

	log := filepath.Join(t.TempDir(), "trace.log")
	w.Folder.Env = slices.Concat(base, []string{"TF_LOG=TRACE", "TF_LOG_PATH=" + log})
	applied := w.Config(a.Provider(assume(externalID)) + config).Apply().Does(actions{edge: "create"})
	trace, err := os.ReadFile(log)
	a.Must(err)
	for name, text := range map[string]string{"the log": string(trace), "the state": w.Read("terraform.tfstate"), "the output": applied.Stdout} {
		if secret := secretPattern.FindString(text); secret != "" {
			t.Errorf("%s holds %s", name, secret)
		}
	}

	keys := a.Cloud.Credentials(operator)
	w.Write("token", webToken)
	w.Write("profiles", fmt.Sprintf("[profile base]\naws_access_key_id = %s\naws_secret_access_key = %s\n"+
		"[profile deploy]\nregion = %s\nsource_profile = base\nrole_arn = %s\nexternal_id = %s\n", keys.AccessKey, keys.SecretKey, awsapi.Region, role, externalID))
	var variables []string
	for name, value := range a.Cloud.Environment(journal.Provider) {
		variables = append(variables, name+"="+value)
	}
	for name, way := range map[string]struct {
		setting story.Setting
		env     []string
	}{
		"variables alone":           {story.Without("aws"), variables},
		"unset variables":           {story.Setting{Name: "aws", HCL: `{ region = "", profile = "", access_key = "", assume_role = { role_arn = "" } }`}, variables},
		"a profile":                 {story.Setting{Name: "aws", HCL: `{ profile = "deploy" }`}, []string{"AWS_CONFIG_FILE=profiles"}},
		"web identity":              {a.SignIn(fmt.Sprintf("assume_role_with_web_identity = { role_arn = %q, web_identity_token = %q }", role, webToken)), nil},
		"web identity by variables": {a.SignIn(""), []string{"AWS_ROLE_ARN=" + role, "AWS_WEB_IDENTITY_TOKEN_FILE=token"}},
	} {
		w.Folder.Env = slices.Concat(base, way.env)
		if plan := w.Config(a.Provider(way.setting) + config).Plan(); plan.Err != nil || len(plan.Actions) > 0 {
			t.Errorf("with %s the plan is %v: %v", name, plan.Actions, plan.Err)
		}
	}

	w.Folder.Env = base
	w.Config(a.Provider(assume("guessed")) + config).Plan().Refused(naming("AssumeRole", "role/deploy"))
	w.Config(a.Provider(a.SignIn("")) + config).Plan().Refused(naming("credentials"))
}

// secretPattern matches the stand-in's secret keys and session tokens.
var secretPattern = regexp.MustCompile(`(secret|token)-[0-9a-f]{32}`)
