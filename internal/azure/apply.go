package azure

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// addressChoices bounds how often a chosen private address may turn out to be taken.
const addressChoices = 4

var addressTakenCodes = []string{"PrivateIPAddressIsAllocated", "PrivateIPAddressInUse"}

// Result is what came of an Update. One claim's failure does not stop the others,
// except that a load balancer is created whole or not at all.
type Result struct {
	// View is the latest read. It is nil if the Update failed before any.
	View *View

	// Claims are the Update's, with private addresses chosen, and Held tells which of them are in effect.
	Claims []Claim
	Held   []bool

	Warnings   []refusal.Warning
	UntaggedAt time.Time

	// Err joins every failure but those in Unfinished.
	Err error

	// Unfinished is the failure of a step that follows the write to the load
	// balancer. A refresh shows it as drift, so a new resource can be kept.
	Unfinished error
}

// Apply carries an Update out.
func (c Writer) Apply(ctx context.Context, u Update) Result {
	var result Result
	for range addressChoices {
		result = c.applyOnce(ctx, u)
		if !c.forgetLostChoices(result) {
			break
		}
		u.UntaggedAt = result.UntaggedAt
	}
	return result
}

// forgetLostChoices reports whether something took a chosen address between the check and the write.
func (c Writer) forgetLostChoices(result Result) (lost bool) {
	for _, err := range refusal.Split(result.Err) {
		choice, onFrontend := errors.AsType[*lostChoiceError](err)
		for _, claim := range result.Claims {
			ip := claim.Address.Private
			if claim.chosen && (onFrontend && choice.ip == ip || hasCode(err, addressTakenCodes...) && mentions(err, ip.String())) {
				c.reserved.markTaken(claim.Address.Subnet, ip)
				lost = true
			}
		}
	}
	return lost
}

// application is one attempt at an Update. Its Claims and UntaggedAt are the Result's.
type application struct {
	*preparation
	client Writer
	Result

	tagsEdited bool // since View was read
}

func (c Writer) applyOnce(ctx context.Context, u Update) Result {
	p, err := c.prepare(ctx, u, &c.reserved, snapshot.Fresh)
	if err != nil {
		if len(u.Claims) == 0 && u.Shell == nil && NotFound(err) {
			return Result{} // The claim went with the load balancer.
		}
		return Result{Err: err}
	}
	a := &application{preparation: p, client: c}
	a.Result = Result{View: p.view, Claims: p.Claims, Held: make([]bool, len(u.Claims)), UntaggedAt: u.UntaggedAt}

	// The order keeps an address safe at every moment: a pin goes on before the
	// tags come off, and without a pin nothing goes on until the cache has expired.
	for _, phase := range []func(context.Context) error{a.retainUnpinned, a.awaitRelease, a.write} {
		if err == nil && !a.hopeless() {
			err = phase(ctx)
		}
	}
	a.Err = errors.Join(append(a.refusals, err)...)
	a.tagsEdited = false
	a.Unfinished = errors.Join(a.retainPinned(ctx), a.handBack(ctx))
	if a.tagsEdited {
		if view, err := c.View(ctx, u.LoadBalancer, snapshot.Fresh); err == nil {
			a.View = view
		}
	}
	return a.Result
}

// hopeless reports whether refusals have left nothing to do.
func (a *application) hopeless() bool {
	refused := errors.Join(a.refusals...) != nil
	return refused && (a.Shell == nil || a.Shell.Create)
}

// admitted returns the indexes of the claims that are not refused and that fit.
func (a *application) admitted(fits func(Claim) bool) []int {
	var indexes []int
	for i, claim := range a.Claims {
		if a.refusals[i] == nil && fits(claim) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (a *application) stillTagged(retain Retain) []int {
	return a.admitted(func(c Claim) bool {
		return c.retain(a.view.LoadBalancer) == retain && a.publicIPs.Get(c.Address.PublicIP).Managed()
	})
}

func (a *application) untag(ctx context.Context, claim Claim) error {
	sent, err := a.client.editTags(ctx, claim.Address.PublicIP, untag)
	if sent {
		a.UntaggedAt, a.tagsEdited = time.Now(), true
	}
	return denied(err, claim.at("retain"), "change the tags of", claim.Address.PublicIP)
}

func (a *application) retainUnpinned(ctx context.Context) error {
	for _, i := range a.stillTagged(RetainAddress) {
		a.refusals[i] = a.untag(ctx, a.Claims[i])
	}
	resumed := a.admitted(a.mayStillBeCached)
	if len(resumed) > 0 {
		a.UntaggedAt = time.Now()
	}
	exposed := append(a.stillTagged(RetainAddress), resumed...)
	if len(exposed) == 0 {
		return nil
	}
	if err := a.client.outwaitCache(ctx, a.UntaggedAt); err != nil {
		return err
	}
	for _, i := range exposed {
		a.refusals[i] = a.client.confirmKept(ctx, a.Claims[i])
	}
	return nil
}

// mayStillBeCached reports whether a new claim finds an address of the controller's
// in use and already untagged. A create that was cut short during its wait leaves
// it so, and leaves no state that says when.
func (a *application) mayStillBeCached(c Claim) bool {
	ip := a.publicIPs.Get(c.Address.PublicIP)
	if ip == nil || c.retain(a.view.LoadBalancer) != RetainAddress || c.Established || a.declaredBefore(c.Address) {
		return false
	}
	_, _, made := ip.MadeByController()
	return made && !ip.Managed() && ip.Holder != ""
}

func (a *application) retainPinned(ctx context.Context) error {
	var failures []error
	for _, i := range a.stillTagged(RetainFrontend) {
		if a.Held[i] {
			failures = append(failures, a.untag(ctx, a.Claims[i]))
		}
	}
	return errors.Join(failures...)
}

// handBack restores the ownership tags of an address that was retained and no longer is.
func (a *application) handBack(ctx context.Context) error {
	var failures []error
	for i, claim := range a.Claims {
		retained := slices.ContainsFunc(a.Prior, func(c Claim) bool { return c.Address.Same(claim.Address) && c.Retain != RetainNone })
		if !a.Held[i] || claim.Retain != RetainNone || !retained || claim.Address.PublicIP.IsZero() {
			continue
		}
		var warnings []refusal.Warning
		sent, err := a.client.editTags(ctx, claim.Address.PublicIP, func(ip *PublicIP) tagEdit {
			census := a.client.Witness.Census(ctx, snapshot.Fresh)
			warnings = notHandedBack(claim, ip, census)
			return retag(ip, census)
		})
		a.tagsEdited = a.tagsEdited || sent
		if err == nil {
			a.Warnings = append(a.Warnings, warnings...)
		}
		failures = append(failures, denied(err, claim.at("retain"), "change the tags of", claim.Address.PublicIP))
	}
	return errors.Join(failures...)
}
