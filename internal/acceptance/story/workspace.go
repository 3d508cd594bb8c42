package story

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

const (
	savedPlan     = "saved.tfplan"
	generatedFile = "generated.tf"
)

// Workspace runs single CLI commands on the built provider, which starts afresh for each as it does for a user.
// It needs no init, and nothing is destroyed unless the story says so.
type Workspace struct {
	// Folder runs any other command, and starts one that the story means to interrupt or kill.
	Folder *cli.Folder

	story *Story
}

// Workspace returns a new, empty workspace that has the peer providers too.
func (s *Story) Workspace(peers ...tools.Tool) *Workspace {
	s.T.Helper()
	folder, err := cli.NewFolder(s.T.Context(), s.T.TempDir(), peers...)
	s.Must(err)
	// The keys for TLS between the CLI and its providers are nearly half of a small plan. The guides' walk-throughs and the benchmarks keep it.
	folder.Env = append(folder.Env, "TF_DISABLE_PLUGIN_TLS=1")
	s.mu.Lock()
	defer s.mu.Unlock()
	folder.Env = append(folder.Env, s.env...)
	return &Workspace{Folder: folder, story: s}
}

// Config replaces main.tf. It gets the story's provider block unless it has one, and must have no
// required_providers.
func (w *Workspace) Config(config string) *Workspace {
	w.story.T.Helper()
	w.Write("main.tf", w.story.withProvider(config))
	return w
}

// Write writes a file in the workspace.
func (w *Workspace) Write(name, content string) {
	w.story.T.Helper()
	w.story.Must(w.Folder.Write(name, content))
}

// Read reads a file in the workspace.
func (w *Workspace) Read(name string) string {
	w.story.T.Helper()
	content, err := os.ReadFile(filepath.Join(w.Folder.Dir, name))
	w.story.Must(err)
	return string(content)
}

// Plan plans, with flags such as -refresh=false or -replace=..., and saves the plan for [Workspace.ApplySaved].
func (w *Workspace) Plan(flags ...string) Result {
	return w.run("plan", append([]string{"-out=" + savedPlan}, flags...)...)
}

// ShownChanges returns the changes of the last saved plan as a reviewer sees them, up to and with the line "Plan: ...".
func (w *Workspace) ShownChanges() string {
	w.story.T.Helper()
	shown := w.Text("show", "-no-color", savedPlan)
	return changesInPlan.FindString(shown)
}

var changesInPlan = regexp.MustCompile(`(?s)\w+ will perform the following actions:.*\nPlan: [^\n]*`)

// ApplySaved applies the last saved plan.
func (w *Workspace) ApplySaved(flags ...string) Result {
	defer w.story.BeginApply()()
	return w.run("apply", append(slices.Clone(flags), savedPlan)...)
}

// Apply plans and then applies, as two commands so that a write during the plan is seen for what it is.
// The plan must succeed: use [Workspace.Plan] for what is refused there. The result has the plan's actions
// and the diagnostics of both.
func (w *Workspace) Apply(planFlags ...string) Result {
	w.story.T.Helper()
	plan := w.Plan(planFlags...).OK()
	apply := w.ApplySaved()
	apply.Actions, apply.Diagnostics = plan.Actions, slices.Concat(plan.Diagnostics, apply.Diagnostics)
	return apply
}

// Destroy is [Workspace.Apply] with -destroy.
func (w *Workspace) Destroy(planFlags ...string) Result {
	w.story.T.Helper()
	return w.Apply(append([]string{"-destroy"}, planFlags...)...)
}

// GenerateConfig plans the import blocks with -generate-config-out=generated.tf, and returns that file too.
func (w *Workspace) GenerateConfig() (Result, string) {
	w.story.T.Helper()
	return w.Plan("-generate-config-out=" + generatedFile).OK(), w.Read(generatedFile)
}

// Query runs the list blocks with -generate-config-out=generated.tf, and returns that file too.
// OpenTofu has no such command.
func (w *Workspace) Query(listBlocks string) (Result, string) {
	w.story.T.Helper()
	w.Write("main.tfquery.hcl", listBlocks)
	return w.run("query", "-generate-config-out="+generatedFile).OK(), w.Read(generatedFile)
}

// Text runs a command that has no machine-readable output, such as taint, import or show. It must succeed.
func (w *Workspace) Text(args ...string) string {
	w.story.T.Helper()
	output, err := w.Folder.Text(w.story.T.Context(), args...)
	w.story.Must(err)
	return output
}

// State reads the state without running a command.
func (w *Workspace) State() cli.State {
	w.story.T.Helper()
	state, err := w.Folder.State()
	w.story.Must(err)
	return state
}

func (w *Workspace) run(command string, args ...string) Result {
	return Result{Result: w.Folder.Run(w.story.T.Context(), command, args...), t: w.story.T}
}

// Result is what a workspace's command reported. Its methods end the story unless what they name is so.
// A failed command ends nothing by itself, so call one of them.
type Result struct {
	cli.Result

	t *testing.T
}

// OK demands success.
func (r Result) OK() Result {
	r.t.Helper()
	if r.Err != nil {
		r.t.Fatal(r.Err)
	}
	return r
}

// Empty demands success, no resource action and no warning. Where something is wrong, use Does(nil) and name the warning.
func (r Result) Empty() Result {
	r.t.Helper()
	return r.Does(nil).Quiet()
}

// Does demands success and exactly these actions; see [cli.Result].
func (r Result) Does(actions map[string]string) Result {
	r.t.Helper()
	if diff := cmp.Diff(actions, r.OK().Actions, cmpopts.EquateEmpty()); diff != "" {
		r.t.Fatalf("planned actions (-want +got):\n%s%s", diff, r.Diagnostics)
	}
	return r
}

// Refused demands failure, with one error for each of wants and no other.
func (r Result) Refused(wants ...Want) Result {
	r.t.Helper()
	if r.Err == nil {
		r.t.Fatalf("want errors %v, but the command succeeded:\n%s", wants, r.Diagnostics)
	}
	requireErrors(r.t, r.Diagnostics, wants)
	return r
}

// Warned demands a warning for each of wants.
func (r Result) Warned(wants ...Want) Result {
	r.t.Helper()
	requireAmong(r.t, "warning", r.Diagnostics.Warnings(), wants)
	return r
}

// Quiet demands success and no warning.
func (r Result) Quiet() Result {
	r.t.Helper()
	requireNoWarning(r.t, r.OK().Diagnostics)
	return r
}
