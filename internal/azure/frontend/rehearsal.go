package frontend

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/private"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// tryAfterSiblings tries a creation out as if each resource of this provider that is in its way had been destroyed.
// It returns the refusals that those would end, and the rest. One obstacle would otherwise hide the next.
func (w Writer) tryAfterSiblings(ctx context.Context, p *preparation, old []edit.FrontendSpec) (assumed, certain error) {
	p.followsDestroy = true
	for specs := p.Frontends; ; {
		p.Frontends, p.warnings, p.reserved = specs, nil, &private.Reservations{}
		if err := p.tryOut(ctx, w.Reader, snapshot.Fresh); err != nil {
			return assumed, err
		}
		var freed []string
		refused := refusal.Map(errors.Join(p.refusals...), func(refused *refusal.Error) {
			obstacle := &refused.Obstacle
			own := func(spec edit.FrontendSpec) bool { return spec.Address.Identity() == obstacle.ID }
			if elsewhere, ok := errors.AsType[*edit.ElsewhereError](refused); ok && !slices.ContainsFunc(old, own) {
				obstacle.Ours = w.mayBeFreed(ctx, armid.Reference(&elsewhere.Holder))
			}
			obstacle.Ours = obstacle.Ours && !slices.Contains(p.freed, obstacle.ID)
			if obstacle.Ours {
				freed = append(freed, obstacle.ID)
			}
		})
		if len(freed) == 0 {
			return assumed, refused
		}
		assumed = cmp.Or(assumed, refused)
		if err := w.free(ctx, p, freed); err != nil {
			return assumed, err
		}
	}
}

// free takes the resources that hold these addresses off the preparation's view.
func (w Writer) free(ctx context.Context, p *preparation, identities []string) (err error) {
	p.freed = append(p.freed, identities...)
	for _, frontend := range p.view.LoadBalancer.Parts(ownership.Frontend) {
		if err == nil && slices.Contains(identities, frontend.Address.Identity()) {
			holder := edit.FrontendSpec{Token: edit.HolderOf(p.view, frontend), Address: frontend.Address, AllowAKSWrites: true}
			p.view, err = w.afterDestroy(ctx, p.view, edit.Request{LoadBalancer: p.LoadBalancer, Prior: []edit.FrontendSpec{holder}})
			p.Released = append(p.Released, frontend.Address)
		}
	}
	return err
}

// afterDestroy returns the load balancer as the destroy of a frontend would leave it.
func (w Writer) afterDestroy(ctx context.Context, view *owners.View, destroy edit.Request) (*owners.View, error) {
	view, err := w.Examine(ctx, view, snapshot.Shared, destroy.Known.Names()...)
	if err != nil {
		return nil, err
	}
	draft := edit.NewDraft(view)
	err = draft.Add(edit.Releasing{Request: destroy, Spec: destroy.Prior[0]}.Change())
	return draft.View(), err
}

// mayBeFreed reports whether an address's holder is a frontend that a resource of this provider could give up.
func (w Writer) mayBeFreed(ctx context.Context, holder armid.ID) bool {
	if !holder.Is(armid.FrontendType) {
		return false
	}
	view, err := w.View(ctx, holder.Parent(), snapshot.Shared)
	if err != nil {
		return false
	}
	frontend := view.LoadBalancer.Part(ownership.FoldedKey(ownership.Frontend, holder.ChildName))
	return frontend != nil && view.Obstacle(frontend).Ours
}
