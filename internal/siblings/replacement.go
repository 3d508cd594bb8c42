package siblings

import (
	"fmt"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Terraform destroys a resource before it creates the replacement, and cannot go back if that fails.
// So the plan is the last moment at which a replacement can be refused with nothing lost.

const destroysFirst = "Terraform would destroy the old resource first, and then fail to create the new one."

// DestroyFirst is advice for a resource that finds a possible predecessor in its way.
const DestroyFirst = "If this resource replaces that one, remove create_before_destroy. Remove it here, and from each resource that depends on this one."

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
			refused.Cure += "\n\nIf another part of this run fixes the cause, apply that part first with -target."
		}
		mayFail = mayFail || refused.Live
	})
	if mayFail {
		warnings = append(warnings, refusal.Warning{
			Summary: "The replacement may fail",
			Detail: "Terraform destroys the old resource first. The plan cannot check the new one, because it depends on the rest of this run. " +
				"If the new one cannot be created, its ports stay down until you fix that and apply again.",
			Cure: "To be safe, first apply what this resource depends on, with -target. Then plan again.",
		})
	}
	var needs []string
	for _, need := range r.Shared {
		needs = append(needs, string(need))
	}
	if len(needs) > 0 {
		warnings = append(warnings, refusal.Warning{
			Summary: "The old resource must be destroyed first",
			Detail: fmt.Sprintf("The new resource needs %s as the old one. So the replacement does not work with create_before_destroy. "+
				"A resource also inherits that setting from each resource that depends on it. The provider cannot see whether it is set.", strings.Join(needs, " and ")),
			Cure: `Read the plan. If it says "destroy and then create replacement", there is nothing to do. ` +
				`If it says "create replacement and then destroy", remove create_before_destroy.`,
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
		Detail:  "This change replaces the resource, but the plan did not show that. A value was not known yet, or the plan used -refresh=false. Nothing was changed.",
		Cure:    "Plan again, without -refresh=false. The new plan shows the replacement.", Argument: argument,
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
