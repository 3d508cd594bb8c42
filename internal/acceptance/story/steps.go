package story

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
)

// attachedNamespace is the one that both CLIs assume, so that it also fits the configurations that
// terraform-plugin-testing writes itself.
const attachedNamespace = "hashicorp"

const requiredProviders = `terraform {
  required_providers {
    lbfrontend = { source = "` + attachedNamespace + `/lbfrontend" }
  }
}
`

// Run runs the steps and then destroys what they made. A step's Config needs no terraform or provider block.
func (s *Story) Run(steps ...resource.TestStep) {
	s.T.Helper()
	s.RunCase(resource.TestCase{Steps: steps})
}

// RunCase is [Story.Run] for a case with settings of its own, such as CheckDestroy.
func (s *Story) RunCase(testCase resource.TestCase) {
	s.T.Helper()
	testCase.ProtoV6ProviderFactories = map[string]func() (tfprotov6.ProviderServer, error){"lbfrontend": s.newServer}
	testCase.Steps = slices.Clone(testCase.Steps)
	for i := range testCase.Steps {
		step := &testCase.Steps[i]
		if step.Config != "" && !step.Query {
			step.Config = s.withProvider(step.Config)
			if !strings.Contains(step.Config, "required_providers") {
				step.Config = requiredProviders + step.Config
			}
		}
		step.PreConfig = both(s.nextStep, step.PreConfig)
	}
	resource.UnitTest(s.T, testCase)
	s.runVerifications()
}

func both(first, second func()) func() {
	return func() {
		for _, f := range []func(){first, second} {
			if f != nil {
				f()
			}
		}
	}
}

func (s *Story) nextStep() {
	s.runVerifications()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heard = nil
}

// runVerifications checks the step before. A step that expects an error has no hook of its own at its end.
func (s *Story) runVerifications() {
	s.T.Helper()
	pending := s.verify
	s.verify = nil
	for _, verify := range pending {
		verify()
	}
}

// Diagnostics returns what the provider in this process has reported since the current step began. After
// [Story.Run] that is the last step and the final destroy.
func (s *Story) Diagnostics() cli.Diagnostics {
	return s.diagnostics(func(heard) bool { return true })
}

// ApplyDiagnostics returns those of [Story.Diagnostics] that came from a create, an update or a delete.
func (s *Story) ApplyDiagnostics() cli.Diagnostics {
	return s.diagnostics(func(h heard) bool { return h.phase == Apply })
}

func (s *Story) diagnostics(keep func(heard) bool) cli.Diagnostics {
	s.mu.Lock()
	defer s.mu.Unlock()
	var diagnostics cli.Diagnostics
	for _, h := range s.heard {
		if keep(h) {
			diagnostics = append(diagnostics, h.Diagnostic)
		}
	}
	return diagnostics
}

// firstFailure returns the first error of the current step.
func (s *Story) firstFailure() heard {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.heard, func(h heard) bool { return h.IsError }); i >= 0 {
		return s.heard[i]
	}
	return heard{}
}

// Refused returns a step that must fail in the given phase, with one error from the provider for each of
// wants and no other. The final destroy uses the last step's configuration, so that one must be valid.
func (s *Story) Refused(phase Phase, step resource.TestStep, wants ...Want) resource.TestStep {
	step.ExpectError = regexp.MustCompile(".")
	step.PreConfig = both(step.PreConfig, func() {
		s.verify = append(s.verify, func() {
			failure := s.firstFailure()
			if !failure.IsError {
				s.T.Fatalf("want errors %v, but the step's error was not the provider's. Run the step without Refused to see it.", wants)
			}
			requireErrors(s.T, s.diagnostics(func(h heard) bool { return h.command == failure.command }), wants)
			if failure.phase != phase {
				s.T.Fatalf("want an error at %s, got one at %s:\n%s", phase, failure.phase, failure.Diagnostic)
			}
		})
	})
	return step
}

// Warned returns a step during which the provider must give a warning for each of wants.
func (s *Story) Warned(step resource.TestStep, wants ...Want) resource.TestStep {
	return s.afterwards(step, func() { requireAmong(s.T, "warning", s.Diagnostics().Warnings(), wants) })
}

// Quiet returns a step during which the provider must give no warning.
func (s *Story) Quiet(step resource.TestStep) resource.TestStep {
	return s.afterwards(step, func() { requireNoWarning(s.T, s.Diagnostics()) })
}

// afterwards adds a check to the end of a step. Only steps that plan and succeed run their PostApplyFunc.
func (s *Story) afterwards(step resource.TestStep, check func()) resource.TestStep {
	checked := false
	once := func() {
		if !checked {
			checked = true
			check()
		}
	}
	step.PreConfig = both(step.PreConfig, func() { s.verify = append(s.verify, once) })
	if step.Config != "" && !step.ImportState && !step.PlanOnly && !step.Query {
		step.PostApplyFunc = both(step.PostApplyFunc, once)
	}
	return step
}

// Capture returns a check that copies a resource's attributes, for later steps to use.
func Capture(address string, into *cli.Attributes) resource.TestCheckFunc {
	return func(state *terraform.State) error {
		found, ok := state.RootModule().Resources[address]
		if !ok {
			return fmt.Errorf("%s is not in the state", address)
		}
		*into = found.Primary.Attributes
		return nil
	}
}
