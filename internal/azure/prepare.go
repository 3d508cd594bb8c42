package azure

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
}

// prepare settles each claim's address and applies the claims to a draft, to see which would be refused.
func (c *Client) prepare(ctx context.Context, u Update, freshness snapshot.Freshness) (*preparation, error) {
	u.Claims, u.released = slices.Clone(u.Claims), c.ledger.releasedOn(u.LoadBalancer)
	p := &preparation{Update: u, refusals: make([]error, len(u.Claims))}
	var err error
	if p.view, err = c.viewFor(ctx, u, freshness); err != nil {
		return nil, err
	}
	if p.publicIPs, err = c.declaredPublicIPs(ctx, u.Claims, freshness); err != nil {
		return nil, err
	}
	for _, claim := range u.Claims {
		// Addresses that are declared outright go before those to be chosen.
		if !u.planning && claim.Address.Private.IsValid() {
			c.ledger.reserve(claim.Address.Subnet, claim.Address.Private, claimant(u.LoadBalancer, claim))
		}
	}
	for i := range u.Claims {
		p.refusals[i] = c.settleAddress(ctx, p, &u.Claims[i], freshness)
	}

	draft, _, err := u.Shell.declaration(u).revise(p.view.knowing(p.publicIPs))
	if err != nil {
		return nil, err
	}
	for i, claim := range u.Claims {
		if p.refusals[i] != nil {
			continue
		}
		var revised *View
		if revised, _, p.refusals[i] = u.hold(claim).revise(draft); p.refusals[i] == nil {
			draft = revised
		}
	}
	return p, nil
}

func (c *Client) viewFor(ctx context.Context, u Update, freshness snapshot.Freshness) (*View, error) {
	view, err := c.View(ctx, u.LoadBalancer, freshness)
	switch {
	case err == nil:
		return view, nil
	case NotFound(err) && u.Shell.blank(u.LoadBalancer) != nil:
		return NewView(u.Shell.blank(u.LoadBalancer), nil, c.census(ctx, freshness)), nil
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

func (c *Client) declaredPublicIPs(ctx context.Context, claims []Claim, freshness snapshot.Freshness) (PublicIPs, error) {
	var ids []ID
	for _, claim := range claims {
		if id := claim.Address.PublicIP; !id.IsZero() {
			ids = append(ids, id)
		}
	}
	return c.publicIPsByID(ctx, ids, freshness)
}

func (c *Client) settleAddress(ctx context.Context, p *preparation, claim *Claim, freshness snapshot.Freshness) error {
	if claim.Address.IsPrivate() {
		placed, warnings, err := c.place(ctx, p, *claim, freshness)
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
		ip, err := c.snapshots.publicIP.get(ctx, id, snapshot.Shared)
		if err != nil {
			return explainRead(err, claim.atAddress(), PublicIPType, id)
		}
		p.publicIPs[id.Key()] = ip
	}
	return claim.checkPublicIP(p.LoadBalancer, p.publicIPs.Get(id))
}

// explainRead puts the failed read of a declared object on the argument that names it.
func explainRead(err error, argument refusal.Path, kind ResourceType, id ID) error {
	if !NotFound(err) {
		return denied(err, argument, "read", id)
	}
	cure := "Check the ID, and that it is created before this resource."
	if kind == LoadBalancerType {
		cure = "The controller makes its load balancer with the first Service, and deletes it with the last. " +
			"To have it there first, declare it with lbfrontend_azure_load_balancer."
	}
	return &refusal.Error{
		Summary: "No such " + kind.Noun, Detail: fmt.Sprintf("The %s %s does not exist.", kind.Noun, id),
		Cure: cure, Argument: argument, Live: true, Cause: err,
	}
}

// Check tries an Update out for a plan, and writes nothing. It works on the
// shared read, and confirms on a fresh one before it refuses.
func (c *Client) Check(ctx context.Context, u Update) ([]refusal.Warning, error) {
	u.planning = true
	warnings, err := c.check(ctx, u, snapshot.Shared)
	if err != nil {
		return c.check(ctx, u, snapshot.Fresh)
	}
	return warnings, nil
}

func (c *Client) check(ctx context.Context, u Update, freshness snapshot.Freshness) ([]refusal.Warning, error) {
	beingReplaced := func(err error) bool {
		pinned, ok := errors.AsType[*pinnedError](err)
		return ok && c.ledger.isInState(pinned.token)
	}
	p, err := c.prepare(ctx, u, freshness)
	if beingReplaced(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	warnings := p.warnings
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
