package compat

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

const savedDir = "testdata/saved"

// The files of one version in savedDir.
const (
	configFile = "main.tf"
	stateFile  = "state.json"
	worldFile  = "world.json"
)

func TestSavedStatesPlanEmpty(t *testing.T) {
	versions, err := os.ReadDir(savedDir)
	check.Must(t, err)
	if len(versions) == 0 {
		t.Fatal("no state is saved: run make compat")
	}
	for _, version := range versions {
		t.Run(version.Name(), func(t *testing.T) {
			dir, w := filepath.Join(savedDir, version.Name()), newWorld(t, story.AzureOptions{NoController: true})
			renaming := w.restore(read(t, filepath.Join(dir, worldFile)))
			w.aws.OpenNodes()
			workspace := requireEmptyPlans(w.Story, dir, renaming)

			// The shortcut also answers as the framework does where a default takes over, and where things have gone.
			config := read(t, filepath.Join(dir, configFile))
			if plan := workspace.Config(withDefault.ReplaceAllString(config, "")).Plan(); len(plan.Actions) == 0 {
				t.Error("no default takes the place of an argument")
			}
			w.azure.Hand.Delete(arm.ID(w.azure.Group, arm.LoadBalancers, "kubernetes-internal"))
			w.AbandonService(namespace + "/moved")
			if plan := workspace.Config(config).Plan(); len(plan.Actions) == 0 {
				t.Error("the plan shows no drift")
			}
		})
	}
}

// withDefault matches the lines of a saved configuration that set an argument which has a default.
var withDefault = regexp.MustCompile(`(?m)^ *(wait_for_targets|retain) +=.*$`)

func TestEveryResourceHasASavedState(t *testing.T) {
	paths := slices.Concat(saved(t, stateFile), saved(t, gcpDir, stateFile))
	var states string
	for _, path := range paths {
		states += read(t, path)
	}
	for path := range currentSurface(t) {
		name, isResource := strings.CutPrefix(path, "resource.")
		if isResource && !strings.Contains(name, ".") && !strings.Contains(states, `"type": "`+name+`"`) {
			t.Errorf("no saved state has %s: add it to %s and run make compat", name, everythingFile)
		}
	}
}

// The roles in the permissions guide have to stay enough, or an upgrade breaks users' pipelines.
func TestEverythingWithTheLeastPermissions(t *testing.T) {
	w := newWorld(t, story.AzureOptions{})
	config, services := w.populate()
	w.aws.OpenNodes()
	toPlan, toApply := w.providerWithRoles("plan"), w.providerWithRoles("plan", "apply")

	workspace := w.Workspace()
	workspace.Config(toPlan + config).Plan().OK()
	workspace.Config(toApply + config).Apply().OK()
	workspace.Config(toPlan + config).Plan().Empty().Quiet()
	if *record != "" {
		workspace.ApplySaved().OK()
		save(w.Story, filepath.Join(savedDir, *record), workspace, config, w.dump())
	}

	workspace.Config(toApply + config)
	for _, service := range services {
		w.azure.Delete(service)
	}
	w.DeleteService(followed)
	workspace.Destroy().OK()
	requireNothingForbidden(w.Story)
}

// saved returns a path in each version that has it.
func saved(t *testing.T, path ...string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(savedDir, "*", filepath.Join(path...)))
	check.Must(t, err)
	return paths
}

// requireEmptyPlans loads the configuration and the state that were saved in dir.
// Those have every resource, so this is also where the provider's shortcut is compared with the framework.
func requireEmptyPlans(s *story.Story, dir string, renaming *strings.Replacer) *story.Workspace {
	s.T.Helper()
	source, err := tools.ProviderSource()
	s.Must(err)
	state := renaming.Replace(read(s.T, filepath.Join(dir, stateFile)))
	config := read(s.T, filepath.Join(dir, configFile))
	installed, comparing := s.Workspace(), s.Comparing(state)
	installed.Write("terraform.tfstate", story.WithProviderAddress(state, source))
	for _, workspace := range []*story.Workspace{installed, comparing} {
		workspace.Config(config).Plan("-refresh=false").Empty()
		workspace.Plan().Empty().Quiet()
	}
	return comparing
}

func save(w *story.Story, dir string, workspace *story.Workspace, config, dump string) {
	w.T.Helper()
	if story.IsTofu() {
		w.T.Fatal("OpenTofu stores no identities, so save the state with Terraform")
	}
	w.Must(os.MkdirAll(dir, 0o750))
	for name, content := range map[string]string{
		configFile: string(hclwrite.Format([]byte(config))), stateFile: workspace.Text("state", "pull"), worldFile: dump,
	} {
		w.Must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}
