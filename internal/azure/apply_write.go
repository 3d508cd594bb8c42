package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// submission is a change, and what to make of its outcome.
type submission struct {
	change
	settle func(outcome) error
}

// write submits every change together, so that they share one write if Azure takes them all.
func (a *application) write(ctx context.Context) error {
	submissions := a.holds()
	if a.Shell != nil && a.Shell.Create {
		submissions = []submission{a.creation(submissions)}
	} else {
		submissions = slices.Concat(a.shellDeclaration(), submissions, a.releases(ctx), a.removals())
	}
	changes, known := make([]change, len(submissions)), a.Known.Names()
	for i, s := range submissions {
		changes[i] = s.change
		changes[i].known = known
	}

	var failures []error
	for i, result := range a.client.queues.submit(ctx, a.client.Reader, a.LoadBalancer, changes...) {
		if result.err == nil {
			a.View = result.view
		}
		failures = append(failures, denied(submissions[i].settle(result), a.atLoadBalancer(), "write", a.LoadBalancer))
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
	mayVacate := len(a.released) > 0 || len(a.dropped()) > 0
	for _, i := range a.admitted(func(Claim) bool { return true }) {
		claim := a.Claims[i]
		hold := a.hold(claim)
		hold.removes = mayVacate
		submissions = append(submissions, submission{change: hold, settle: func(o outcome) error {
			a.Held[i], a.refusals[i] = o.err == nil, claim.explainWrite(o.err, a.LoadBalancer)
			if a.Held[i] && !claim.Established {
				a.client.ledger.noteCreated(frontendObject(a.LoadBalancer, claim.Address), claim.Token)
			}
			if a.Held[i] {
				a.Warnings = append(a.Warnings, a.keptPin(o.view, claim)...)
			}
			return nil
		}})
	}
	return submissions
}

// creation joins the shell and its frontends into one change. Terraform taints a
// resource whose creation fails half way, and would then destroy the half that worked.
func (a *application) creation(holds []submission) submission {
	whole := a.Shell.declaration(a.Update)
	for _, hold := range holds {
		whole.steps = append(whole.steps, hold.steps...)
	}
	return submission{change: whole, settle: func(o outcome) error {
		if o.err == nil {
			a.client.ledger.noteCreated(a.LoadBalancer.Key(), NewToken())
			for _, hold := range holds {
				_ = hold.settle(o) // It reports only through the claim's own refusal.
			}
			return nil
		}
		return a.explainCreation(o.err)
	}}
}

func failureOnly(o outcome) error { return o.err }

func (a *application) shellDeclaration() []submission {
	if a.Shell == nil {
		return nil
	}
	return []submission{{change: a.Shell.declaration(a.Update), settle: failureOnly}}
}

func (a *application) removals() []submission {
	var submissions []submission
	if len(a.Listed) > 0 {
		submissions = append(submissions, submission{change: change{steps: []step{a.removeListed}, removes: true}, settle: func(o outcome) error {
			if o.err == nil {
				a.Warnings = append(a.Warnings, a.keptListed(o.view)...)
			}
			return o.err
		}})
	}
	if a.Shell != nil {
		submissions = append(submissions, submission{change: change{steps: []step{a.shedShell}}, settle: func(o outcome) error {
			if o.err == nil {
				a.Warnings = append(a.Warnings, a.keptPools(o.view)...)
			}
			return o.err
		}})
	}
	return submissions
}

func (a *application) releases(ctx context.Context) []submission {
	var submissions []submission
	for _, claim := range a.dropped() {
		// A Service's frontend is the controller's to remove, unless a pin has kept it from doing so.
		unpinned := claim.AdoptOnly && a.view.LoadBalancer.Part(claim.Token.pinKey()) == nil
		superseded := a.client.ledger.superseded(frontendObject(a.LoadBalancer, claim.Address), claim.Token)
		successor := slices.IndexFunc(a.Claims, func(c Claim) bool { return c.Token == claim.Token })
		moveRefused := successor >= 0 && a.refusals[successor] != nil
		release := releasing{Update: a.Update, claim: claim, spareFrontend: unpinned || superseded || moveRefused}
		submissions = append(submissions, submission{change: release.change(), settle: func(o outcome) error {
			return a.settleRelease(ctx, release, o)
		}})
	}
	return submissions
}

// settleRelease takes Azure's refusal to remove a frontend as a claim that the provider cannot see.
func (a *application) settleRelease(ctx context.Context, release releasing, o outcome) error {
	failure, answered := errors.AsType[*APIError](o.err)
	switch {
	case o.err == nil:
		if !release.spares(o.view) {
			a.client.ledger.noteReleased(a.LoadBalancer, release.claim.Address)
		}
		a.Warnings = append(a.Warnings, release.leftBehind(o.view)...)
		return nil
	case NotFound(o.err):
		return nil
	case !answered || failure.Status != http.StatusBadRequest || release.spareFrontend:
		return o.err
	}
	release.spareFrontend = true
	if err := a.client.queues.submit(ctx, a.client.Reader, a.LoadBalancer, release.change())[0].err; err != nil {
		return err
	}
	a.Warnings = append(a.Warnings, refusal.Warning{
		Summary: "The frontend stays",
		Detail:  fmt.Sprintf("Terraform has dropped its claim on the frontend with %s, but could not remove it. %v", release.claim.Address, failure),
	})
	return nil
}
