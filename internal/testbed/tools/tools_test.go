package tools

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var widget = Tool{Name: "widget", Version: "1.2.3", condaPackage: "widget-server", versionArg: "--version", homepage: "https://example.com/widget"}

// fakeConda counts its runs in the file "runs" beside it, and installs an empty program.
const fakeConda = `PATH=/usr/bin:/bin
echo "$*" >>"$(dirname "$0")/runs"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin" && touch "$2/bin/widget" && chmod +x "$2/bin/widget"`

// script writes a shell script into a new folder and returns the folder.
func script(t *testing.T, name, body string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	return dir
}

func boxWithPath(t *testing.T, dirs ...string) toolbox {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return toolbox{dir: dir, env: []string{"PATH=" + strings.Join(dirs, ":")}, progress: io.Discard}
}

func TestOnlyThePinnedVersionIsTakenFromPath(t *testing.T) {
	pinned := script(t, "widget", "echo Widget v1.2.3")
	box := boxWithPath(t, script(t, "widget", "echo Widget v1.2.30"), script(t, "widget", "echo Widget v11.2.3"), pinned)
	if got, err := box.find(t.Context(), widget); err != nil || got != filepath.Join(pinned, "widget") {
		t.Errorf("got %q, %v; want the one in %s", got, err, pinned)
	}
}

func TestConcurrentCallersInstallOnce(t *testing.T) {
	conda := script(t, "mamba", fakeConda)
	box := boxWithPath(t, script(t, "widget", "echo Widget v1.0.0"), conda)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			want := filepath.Join(box.dir, "widget-1.2.3", "bin", "widget")
			if got, err := box.find(t.Context(), widget); err != nil || got != want {
				t.Errorf("got %q, %v; want %s", got, err, want)
			}
		})
	}
	callers.Wait()
	runs, _ := os.ReadFile(filepath.Join(conda, "runs"))
	if strings.Count(string(runs), "\n") != 1 || !strings.Contains(string(runs), "--override-channels --channel conda-forge widget-server==1.2.3") {
		t.Errorf("want one install of the pinned package from conda-forge, got:\n%s", runs)
	}
}

func TestTheMakersInstallerFollowsAFailedConda(t *testing.T) {
	tool := widget
	tool.fromMaker = func(_ context.Context, _ toolbox, _ Tool, dir string) (string, error) {
		// Mkdir fails if the failed install was not cleared away.
		path := filepath.Join(dir, "from-maker")
		return path, errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(path, nil, 0o700))
	}
	box := boxWithPath(t, script(t, "conda", fakeConda+"\nexit 1"))
	for range 2 {
		if got, err := box.find(t.Context(), tool); err != nil || filepath.Base(got) != "from-maker" {
			t.Errorf("got %q, %v; want the maker's", got, err)
		}
	}
}

func TestAMissingToolSaysWhatToInstall(t *testing.T) {
	_, err := boxWithPath(t).find(t.Context(), widget)
	for _, want := range []string{"widget 1.2.3", widget.homepage, "install micromamba"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}
