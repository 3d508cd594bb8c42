package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
)

const planFile = "demo.tfplan"

// variable declares an input, which keeps long IDs out of the configuration that is shown.
func (s *show) variable(name, value string) {
	s.must(s.folder.Write("variable-"+name+".tf", fmt.Sprintf("variable %q { default = %q }\n", name, value)))
}

// declare shows a piece of configuration and adds it, in place of any earlier one of that name.
func (s *show) declare(name, config string) {
	config = strings.TrimSpace(config) + "\n"
	s.must(s.folder.Write(name+".tf", config))
	for line := range strings.Lines(config) {
		s.say("| %s", line)
	}
}

func (s *show) undeclare(name string) {
	s.must(os.Remove(filepath.Join(s.folder.Dir, name+".tf")))
}

func (s *show) prompt(command string) {
	s.say("$ %s %s", filepath.Base(s.folder.Program), command)
}

// apply and destroy plan in a command of their own, so that the journal can tell a write at plan time.
func (s *show) apply() {
	s.prompt("apply")
	s.succeed(s.planAndApply())
}

func (s *show) destroy() {
	s.prompt("destroy")
	s.succeed(s.planAndApply("-destroy"))
}

// refusedApply runs an apply that has to fail, and shows why it did.
func (s *show) refusedApply() {
	s.prompt("apply")
	result := s.planAndApply()
	s.must(s.ctx.Err())
	s.expect(len(result.Diagnostics.Errors()) > 0, "the apply is refused")
	s.diagnostics(result.Diagnostics.Errors())
}

func (s *show) planAndApply(planFlags ...string) cli.Result {
	plan := s.folder.Run(s.ctx, "plan", append(planFlags, "-out="+planFile)...)
	if plan.Err != nil {
		return plan
	}
	defer s.bed.BeginApply()()
	return s.folder.Run(s.ctx, "apply", planFile)
}

// quietPlan runs a plan that has to be empty.
func (s *show) quietPlan() {
	s.prompt("plan")
	result := s.folder.Run(s.ctx, "plan")
	s.succeed(result)
	s.expect(len(result.Actions) == 0, fmt.Sprint("the plan is empty: ", result.Actions))
}

// refresh brings the state up to date, without a word.
func (s *show) refresh() {
	s.must(s.folder.Run(s.ctx, "apply", "-refresh-only", "-auto-approve").Err)
}

func (s *show) succeed(result cli.Result) {
	s.must(result.Err)
	s.diagnostics(result.Diagnostics.Warnings())
	s.say("%s", result.Summary)
}

func (s *show) diagnostics(diagnostics cli.Diagnostics) {
	for _, d := range diagnostics {
		s.say("%s: %s", d.Severity(), d.Summary)
		s.say("%s", wrap("  ", d.Detail))
	}
}

func (s *show) state(address string) cli.Attributes {
	state, err := s.folder.State()
	s.must(err)
	s.expect(state[address] != nil, address+" is in the state")
	return state[address]
}

// annotations shows and returns a map of annotations in the state.
func (s *show) annotations(address, attribute string) map[string]string {
	annotations := s.state(address).Under(attribute)
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		s.say("  %s: %s", key, annotations[key])
	}
	return annotations
}

// ownership shows who owns each entry that a resource shares.
func (s *show) ownership(address string) {
	s.refresh()
	var rows [][]string
	for _, entry := range s.state(address).Items("ownership") {
		rows = append(rows, []string{entry["kind"], entry["name"], entry["owner"], entry["service"]})
	}
	s.table("KIND\tNAME\tOWNER\tSERVICE", rows)
}
