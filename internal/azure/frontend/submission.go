package frontend

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/batch"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// submission is a change, and what to make of its result.
type submission struct {
	edit.Change
	settle func(batch.Result) error
}

// write submits every change together, so that they share one write if Azure takes them all.
func (a *application) write(ctx context.Context) error {
	holds := slices.Concat(a.ownDeclaration(), a.holds(func(edit.FrontendSpec) bool { return true }))
	removals := slices.Concat(a.releases(ctx, false), a.removals())
	switch {
	case a.Own != nil && a.Own.Create:
		return a.submit(ctx, a.whole(holds))
	case a.Own == nil || a.OnlyAdds():
		return a.submit(ctx, slices.Concat(holds, removals)...)
	case a.refused():
		return a.writeAdditions(ctx)
	}
	// Half of a move would leave a port nowhere.
	err := a.submit(ctx, a.whole(slices.Concat(holds, removals)))
	if mayBeOneChangesFault(err) && len(a.Dropped())+len(a.Listed) > 0 {
		// Azure may keep a frontend for a reason of its own, and the guard may not let one write take a frontend
		// along with what held it. Neither stops the rest, so the removals go by themselves.
		if err = a.submit(ctx, a.whole(slices.Concat(holds, a.releases(ctx, true)))); err == nil {
			return a.submit(ctx, removals...)
		}
	}
	if _, refused := errors.AsType[*refusal.Error](err); !refused {
		return err
	}
	// If an addition is at fault, its own refusal says so better.
	if failure := a.writeAdditions(ctx); failure != nil || a.refused() {
		return failure
	}
	return err
}

func mayBeOneChangesFault(err error) bool {
	failure, answered := errors.AsType[*api.Error](err)
	_, trespass := errors.AsType[*ownership.TrespassError](err)
	return trespass || answered && failure.Refused()
}

// writeAdditions makes those changes of a refused update that take nothing away.
func (a *application) writeAdditions(ctx context.Context) error {
	isNew := func(spec edit.FrontendSpec) bool { return a.IsAddition(a.view.LoadBalancer, spec) }
	return a.submit(ctx, slices.Concat(a.ownDeclaration(), a.holds(isNew))...)
}

func (a *application) submit(ctx context.Context, submissions ...submission) error {
	changes, known := make([]edit.Change, len(submissions)), a.Known.Names()
	for i, s := range submissions {
		changes[i] = s.Change
		changes[i].Known = known
	}
	var failures []error
	results := a.client.queues.Submit(ctx, a.client.Reader, a.LoadBalancer, changes...)
	for i, s := range submissions {
		result := results[i]
		if missing := model.MissingLoadBalancer(a.LoadBalancer); api.NotFoundInGroup(result.Err) && a.WaitsFor(missing) {
			result = batch.Result{View: a.view.Of(missing)}
		}
		if result.Err == nil {
			a.View = result.View
		}
		failures = append(failures, api.Denied(s.settle(result), a.AtLoadBalancer(), "write", a.LoadBalancer))
	}
	if len(changes) > 1 {
		// Outcomes come from different reads once a refusal has split the write.
		if view, err := a.client.View(ctx, a.LoadBalancer, snapshot.Shared); err == nil {
			a.View = view
		}
	}
	return errors.Join(failures...)
}

func (a *application) holds(fits func(edit.FrontendSpec) bool) []submission {
	var submissions []submission
	mayVacate := len(a.Released) > 0 || len(a.Dropped()) > 0 || slices.ContainsFunc(a.view.LoadBalancer.Parts(ownership.Probe), model.Left.Is)
	for _, i := range a.admitted(fits) {
		spec := a.Frontends[i]
		hold := a.Hold(spec)
		hold.Removes = mayVacate
		submissions = append(submissions, submission{Change: hold, settle: func(o batch.Result) error {
			a.Held[i], a.refusals[i] = o.Err == nil, explainWrite(spec, o.Err, a.LoadBalancer)
			if a.Held[i] && !spec.Established {
				a.client.ledger.noteHeld(a.LoadBalancer, spec)
			}
			if a.Held[i] {
				a.Warnings = append(a.Warnings, a.KeptPin(o.View, spec)...)
			}
			return nil
		}})
	}
	return submissions
}

// whole joins submissions into one change.
func (a *application) whole(parts []submission) submission {
	changes := make([]edit.Change, len(parts))
	for i, part := range parts {
		changes[i] = part.Change
	}
	return submission{Change: edit.Join(changes...), settle: func(o batch.Result) error {
		if o.Err != nil {
			return explainWhole(a.Request, o.Err)
		}
		if a.Own.Create {
			a.client.ledger.noteCreated(a.LoadBalancer)
		}
		for _, part := range parts {
			_ = part.settle(o) // None finds fault with a change that was made.
		}
		return nil
	}}
}

func failureOnly(r batch.Result) error { return r.Err }

func (a *application) ownDeclaration() []submission {
	if a.Own == nil {
		return nil
	}
	return []submission{{Change: a.Own.Declaration(a.Request), settle: failureOnly}}
}

func (a *application) removals() []submission {
	var submissions []submission
	if len(a.Listed) > 0 {
		submissions = append(submissions, submission{Change: edit.Change{Steps: []edit.Step{a.RemoveListed}, Removes: true}, settle: func(o batch.Result) error {
			if o.Err == nil {
				a.Warnings = append(a.Warnings, a.KeptListed(o.View)...)
			}
			return o.Err
		}})
	}
	if a.Own != nil {
		submissions = append(submissions, submission{Change: edit.Change{Steps: []edit.Step{a.DropOwnParts}}, settle: func(o batch.Result) error {
			if o.Err == nil {
				a.Warnings = append(a.Warnings, a.KeptPools(o.View)...)
			}
			return o.Err
		}})
	}
	return submissions
}

// releases drops the claims on addresses that are no longer declared. With marksOnly, their frontends stay.
func (a *application) releases(ctx context.Context, marksOnly bool) []submission {
	var submissions []submission
	for _, spec := range a.Dropped() {
		// A Service's frontend is the controller's to remove, unless a pin has kept it from doing so.
		unpinned := spec.AdoptOnly && a.view.LoadBalancer.Part(spec.Token.PinKey()) == nil
		release := edit.Releasing{
			Request: a.Request, Spec: spec, SpareFrontend: unpinned || marksOnly,
			Successors: func() []edit.Successor { return a.client.ledger.successorsOn(a.LoadBalancer) },
		}
		submissions = append(submissions, submission{Change: release.Change(), settle: func(o batch.Result) error {
			return a.settleRelease(ctx, release, o)
		}})
	}
	return submissions
}

// settleRelease takes Azure's refusal to remove a frontend as a claim that the provider cannot see.
func (a *application) settleRelease(ctx context.Context, release edit.Releasing, o batch.Result) error {
	failure, answered := errors.AsType[*api.Error](o.Err)
	switch {
	case o.Err == nil:
		if !release.Spares(o.View) {
			a.client.ledger.noteReleased(a.LoadBalancer, release.Spec.Address)
		}
		a.Warnings = append(a.Warnings, release.LeftBehind(o.View)...)
		return nil
	case api.NotFound(o.Err):
		return nil
	case !answered || !failure.Refused() || release.SpareFrontend:
		return o.Err
	}
	release.SpareFrontend = true
	if err := a.client.queues.Submit(ctx, a.client.Reader, a.LoadBalancer, release.Change())[0].Err; err != nil {
		return err
	}
	a.Warnings = append(a.Warnings, refusal.Warning{
		Summary: "The frontend stays",
		Detail:  fmt.Sprintf("Terraform stops managing the frontend with %s, but could not remove it. %v", release.Spec.Address, failure),
		Cure:    "Remove what Azure names. Then delete the frontend in Azure, or import it and destroy it.",
	})
	return nil
}
