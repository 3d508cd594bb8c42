package journal_test

import (
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// failures is a test that only counts its errors.
type failures struct {
	testing.TB
	count int
}

func (f *failures) Errorf(string, ...any) { f.count++ }

func TestAHookThatNeverFiredFailsItsTest(t *testing.T) {
	record, test := journal.New(), &failures{TB: t}
	fired := record.ExpectHook()
	record.Check(test)
	if places := record.UnfiredHooks(); test.count != 1 || !strings.HasPrefix(places[0], "hooks_test.go:") {
		t.Fatalf("got %d errors about %q, want one about this file", test.count, places)
	}
	fired()
	if record.Check(test); test.count != 1 {
		t.Error("a hook that has fired still fails the test")
	}
}
