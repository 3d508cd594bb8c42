package compat

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

const schemaFile = "testdata/schema.txt"

func TestTheSchemaOnlyGrows(t *testing.T) {
	recorded, current := parseSurface(read(t, schemaFile)), currentSurface(t)
	if breaks := recorded.breaks(current); len(breaks) > 0 {
		t.Fatalf("users' configurations or states would break:\n%s", strings.Join(breaks, "\n"))
	}
	switch diff := cmp.Diff(recorded.String(), current.String()); {
	case *record != "":
		check.Must(t, os.WriteFile(schemaFile, []byte(current.String()), 0o600))
	case len(recorded) == 0, *complete && diff != "":
		t.Errorf("run make compat to record this (-recorded +current):\n%s", diff)
	}
}

func TestWhatCountsAsABreak(t *testing.T) {
	const resource = "resource.r block\n"
	for _, c := range []struct{ before, after, want string }{
		{"resource.r.a string optional", "", "resource.r.a is removed or renamed"},
		{"resource.r.a string computed", "resource.r.b string computed", "resource.r.a is removed or renamed"},
		{"data.d block", "", "data.d is removed or renamed"},
		{"resource.r.a list[string] optional", "resource.r.a set[string] optional", "resource.r.a was list[string] and is set[string]"},
		{"resource.r.a string optional", "resource.r.a string required", "resource.r.a is newly required"},
		{"", "resource.r.a string required", "resource.r.a is new and required"},
		{"resource.r.a string computed optional", "resource.r.a string computed", "resource.r.a can no longer be set"},
		{"resource.r.a string computed optional", "resource.r.a string optional", "resource.r.a is no longer computed"},
		{"resource.r.a string computed", "resource.r.a string computed sensitive", "resource.r.a is newly sensitive"},

		{"", "resource.r.a string optional", ""},
		{"", "resource.new block\nresource.new.a string required", ""},
		{"", "resource.r.a single-object optional\nresource.r.a.b string required", ""},
		{"resource.r.a string required", "resource.r.a string computed optional", ""},
		{"resource.r.a string computed", "resource.r.a string computed optional", ""},
	} {
		if got := strings.Join(parseSurface(resource+c.before).breaks(parseSurface(resource+c.after)), "; "); got != c.want {
			t.Errorf("from %q to %q: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}
