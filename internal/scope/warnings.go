package scope

import (
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// CheckCluster is the next step for a doubt that comes from a failed proof.
const CheckCluster = "Check that the provider's kubernetes setting points to the cluster of this scope, and that it may list Services and Nodes."

// AddDoubt records something that could not be confirmed. The inventory shows these too, so they do not speak of a sweep.
func (l *Leftovers) AddDoubt(detail, cure string) {
	l.Doubts = append(l.Doubts, refusal.Warning{Summary: "The sweep skips what it could not confirm", Detail: detail, Cure: cure})
}

// Blocked warns of the leftovers that a sweep cannot delete. What stays on purpose needs no warning.
func (l Leftovers) Blocked() []refusal.Warning {
	stuck := slices.DeleteFunc(slices.Clone(l.Spared), func(spared Spared) bool { return spared.Wanted })
	if len(stuck) == 0 {
		return nil
	}
	return []refusal.Warning{{
		Summary: "The sweep cannot delete some leftovers",
		Detail:  "A controller made these for Services that are gone, but they have to stay:\n\n" + refusal.List(reasons(stuck)),
		Cure:    "To delete one, first remove what keeps it. To keep it and stop this warning, add an ignore rule for it.",
	}}
}

// Skipped warns at the end of an apply, given what is left of all that its plan listed.
func (l Leftovers) Skipped() []refusal.Warning {
	kept := slices.Clone(l.Spared)
	for _, orphan := range l.Orphans {
		kept = append(kept, Spared{Made: orphan, Why: "During the apply it was in use, or the provider could not confirm that its Service is gone."})
	}
	if len(kept) == 0 {
		return nil
	}
	return []refusal.Warning{{
		Summary: "The sweep did not delete all that the plan listed",
		Detail:  "The sweep checks each item again before it deletes it. These stay:\n\n" + refusal.List(reasons(kept)),
		Cure:    "Plan again. The new plan lists the items that are still orphans.",
	}}
}

func reasons(kept []Spared) []string {
	lines := make([]string, len(kept))
	for i, spared := range kept {
		lines[i] = fmt.Sprintf("The %s stays. %s", spared.Made, spared.Why)
	}
	return lines
}
