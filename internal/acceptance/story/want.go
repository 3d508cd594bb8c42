package story

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
)

// Want describes a diagnostic. An empty field matches anything.
type Want struct {
	// Attribute is compared with the diagnostic's; see [cli.Diagnostic].
	Attribute string
	// Text is a regular expression for the summary and the detail, joined by ": ". In it a dot matches a newline.
	Text string
}

// Matches says whether the diagnostic is as described.
func (w Want) Matches(d cli.Diagnostic) bool {
	return (w.Attribute == "" || w.Attribute == d.Attribute) &&
		regexp.MustCompile("(?s)"+w.Text).MatchString(d.Summary+": "+d.Detail)
}

func (w Want) String() string {
	return strings.TrimSuffix(fmt.Sprintf("/%s/ on %s", w.Text, w.Attribute), " on ")
}

// requireErrors demands one error for each of wants, and no other.
func requireErrors(t *testing.T, diagnostics cli.Diagnostics, wants []Want) {
	t.Helper()
	errs := diagnostics.Errors()
	if len(errs) != len(wants) {
		t.Fatalf("want %d errors %v, got %d:\n%s", len(wants), wants, len(errs), errs)
	}
	requireAmong(t, "error", errs, wants)
}

func requireAmong(t *testing.T, kind string, diagnostics cli.Diagnostics, wants []Want) {
	t.Helper()
	for _, want := range wants {
		if len(diagnostics.Where(want.Matches)) == 0 {
			t.Fatalf("no %s matches %v among these %d:\n%s", kind, want, len(diagnostics), diagnostics)
		}
	}
}

func requireNoWarning(t *testing.T, diagnostics cli.Diagnostics) {
	t.Helper()
	if warnings := diagnostics.Warnings(); len(warnings) > 0 {
		t.Fatalf("want no warning, got:\n%s", warnings)
	}
}
