// Package inventory_test tells the stories of the inventory, the orphan sweep, the teardown gate and bulk import.
package inventory_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

func TestMain(m *testing.M) { story.Main(m) }

const (
	inventory = "data.lbfrontend_inventory.all"
	sweep     = "lbfrontend_orphan_sweep.all"
	gate      = "lbfrontend_teardown_gate.all"

	deleteAddresses = "delete_addresses = true"
	clusterDeleted  = "cluster_deleted = true"
)

type actions = map[string]string

var sweeps = actions{sweep: "update"}

// block writes the resource or data source of that address, with one argument a line.
func block(address string, arguments ...string) string {
	mode := "resource"
	if rest, ok := strings.CutPrefix(address, "data."); ok {
		mode, address = "data", rest
	}
	kind, name, _ := strings.Cut(address, ".")
	return fmt.Sprintf("%s %q %q {\n%s\n}\n", mode, kind, name, strings.Join(arguments, "\n"))
}

// naming wants a diagnostic that has all these texts, in this order.
func naming(texts ...string) story.Want {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(text)
	}
	return story.Want{Text: strings.Join(quoted, ".*")}
}

// column returns, for each object of a list, some of its attributes joined by spaces.
func column(object cli.Attributes, list string, attributes ...string) []string {
	var rows []string
	for _, item := range object.Items(list) {
		var cells []string
		for _, name := range attributes {
			cells = append(cells, item[name])
		}
		rows = append(rows, strings.TrimSpace(strings.Join(cells, " ")))
	}
	return rows
}

// take reads an inventory in a workspace of its own. It opens no apply, so the journal allows no write.
func take(s *story.Story, arguments ...string) (cli.Attributes, cli.Diagnostics) {
	s.T.Helper()
	workspace := s.Workspace().Config(block(inventory, arguments...))
	result := workspace.Folder.Run(s.T.Context(), "apply", "-auto-approve")
	s.Must(result.Err)
	return workspace.State()[inventory], result.Diagnostics.Warnings()
}

// summary returns the inventory's summary on one line.
func summary(taken cli.Attributes) string { return strings.Join(strings.Fields(taken["summary"]), " ") }

// findings returns the subjects of the findings with that code.
func findings(taken cli.Attributes, code string) []string {
	var subjects []string
	for _, finding := range taken.Items("findings") {
		if finding["code"] == code {
			subjects = append(subjects, finding["subject"])
		}
	}
	return subjects
}

// unchanged returns a check that the provider has changed nothing in the meantime.
func unchanged(s *story.Story) (check func()) {
	mark := s.Journal.Len()
	return func() {
		s.T.Helper()
		if changes := s.Journal.Since(mark).By(journal.Provider).Changes(); len(changes) > 0 {
			s.T.Errorf("want no change, but the provider %v", changes)
		}
	}
}
