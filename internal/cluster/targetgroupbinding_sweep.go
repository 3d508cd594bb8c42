package cluster

import (
	"context"
	"slices"
)

// BindingsMadeWith lists the TargetGroupBindings that were made together with a target group.
func (c *Client) BindingsMadeWith(ctx context.Context, targetGroupARN string) ([]Binding, error) {
	all, err := c.Bindings(ctx)
	return slices.DeleteFunc(all, func(live Binding) bool { return live.TargetGroupARN != targetGroupARN || !live.NamedAfterGroup() }), err
}

// StartBindingDeletion deletes exactly the TargetGroupBinding that was read. It does not wait for the controller to clean up.
func (c *Client) StartBindingDeletion(ctx context.Context, live Binding) error {
	return c.requestDeletion(ctx, live)
}
