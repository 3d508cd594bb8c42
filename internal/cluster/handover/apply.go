package handover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// Apply gives the addresses to the active candidate. If that fails, the holder gets them back, and the error says who is served.
func (m Mover) Apply(ctx context.Context, spec Spec) (Status, error) {
	end, err := m.Turns.take(ctx, spec.Candidates)
	if err != nil {
		return Status{}, err
	}
	defer end()

	seen, p, err := m.awaitPlan(ctx, spec)
	if err != nil {
		return Status{}, seen.undoEarlierRun(ctx, err)
	}
	run := &move{plan: p, step: seen.step()}
	if err := run.begin(ctx); err != nil {
		return Status{}, run.undo(ctx, err)
	}
	if err := run.pass(ctx); err != nil {
		return Status{}, run.undo(ctx, err)
	}
	// The addresses have moved. What is left must be done after a timeout or an interrupt too.
	ctx = context.WithoutCancel(ctx)
	run.tidy(ctx, run.departures)
	return run.status(), nil
}

// awaitPlan gives a successor that the same apply has just created a moment. If nobody has the addresses, it waits until the context ends.
func (m Mover) awaitPlan(ctx context.Context, spec Spec) (seen scene, p plan, err error) {
	began := time.Now()
	waited := wait.Until(ctx, "the active candidate", func(ctx context.Context) error {
		next, failure := m.look(ctx, spec, snapshot.Fresh)
		if failure == nil {
			seen = next
			p, failure = m.plan(ctx, seen)
		}
		if ctx.Err() == nil || err == nil {
			err = failure
		}
		notReady, inGrace := errors.Is(failure, errNotReady), time.Since(began) < m.Pace.Grace
		if inGrace && (notReady || apiserver.Transient(failure)) || notReady && seen.holder() == nil {
			return wait.Again(failure)
		}
		return failure
	})
	return seen, p, cmp.Or(err, waited)
}

// step returns how long a controller gets for one step.
func (sc scene) step() time.Duration {
	if slices.ContainsFunc(sc.all(), func(s *side) bool { return s.Dialect != nil && s.Dialect.Traits().Slow }) {
		return cmp.Or(sc.Step, SlowStep)
	}
	return cmp.Or(sc.Step, QuickStep)
}

// move is one run of a plan.
type move struct {
	plan
	step time.Duration
	// touchedHolder and touchedSuccessor say that a request may have reached them, in this run or an earlier one.
	touchedHolder, touchedSuccessor bool
}

// within runs one step, and reports whether it may have written.
func (r *move) within(ctx context.Context, do func(context.Context) error) (wrote bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, r.step)
	defer cancel()
	ctx, writes := wait.WatchWrites(ctx)
	err = do(ctx)
	return len(writes()) > 0, err
}

// begin writes down the way back, and secures each address that changes hands. Nothing moves yet.
func (r *move) begin(ctx context.Context) error {
	successor := r.active
	resumed := r.from != nil && r.from.isLeaving(r.Addresses)
	r.touchedHolder, r.touchedSuccessor = resumed, successor.claims(r.Addresses)
	if r.from != nil {
		if err := r.from.note(ctx, LeavingAnnotation, r.Addresses); err != nil {
			return err
		}
	}
	former := address.Without(successor.servedLike(r.Addresses), r.Addresses)
	custodian, inCloud := successor.Dialect.(dialect.Custodian)
	if len(former) > 0 && (!inCloud || custodian.MayRest(r.Addresses, former)) {
		if err := successor.note(ctx, FormerAnnotation, former); err != nil {
			return err
		}
	}
	if !inCloud {
		return nil
	}
	others, known := former, r.Secured
	for _, d := range r.departures {
		others = slices.Concat(others, d.rest, address.Without(d.served, r.Addresses))
	}
	if resumed {
		known = nil // The earlier run may have ended in the middle of this.
	}
	if err := custodian.Secure(ctx, r.passage, others, known); err != nil {
		return err
	}
	r.Secured = slices.Compact(address.Sorted(slices.Concat(r.Addresses, others)))
	return nil
}

// pass is the move itself. From the moment that the holder leaves until the successor is served, nobody is. So all checks come before.
func (r *move) pass(ctx context.Context) error {
	for _, d := range r.departures {
		wrote, err := r.within(ctx, func(ctx context.Context) error { return d.leave(ctx, r.Addresses, d.request) })
		r.touchedHolder = r.touchedHolder || wrote && d.side == r.from
		if err != nil {
			return err
		}
	}
	wrote, err := r.within(ctx, func(ctx context.Context) error { return r.arrive(ctx, r.active, r.passage, r.request) })
	r.touchedSuccessor = r.touchedSuccessor || wrote
	if err != nil {
		return err
	}
	return r.Probe.Await(ctx, r.Addresses)
}

// arrive gives the addresses to a Service, once their holder has left.
func (r *move) arrive(ctx context.Context, taker *side, passage dialect.Passage, request cluster.Fields) error {
	custodian, inCloud := taker.Dialect.(dialect.Custodian)
	if inCloud {
		if err := custodian.Clear(ctx, passage); err != nil {
			return err
		}
	}
	spec := taker.assignment(r.Request, r.Addresses)
	spec.Prepared, spec.NoWayBack, spec.Force = request, r.from != nil, r.Force
	if err := taker.assign(ctx, spec, r.step); err != nil || !inCloud {
		return err
	}
	return custodian.Finish(ctx, passage)
}

// tidy brings each leaver to its place of rest, and then ends the handover. The addresses are served by now, so a failure only warns.
func (r *move) tidy(ctx context.Context, departures []departure) {
	notes := r.active.assigner.Notes
	for _, d := range departures {
		_, err := r.within(ctx, func(ctx context.Context) error { return r.settle(ctx, &d) })
		switch {
		case err != nil:
			notes.Warn(refusal.Warning{
				Summary: "An idle candidate did not get its standby address",
				Detail:  fmt.Sprintf("%s has left %s. It did not get %s.\n\n%v", d.side, address.Phrase(r.Addresses), address.Phrase(d.rest), err),
				Cure:    "You can still give the address back to it. To give it a standby address now, change its request by hand.", Argument: d.argument(),
			})
		case d.homeless:
			notes.Warn(refusal.Warning{
				Summary: "An idle candidate has no address",
				Detail:  fmt.Sprintf("The provider found no free address for %s. So it asks for one outside the pools, and gets none.", d.side),
				Cure:    "You can still give the address back to it. If it needs an address while it is idle, give it standby_addresses.", Argument: d.argument(),
			})
		}
	}
	for _, s := range r.all() {
		if !s.isLeaving(r.Addresses) {
			continue
		}
		if _, err := r.within(ctx, func(ctx context.Context) error { return s.note(ctx, LeavingAnnotation, nil) }); err != nil {
			notes.Warn(refusal.Warning{
				Summary: "The end of the handover was not recorded",
				Detail:  fmt.Sprintf("The provider could not remove the annotation %s from %s: %v.", LeavingAnnotation, s, err),
				Cure:    "Apply again.", Argument: s.argument(),
			})
		}
	}
}

func (r *move) settle(ctx context.Context, d *departure) error {
	if err := d.read(ctx); err != nil || d.svc == nil {
		return err
	}
	if _, leavesByAsking := d.Dialect.(dialect.Keeper); leavesByAsking && len(d.rest) == 0 {
		d.rest = d.asked(r.Addresses) // It could not have them until the taker had left.
	}
	if len(d.rest) == 0 {
		return d.observe(ctx)
	}
	spec, err := r.resting(ctx, d.side, d.rest)
	if err != nil {
		return err
	}
	return d.assign(ctx, spec, r.step)
}

// Release gives up the provider's fields and notes on a candidate. Its addresses stay.
func (m Mover) Release(ctx context.Context, c Candidate, addresses []netip.Addr) error {
	s := m.sideOf(c, snapshot.Fresh)
	if err := s.note(ctx, FormerAnnotation, nil); err != nil {
		return err
	}
	if s.isLeaving(addresses) {
		if err := s.note(ctx, LeavingAnnotation, nil); err != nil {
			return err
		}
		m.Notes.Warn(refusal.Warning{
			Summary: "The last handover did not finish",
			Detail:  fmt.Sprintf("An earlier apply began to take %s from %s, and did not finish. NO SERVICE MAY HAVE THE ADDRESS NOW.", address.Phrase(addresses), s),
			Cure:    "Check who has the address. To give it to a Service, declare the handover again and apply.",
		})
	}
	return s.assigner.Release(ctx, c.Workload)
}
