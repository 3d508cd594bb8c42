package compat

import (
	"flag"
	"os"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
)

var (
	record   = flag.String("record", "", "add what is new to the schema snapshot, and save a state under this version")
	complete = flag.Bool("complete", false, "fail if the schema has anything that is not recorded yet, as a release must not")
)

func TestMain(m *testing.M) { story.Main(m) }

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
