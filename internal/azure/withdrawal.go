package azure

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// withdrawal is how far the controller is with taking Services off some frontends.
type withdrawal struct {
	terminating []service.Name // Services whose cleanup has yet to end
	unexplained bool           // there are rules of Services about which the cluster says nothing
	served      bool           // a Service may still use a frontend
}

func (v *View) withdrawal(frontends []*Part) withdrawal {
	var w withdrawal
	for _, frontend := range frontends {
		for _, svc := range v.Services(frontend) {
			w.served = true
			if svc.Terminating || svc.Type != service.LoadBalancer {
				w.terminating = append(w.terminating, svc.Name)
			}
		}
		for _, user := range v.Users(frontend) {
			if _, presence := v.Census.LookupCloudName(user.CloudName); user.CloudName != "" && presence != service.Present && !v.Abandoned(user) {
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
	return "Service " + strings.Join(service.Strings(w.terminating), ", ") + " is terminating"
}

// awaitWithdrawal gives the controller time to take Services off some frontends:
// a terminating Service most of the time that is left, and rules that the cluster
// cannot explain the grace period. It returns the last read, whatever that shows.
func (c *Client) awaitWithdrawal(ctx context.Context, view *View, frontends func(*LoadBalancer) []*Part) (*View, error) {
	if !view.withdrawal(frontends(view.LoadBalancer)).served {
		return view, nil
	}
	patience := wait.Longest
	if deadline, ok := ctx.Deadline(); ok {
		patience = time.Until(deadline) * 3 / 4
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	started, stale := time.Now(), false
	err := wait.Until(waiting, "the controller to withdraw from "+view.LoadBalancer.ID.Name, func(ctx context.Context) error {
		next, err := view, error(nil)
		if stale {
			next, err = c.View(ctx, view.LoadBalancer.ID, snapshot.Fresh)
		}
		if stale = true; err == nil && next.withdrawal(frontends(next.LoadBalancer)).unexplained && next.Census.Gap() == nil {
			next, err = c.Examine(ctx, next, snapshot.Fresh)
		}
		if err != nil {
			return retry(err)
		}
		view = next
		w := view.withdrawal(frontends(view.LoadBalancer))
		if len(w.terminating) > 0 || w.unexplained && time.Since(started) < c.config.ControllerGracePeriod {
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
