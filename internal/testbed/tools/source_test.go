package tools

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func writes(name string) func(string) error {
	return func(draft string) error { return os.WriteFile(filepath.Join(draft, name), nil, 0o600) }
}

func namesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check.Must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestAFolderIsGeneratedOnceAndOnlyWhole(t *testing.T) {
	parent := filepath.Join(t.TempDir(), "new")
	dir := filepath.Join(parent, "module")
	fails := func(draft string) error { return errors.Join(writes("half")(draft), errors.New("no more")) }

	check.Fails(t, Generate(dir, fails), "no more")
	check.Same(t, "what a failure leaves", namesIn(t, parent), nil)

	check.Must(t, Generate(dir, writes("whole")))
	check.Must(t, Generate(dir, fails))
	check.Equal(t, namesIn(t, dir), []string{"whole"})
}

func TestTheFirstToFinishGeneratingWins(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "module")
	check.Must(t, Generate(dir, func(draft string) error {
		return errors.Join(writes("slow")(draft), Generate(dir, writes("quick")))
	}))
	check.Equal(t, namesIn(t, dir), []string{"quick"})
	check.Equal(t, namesIn(t, parent), []string{"module"})
}
