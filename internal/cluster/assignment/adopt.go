package assignment

import (
	"context"
	"errors"
	"fmt"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Adopt returns how an import finds a Service, or refuses one that no valid configuration describes.
// The inventory writes its import blocks from the same answer, so they plan no change.
func (a Assigner) Adopt(ctx context.Context, ref workload.Ref) (Result, error) {
	refuse := func(detail, cure string) (Result, error) {
		return Result{}, &refusal.Error{Summary: "Cannot import the Service's address", Detail: detail, Cure: cure}
	}
	result, err := a.Observe(ctx, Spec{Workload: ref})
	onNodes, refused := errors.AsType[*refusal.Error](err)
	switch {
	case refused && errors.Is(err, dialect.ErrOnNodes):
		return Result{}, onNodes
	case errors.Is(err, ErrNoController):
		return refuse(fmt.Sprintf("The provider found no load balancer controller for %s. Its type may not be LoadBalancer.", ref),
			"Do not import it. Declare the resource, and set controller. A Service that already has the address keeps it.")
	case errors.Is(err, ErrAbsent):
		return refuse(fmt.Sprintf("%s does not exist.", ref), "Check the name and the cluster. The ID of a Gateway is gateway/<namespace>/<name>.")
	case err != nil:
		return Result{}, err
	case len(result.Served) == 0:
		return refuse(fmt.Sprintf("%s has no address yet.", ref), "Do not import it. Declare the resource, and apply.")
	}
	if invalid, ok := errors.AsType[*refusal.Error](CheckAddresses(result.Dialect, result.Served)); ok {
		return refuse(fmt.Sprintf("%s has addresses that this resource does not accept. %s", ref, invalid.Detail),
			"Do not import it. Declare the resource, and apply. "+invalid.Cure)
	}
	return result, nil
}

// ServedByChance reports whether the Service is served at other addresses than it asks for. Only
// mode "verify" describes such a Service as it is.
func (o Result) ServedByChance() bool { return !address.Same(o.InForce(false), o.Served) }
