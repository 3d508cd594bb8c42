package nlb

import (
	"context"
	"errors"
	"fmt"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// CheckReplacement is CheckCreate with the checks that a creation can leave to AWS, since it has nothing to lose.
func CheckReplacement(ctx context.Context, client *api.Client, request edit.Request, replaced model.ARN) ([]refusal.Warning, error) {
	warnings, err := CheckCreate(ctx, client, request, replaced)
	return warnings, errors.Join(err, checkGroupsExist(ctx, client, request.Desired))
}

// checkGroupsExist passes if it cannot read: AWS then decides.
func checkGroupsExist(ctx context.Context, client *api.Client, desired edit.Spec) error {
	if len(desired.SecurityGroups) == 0 || len(desired.Mappings) == 0 {
		return nil
	}
	placed, err := place(ctx, client, desired.Mappings, snapshot.Shared)
	if err != nil {
		return nil //nolint:nilerr // CheckCreate reports it.
	}
	vpcID := desired.Shape(placed).VPCID
	missing, _ := client.MissingSecurityGroups(ctx, vpcID, desired.SecurityGroups)
	if len(missing) == 0 {
		return nil
	}
	return model.NoSecurityGroup(vpcID, missing[0], refusal.At("security_groups"))
}

// CheckUnprotected refuses to replace a load balancer of Terraform's that has deletion protection.
// A failed read is an error too: the apply would destroy the bindings before it met the protection.
func CheckUnprotected(ctx context.Context, client *api.Client, isReplaced func(model.LoadBalancer) bool) error {
	all, err := client.NetworkLoadBalancers(ctx, snapshot.Shared)
	if err != nil {
		return err
	}
	for _, lb := range all {
		if !isReplaced(lb) || !lb.Origin().IsZero() {
			continue
		}
		protected, err := client.IsProtected(ctx, lb.ARN)
		switch {
		case err != nil && !api.IsGone(err):
			return fmt.Errorf("could not confirm that load balancer %q has no deletion protection: %w", lb.Name, err)
		case protected:
			return lb.ProtectedError()
		}
	}
	return nil
}

// BoundPorts warns of the bindings that a replacement needs gone. A plan cannot tell which of them are its own.
func BoundPorts(ctx context.Context, client *api.Client, arn model.ARN) []refusal.Warning {
	lb, err := client.LoadBalancer(ctx, model.Reference{ARN: arn}, snapshot.Shared)
	if err == nil {
		lb, err = client.WithBoundServices(ctx, lb, snapshot.Shared)
	}
	var ports []string
	for _, listener := range lb.Listeners {
		if listener.BindingGroup() != "" {
			ports = append(ports, fmt.Sprintf("port %d, of Service %s", listener.Port, listener.BoundService))
		}
	}
	if err != nil || len(ports) == 0 {
		return nil // The check of the destroy reports a failed read.
	}
	return []refusal.Warning{{
		Summary: "The bindings must be destroyed before the load balancer",
		Detail: fmt.Sprintf("Load balancer %q has these bindings:\n\n%s\n\nUnless this run destroys or replaces each of them, the apply fails. "+
			"If it fails, the ports of the destroyed bindings stay down.", lb.Name, refusal.List(ports)),
		Cure: "Check that the plan has each binding. If another configuration has one, destroy it there first.",
	}}
}
