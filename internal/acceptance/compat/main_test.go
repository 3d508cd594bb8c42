package compat

import (
	"flag"
	"os"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

var (
	record   = flag.String("record", "", "add what is new to the schema snapshot, and save a state under this version")
	complete = flag.Bool("complete", false, "fail if the schema has anything that is not recorded yet, as a release must not")
)

func TestMain(m *testing.M) { story.Main(m) }

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check.Must(t, err)
	return string(content)
}
