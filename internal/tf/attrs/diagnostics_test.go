package attrs_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func TestALiveRefusalWarnsAtPlanAndFailsAtApply(t *testing.T) {
	port := path.Root("rules").AtMapKey("ssh").AtName("frontend_port")
	err := errors.Join(
		&refusal.Error{Summary: "Taken", Detail: "A Service has it.", Cure: "Choose another.", Argument: refusal.At("rules").Key("ssh").Attribute("frontend_port"), Live: true,
			Unless: "Unless this run deletes the Service first, the apply fails."},
		&refusal.Error{Summary: "Reserved", Detail: "It is the controller's.", Argument: refusal.At("name")},
		errors.New("the connection was reset"),
	)
	rest := diag.Diagnostics{
		diag.NewAttributeErrorDiagnostic(path.Root("name"), "Reserved", "It is the controller's."),
		diag.NewErrorDiagnostic("Failed", "The connection was reset."),
	}

	want := append(diag.Diagnostics{diag.NewAttributeErrorDiagnostic(port, "Taken", "A Service has it.\n\nChoose another.")}, rest...)
	if got := attrs.Errors("Failed", err); !got.Equal(want) {
		t.Errorf("at apply: got %v, want %v", got, want)
	}
	want[0] = diag.NewAttributeWarningDiagnostic(port, "Taken", "A Service has it.\n\nUnless this run deletes the Service first, the apply fails.\n\nChoose another.")
	if got := attrs.PlanErrors("Failed", err); !got.Equal(want) {
		t.Errorf("at plan: got %v, want %v", got, want)
	}
}

func TestATimeoutSaysWhatToDoNext(t *testing.T) {
	if detail := attrs.Errors("Failed", context.DeadlineExceeded)[0].Detail(); !strings.Contains(detail, "timeouts block") {
		t.Errorf("the detail is %q", detail)
	}
}

func TestATimeoutOnAnArgumentSaysWhatToDoNextToo(t *testing.T) {
	placed := refusal.Under(refusal.At("load_balancer_arn"), "Cannot read the load balancer", context.DeadlineExceeded)
	check.Contains(t, attrs.Errors("Cannot update", placed)[0].Detail(), attrs.OutOfTime)
}

func TestSentenceLeavesNamesAndBlocksAlone(t *testing.T) {
	for given, want := range map[string]string{
		"the port is taken":   "The port is taken.",
		"client_id is needed": "client_id is needed.",
		"paste:\n  import {}": "paste:\n  import {}",
		"It is one already.":  "It is one already.",
	} {
		if got := attrs.Sentence(given); got != want {
			t.Errorf("Sentence(%q) = %q, want %q", given, got, want)
		}
	}
}
