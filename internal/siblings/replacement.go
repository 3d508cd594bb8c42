package siblings

import (
	"fmt"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Terraform destroys a resource before it creates the replacement, and cannot go back if that fails.
// So the plan is the last moment at which a replacement can be refused with nothing lost.

const destroysFirst = "Terraform would destroy the old resource first, and the new one could not be created."

// DestroyFirst is advice for a resource that finds a possible predecessor in its way.
const DestroyFirst = "If this resource replaces that one, remove create_before_destroy here, and from every resource that depends on this one."

// Replacement is what a plan found out about the creation that follows a destroy.
type Replacement struct {
	// Refused are the creation's refusals, as things would stand after the destroy.
	Refused error
	// Unchecked says that there was no check, because values are not known yet.
	Unchecked bool
	// Shared is what the new resource needs from the old one.
	Shared []Need
}

// Need is something that only one resource can have at a time.
type Need string

// What a replacement may need from the old resource.
const (
	SameName    Need = "the same name"
	SameAddress Need = "the same address"
	SamePort    Need = "the same port"
)

// Judge makes an error of each refusal, unless the run is likely to end it. It warns of what a plan cannot see.
func (r Replacement) Judge() ([]refusal.Warning, error) {
	var warnings []refusal.Warning
	mayFail := r.Unchecked
	err := refusal.Map(r.Refused, func(refused *refusal.Error) {
		if refused.Live && !refused.Obstacle.Ours && !refused.Expected {
			refused.Live, refused.Detail = false, refused.Detail+" "+destroysFirst
			refused.Cure += "\n\nIf this run puts that right, apply that part first, with -target."
		}
		mayFail = mayFail || refused.Live
	})
	if mayFail {
		warnings = append(warnings, refusal.Warning{
			Summary: "The replacement may fail",
			Detail: "The plan cannot show that the new resource can be created, because that depends on the rest of this run. " +
				"Terraform destroys the old one first. If the creation then fails, its ports stay down until you apply a correction.",
			Cure: "To be sure, apply what this resource depends on first, with -target, and plan again.",
		})
	}
	var needs []string
	for _, need := range r.Shared {
		needs = append(needs, string(need))
	}
	if len(needs) > 0 {
		warnings = append(warnings, refusal.Warning{
			Summary: "The old resource must be destroyed first",
			Detail: fmt.Sprintf("The new resource needs %s, so the replacement fails with create_before_destroy. "+
				"A resource also inherits create_before_destroy from any resource that depends on it. The provider cannot see either.", strings.Join(needs, " and ")),
			Cure: `Look at the plan. "destroy and then create replacement" is safe. If it says "create replacement and then destroy", remove create_before_destroy.`,
		})
	}
	return warnings, err
}

// CheckNotLate refuses a replacement that the plan may not have shown. A resource that plans an
// update while a value is unknown calls it, since an apply cannot turn an update into a replacement.
func (r *Roster) CheckNotLate(id string, argument refusal.Path) error {
	if r.Refreshed(id) {
		return nil
	}
	return &refusal.Error{
		Summary: "This change needs a new plan",
		Detail:  "The change replaces the resource. The plan could not show that, because a value was not known yet, or because it had -refresh=false. Nothing was changed.",
		Cure:    "Plan again, with a refresh. That plan shows the replacement.", Argument: argument,
	}
}

// BeforeDestroy judges the refusals of a new resource that takes another's place, as after a rename or a taint. An apply
// plans again, and is then too late to save anything. It gets no error, so the creation can wait for what is being freed.
func (r *Run) BeforeDestroy(refused error) error {
	if r.Vacancies.Begun() {
		return nil
	}
	_, err := Replacement{Refused: refused}.Judge()
	return err
}
