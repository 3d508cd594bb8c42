package azure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// addressDeletions is how many public IPs are deleted at a time. Each takes Azure some seconds.
const addressDeletions = 8

// Sweep removes those of the things that the sweep covers which are still
// orphans, each on a fresh proof: rules and probes, then frontends or their load
// balancer, then public IPs. It returns what is left of them.
func (c *Client) Sweep(ctx context.Context, scope Scope, sweep ownership.Sweep) (ownership.Leftovers, error) {
	start, err := c.holdingsToSweep(ctx, scope, sweep)
	if err != nil {
		return ownership.Leftovers{}, unlessNotFound(err)
	}
	// An address outlives the load balancer that shows whose cluster this is, so that is settled first.
	proof := start.addressProof()
	addresses := slices.DeleteFunc(start.allocated(), func(ip *PublicIP) bool { return !sweep.Covers(ip.ID.String()) || proof(ip) != nil })

	var failures []error
	for _, view := range start.Views {
		if orphans := view.judgeSweep(sweep, nil).orphans; len(orphans) > 0 {
			failures = append(failures, c.sweepLoadBalancer(ctx, scope, sweep, view.LoadBalancer.ID, orphans))
		}
	}
	var deletions errgroup.Group
	deletions.SetLimit(addressDeletions)
	refused := make([]error, len(addresses))
	for i, ip := range addresses {
		deletions.Go(func() error {
			refused[i] = c.deleteAddress(ctx, ip.ID, sweep)
			return nil
		})
	}
	if err := errors.Join(slices.Concat(failures, []error{deletions.Wait()}, refused)...); err != nil {
		return ownership.Leftovers{}, err
	}
	end, err := c.Holdings(ctx, scope, sweep)
	if err != nil {
		return ownership.Leftovers{}, unlessNotFound(err)
	}
	return end.Leftovers(), nil
}

// holdingsToSweep renews the claims from outside first, so that the list of
// Services is the last thing read before a write.
func (c *Client) holdingsToSweep(ctx context.Context, scope Scope, sweep ownership.Sweep) (*Holdings, error) {
	if _, err := c.snapshots.outsideClaims.get(ctx, scope.Group, snapshot.Fresh); err != nil {
		return nil, err
	}
	return c.Holdings(ctx, scope, sweep)
}

// sweepLoadBalancer tries the frontends one by one if Azure refuses them together:
// it knows claims that cannot be listed, such as a pool in another subscription.
func (c *Client) sweepLoadBalancer(ctx context.Context, scope Scope, sweep ownership.Sweep, id ID, orphans []ownership.Made) error {
	err := c.convergeSweep(ctx, scope, sweep, id)
	if failure, answered := errors.AsType[*APIError](err); answered && failure.Status == http.StatusBadRequest {
		for _, orphan := range orphans {
			if orphan.Kind == ownership.Frontend {
				_ = c.convergeSweep(ctx, scope, sweep.Only(orphan.ID), id) // The last attempt reports what is still refused.
			}
		}
		err = c.convergeSweep(ctx, scope, sweep, id)
	}
	return explainSweep(err, id)
}

func (c *Client) convergeSweep(ctx context.Context, scope Scope, sweep ownership.Sweep, id ID) error {
	var sent *write
	return c.converge(ctx, id, func(ctx context.Context) (*write, error) {
		h, err := c.holdingsToSweep(ctx, scope, sweep)
		if err != nil {
			return nil, retry(err)
		}
		view := h.View(id)
		if view == nil {
			return nil, nil
		}
		lb, judged := view.LoadBalancer, view.judgeSweep(sweep, nil)
		// After a failed operation the document shows the change, but it is not in effect.
		if len(judged.orphans) == 0 && (sent == nil || !lb.state.failed() && !lb.state.busy()) {
			return nil, nil
		}
		if err := lb.writable(id); err != nil {
			return nil, err
		}
		sent, err = judged.next(view)
		return sent, err
	}, nil)
}

// next returns the first write that the verdict calls for.
func (judged sweepVerdict) next(v *View) (*write, error) {
	lb, going := v.LoadBalancer, judged.going
	if rules := slices.DeleteFunc(slices.Clone(going), func(e ownership.Entry) bool { return e.Key.Kind == ownership.Frontend }); len(rules) > 0 {
		going = rules
	} else if judged.whole {
		return judged.deletion(v), nil
	}
	return v.put(lb.without(going), judged.intent)
}

// deletion puts every frontend and rule before the guard. The pools, the shared
// probe and the tags, which keeper found to be the controller's, go as parts of the whole.
func (judged sweepVerdict) deletion(v *View) *write {
	lb := v.LoadBalancer
	whole := wholeEntry(lb.made())
	whole.Abandoned = true
	intent := judged.intent
	intent.Orphans = maps.Clone(intent.Orphans)
	intent.Orphans[whole.Key] = true
	before := []ownership.Entry{whole}
	for _, part := range lb.Parts(ownership.Frontend, ownership.Rule, ownership.NATRule, ownership.NATPool, ownership.OutboundRule) {
		before = append(before, v.Entry(part))
	}
	return &write{id: lb.ID, etag: lb.etag, before: before, intent: intent}
}

// deleteAddress needs the cluster to have been shown to be the address's.
func (c *Client) deleteAddress(ctx context.Context, id ID, sweep ownership.Sweep) error {
	err := c.converge(ctx, id, func(ctx context.Context) (*write, error) {
		ip, err := c.PublicIP(ctx, id, snapshot.Fresh)
		if err != nil {
			return nil, retry(err)
		}
		if err := ip.writable(id); err != nil {
			return nil, err
		}
		census := sweep.Census(c.cluster.FreshCensus(ctx))
		_, cloudName, _ := ip.MadeByController()
		if _, presence := census.LookupCloudName(cloudName); presence != service.Absent || !ip.Managed() {
			return nil, nil
		}
		deletion, _ := judgeAddress(ip, sweep, indexAskers(census), false)
		return deletion, nil
	}, nil)
	return explainSweep(err, id)
}

func explainSweep(err error, id ID) error {
	if _, answered := errors.AsType[*APIError](err); !answered || NotFound(err) || Forbidden(err) {
		return denied(unlessNotFound(err), refusal.At("azure"), "change", id)
	}
	return &refusal.Error{
		Summary: "Azure refused to remove an orphan",
		Detail:  fmt.Sprintf("Not every orphan of %s could be removed. %v", id, err),
		Cure:    "Remove what Azure names, or add an ignore rule for the orphan.",
		Cause:   err,
	}
}
