package guides_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

func TestGettingStartedRunsInTheSandbox(t *testing.T) {
	follow(t, read(t, "templates/guides/getting-started.md.tmpl"))
}

func TestTheREADMEAloneLeadsToAProtectedAddress(t *testing.T) {
	page := section(t, read(t, "README.md"), "Try it")
	requireExcerpt(t, blocks(page, "hcl")[0], read(t, "internal/testbed/cmd/sandbox/starter/azure/main.tf"))
	follow(t, page)
}

// follow runs a page's commands in one shell beside a new sandbox, and compares what they print with the page.
func follow(t *testing.T, page string) {
	t.Helper()
	if story.IsTofu() {
		t.Skip("the pages show Terraform's commands")
	}
	t.Parallel()
	const separator = "---- end of a step ----"
	all := steps(t, page)
	script := "set -e\n"
	for _, step := range all {
		script += step.commands + "echo '" + separator + "'\n"
	}

	clone := t.TempDir()
	startSandbox(t, clone)
	shell := process.Command(t.Context(), "/bin/sh", "-c", script)
	shell.Dir = clone
	printed, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v, after:\n%s", err, printed)
	}
	outputs := strings.Split(string(printed), separator+"\n")
	for i, step := range all {
		requireExcerpt(t, step.shown, outputs[i])
	}
}

// startSandbox does what make sandbox does, but puts the link in a folder that stands for the reader's clone.
func startSandbox(t *testing.T, clone string) {
	t.Helper()
	const link = ".tools/sandbox.sh"
	check.Contains(t, read(t, "GNUmakefile"), "-link "+link)
	check.Must(t, os.Mkdir(filepath.Join(clone, ".tools"), 0o700))
	program, err := tools.Build(t.Context(), "sandbox", ".", "./internal/testbed/cmd/sandbox")
	check.Must(t, err)

	ctx, interrupt := context.WithCancel(context.WithoutCancel(t.Context()))
	sandbox := process.Command(ctx, program, "-link", filepath.Join(clone, link))
	// It builds and installs programs, so it needs the caller's caches.
	sandbox.Env, sandbox.Stderr, sandbox.WaitDelay = tools.CallerEnvironment(), t.Output(), time.Minute
	stdout, err := sandbox.StdoutPipe()
	t.Cleanup(interrupt)
	check.Must(t, err)
	check.Must(t, sandbox.Start())
	t.Cleanup(func() {
		interrupt()
		_, _ = io.Copy(io.Discard, stdout)
		_ = sandbox.Wait()
		if _, err := os.Lstat(filepath.Join(clone, link)); err == nil {
			t.Error("Ctrl-C left the sandbox's link")
		}
	})
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "The sandbox is up") {
			return
		}
	}
	t.Fatal("the sandbox ended before it was up")
}
