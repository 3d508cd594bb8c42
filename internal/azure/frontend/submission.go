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
	submissions := a.holds()
	if a.Own != nil && a.Own.Create {
		submissions = []submission{a.creation(submissions)}
	} else {
		submissions = slices.Concat(a.ownDeclaration(), submissions, a.releases(ctx), a.removals())
	}
	changes, known := make([]edit.Change, len(submissions)), a.Known.Names()
	for i, s := range submissions {
		changes[i] = s.Change
		changes[i].Known = known
	}

	var failures []error
	for i, result := range a.client.queues.Submit(ctx, a.client.Reader, a.LoadBalancer, changes...) {
		if result.Err == nil {
			a.View = result.View
		}
		failures = append(failures, api.Denied(submissions[i].settle(result), a.AtLoadBalancer(), "write", a.LoadBalancer))
	}
	if len(changes) > 1 {
		// Outcomes come from different reads once a refusal has split the write.
		if view, err := a.client.View(ctx, a.LoadBalancer, snapshot.Shared); err == nil {
			a.View = view
		}
	}
	return errors.Join(failures...)
}

func (a *application) holds() []submission {
	var submissions []submission
	mayVacate := len(a.Released) > 0 || len(a.Dropped()) > 0
	for _, i := range a.admitted(func(edit.FrontendSpec) bool { return true }) {
		spec := a.Frontends[i]
		hold := a.Hold(spec)
		hold.Removes = mayVacate
		submissions = append(submissions, submission{Change: hold, settle: func(o batch.Result) error {
			a.Held[i], a.refusals[i] = o.Err == nil, explainWrite(spec, o.Err, a.LoadBalancer)
			if a.Held[i] && !spec.Established {
				a.client.ledger.noteCreated(frontendObject(a.LoadBalancer, spec.Address), spec.Token)
			}
			if a.Held[i] {
				a.Warnings = append(a.Warnings, a.KeptPin(o.View, spec)...)
			}
			return nil
		}})
	}
	return submissions
}

// creation joins the load balancer and its frontends into one change. Terraform taints a
// resource whose creation fails half way, and would then destroy the half that worked.
func (a *application) creation(holds []submission) submission {
	whole := a.Own.Declaration(a.Request)
	for _, hold := range holds {
		whole.Steps = append(whole.Steps, hold.Steps...)
	}
	return submission{Change: whole, settle: func(o batch.Result) error {
		if o.Err == nil {
			a.client.ledger.noteCreated(a.LoadBalancer.Key(), model.NewToken())
			for _, hold := range holds {
				_ = hold.settle(o) // It reports only through the spec's own refusal.
			}
			return nil
		}
		return explainCreation(a.Request, o.Err)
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

func (a *application) releases(ctx context.Context) []submission {
	var submissions []submission
	for _, spec := range a.Dropped() {
		// A Service's frontend is the controller's to remove, unless a pin has kept it from doing so.
		unpinned := spec.AdoptOnly && a.view.LoadBalancer.Part(spec.Token.PinKey()) == nil
		superseded := a.client.ledger.superseded(frontendObject(a.LoadBalancer, spec.Address), spec.Token)
		successor := slices.IndexFunc(a.Frontends, func(next edit.FrontendSpec) bool { return next.Token == spec.Token })
		moveRefused := successor >= 0 && a.refusals[successor] != nil
		release := edit.Releasing{Request: a.Request, Spec: spec, SpareFrontend: unpinned || superseded || moveRefused}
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
		Detail:  fmt.Sprintf("Terraform has dropped its claim on the frontend with %s, but could not remove it. %v", release.Spec.Address, failure),
	})
	return nil
}
