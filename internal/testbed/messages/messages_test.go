package messages_test

import (
	"flag"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/messages"
)

const (
	root        = "../../.."
	messageFile = root + "/contributing/diagnostics.txt"
)

var update = flag.Bool("update", false, "write the file of diagnostics")

var ofTheProvider = sync.OnceValues(func() ([]messages.Message, error) {
	folders, err := os.ReadDir(root + "/internal")
	if err != nil {
		return nil, err
	}
	var patterns []string
	for _, folder := range folders {
		if name := folder.Name(); name != "testbed" && name != "acceptance" {
			patterns = append(patterns, "./internal/"+name+"/...")
		}
	}
	return messages.Find(root, patterns...)
})

func TestTheFileOfDiagnosticsIsCurrent(t *testing.T) {
	all, err := ofTheProvider()
	check.Must(t, err)
	if *update {
		check.Must(t, os.WriteFile(messageFile, []byte(messages.Render(all)), 0o600))
	}
	recorded, err := os.ReadFile(messageFile)
	check.Must(t, err)
	if diff := cmp.Diff(string(recorded), messages.Render(all)); diff != "" {
		t.Errorf("run make messages, and read what changed (-recorded +current):\n%s", diff)
	}
}

func TestEveryDiagnosticIsPlain(t *testing.T) {
	all, err := ofTheProvider()
	check.Must(t, err)
	for _, m := range all {
		for _, fault := range m.Faults() {
			t.Errorf("%s: %s: %s", m.File, strings.Join(m.Title, " | "), fault)
		}
	}
}
