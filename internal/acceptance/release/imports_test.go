package release

import (
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

const internal = "github.com/lbfrontend/terraform-provider-lbfrontend/internal/"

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
