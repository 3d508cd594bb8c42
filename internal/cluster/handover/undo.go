package handover

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// undoEarlierRun handles a handover that is refused. If an earlier run took the addresses from the holder, the holder gets them back.
func (sc scene) undoEarlierRun(ctx context.Context, refused error) error {
	_, unread := errors.AsType[*UnreadError](refused)
	if sc.active == nil || unread {
		return refused
	}
	from := sc.holder()
	if from == nil || from.Dialect == nil || !from.isLeaving(sc.Addresses) {
		return refused
	}
	run := &move{plan: plan{scene: sc, from: from}, step: sc.step(), touchedHolder: true, touchedSuccessor: sc.active.claims(sc.Addresses)}
	return run.undo(ctx, refused)
}

// undo gives the addresses back to the holder, also after a timeout or an interrupt. It returns the error that says who is served.
func (r *move) undo(ctx context.Context, failure error) error {
	ctx = context.WithoutCancel(ctx)
	addresses, why := address.Phrase(r.Addresses), describe(failure)
	if r.from == nil {
		return &refusal.Error{
			Summary: "The active candidate is not served at the address",
			Detail:  fmt.Sprintf("The provider could not confirm that %s is served at %s. No other candidate was serving there.\n\n%s", r.active, addresses, why),
			Cure:    "Fix the cause, and apply again.", Argument: refusal.At("active"), Cause: failure,
		}
	}
	if !r.touchedHolder {
		r.tidy(ctx, nil)
		return &refusal.Error{
			Summary: "The handover did not start",
			Detail:  fmt.Sprintf("Nothing has moved, and %s still has %s.\n\n%s", r.from, addresses, why),
			Cure:    "Fix the cause, and apply again.", Argument: refusal.At("active"), Cause: failure,
		}
	}
	if err := r.giveBack(ctx); err != nil {
		return &refusal.Error{
			Summary: "The handover failed, and could not be undone",
			Detail: fmt.Sprintf("THE ADDRESS MAY BE DOWN. The provider could not give %s to %s, or give it back to %s.\n\nWhy the handover failed:\n\n%s\n\n"+
				"Why the way back failed:\n\n%s", addresses, r.active, r.from, why, describe(err)),
			Cure:     "Fix the cause, and apply again. That apply finishes the handover, or undoes it. To go straight back, change active first.",
			Argument: refusal.At("active"), Cause: failure,
		}
	}
	undone := &refusal.Error{
		Summary: "The handover failed, and was undone",
		Detail:  fmt.Sprintf("The provider could not give %s to %s. %s is served there again.\n\n%s", addresses, r.active, r.from, why),
		Cure:    "Fix the cause, and apply again. Or change active back, so that the next apply does not try again.", Argument: refusal.At("active"), Cause: failure,
	}
	if err := r.Probe.Await(ctx, r.Addresses); err != nil {
		undone.Detail += fmt.Sprintf("\n\nThe probe also fails now that the address is back: %v. "+
			"So the probe may be wrong, or the machine that runs Terraform may not reach the address.", err)
	}
	return undone
}

// giveBack is the handover in the other direction. It does not put the holder on the addresses while the successor may be there too.
func (r *move) giveBack(ctx context.Context) error {
	var departures []departure
	if r.touchedSuccessor {
		_, err := r.within(ctx, func(ctx context.Context) error {
			d, err := r.sendSuccessorBack(ctx)
			departures = append(departures, d)
			return err
		})
		if err != nil {
			return err
		}
	}
	_, err := r.within(ctx, func(ctx context.Context) error {
		request, err := r.returnRequest(ctx)
		if err != nil {
			return err
		}
		var leaver *side
		if r.touchedSuccessor {
			leaver = r.active
		}
		return r.arrive(ctx, r.from, r.scene.passage(ctx, leaver, r.from), request)
	})
	if err == nil {
		r.tidy(ctx, departures)
	}
	return err
}

// sendSuccessorBack sends the successor back to where it was, if it can.
func (r *move) sendSuccessorBack(ctx context.Context) (d departure, err error) {
	successor := r.active
	err = successor.assigner.Insist(ctx, successor.String()+" to answer", func(ctx context.Context) error {
		if err := errors.Join(successor.read(ctx), r.from.read(ctx)); err != nil {
			return err
		}
		return errors.Join(successor.observe(ctx), r.from.observe(ctx))
	})
	if err != nil || r.from.svc == nil || !successor.claims(r.Addresses) {
		return departure{side: successor}, err
	}
	choices := []choice{{addresses: successor.noted(FormerAnnotation)}, {addresses: successor.Standby}, {addresses: r.from.served}}
	if d, err = r.departure(ctx, successor, r.from, choices); err != nil {
		return d, err
	}
	return d, d.leave(ctx, r.Addresses, d.request)
}

// returnRequest makes no check. The holder had the addresses a moment ago, and any doubt would keep them down.
func (r *move) returnRequest(ctx context.Context) (cluster.Fields, error) {
	holder := r.from
	if err := holder.assigner.Insist(ctx, holder.String()+" to answer", holder.read); err != nil {
		return nil, err
	}
	if holder.svc == nil {
		return nil, fmt.Errorf("%s no longer exists", holder)
	}
	request, err := holder.Dialect.Translate(ctx, holder.sources(), holder.svc, holder.assignment(r.Request, r.Addresses).Request)
	if err != nil {
		return nil, err
	}
	marks, err := holder.marks(ctx, r.Addresses)
	maps.Copy(request, marks)
	return holder.svc.Writable(request), err
}

// describe returns a failure as whole sentences, to stand inside another message.
func describe(failure error) string {
	refused, ok := errors.AsType[*refusal.Error](failure)
	if !ok {
		return fmt.Sprintf("The cause is: %v.", failure)
	}
	return refused.Detail + "\n\n" + refused.Cure
}
