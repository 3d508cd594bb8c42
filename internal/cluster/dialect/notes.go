package dialect

import (
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Notes collect what the checks have to say short of a refusal. Each thing is noted once, however
// often a check is made. A nil Notes drops everything.
type Notes struct {
	skipped  []string
	warnings []refusal.Warning
}

// Warn notes a warning.
func (n *Notes) Warn(warning refusal.Warning) {
	if n != nil && !slices.ContainsFunc(n.warnings, func(w refusal.Warning) bool { return w.Detail == warning.Detail }) {
		n.warnings = append(n.warnings, warning)
	}
}

// WarnOnce notes a warning, unless an earlier one has its summary. It is for a detail that quotes an error,
// whose text may differ each time that a wait repeats the check.
func (n *Notes) WarnOnce(warning refusal.Warning) {
	if n != nil && !slices.ContainsFunc(n.warnings, func(w refusal.Warning) bool { return w.Summary == warning.Summary }) {
		n.warnings = append(n.warnings, warning)
	}
}

// Skip notes a check that could not be made. The question starts with "Whether".
func (n *Notes) Skip(question, reason string) {
	if line := question + ": " + reason + "."; n != nil && !slices.Contains(n.skipped, line) {
		n.skipped = append(n.skipped, line)
	}
}

// SkipIfForbidden turns the error of a forbidden read into a note. It returns any other error.
func (n *Notes) SkipIfForbidden(err error, question, permission string) error {
	if !apiserver.Forbidden(err) {
		return err
	}
	n.Skip(question, "this needs "+permission)
	return nil
}

// Warnings returns the warnings, and one more that lists the skipped checks.
func (n *Notes) Warnings() []refusal.Warning {
	if n == nil {
		return nil
	}
	if len(n.skipped) == 0 {
		return n.warnings
	}
	return append(slices.Clone(n.warnings), refusal.Warning{
		Summary:  "Some checks were skipped",
		Detail:   "The provider could not make these checks:\n\n" + refusal.List(n.skipped),
		Cure:     "Check these yourself, or give the provider's user the permissions. The bare-metal guide has a role with all of them.",
		Argument: refusal.At("addresses"),
	})
}
