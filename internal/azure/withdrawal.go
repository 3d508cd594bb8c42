package azure

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// withdrawal is how far the controller is with taking Services off some frontends.
type withdrawal struct {
	terminating []workload.Name // Services whose cleanup has yet to end
	unexplained bool            // there are rules of Services about which the cluster says nothing
	served      bool            // a Service may still use a frontend
}

func (v *View) withdrawal(frontends []*Part) withdrawal {
	var w withdrawal
	for _, frontend := range frontends {
		for _, svc := range v.Services(frontend) {
			w.served = true
			if svc.Terminating || svc.Type != workload.LoadBalancer {
				w.terminating = append(w.terminating, svc.Name)
			}
		}
		for _, user := range v.Users(frontend) {
			if _, presence := v.Census.LookupCloudName(user.CloudName); user.CloudName != "" && presence != workload.Present && !v.Abandoned(user) {
				w.unexplained, w.served = true, true
			}
		}
	}
	return w
}

func (w withdrawal) String() string {
	if len(w.terminating) == 0 {
		return "the controller's rules are still there, and the cluster cannot say whose they are"
	}
	return "Service " + strings.Join(workload.Strings(w.terminating), ", ") + " is terminating"
}

// awaitWithdrawal gives the controller time to take Services off some frontends:
// a terminating Service most of the time that is left, and rules that the cluster
// cannot explain the grace period. It returns the last read, whatever that shows.
func (c *Reader) awaitWithdrawal(ctx context.Context, view *View, frontends func(*LoadBalancer) []*Part) (*View, error) {
	if !view.withdrawal(frontends(view.LoadBalancer)).served {
		return view, nil
	}
	patience := wait.Longest
	if deadline, ok := ctx.Deadline(); ok {
		patience = time.Until(deadline) * 3 / 4
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	started, id, unused := time.Now(), view.LoadBalancer.ID, view
	err := wait.Until(waiting, "the controller to withdraw from "+id.Name, func(ctx context.Context) error {
		next := unused
		unused = nil
		if next == nil {
			var err error
			if next, err = c.View(ctx, id, snapshot.Fresh); err != nil {
				return retry(err)
			}
		}
		view = next
		if view.withdrawal(frontends(view.LoadBalancer)).unexplained {
			view = view.WithProof(c.Prove(ctx, view, snapshot.Fresh))
		}
		w := view.withdrawal(frontends(view.LoadBalancer))
		if len(w.terminating) > 0 || w.unexplained && time.Since(started) < c.Config.ControllerGracePeriod {
			return wait.Again(errors.New(w.String()))
		}
		return nil
	})
	if _, outwaited := errors.AsType[*wait.EndedError](err); NotFound(err) || outwaited && ctx.Err() == nil {
		return view, nil
	}
	return view, err
}

// awaitRelease holds a pin on while dropping it would do harm: a terminating
// Service would take the frontend, and perhaps the load balancer, with it, and a
// controller with a warm cache the address.
func (a *application) awaitRelease(ctx context.Context) error {
	lb := a.view.LoadBalancer
	var leaving, unpinned []Address
	for _, prior := range a.Prior {
		pinned := lb.Part(prior.Token.pinKey()) != nil
		now := slices.IndexFunc(a.Claims, func(c Claim) bool { return c.Address.Same(prior.Address) })
		if now < 0 && (pinned || !prior.AdoptOnly && !prior.barredByAKS(lb)) {
			leaving = append(leaving, prior.Address)
		}
		if pinned && !prior.Address.IsPrivate() && (now < 0 || a.Claims[now].retain(lb) == RetainAddress) {
			unpinned = append(unpinned, prior.Address)
		}
	}
	view, err := a.client.awaitWithdrawal(ctx, a.view, func(lb *LoadBalancer) []*Part { return lb.frontendsAt(leaving) })
	if err != nil || !view.withdrawal(view.LoadBalancer.frontendsAt(unpinned)).served {
		return err
	}
	return a.client.outwaitCache(ctx, a.UntaggedAt)
}

func (lb *LoadBalancer) frontendsAt(addresses []Address) []*Part {
	return slices.DeleteFunc(slices.Clone(lb.Parts(ownership.Frontend)), func(frontend *Part) bool {
		return !slices.ContainsFunc(addresses, frontend.Address.Same)
	})
}
