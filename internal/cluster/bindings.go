package cluster

import (
	"context"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// BoundServices returns, by target group, the Services that TargetGroupBindings name and that are not seen to be gone.
func (c *Client) BoundServices(ctx context.Context) (map[string]workload.Name, error) {
	bindings, err := c.Bindings.List(ctx)
	if err != nil {
		return nil, err
	}
	census := c.Census(ctx, snapshot.Fresh)
	bound := map[string]workload.Name{}
	for _, binding := range bindings {
		if _, presence := census.Lookup(binding.Service()); presence != workload.Absent && !binding.MadeForRoutes() {
			bound[binding.TargetGroupARN] = binding.Service()
		}
	}
	return bound, nil
}

// BindingsMadeWith lists the TargetGroupBindings that were made together with a target group, for a sweep.
func (c *Client) BindingsMadeWith(ctx context.Context, targetGroupARN string) ([]targetgroupbinding.Binding, error) {
	return c.Bindings.MadeWith(ctx, targetGroupARN)
}

// StartBindingDeletion deletes exactly the TargetGroupBinding that a sweep has read.
func (c *Client) StartBindingDeletion(ctx context.Context, live targetgroupbinding.Binding) error {
	return c.Bindings.StartDeletion(ctx, live)
}
