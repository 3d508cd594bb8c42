package scope

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	// gatePause spares the request quota, which the gate shares with the controller that it waits for.
	gatePause = time.Second
	// lastLookTimeout bounds the reads that say what is left once the gate has timed out.
	lastLookTimeout = 30 * time.Second
)

// AwaitClear is the teardown gate. It waits until the controllers have removed all that they made in the scope.
// It goes by the cloud alone: the cluster may be half gone, and is asked just for names.
func AwaitClear(ctx context.Context, in Scope, witness workload.Witness, ignore ownership.IgnoreRules) error {
	err := wait.Until(ctx, "the controllers to remove their load balancers from "+in.String(), func(ctx context.Context) error {
		found, err := in.Blockers(ctx, witness, ignore)
		if err != nil || len(found) == 0 {
			return err
		}
		return wait.AgainAfter(gatePause, fmt.Errorf("%d items are left, such as %s of %s", len(found), found[0], found[0].For))
	})
	if err == nil || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return err
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastLookTimeout)
	defer cancel()
	blockers, errLast := in.Blockers(last, witness, ignore)
	if errLast != nil {
		return err
	}
	if len(blockers) == 0 {
		return nil
	}
	var kinds []workload.Kind
	for _, blocker := range blockers {
		if !slices.Contains(kinds, blocker.Workload.Kind) {
			kinds = append(kinds, blocker.Workload.Kind)
		}
	}
	return blocked(in, blockers, witness.Census(last, snapshot.Fresh, kinds...))
}

// CheckScope warns of a scope that may be mistyped. The gate finds nothing there, and would open at once.
func CheckScope(ctx context.Context, in Scope, witness workload.Witness) []refusal.Warning {
	sign, err := in.SignOfWrongScope(ctx, witness)
	if err != nil {
		sign = fmt.Sprintf("The provider could not read %s: %v.", in, err)
	}
	if sign == "" {
		return nil
	}
	return []refusal.Warning{{
		Summary: "The teardown gate may have the wrong scope",
		Detail:  sign + " With a wrong scope, the gate does not wait, and the destroy goes on at once.",
		Cure:    "Check the names in the scope. If one is wrong, apply the right name before you destroy. If the cluster is already deleted, there is nothing to do.",
	}}
}

func blocked(in Scope, blockers []Made, census workload.Census) error {
	lines := make([]string, len(blockers))
	for i, blocker := range blockers {
		lines[i] = fmt.Sprintf("%s of %s", blocker, whose(blocker, census))
	}
	return &refusal.Error{
		Summary: "Timed out at the teardown gate",
		Detail:  fmt.Sprintf("The controllers have not removed these from %s:\n\n%s", in, refusal.List(lines)),
		Cure: "Terraform has not destroyed anything that the gate depends on. Delete the Services, Ingresses and Gateways that still exist, and check that their controller runs. " +
			"Then destroy again.\n\nIf one is already gone, lbfrontend_orphan_sweep removes what it left, or says why it cannot. To skip an item, first apply an ignore rule for it.",
	}
}

func whose(blocker Made, census workload.Census) string {
	switch object, presence := census.Find(blocker.Workload); {
	case presence == workload.Present && object.Terminating:
		return fmt.Sprintf("%s, which is being deleted and waits for the finalizers %q", object.Ref, object.Finalizers)
	case presence == workload.Present:
		return fmt.Sprintf("%s, which still exists", object.Ref)
	case presence == workload.Absent:
		return blocker.For + ", which the configured cluster does not have"
	default:
		return blocker.For
	}
}
