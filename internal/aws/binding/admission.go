package binding

import (
	"context"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/targets"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// newlyAdmitted returns the groups that want admits and prior did not, less the load balancer's own.
func newlyAdmitted(lb model.LoadBalancer, want, prior Declaration) []string {
	return slices.DeleteFunc(slices.Clone(want.InCluster.Admission.From), func(id string) bool {
		return slices.Contains(prior.InCluster.Admission.From, id) || slices.Contains(lb.SecurityGroups, id)
	})
}

// CheckAdmitted refuses a security group that the load balancer's VPC does not have. The controller keeps the rules of
// all bindings in one set, so it would fail on the others too. The check passes if it cannot read.
func CheckAdmitted(ctx context.Context, client *api.Client, lb model.LoadBalancer, want, prior Declaration) error {
	missing, _ := client.MissingSecurityGroups(ctx, lb.VPCID, newlyAdmitted(lb, want, prior))
	if len(missing) == 0 {
		return nil
	}
	refused := model.NoSecurityGroup(lb.VPCID, missing[0], refusal.At(targets.ArgAllowFrom))
	refused.Cure += " Give the security groups of the load balancer."
	return refused
}

// awaitAdmitted is CheckAdmitted with a short wait.
func (b Binder) awaitAdmitted(ctx context.Context, lb model.LoadBalancer, want, prior Declaration) error {
	return wait.Briefly(ctx, "EC2 to list the security groups", b.AWS.ListingTime, func(ctx context.Context) error {
		if err := CheckAdmitted(ctx, b.AWS, lb, want, prior); err != nil {
			return wait.Again(err)
		}
		return nil
	})
}

// notAdmittedWarnings warns if none of the newly admitted groups is the load balancer's.
func notAdmittedWarnings(lb model.LoadBalancer, want, prior Declaration) []refusal.Warning {
	attached := func(id string) bool { return slices.Contains(lb.SecurityGroups, id) }
	if len(newlyAdmitted(lb, want, prior)) == 0 || slices.ContainsFunc(want.InCluster.Admission.From, attached) {
		return nil
	}
	return []refusal.Warning{{
		Summary:  "The targets do not admit the load balancer",
		Detail:   fmt.Sprintf("Load balancer %q has none of the security groups in allow_from_security_groups. So the rule does not let its traffic in.", lb.Name),
		Cure:     "Give the security groups of the load balancer. If it has none, admit its clients in the nodes' security group yourself.",
		Argument: refusal.At(targets.ArgAllowFrom),
	}}
}
