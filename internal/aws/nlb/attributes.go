package nlb

import (
	"context"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// checkNewAttributes refuses what AWS would refuse only once the load balancer exists. A key that the provider
// does not know is looked for on any other load balancer. If there is none to read, AWS decides.
func checkNewAttributes(ctx context.Context, client *api.Client, declared model.Attributes, others []model.LoadBalancer) error {
	allKnown := !slices.ContainsFunc(declared.Keys(), func(key string) bool { return !model.IsKnownAttribute(key) })
	if err := declared.CheckComplete(); err != nil || allKnown || len(others) == 0 {
		return err
	}
	existing, err := client.Attributes(ctx, others[0].ARN)
	if err != nil {
		return nil //nolint:nilerr // See above.
	}
	return edit.CheckAttributeKeys(declared, existing)
}

// setFirstAttributes gives a new load balancer its attributes, which the request that creates it cannot carry.
func (w *Writer) setFirstAttributes(ctx context.Context, lb model.LoadBalancer, declared edit.Spec) error {
	return w.Converge(ctx, fmt.Sprintf("load balancer %q to get its attributes", lb.Name), func(ctx context.Context) (*model.Write, error) {
		lb, err := WithAttributes(ctx, w.Client, lb, declared)
		if api.IsGone(err) {
			return nil, wait.Again(err)
		}
		missing := declared.Attributes.MissingFrom(lb.Attributes)
		if err != nil || len(missing) == 0 {
			return nil, err
		}
		editor := edit.Editor{LoadBalancer: lb, Hold: owners.Hold{}, Intent: ownership.Intent{Declared: declared.Keys()}}
		return &editor.SetAttributes(missing).Write, edit.CheckAttributeKeys(missing, lb.Attributes)
	})
}
