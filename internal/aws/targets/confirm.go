package targets

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// controllerTime is how long a create or an update waits for a sign that the controller runs.
const controllerTime = 10 * time.Second

// Confirm looks whether a binding that is in place will get targets. It fails only if it was asked to wait for them.
// The caller's warnings say why there may be none.
func (k Keeper) Confirm(ctx context.Context, conn Connection, made Spec, known ...refusal.Warning) ([]refusal.Warning, error) {
	client := conn.client
	if made.WaitForTargets {
		return nil, k.awaitTargets(ctx, client, made, known)
	}
	if warnings := append(k.advice(ctx, made), known...); len(warnings) > 0 {
		return warnings, nil
	}
	// A served API does not show that a controller runs: Helm leaves its CRDs behind.
	var live targetgroupbinding.Binding
	err := wait.Briefly(ctx, "the controller to take "+made.String(), controllerTime, func(ctx context.Context) (err error) {
		live, err = checkTaken(ctx, client, made.Binding)
		return err
	})
	if err == nil {
		return nil, nil
	}
	return []refusal.Warning{{
		Summary: "The controller has not confirmed the binding",
		Detail:  strings.TrimSpace(fmt.Sprintf("There may be no targets behind %s, because %v. %s", made.Entrance, err, eventOf(ctx, client, live))),
		Cure:    fmt.Sprintf("Check that %s runs. To make the apply wait for a healthy target, set wait_for_targets = true.", ControllerOfAPI(made.API)),
	}}, nil
}

// checkTaken returns wait.Again until the controller has finished with the TargetGroupBinding.
func checkTaken(ctx context.Context, client *cluster.Client, made targetgroupbinding.Binding) (targetgroupbinding.Binding, error) {
	live, _, err := client.Bindings.Get(ctx, made.BindingName)
	switch {
	case apiserver.Transient(err):
		return live, wait.Again(err)
	case err != nil || live.Progress == targetgroupbinding.Finished:
		return live, err
	case live.Progress == targetgroupbinding.Started:
		return live, wait.Again(fmt.Errorf("the controller has not finished with %s", made))
	default:
		return live, wait.Again(fmt.Errorf("no controller has looked at %s", made))
	}
}

func eventOf(ctx context.Context, client *cluster.Client, live targetgroupbinding.Binding) string {
	if event := client.Bindings.LatestWarning(ctx, live); event != "" {
		return "The latest warning event of the TargetGroupBinding is: " + event
	}
	return ""
}

// awaitTargets waits for the controller first. Until that has finished, a healthy target may be one of the former Service.
func (k Keeper) awaitTargets(ctx context.Context, client *cluster.Client, made Spec, known []refusal.Warning) error {
	var live targetgroupbinding.Binding
	err := wait.Until(ctx, "a healthy target behind "+made.Entrance, func(ctx context.Context) error {
		seen, err := checkTaken(ctx, client, made.Binding)
		if seen.Name != "" {
			live = seen
		}
		if err != nil {
			return err
		}
		return checkHealthy(ctx, k.AWS, made.group())
	})
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	ctx, cancel := UndoContext(ctx)
	defer cancel()
	var hints []string
	for _, warning := range append(k.advice(ctx, made), known...) {
		hints = append(hints, warning.Detail)
	}
	hints = append(hints, eventOf(ctx, client, live))
	return &refusal.Error{
		Summary:  "No healthy target",
		Detail:   strings.TrimSpace(fmt.Sprintf("The binding got no healthy target in time: %v. %s", err, strings.Join(hints, " "))),
		Cure:     unhealthyCure + " To wait longer, use the timeouts block.",
		Argument: refusal.At("wait_for_targets"),
	}
}

func checkHealthy(ctx context.Context, client *api.Client, group model.ARN) error {
	switch targets, err := client.Targets(ctx, group); {
	case api.Transient(err):
		return wait.Again(err)
	case err != nil || len(targets.Healthy) > 0:
		return err
	case targets.Registered == 0:
		return wait.Again(errors.New("the target group has no targets"))
	default:
		return wait.Again(fmt.Errorf("none of its %d targets is healthy (%s)", targets.Registered, targets.Trouble))
	}
}
