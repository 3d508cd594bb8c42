package azure

import (
	"context"
	"errors"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// preparation is an Update tried out on a read, before anything is written.
type preparation struct {
	Update              // with private addresses chosen
	view      *View     // as read
	publicIPs PublicIPs // those that the claims declare
	refusals  []error   // by claim
	warnings  []refusal.Warning
	reserved  *reservations
}

// prepare settles each claim's address and applies the claims to a draft, to see which would be refused.
func (c Writer) prepare(ctx context.Context, u Update, reserved *reservations, freshness snapshot.Freshness) (*preparation, error) {
	u.Claims, u.released = slices.Clone(u.Claims), c.ledger.releasedOn(u.LoadBalancer)
	p := &preparation{Update: u, refusals: make([]error, len(u.Claims)), reserved: reserved}
	var err error
	if p.view, err = c.viewFor(ctx, u, freshness); err != nil {
		return nil, err
	}
	// The write judges again, but must allow for what it has itself written.
	if err := u.Shell.checkAdoption(p.view, ownership.Intent{Adopted: u.Shell.declared(), Ignore: u.Ignore}); err != nil {
		return nil, err
	}
	if len(u.Claims) > 0 && len(u.dropped()) > 0 {
		p.view = p.view.WithProof(c.Prove(ctx, p.view, freshness, u.Known.Names()...)) // A dropped frontend's name may be wanted.
	}
	if p.publicIPs, err = c.declaredPublicIPs(ctx, u.Claims, freshness); err != nil {
		return nil, err
	}
	for _, claim := range u.Claims {
		// Addresses that are declared outright go before those to be chosen.
		if claim.Address.Private.IsValid() {
			reserved.reserve(claim.Address.Subnet, claim.Address.Private, claimant(u.LoadBalancer, claim))
		}
	}
	for i := range u.Claims {
		p.refusals[i] = c.settleAddress(ctx, p, &u.Claims[i], freshness)
	}

	u.released = append(u.released, u.repointed(p.view)...)
	p.released = u.released

	trial := newDraft(p.view.knowing(p.publicIPs).Preview())
	if err := trial.add(u.Shell.declaration(u)); err != nil {
		return nil, err
	}
	for i, claim := range u.Claims {
		if p.refusals[i] == nil {
			p.refusals[i] = trial.add(u.hold(claim))
		}
	}
	return p, nil
}

func (c *Reader) viewFor(ctx context.Context, u Update, freshness snapshot.Freshness) (*View, error) {
	view, err := c.View(ctx, u.LoadBalancer, freshness)
	switch {
	case err == nil:
		return view, nil
	case NotFound(err) && u.Shell.blank(u.LoadBalancer) != nil:
		return NewView(u.Shell.blank(u.LoadBalancer), nil, c.Witness.Census(ctx, freshness)), nil
	default:
		return nil, explainRead(err, u.atLoadBalancer(), LoadBalancerType, u.LoadBalancer)
	}
}

func (u Update) atLoadBalancer() refusal.Path {
	if u.Shell != nil {
		return refusal.At("name")
	}
	return slices.Concat(u.Claims, u.Prior, []Claim{{}})[0].at("load_balancer_id")
}

func (c *Reader) declaredPublicIPs(ctx context.Context, claims []Claim, freshness snapshot.Freshness) (PublicIPs, error) {
	var ids []ID
	for _, claim := range claims {
		if id := claim.Address.PublicIP; !id.IsZero() {
			ids = append(ids, id)
		}
	}
	return c.publicIPsByID(ctx, ids, freshness)
}

func (c *Reader) settleAddress(ctx context.Context, p *preparation, claim *Claim, freshness snapshot.Freshness) error {
	if claim.Address.IsPrivate() {
		placed, warnings, err := place(ctx, c.Client, p.reserved, p.view, p.Update, *claim, freshness)
		claim.chosen = !claim.Address.Private.IsValid() && p.view.LoadBalancer.FrontendAt(placed) == nil
		claim.Address, p.warnings = placed, append(p.warnings, warnings...)
		return err
	}
	id := claim.Address.PublicIP
	if id.IsZero() {
		return nil
	}
	if p.publicIPs.Get(id) == nil {
		// The list leaves out why.
		ip, err := c.PublicIP(ctx, id, snapshot.Shared)
		if err != nil {
			return explainRead(err, claim.atAddress(), PublicIPType, id)
		}
		p.publicIPs[id.Key()] = ip
	}
	if claim.AdoptOnly {
		return nil // It attaches nothing.
	}
	return claim.checkPublicIP(p.LoadBalancer, p.publicIPs.Get(id))
}

// Check tries an Update out for a plan, and writes nothing. It works on the
// shared read, and confirms on a fresh one before it refuses.
func (c Writer) Check(ctx context.Context, u Update) ([]refusal.Warning, error) {
	warnings, err := c.check(ctx, u, snapshot.Shared)
	if err != nil {
		return c.check(ctx, u, snapshot.Fresh)
	}
	return warnings, nil
}

func (c Writer) check(ctx context.Context, u Update, freshness snapshot.Freshness) ([]refusal.Warning, error) {
	beingReplaced := func(err error) bool {
		pinned, ok := errors.AsType[*pinnedError](err)
		return ok && c.ledger.isInState(pinned.token)
	}
	p, err := c.prepare(ctx, u, &reservations{}, freshness) // A plan keeps no address from the apply.
	if beingReplaced(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	warnings := slices.Concat(p.warnings, u.failureRisk(p.view.LoadBalancer))
	for i, claim := range p.Claims {
		if beingReplaced(p.refusals[i]) {
			p.refusals[i] = nil
		}
		if p.refusals[i] == nil {
			warnings = append(warnings, claim.risks(p.view, p.publicIPs.Get(claim.Address.PublicIP))...)
		}
	}
	if i := slices.IndexFunc(p.Claims, func(claim Claim) bool { return !claim.Established }); i >= 0 && p.refusals[i] == nil {
		warnings = append(warnings, c.strayRisk(ctx, p.view.LoadBalancer, p.Claims[i])...)
	}
	return warnings, errors.Join(p.refusals...)
}
