// Package attrs holds what the provider's resources have in common: shared
// attributes, string formats, plan helpers, and the conversion of refusals to
// diagnostics.
package attrs

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Errors returns one error diagnostic for each error that err joins. A refusal
// brings its own summary and argument; any other error gets the summary given.
func Errors(summary string, err error) diag.Diagnostics {
	return convert(summary, err, false)
}

// PlanErrors is Errors for a plan check: a refusal that the same run may yet
// resolve is only a warning.
func PlanErrors(summary string, err error) diag.Diagnostics {
	return convert(summary, err, true)
}

// Warnings returns one warning diagnostic for each warning.
func Warnings(warnings ...refusal.Warning) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, w := range warnings {
		diags.Append(at(w.Argument, diag.NewWarningDiagnostic(w.Summary, paragraphs(w.Detail, w.Cure))))
	}
	return diags
}

// OutOfTime is the last paragraph of each error that a timeout caused.
const OutOfTime = "The time ran out. Run the command again. To give an apply more time, use the timeouts block."

func convert(summary string, err error, planning bool) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, part := range refusal.Split(err) {
		refused, ok := errors.AsType[*refusal.Error](part)
		switch {
		case !ok && errors.Is(part, context.DeadlineExceeded):
			diags.AddError(summary, paragraphs(Sentence(part.Error()), OutOfTime))
		case !ok:
			diags.AddError(summary, Sentence(part.Error()))
		case planning && refused.Live:
			detail := paragraphs(refused.Detail, cmp.Or(refused.Unless, refusal.UnlessChanged), refused.Cure)
			diags.Append(at(refused.Argument, diag.NewWarningDiagnostic(refused.Summary, detail)))
		default:
			detail := paragraphs(Sentence(refused.Detail), cureOf(refused))
			diags.Append(at(refused.Argument, diag.NewErrorDiagnostic(refused.Summary, detail)))
		}
	}
	return diags
}

// cureOf lets a timeout say what to do next even where it was put on an argument.
func cureOf(refused *refusal.Error) string {
	if refused.Cure == "" && errors.Is(refused, context.DeadlineExceeded) {
		return OutOfTime
	}
	return refused.Cure
}

func at(argument refusal.Path, d diag.Diagnostic) diag.Diagnostic {
	if len(argument) == 0 {
		return d
	}
	where := path.Empty()
	for _, step := range argument {
		if step.Attribute != "" {
			where = where.AtName(step.Attribute)
		} else {
			where = where.AtMapKey(step.Key)
		}
	}
	return diag.WithPath(where, d)
}

func paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		if text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n\n")
}

// Sentence ends a Go error's text with a full stop, and capitalizes its first
// word unless that is a name.
func Sentence(text string) string {
	word, _, _ := strings.Cut(text, " ")
	if word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if !strings.HasSuffix(text, ".") && !strings.Contains(text, "\n") {
		text += "."
	}
	return text
}

// PlanResult returns the diagnostics of a plan check.
func PlanResult(summary string, warnings []refusal.Warning, err error) diag.Diagnostics {
	return append(Warnings(warnings...), PlanErrors(summary, err)...)
}
