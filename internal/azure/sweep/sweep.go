package sweep

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// addressDeletions is how many public IPs are deleted at a time. Each takes Azure some seconds.
const addressDeletions = 8

// Sweep removes orphans, each on a fresh proof: rules and probes, then frontends or their load balancer, then public IPs.
func (s *Scope) Sweep(ctx context.Context, witness workload.Witness, terms scope.Terms) (scope.Leftovers, error) {
	run := sweeping{Scope: s, witness: witness}
	start, err := run.read(ctx, terms)
	if err != nil {
		return scope.Leftovers{}, api.UnlessNotFound(err)
	}
	var failures []error
	for _, view := range start.Views {
		if orphans := judgeLoadBalancer(view, terms, nil).leftovers().Orphans; len(orphans) > 0 {
			failures = append(failures, run.sweepLoadBalancer(ctx, terms, view.LoadBalancer.ID, orphans))
		}
	}
	if err := errors.Join(append(failures, run.deleteAddresses(ctx, start))...); err != nil {
		return scope.Leftovers{}, err
	}
	return s.Leftovers(ctx, witness, terms)
}

// sweeping is one call of Sweep.
type sweeping struct {
	*Scope
	witness workload.Witness
}

// read renews the claims from outside first, so that the cluster is asked after all that is judged by its answer.
func (run sweeping) read(ctx context.Context, terms scope.Terms) (*Picture, error) {
	if _, err := run.client.OutsideClaims(ctx, run.Group, snapshot.Fresh); err != nil {
		return nil, err
	}
	return run.Picture(ctx, run.witness, terms)
}

// sweepLoadBalancer tries the frontends one by one if Azure refuses them together:
// it knows claims that cannot be listed, such as a pool in another subscription.
func (run sweeping) sweepLoadBalancer(ctx context.Context, terms scope.Terms, id armid.ID, orphans []scope.Made) error {
	err := run.removeParts(ctx, terms, id)
	if failure, answered := errors.AsType[*api.Error](err); answered && failure.Refused() {
		for _, orphan := range orphans {
			if orphan.Kind == ownership.Frontend {
				_ = run.removeParts(ctx, terms.Only(orphan.ID), id) // The last attempt reports what is still refused.
			}
		}
		err = run.removeParts(ctx, terms, id)
	}
	return explainSweep(err, id)
}

func (run sweeping) removeParts(ctx context.Context, terms scope.Terms, id armid.ID) error {
	var sent *model.Write
	return run.client.Converge(ctx, id, func(ctx context.Context) (*model.Write, error) {
		picture, err := run.read(ctx, terms)
		if err != nil {
			return nil, api.Retry(err)
		}
		view := picture.View(id)
		if view == nil {
			return nil, nil
		}
		lb, verdict := view.LoadBalancer, judgeLoadBalancer(view, terms, nil)
		// After a failed operation the document shows the change, but it is not in effect.
		inEffect := sent == nil || !lb.State.Failed() && !lb.State.Busy()
		if len(verdict.parts.Orphans) == 0 && inEffect {
			return nil, nil
		}
		if err := api.CheckWritable(lb.Document, id); err != nil {
			return nil, err
		}
		sent, err = verdict.next(view)
		return sent, err
	}, nil)
}

// deleteAddresses goes by the proofs of the first read, since an address outlives the load balancer that shows whose cluster this is.
func (run sweeping) deleteAddresses(ctx context.Context, start *Picture) error {
	var deletions errgroup.Group
	deletions.SetLimit(addressDeletions)
	addresses, proofOf := start.allocated(), start.addressProofs()
	failures := make([]error, len(addresses))
	for i, ip := range addresses {
		if proof := proofOf(ip); proof.Holds() && start.terms.Covers(ip.ID.String()) {
			deletions.Go(func() error {
				failures[i] = explainSweep(run.deleteAddress(ctx, ip.ID, proof, start.terms), ip.ID)
				return nil
			})
		}
	}
	_ = deletions.Wait() // Each keeps its own error.
	return errors.Join(failures...)
}

func (run sweeping) deleteAddress(ctx context.Context, id armid.ID, proof scope.Proof, terms scope.Terms) error {
	return run.client.Converge(ctx, id, func(ctx context.Context) (*model.Write, error) {
		ip, err := run.client.PublicIP(ctx, id, snapshot.Fresh)
		if err != nil {
			return nil, api.Retry(err)
		}
		if err := api.CheckWritable(ip.Document, id); err != nil || !ip.Managed() {
			return nil, err
		}
		census := run.witness.Census(ctx, snapshot.Fresh)
		verdict := scope.Judge(proof.Renew(census), terms, []scope.Thing{addressThing(ip, owners.AddressClaims(census)(ip), false)}, nil)
		if len(verdict.Remove) == 0 {
			return nil, nil
		}
		return model.Deletion(ip.ID, ip.ETag, verdict.Remove[0], verdict.Intent), nil
	}, nil)
}

func explainSweep(err error, id armid.ID) error {
	if _, answered := errors.AsType[*api.Error](err); !answered || api.NotFound(err) || api.Forbidden(err) {
		return api.Denied(api.UnlessNotFound(err), refusal.At("azure"), "change", id)
	}
	return &refusal.Error{
		Summary: "Azure refused to remove an orphan",
		Detail:  fmt.Sprintf("The sweep could not remove all orphans of %s. Azure answered: %v", id, err),
		Cure:    "If Azure's answer names something that uses the orphan, remove that and apply again. To keep the orphan, add an ignore rule for it.",
		Cause:   err,
	}
}
