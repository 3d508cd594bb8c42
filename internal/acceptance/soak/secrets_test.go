package soak_test

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// everywhere is a story with both clouds and a cluster, and no controller.
type everywhere struct {
	azureWorld

	aws awsWorld
}

func newEverywhere(t *testing.T) everywhere {
	s := story.New(t)
	// The clouds would each register a Node of the same name. AWS takes one that is there.
	z := azureWorld{s, s.Azure(story.AzureOptions{NoController: true})}
	return everywhere{z, awsWorld{s.WithAWS()}}
}

// logTo has the workspace's commands log at that level, and returns what reads the log.
func logTo(t *testing.T, w *story.Workspace, level string) (read func() string) {
	path := filepath.Join(t.TempDir(), "terraform.log")
	w.Folder.Env = append(w.Folder.Env, level, "TF_LOG_PATH="+path)
	return func() string {
		log, _ := os.ReadFile(path) // It is empty until the CLI has started.
		return string(log)
	}
}

// requireNoSecret searches each text for each secret, as it is and in base64.
func requireNoSecret(t *testing.T, texts map[string]string, secrets ...string) {
	t.Helper()
	for name, text := range texts {
		if text == "" {
			t.Errorf("%s is empty, so searching it shows nothing", name)
		}
		for _, secret := range secrets {
			for _, form := range []string{secret, base64.RawStdEncoding.EncodeToString([]byte(secret[:len(secret)/3*3]))} {
				if at := strings.Index(text, form); at >= 0 {
					t.Errorf("%s holds a secret: ...%s", name, text[max(0, at-300):at+min(len(form), 30)])
				}
			}
		}
	}
}

func TestNoSecretReachesTheStateTheOutputOrTheLog(t *testing.T) {
	e := newEverywhere(t)
	e.makePublic()
	e.CreateService(kube.LoadBalancer("dns/coredns", nil))
	e.Must(e.Story.Cluster.SetServed(t.Context(), "dns/coredns", "192.168.2.2"))
	const webToken = "header.claims-of-the-pipeline.signature"
	role := e.aws.Cloud.AddRole(awsapi.Role{Name: "deploy", Actor: journal.Provider, WebIdentityToken: webToken})
	// Errors are where requests get printed whole.
	for _, failure := range []arm.Failure{arm.ExpiredToken, arm.AnswerLost, arm.ServerError} {
		e.Cloud.Inject(arm.Fault{Match: azureProviderWrite, Failure: failure})
	}
	e.aws.Cloud.Inject(awsapi.Fault{Match: awsProviderWrite, Trouble: awsapi.LostAnswer})

	w := e.Workspace()
	readLog := logTo(t, w, "TF_LOG=TRACE")
	applied := w.Config(e.Provider(e.aws.SignIn(object("assume_role_with_web_identity", is("role_arn", role), is("web_identity_token", webToken)))) +
		block("lbfrontend_azure_frontend.web", is("name", "web"), is("load_balancer_id", e.LoadBalancerID()), is("public_ip_address_id", e.Hand.PublicIP(e.Group, "web"))) +
		block("lbfrontend_aws_load_balancer.edge", is("name", "edge"), subnetMappings(map[string]string{e.aws.Public[0]: e.aws.Cloud.AllocateAddress("").PublicIP})) +
		block("lbfrontend_service_address.dns", is("service", "dns/coredns"), `addresses = ["192.168.2.2"]`, is("controller", "metallb")),
	).Apply().OK()

	texts := map[string]string{"the state": w.Read("terraform.tfstate"), "the output": applied.Stdout + applied.Stderr, "the log": readLog()}
	if !strings.Contains(texts["the log"], "Azure request") {
		t.Error("the log has nothing of the provider's")
	}
	// Any line of the certificate stands for the kubeconfig's content.
	certificateLine := strings.Split(e.Story.Cluster.Provider.CA, "\n")[1]
	requireNoSecret(t, texts, append(e.Cloud.Tokens(), e.Cloud.Provider.ClientSecret, webToken, e.Story.Cluster.Provider.Token, certificateLine,
		base64.StdEncoding.EncodeToString([]byte(e.Story.Cluster.Provider.CA))[40:100])...)
	for name, text := range texts {
		if found := awsSecret.FindString(text); found != "" {
			t.Errorf("%s holds %s", name, found)
		}
	}
}

// awsSecret matches the stand-in's secret keys and session tokens, and a request's signature.
var awsSecret = regexp.MustCompile(`(secret|token)-[0-9a-f]{32}|Signature=[0-9a-f]{64}`)

// Each mistake has a provider alias of its own, so that one plan makes them all.
func TestACredentialThatIsWrongOrMisplacedIsNotRepeated(t *testing.T) {
	const secret, wrong = "Zq7-never-to-be-shown-4Xk", "var.secret"
	e := newEverywhere(t)
	w := e.Workspace()
	refuser := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusProxyAuthRequired) }))
	defer refuser.Close()
	user := e.Story.Cluster.Provider
	kubeconfig := func(name, userEntry string) string {
		w.Write(name, fmt.Sprintf("apiVersion: v1\nkind: Config\ncurrent-context: c\ncontexts: [{name: c, context: {cluster: c, user: u}}]\n"+
			"clusters: [{name: c, cluster: {server: %q}}]\nusers:\n- name: u\n  user:\n    %s\n", user.Host, userEntry))
		return is("config_path", name)
	}
	host := is("host", user.Host)
	plugin := func(script string) string {
		return host + "\n" + object("exec", is("api_version", "client.authentication.k8s.io/v1"), is("command", "/bin/sh"),
			fmt.Sprintf(`args = ["-c", %q]`, script), "env = { SECRET = "+wrong+" }")
	}
	cluster := func(arguments ...string) story.Setting {
		return story.Setting{Name: "kubernetes", HCL: "{\n" + strings.Join(arguments, "\n") + "\n}"}
	}
	azure := func(changes map[string]string) story.Setting {
		setting := e.Setting(changes)
		setting.HCL = strings.ReplaceAll(setting.HCL, `"`+wrong+`"`, wrong)
		return setting
	}
	project := e.WithGCP()
	google := func(signIn string) story.Setting {
		return story.Setting{Name: "gcp", HCL: fmt.Sprintf("{\nproject = \"acme\"\ncompute_custom_endpoint = %q\n%s\n}", project.Cloud.Endpoint, signIn)}
	}

	mistakes := map[string]story.Setting{
		"gcp_token":          google("access_token = " + wrong),
		"gcp_token_of_lines": google(`access_token = "${var.secret}\nmore"`),
		"gcp_key_as_path":    google("credentials = " + wrong),
		"gcp_key_cut_short":  google(`credentials = "{\"private_key\": \"${var.secret}"`),
		"gcp_key_invalid":    google(`credentials = jsonencode({ type = "service_account", private_key = var.secret })`),
		"token":              cluster(host, "token = "+wrong),
		"token_of_lines":     cluster(host, `token = "${var.secret}\nmore"`),
		"password":           cluster(host, is("username", "someone"), "password = "+wrong),
		"client_key":         cluster(host, is("client_certificate", user.CA), "client_key = "+wrong),
		"proxy":              cluster(host, fmt.Sprintf(`proxy_url = "http://someone:${var.secret}@%s"`, refuser.Listener.Addr())),
		"proxy_typo":         cluster(host, fmt.Sprintf(`proxy_url = "htp://someone:${var.secret}@%s"`, refuser.Listener.Addr())),
		"content_as_path":    cluster(`config_path = "apiVersion: v1\nusers:\n- user:\n    token: ${var.secret}\n"`),
		"bad_syntax":         cluster(kubeconfig("syntax.yaml", `token: "`+secret)),
		"bad_type":           cluster(kubeconfig("type.yaml", "token: ["+secret+"]")),
		"bad_base64":         cluster(kubeconfig("base64.yaml", "client-key-data: "+secret)),
		"plugin_bare":        cluster(plugin(`echo "$SECRET"`)),
		"plugin_json":        cluster(plugin(`echo "{\"token\": \"$SECRET\"}"`)),
		"azure_secret":       azure(map[string]string{"client_secret": wrong}),
		"azure_cert":         azure(map[string]string{"client_secret": "", "client_certificate": wrong, "client_certificate_password": wrong}),
		"azure_oidc":         azure(map[string]string{"client_secret": "", "use_oidc": "true", "oidc_token": wrong}),
		"aws_keys":           e.aws.SignIn("access_key = \"UNKNOWN\"\nsecret_key = " + wrong + "\ntoken = " + wrong),
		"aws_web_identity":   e.aws.SignIn(object("assume_role_with_web_identity", is("role_arn", "arn:aws:iam::"+awsapi.AccountID+":role/none"), "web_identity_token = "+wrong)),
	}
	scopes := map[string]string{"kubernetes": "kubernetes = {}", "azure": e.scope(), "aws": e.aws.scope(), "gcp": gcpScope}
	config := "variable \"secret\" {\nsensitive = true\n}\n"
	for _, name := range slices.Sorted(maps.Keys(mistakes)) {
		config += e.Provider(story.Setting{Name: "alias", HCL: `"` + name + `"`}, mistakes[name]) +
			block("data.lbfrontend_inventory."+name, "provider = lbfrontend."+name, scopes[mistakes[name].Name])
	}
	w.Write("terraform.tfvars", is("secret", secret))
	readLog := logTo(t, w, "TF_LOG=TRACE")

	plan := w.Config(config).Plan()
	for name := range mistakes {
		if len(plan.Diagnostics.Where(func(d cli.Diagnostic) bool { return strings.HasSuffix(d.Resource, "."+name) })) == 0 {
			t.Errorf("the mistake %s got no diagnostic", name)
		}
	}
	if t.Failed() {
		t.Log(plan.Diagnostics)
	}
	requireNoSecret(t, map[string]string{"the output": plan.Stdout + plan.Stderr, "the log": readLog()}, secret)
}
