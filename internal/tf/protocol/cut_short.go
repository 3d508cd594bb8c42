package protocol

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// StopProvider is the CLI's call at Ctrl-C.
func (s server) StopProvider(ctx context.Context, req *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	s.interrupted.Store(true)
	return s.Server.StopProvider(ctx, req)
}

// explainTimeouts adds the reads that got no answer to each error that a timeout caused.
func explainTimeouts(diagnostics []*tfprotov6.Diagnostic, reads []string) {
	for _, d := range diagnostics {
		if before, timedOut := strings.CutSuffix(d.Detail, attrs.OutOfTime); timedOut && len(reads) > 0 {
			d.Detail = before + "These reads got no good answer:\n\n" + refusal.List(reads) + "\n\n" + attrs.OutOfTime
		}
	}
}

// explainInterrupt adds what was changed so far, and the next step, to the first error of an apply that was interrupted.
func explainInterrupt(diagnostics []*tfprotov6.Diagnostic, writes []string) {
	for _, d := range diagnostics {
		switch {
		case d.Severity != tfprotov6.DiagnosticSeverityError:
			continue
		case len(writes) == 0:
			d.Detail += "\n\nThe run was interrupted. The provider had not changed anything for this resource. Run the same command again."
		default:
			d.Detail += "\n\nThe run was interrupted. The provider had already sent these changes for this resource, and they may have taken effect:\n\n" +
				refusal.List(writes) + "\n\nRun the same command again. It reads what exists now, and does the rest or says what to import."
		}
		return
	}
}
