package edits_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/edits"
)

// outcome is what came of an attempt.
type outcome struct {
	attempt
	cli.Result
	before, after []port
	// createsFirst says that create_before_destroy is set, or was until now.
	createsFirst bool
}

func (o outcome) planned() bool { return o.Summary != "" }

// changed returns the planned actions on the provider's resources.
func (o outcome) changed() []string {
	var actions []string
	for address, action := range o.Actions {
		if strings.HasPrefix(address, "lbfrontend_") {
			actions = append(actions, action)
		}
	}
	return actions
}

var (
	// fault matches the errors that are never a refusal.
	fault = regexp.MustCompile(`(?i)panic|plugin (error|did not)|inconsistent|invalid plan|(bug|error) in the provider|undoing it|timed out|Azure refused`)
	// inUse matches the refusal to destroy a load balancer, which a rename of its resource asks for.
	inUse = regexp.MustCompile(`load balancer is in use`)
)

func (p *player) judge(o outcome) error {
	return errors.Join(p.Journal.Err(), o.checkErrors(), o.checkNothingLost(), p.checkStateHoldsAll())
}

func (o outcome) checkErrors() error {
	if o.Err == nil {
		return nil
	}
	text := o.Err.Error()
	if fault.MatchString(text) || len(o.Diagnostics.Errors()) == 0 {
		return fmt.Errorf("the error is no refusal: %w", o.Err)
	}
	asksForTheSame := o.Kind == edits.Unknown || o.Kind == edits.Rename && !strings.Contains(o.Path, ".")
	if asksForTheSame && !o.createsFirst && !inUse.MatchString(text) {
		return fmt.Errorf("an edit that asks for nothing new is refused: %w", o.Err)
	}
	return nil
}

// checkNothingLost wants all that served before a refusal to serve after it.
func (o outcome) checkNothingLost() error {
	if o.Err == nil || o.couldNotBeForeseen() {
		return nil
	}
	// Terraform goes on with the other resources, so their ports may have moved.
	mayMove := len(o.changed()) > 1
	left := slices.Clone(o.after)
	var lost []port
	for _, was := range o.before {
		i := slices.Index(left, was)
		if i < 0 && mayMove {
			i = slices.IndexFunc(left, func(now port) bool { return now.what == was.what })
		}
		if i < 0 {
			lost = append(lost, was)
		} else {
			left = slices.Delete(left, i, i+1)
		}
	}
	if len(lost) > 0 {
		return fmt.Errorf("the refused apply took %v down; now served: %v", lost, o.after)
	}
	return nil
}

// couldNotBeForeseen is true of a replacement whose plan said what the provider cannot see. Terraform
// destroys one resource before it asks for the next, and no provider can change that.
func (o outcome) couldNotBeForeseen() bool {
	warnings := o.Diagnostics.Warnings().String()
	warned := o.createsFirst && strings.Contains(warnings, "create_before_destroy") || strings.Contains(warnings, "The replacement may fail")
	return warned && slices.Contains(o.changed(), "replace")
}

func (p *player) checkStateHoldsAll() error {
	var held strings.Builder
	for _, attributes := range p.workspace.State() {
		for name, value := range attributes {
			// These list what others own too.
			if !strings.HasPrefix(name, "ownership.") && !strings.HasPrefix(name, "unmanaged_entries.") {
				held.WriteString(`"` + value + `"`)
			}
		}
	}
	known := held.String() + p.warnings.String()
	lost := slices.DeleteFunc(p.world.Made(), func(name string) bool { return strings.Contains(known, name) })
	if len(lost) > 0 {
		return fmt.Errorf("%q is in no state, and no warning has named it", lost)
	}
	return nil
}

// checkConverged wants an empty plan. A stale plan could not know what a controller removed meanwhile, and gets a second apply.
func (p *player) checkConverged(o outcome) error {
	plan := p.command("plan")
	if o.meanwhile != nil && len(plan.Actions) > 0 {
		again := p.run(attempt{Edit: edits.Edit{Kind: "catch up"}, config: o.config})
		return errors.Join(again.Err, p.judge(again), p.checkConverged(again))
	}
	if plan.Err != nil || len(plan.Actions) > 0 {
		shown, _ := p.workspace.Folder.Text(p.T.Context(), "plan")
		return errors.Join(fmt.Errorf("the next plan is not empty:\n%s", shown), plan.Err)
	}
	return nil
}
