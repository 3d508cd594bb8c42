// Package cli drives the real terraform or tofu in a folder, with providers that are on this machine.
// It never contacts a registry.
package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// ChoiceVariable names the variable that chooses between terraform, the default, and tofu.
const ChoiceVariable = "LBFRONTEND_TEST_CLI"

// Chosen returns the CLI that [ChoiceVariable] names.
func Chosen() (tools.Tool, error) {
	switch name := os.Getenv(ChoiceVariable); name {
	case "", tools.Terraform.Name:
		return tools.Terraform, nil
	case tools.Tofu.Name:
		return tools.Tofu, nil
	default:
		return tools.Tool{}, fmt.Errorf("%s is %q, and must be terraform or tofu", ChoiceVariable, name)
	}
}

// Folder is a working folder for the CLI, with local state.
type Folder struct {
	Dir string
	// Env is the whole environment of the CLI and its providers. Append to it as needed.
	Env []string
	// Program is the CLI's path.
	Program string
}

// NewFolder prepares dir for the chosen CLI, the built provider and the peers. They are given as development
// overrides, which need no init and spare each command the hashing of the binaries.
func NewFolder(ctx context.Context, dir string, peers ...tools.Tool) (*Folder, error) {
	folder, err := NewBareFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	ours, err := tools.ProviderSource()
	if err != nil {
		return nil, err
	}
	binaries := map[string]string{} // by source address
	if binaries[ours], err = tools.Provider(ctx); err != nil {
		return nil, err
	}
	for _, peer := range peers {
		if binaries["hashicorp/"+peer.ProviderType()], err = tools.Find(ctx, peer); err != nil {
			return nil, err
		}
	}
	var overrides, required strings.Builder
	for _, source := range slices.Sorted(maps.Keys(binaries)) {
		fmt.Fprintf(&overrides, "    %q = %q\n", source, filepath.Dir(binaries[source]))
		fmt.Fprintf(&required, "    %s = { source = %q }\n", filepath.Base(source), source)
	}
	return folder, errors.Join(
		folder.UseInstallation("  dev_overrides {\n"+overrides.String()+"  }\n"),
		folder.Write("versions.tf", "terraform {\n  required_providers {\n"+required.String()+"  }\n}\n"),
	)
}

// NewBareFolder prepares dir for the chosen CLI with a home folder of its own, and says nothing of providers.
func NewBareFolder(ctx context.Context, dir string) (*Folder, error) {
	tool, err := Chosen()
	if err != nil {
		return nil, err
	}
	folder := &Folder{Dir: dir}
	if folder.Program, err = tools.Find(ctx, tool); err != nil {
		return nil, err
	}
	if folder.Env, err = process.Environment(folder.Home()); err != nil {
		return nil, err
	}
	folder.Env = append(folder.Env, "TF_IN_AUTOMATION=1", "TF_INPUT=0")
	return folder, nil
}

// Home returns the CLI's home folder.
func (f *Folder) Home() string { return filepath.Join(f.Dir, ".home") }

// UseInstallation sets the body of the CLI's provider_installation block.
func (f *Folder) UseInstallation(methods string) error {
	path := filepath.Join(f.Home(), "cli.tfrc")
	f.Env = append(f.Env, "TF_CLI_CONFIG_FILE="+path)
	return os.WriteFile(path, []byte("provider_installation {\n"+methods+"}\n"), 0o600)
}

// Write writes a file in the folder.
func (f *Folder) Write(name, content string) error {
	return os.WriteFile(filepath.Join(f.Dir, name), []byte(content), 0o600)
}

// Command returns a command that has not been started. The CLI leads a process group with its providers.
func (f *Folder) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := process.Command(ctx, f.Program, args...)
	cmd.Dir, cmd.Env = f.Dir, f.Env
	return cmd
}

// Text runs a command and returns what it prints for people. That is part of the error if it fails.
func (f *Folder) Text(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := f.Command(ctx, args...)
	cmd.Env = append(slices.Clone(cmd.Env), "TF_CLI_ARGS=-no-color")
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %s: %w\n%s%s", filepath.Base(f.Program), strings.Join(args, " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

// Run runs plan, apply, destroy, refresh or query, and reads its machine-readable output.
func (f *Folder) Run(ctx context.Context, command string, args ...string) Result {
	running, err := f.Start(ctx, command, args...)
	if err != nil {
		return Result{Err: err}
	}
	return running.Wait()
}

// Running is a command that has been started.
type Running struct {
	// Process is the CLI, for signals.
	Process *os.Process

	cmd            *exec.Cmd
	title          string
	stdout, stderr bytes.Buffer
}

// Start is [Folder.Run] without the wait.
func (f *Folder) Start(ctx context.Context, command string, args ...string) (*Running, error) {
	r := &Running{
		cmd:   f.Command(ctx, slices.Concat([]string{command, "-json"}, args)...),
		title: strings.Join(slices.Concat([]string{filepath.Base(f.Program), command}, args), " "),
	}
	r.cmd.Stdout, r.cmd.Stderr = &r.stdout, &r.stderr
	if err := r.cmd.Start(); err != nil {
		return nil, err
	}
	r.Process = r.cmd.Process
	return r, nil
}

// Wait waits for the command to end.
func (r *Running) Wait() Result {
	err := r.cmd.Wait()
	result := parse(r.stdout.String())
	result.Stderr = r.stderr.String()
	if err != nil {
		result.Err = fmt.Errorf("%s: %w\n%s%s", r.title, err, result.Diagnostics.Errors(), result.Stderr)
	}
	return result
}
