package settings_test

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/pasted"
)

// anyResource makes the CLI configure the provider, and needs no connection.
const anyResource = `data "lbfrontend_service_annotations" "web" {
  controller = "metallb"
  addresses  = ["192.0.2.10"]
}
`

func providerBlock(body string) string {
	return "provider \"lbfrontend\" {\n" + body + "\n}\n" + anyResource
}

func unsupported(name string) story.Want {
	return story.Want{Text: `^Unsupported provider setting: .* ` + regexp.QuoteMeta(name) + `\.\n\n\w`}
}

// refusedIn returns the type of each refused setting.
func refusedIn(t *testing.T, w *story.Workspace) map[string]cty.Type {
	t.Helper()
	refused := map[string]cty.Type{}
	for name, attribute := range settingsIn(t, w)["lbfrontend"] {
		if pasted.IsRefused(attribute.Description) {
			refused[name] = attribute.AttributeType
		}
	}
	if len(refused) == 0 {
		t.Fatal("the schema has no refused setting")
	}
	return refused
}

// arguments renders values, which are by names such as "aws.endpoints.sso", as nested objects.
func arguments(values map[string]string) string {
	var text strings.Builder
	nested := map[string]map[string]string{}
	for name, value := range values {
		outer, inner, isNested := strings.Cut(name, ".")
		if !isNested {
			fmt.Fprintf(&text, "%s = %s\n", name, value)
			continue
		}
		if nested[outer] == nil {
			nested[outer] = map[string]string{}
		}
		nested[outer][inner] = value
	}
	for name, inner := range nested {
		body := arguments(inner)
		if name == "clusters" {
			body = "green = {\n" + body + "}\n"
		}
		fmt.Fprintf(&text, "%s = {\n%s}\n", name, body)
	}
	return text.String()
}

func TestEachRefusedSettingIsNamedAndMayBeUnset(t *testing.T) {
	w := story.New(t, story.NoCluster).Workspace()
	given := map[string]string{"kubernetes.exec.api_version": `"client.authentication.k8s.io/v1"`, "kubernetes.exec.command": `"false"`}
	given["clusters.exec.api_version"], given["clusters.exec.command"] = given["kubernetes.exec.api_version"], `"false"`
	unset := maps.Clone(given)
	var wants []story.Want
	for name, valueType := range refusedIn(t, w) {
		switch {
		case valueType.IsListType():
			given[name], unset[name] = `["hunter2"]`, "[]"
		case valueType.IsObjectType():
			given[name], unset[name] = `{ key = "hunter2" }`, "null"
		default:
			given[name], unset[name] = `"hunter2"`, `""`
		}
		wants = append(wants, unsupported(strings.Replace(name, "clusters.", `clusters["green"].`, 1)))
	}
	refused := w.Config(providerBlock(arguments(given))).Plan().Refused(wants...)
	if strings.Contains(refused.Diagnostics.String(), "hunter2") {
		t.Errorf("an error shows a value:\n%s", refused.Diagnostics)
	}
	w.Config(providerBlock(arguments(unset))).Plan().Quiet()
}

func TestThePageListsEachRefusedSetting(t *testing.T) {
	w := story.New(t, story.NoCluster).Workspace()
	page, err := os.ReadFile("../../../templates/index.md.tmpl")
	check.Must(t, err)
	_, table, _ := strings.Cut(string(page), "| Part | Refused |\n|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	quoted, aside := regexp.MustCompile("`([^`]+)`"), regexp.MustCompile(`\(.*?\)`)
	var listed []string
	for row := range strings.Lines(aside.ReplaceAllString(table, "")) {
		parts, names, _ := strings.Cut(row, " | ")
		for _, part := range quoted.FindAllStringSubmatch(parts, -1) {
			for _, name := range quoted.FindAllStringSubmatch(names, -1) {
				listed = append(listed, part[1]+"."+name[1])
			}
		}
	}
	slices.Sort(listed)
	check.Same(t, "the page's list", listed, slices.Sorted(maps.Keys(refusedIn(t, w))))
}

func TestHarmlessSettingsPass(t *testing.T) {
	story.New(t, story.NoCluster).Workspace().Config(providerBlock(`
		aws        = { s3_use_path_style = true, tag_policy_compliance = "disabled", endpoints = { s3 = "http://127.0.0.1:1" } }
		azure      = { features = { key_vault = { purge_soft_delete_on_destroy = true } }, resource_provider_registrations = "none" }
		kubernetes = { ignore_annotations = ["^metallb"], in_cluster_config = false }
	`)).Plan().Quiet()
}

func TestTagsStraightInDefaultTagsAreNotLostInSilence(t *testing.T) {
	story.New(t, story.NoCluster).Workspace().Config(providerBlock(`aws = { default_tags = { team = "edge" } }`)).
		Plan().OK().Warned(story.Want{Text: `No tags in default_tags.*tags = \{`})
}

func TestARefusedSettingIsRefusedOnceItIsKnown(t *testing.T) {
	s := story.New(t, story.NoCluster)
	const unknown = "resource \"terraform_data\" \"later\" {\ninput = \"staging\"\n}\n"
	const variable = "variable \"context\" {\ndefault = \"staging\"\n}\n"
	s.Workspace().Config(variable + providerBlock("kubernetes = { context = var.context }")).Plan().Refused(unsupported("kubernetes.context"))

	// The CLI configures a provider at apply only if it has work for it then.
	config := strings.Replace(providerBlock("kubernetes = { context = terraform_data.later.output }"), "  addresses", "depends_on = [terraform_data.later]\naddresses", 1)
	s.Workspace().Config(unknown + config).Apply().Refused(unsupported("kubernetes.context"))
}

func TestAValueMayBeUnknownAtAnyDepth(t *testing.T) {
	w := story.New(t, story.NoCluster).Workspace()
	for _, settings := range []string{
		`aws = later
		kubernetes = later
		azure = later
		gcp = later`,
		`gcp = { project = later, scopes = [later], external_credentials = later, default_labels = later }`,
		`aws = { default_tags = later, ignore_tags = later, assume_role_chain = later, allowed_account_ids = later, endpoints = later, tags = later }
		kubernetes = { exec = later }`,
		`aws = { default_tags = { tags = later }, ignore_tags = { keys = later, prefixes = later }, assume_role_chain = [later], forbidden_account_ids = [later] }`,
		`aws = { default_tags = { tags = { team = later } }, ignore_tags = { keys = [later] }, assume_role_chain = [{ role_arn = later }], https_proxy = later }`,
	} {
		settings = strings.ReplaceAll(settings, "later", "jsondecode(terraform_data.later.id)")
		w.Config("resource \"terraform_data\" \"later\" {}\n" + providerBlock(settings)).Plan().Quiet()
	}
}
