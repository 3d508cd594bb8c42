package frontend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/private"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// addressChoices bounds how often a chosen private address may turn out to be taken.
const addressChoices = 4

var addressTakenCodes = []string{"PrivateIPAddressIsAllocated", "PrivateIPAddressInUse"}

// Result is what came of a Request. In an update of a load balancer, a new
// frontend fails alone. Nothing that serves is moved, changed or removed unless all succeeds.
type Result struct {
	// View is the latest read. It is nil if the Request failed before any.
	View *owners.View

	// Frontends are the Request's, with private addresses chosen, and Held tells which of them are in effect.
	Frontends []edit.FrontendSpec
	Held      []bool

	Warnings   []refusal.Warning
	UntaggedAt time.Time

	// Err joins every failure but those in Unfinished.
	Err error

	// Unfinished is the failure of a step that follows the write to the load
	// balancer. A refresh shows it as drift, so a new resource can be kept.
	Unfinished error
}

// Apply carries a Request out. It waits for an address or a name that another resource of the run is giving up.
func (w Writer) Apply(ctx context.Context, request edit.Request) Result {
	defer w.ledger.announce(request)()
	var result Result
	attempt := func() error {
		result = w.applyChoosing(ctx, request)
		if !result.UntaggedAt.IsZero() {
			request.UntaggedAt = result.UntaggedAt
		}
		return result.Err
	}
	var err error
	switch {
	case request.Own != nil && request.Own.Create:
		err = w.Siblings.Take(ctx, func() error { return w.inTurn(ctx, request.LoadBalancer, attempt) })
	case len(request.Prior) == 0:
		err = w.Siblings.Take(ctx, attempt)
	case len(request.Frontends) == 0 && request.Own == nil:
		w.reserveForSuccessor(request.LoadBalancer, request.Prior[0])
		err = w.Siblings.Destroy(request.Prior[0].Address.Identity(), attempt)
	default:
		err = w.Siblings.Update(ctx, attempt)
	}
	result.Err = err
	return result
}

// inTurn runs an attempt to create a load balancer. It must not adopt one that another resource has failed
// to destroy: the state would hold it twice, and the destroy of either would delete the other's.
func (w Writer) inTurn(ctx context.Context, id armid.ID, attempt func() error) error {
	end, err := w.ledger.awaitTurn(ctx, id)
	if err != nil {
		return err
	}
	defer end()
	if w.ledger.kept(id) {
		return &refusal.Error{
			Summary: "Another resource still has the load balancer",
			Detail: fmt.Sprintf("Another resource in this run could not destroy load balancer %q. "+
				"That resource stays in the state, so this one cannot take the load balancer.", id.Name),
			Cure: "If you renamed the resource, add a moved block.", Argument: refusal.At("name"),
		}
	}
	return attempt()
}

// reserveForSuccessor keeps the private address of a frontend that is destroyed for a new one of the same name.
func (w Writer) reserveForSuccessor(lb armid.ID, spec edit.FrontendSpec) {
	if spec.Address.Private.IsValid() {
		w.reserved.Reserve(spec.Address.Subnet, spec.Address.Private, private.Claimant(lb, spec))
	}
}

// applyChoosing starts again when a private address that it chose turns out to be taken.
func (w Writer) applyChoosing(ctx context.Context, request edit.Request) Result {
	var result Result
	for range addressChoices {
		result = w.applyOnce(ctx, request)
		if !w.forgetLostChoices(result) {
			break
		}
		request.UntaggedAt = result.UntaggedAt
	}
	return result
}

// forgetLostChoices reports whether something took a chosen address between the check and the write.
func (w Writer) forgetLostChoices(result Result) (lost bool) {
	for _, err := range refusal.Split(result.Err) {
		choice, onFrontend := errors.AsType[*edit.LostChoiceError](err)
		for _, spec := range result.Frontends {
			ip := spec.Address.Private
			if spec.Chosen && (onFrontend && choice.IP == ip || api.HasCode(err, addressTakenCodes...) && api.Mentions(err, ip.String())) {
				w.reserved.MarkTaken(spec.Address.Subnet, ip)
				lost = true
			}
		}
	}
	return lost
}

// application is one attempt at a Request. Its Frontends and UntaggedAt are the Result's.
type application struct {
	*preparation
	client Writer
	Result

	tagsEdited bool // since View was read
}

func (w Writer) applyOnce(ctx context.Context, request edit.Request) Result {
	p, err := w.prepareApply(ctx, request)
	if err != nil {
		if len(request.Frontends) == 0 && request.Own == nil && api.NotFound(err) {
			return Result{} // The spec went with the load balancer.
		}
		return Result{Err: err}
	}
	a := &application{preparation: p, client: w}
	a.Result = Result{View: p.view, Frontends: p.Frontends, Held: make([]bool, len(request.Frontends)), UntaggedAt: request.UntaggedAt}

	// The order keeps an address safe at every moment: a pin goes on before the
	// tags come off, and without a pin nothing goes on until the cache has expired.
	for _, phase := range []func(context.Context) error{a.retainUnpinned, a.awaitRelease, a.write} {
		if err == nil && !a.hasFailed() {
			err = phase(ctx)
		}
	}
	a.Err = errors.Join(append(a.refusals, err)...)
	a.tagsEdited = false
	a.Unfinished = errors.Join(a.retainPinned(ctx), a.handBack(ctx))
	if a.tagsEdited {
		if view, err := w.ViewFor(ctx, request, snapshot.Fresh); err == nil {
			a.View = view
		}
	}
	return a.Result
}

// hasFailed reports whether refusals have left nothing to do. Terraform taints a load
// balancer whose creation fails half way, and would then destroy the half that worked.
func (a *application) hasFailed() bool { return a.refused() && (a.Own == nil || a.Own.Create) }

func (a *application) refused() bool { return errors.Join(a.refusals...) != nil }

// admitted returns the indexes of the specs that are not refused and that fit.
func (a *application) admitted(fits func(edit.FrontendSpec) bool) []int {
	var indexes []int
	for i, spec := range a.Frontends {
		if a.refusals[i] == nil && fits(spec) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (a *application) stillTagged(retain model.Retain) []int {
	return a.admitted(func(spec edit.FrontendSpec) bool {
		return spec.RetainOrDefault(a.view.LoadBalancer) == retain && a.publicIPs.Get(spec.Address.PublicIP).Bound()
	})
}

func (a *application) untag(ctx context.Context, spec edit.FrontendSpec) error {
	sent, err := editTags(ctx, a.client.Reader, spec.Address.PublicIP, edit.Untag)
	if sent {
		a.UntaggedAt, a.tagsEdited = time.Now(), true
	}
	return api.Denied(err, spec.Argument("retain"), "change the tags of", spec.Address.PublicIP)
}

func (a *application) retainUnpinned(ctx context.Context) error {
	for _, i := range a.stillTagged(model.RetainAddress) {
		a.refusals[i] = a.untag(ctx, a.Frontends[i])
	}
	resumed := a.admitted(a.mayStillBeCached)
	if len(resumed) > 0 {
		a.UntaggedAt = time.Now()
	}
	exposed := append(a.stillTagged(model.RetainAddress), resumed...)
	if len(exposed) == 0 {
		return nil
	}
	if err := waitForCache(ctx, a.client.Reader, a.UntaggedAt); err != nil {
		return err
	}
	for _, i := range exposed {
		a.refusals[i] = confirmKept(ctx, a.client.Reader, a.Frontends[i])
	}
	return nil
}

// mayStillBeCached reports whether a new spec finds an address of the controller's
// in use and already untagged. A create that was cut short during its wait leaves
// it so, and leaves no state that says when.
func (a *application) mayStillBeCached(spec edit.FrontendSpec) bool {
	ip := a.publicIPs.Get(spec.Address.PublicIP)
	if ip == nil || spec.RetainOrDefault(a.view.LoadBalancer) != model.RetainAddress || spec.Established || a.DeclaredBefore(spec.Address) {
		return false
	}
	_, _, made := ip.MadeByController()
	return made && !ip.Managed() && ip.Holder != ""
}

func (a *application) retainPinned(ctx context.Context) error {
	var failures []error
	for _, i := range a.stillTagged(model.RetainFrontend) {
		if a.Held[i] {
			failures = append(failures, a.untag(ctx, a.Frontends[i]))
		}
	}
	return errors.Join(failures...)
}

// handBack restores the ownership tags of an address that was retained and no longer is.
func (a *application) handBack(ctx context.Context) error {
	var failures []error
	for i, spec := range a.Frontends {
		retained := slices.ContainsFunc(a.Prior, func(prior edit.FrontendSpec) bool {
			return prior.Address.Same(spec.Address) && prior.Retain != model.RetainNone
		})
		if !a.Held[i] || spec.Retain != model.RetainNone || !retained || spec.Address.PublicIP.IsZero() {
			continue
		}
		var warnings []refusal.Warning
		sent, err := editTags(ctx, a.client.Reader, spec.Address.PublicIP, func(ip *model.PublicIP) edit.TagEdit {
			census := a.client.Witness.Census(ctx, snapshot.Fresh)
			warnings = notHandedBack(spec, ip, census)
			return edit.Retag(ip, census)
		})
		a.tagsEdited = a.tagsEdited || sent
		if err == nil {
			a.Warnings = append(a.Warnings, warnings...)
		}
		failures = append(failures, api.Denied(err, spec.Argument("retain"), "change the tags of", spec.Address.PublicIP))
	}
	return errors.Join(failures...)
}

// HeldFrontends returns the specs that are in effect.
func (r Result) HeldFrontends() []edit.FrontendSpec {
	var held []edit.FrontendSpec
	for i, spec := range r.Frontends {
		if r.Held[i] {
			held = append(held, spec)
		}
	}
	return held
}
