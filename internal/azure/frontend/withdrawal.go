package frontend

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// awaitWithdrawal gives the controller time to take Services off some frontends:
// a terminating Service most of the time that is left, and rules that the cluster
// cannot explain the grace period. It returns the last read, whatever that shows.
func awaitWithdrawal(ctx context.Context, reader *read.Reader, view *owners.View, frontends func(*model.LoadBalancer) []*model.Part) (*owners.View, error) {
	if !view.Withdrawal(frontends(view.LoadBalancer)).Served {
		return view, nil
	}
	patience := wait.Longest
	if deadline, ok := ctx.Deadline(); ok {
		patience = time.Until(deadline) * 3 / 4
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	started, id, unused := time.Now(), view.LoadBalancer.ID, view
	err := wait.Until(waiting, "the controller to remove its rules from "+id.Name, func(ctx context.Context) error {
		next := unused
		unused = nil
		if next == nil {
			var err error
			if next, err = reader.View(ctx, id, snapshot.Fresh); err != nil {
				return api.Retry(err)
			}
		}
		view = next
		if view.Withdrawal(frontends(view.LoadBalancer)).Unexplained {
			view = view.WithProof(reader.Prove(ctx, view, snapshot.Fresh))
		}
		w := view.Withdrawal(frontends(view.LoadBalancer))
		if len(w.Terminating) > 0 || w.Unexplained && time.Since(started) < reader.Config.ControllerGracePeriod {
			return wait.Again(errors.New(w.String()))
		}
		return nil
	})
	if _, timedOut := errors.AsType[*wait.EndedError](err); api.NotFound(err) || timedOut && ctx.Err() == nil {
		return view, nil
	}
	return view, err
}

// awaitRelease holds a pin on while dropping it would do harm: a terminating
// Service would take the frontend, and perhaps the load balancer, with it, and a
// controller with a warm cache the address.
func (a *application) awaitRelease(ctx context.Context) error {
	lb := a.view.LoadBalancer
	var leaving, unpinned []model.Address
	for _, prior := range a.Prior {
		pinned := lb.Part(prior.Token.PinKey()) != nil
		now := slices.IndexFunc(a.Frontends, func(spec edit.FrontendSpec) bool { return spec.Address.Same(prior.Address) })
		if now < 0 && (pinned || !prior.AdoptOnly && !prior.BarredByAKS(lb)) {
			leaving = append(leaving, prior.Address)
		}
		if pinned && !prior.Address.IsPrivate() && (now < 0 || a.Frontends[now].RetainOrDefault(lb) == model.RetainAddress) {
			unpinned = append(unpinned, prior.Address)
		}
	}
	view, err := awaitWithdrawal(ctx, a.client.Reader, a.view, func(lb *model.LoadBalancer) []*model.Part { return frontendsAt(lb, leaving) })
	if err != nil || !view.Withdrawal(frontendsAt(view.LoadBalancer, unpinned)).Served {
		return err
	}
	return waitForCache(ctx, a.client.Reader, a.UntaggedAt)
}

func frontendsAt(lb *model.LoadBalancer, addresses []model.Address) []*model.Part {
	return slices.DeleteFunc(slices.Clone(lb.Parts(ownership.Frontend)), func(frontend *model.Part) bool {
		return !slices.ContainsFunc(addresses, frontend.Address.Same)
	})
}
