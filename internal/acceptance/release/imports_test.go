package release

import (
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

const internal = "github.com/lbfrontend/terraform-provider-lbfrontend/internal/"

// layers ranks the folders of internal/. Those that are not named are the foundations, at rank 0.
var layers = map[string]int{"azure": 1, "aws": 1, "cluster": 1, "inventory": 2, "provider": 3}

// released returns each package in the provider's binary, with its imports.
func released(t *testing.T) map[string][]string {
	t.Helper()
	listed, err := tools.Go(t.Context(), ".", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".")
	check.Must(t, err)
	imports := map[string][]string{}
	for line := range strings.Lines(listed) {
		paths := strings.Fields(line)
		imports[paths[0]] = paths[1:]
	}
	if len(imports[internal+"provider"]) == 0 {
		t.Fatalf("go list does not show the provider:\n%s", listed)
	}
	return imports
}

func TestTheBinaryHoldsNoTestCode(t *testing.T) {
	forTests := []string{internal + "testbed", internal + "acceptance", "github.com/hashicorp/terraform-plugin-testing", "sigs.k8s.io/controller-runtime"}
	isForTests := func(path string) bool {
		return slices.ContainsFunc(forTests, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
	}
	for importer, paths := range released(t) {
		for _, path := range paths {
			if isForTests(path) && !isForTests(importer) {
				t.Errorf("%s imports %s", importer, path)
			}
		}
	}
}

func TestImportsPointOneWay(t *testing.T) {
	for importer, paths := range released(t) {
		for _, path := range paths {
			from, to := folderOf(importer), folderOf(path)
			if from != "" && from != to && layers[to] > 0 && layers[to] >= layers[from] {
				t.Errorf("%s imports %s, which is not below it", importer, path)
			}
		}
	}
}

// folderOf returns the folder of internal/ that a package is in, if any.
func folderOf(path string) string {
	below, ok := strings.CutPrefix(path, internal)
	if !ok {
		return ""
	}
	folder, _, _ := strings.Cut(below, "/")
	return folder
}
