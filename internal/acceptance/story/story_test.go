package story_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
)

const plantedSecret = "ARM_CLIENT_SECRET"

func TestMain(m *testing.M) {
	if err := os.Setenv(plantedSecret, "the caller's"); err != nil {
		panic(err)
	}
	story.Main(m)
}

func TestTheCallersCredentialsAreGone(t *testing.T) {
	if value, ok := os.LookupEnv(plantedSecret); ok {
		t.Errorf("%s is still %q", plantedSecret, value)
	}
}

func TestRequestsBeyondLoopbackGoToALocalProxy(t *testing.T) {
	// The request is never sent.
	proxy, err := http.ProxyFromEnvironment(httptest.NewRequest(http.MethodGet, "https://example.com/", nil))
	if err != nil || proxy == nil || proxy.Hostname() != "127.0.0.1" {
		t.Errorf("the proxy is %v, %v", proxy, err)
	}
}

const (
	addresses = `resource "terraform_data" "a" { input = provider::lbfrontend::static_addresses("10.0.0.0/24", 2, 0) }`
	badIgnore = `provider "lbfrontend" {
  ignore = [{ kind = "frontend", address = "not an address" }]
}
data "lbfrontend_service_annotations" "a" {
  controller = "metallb"
  addresses  = ["192.0.2.1"]
}`
)

func TestStepsSeeTheProvidersDiagnostics(t *testing.T) {
	s := story.New(t, story.NoCluster)
	var captured cli.Attributes
	s.Run(
		s.Refused(story.Plan, resource.TestStep{Config: badIgnore}, story.Want{Attribute: "ignore[0].address", Text: "not an address"}),
		s.Quiet(resource.TestStep{Config: addresses, Check: story.Capture("terraform_data.a", &captured)}),
	)
	if diff := cmp.Diff([]string{"10.0.0.253", "10.0.0.254"}, captured.Strings("output")); diff != "" {
		t.Errorf("captured (-want +got):\n%s", diff)
	}
}

func TestAWorkspaceReportsActionsStateAndDiagnostics(t *testing.T) {
	w := story.New(t, story.NoCluster).Workspace()
	w.Config(addresses).Apply().Does(map[string]string{"terraform_data.a": "create"}).Quiet()
	if got := w.State()["terraform_data.a"]["output.value.1"]; got != "10.0.0.254" {
		t.Errorf("the second address is %q in %v", got, w.State())
	}
	w.Plan().Empty()
	w.Plan("-replace=terraform_data.a").Does(map[string]string{"terraform_data.a": "replace"})
	if shown := w.Text("state", "list"); strings.TrimSpace(shown) != "terraform_data.a" {
		t.Errorf("state list shows %q", shown)
	}
	// Both CLIs point at a top-level argument; OpenTofu shows a deeper path as the whole block.
	w.Config(`resource "lbfrontend_azure_service_frontend" "a" {
  resource_group_name = "cluster"
  service             = "web"
}`).Plan().Refused(story.Want{Attribute: "service", Text: "namespace"})
}
