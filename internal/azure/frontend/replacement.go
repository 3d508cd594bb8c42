package frontend

import (
	"context"
	"errors"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/private"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// CheckReplacement tries out the destroy of one frontend and then the creation of another, and writes nothing.
func (w Writer) CheckReplacement(ctx context.Context, destroy, create edit.Request) ([]refusal.Warning, error) {
	old, next := destroy.Prior[0], create.Frontends[0]
	p := &preparation{Request: create, reserved: &private.Reservations{}}
	after, err := w.afterDestroy(ctx, destroy)
	if err != nil {
		return nil, err
	}
	if after == nil || after.LoadBalancer.FrontendAt(old.Address) == nil {
		p.freed = []string{old.Address.Identity()}
	}
	sameLoadBalancer := create.LoadBalancer.Equal(destroy.LoadBalancer)
	if sameLoadBalancer && after != nil {
		p.view, p.Released, p.Known = after, []model.Address{old.Address}, destroy.Known
	} else if p.view, err = viewFor(ctx, w.Reader, create, snapshot.Fresh); err != nil {
		return siblings.Replacement{Refused: err}.Judge()
	}
	var shared []siblings.Need
	if next.Address.Same(old.Address) {
		shared = []siblings.Need{siblings.SameAddress}
	} else if sameLoadBalancer && next.NameKey() == old.NameKey() {
		shared = []siblings.Need{siblings.SameName}
	}
	return w.judge(ctx, p, destroy.Prior, shared)
}

// CheckWholeReplacement is CheckReplacement for a load balancer, whose frontends all go with it.
func (w Writer) CheckWholeReplacement(ctx context.Context, removal edit.Removal, create edit.Request) ([]refusal.Warning, error) {
	p := &preparation{Request: create, reserved: &private.Reservations{}}
	var shared []siblings.Need
	if create.LoadBalancer.Equal(removal.LoadBalancer) {
		shared = []siblings.Need{siblings.SameName}
		p.view = owners.NewView(create.Own.Blank(create.LoadBalancer), nil, w.Witness.Census(ctx, snapshot.Shared))
	} else {
		var err error
		if p.view, err = viewFor(ctx, w.Reader, create, snapshot.Fresh); err != nil {
			return nil, err
		}
	}
	for _, spec := range removal.Prior {
		p.freed = append(p.freed, spec.Address.Identity())
	}
	if slices.ContainsFunc(removal.Prior, func(spec edit.FrontendSpec) bool { return create.Declares(spec.Address) }) {
		shared = append(shared, siblings.SameAddress)
	}
	return w.judge(ctx, p, removal.Prior, shared)
}

// judge tries the creation out.
func (w Writer) judge(ctx context.Context, p *preparation, old []edit.FrontendSpec, shared []siblings.Need) ([]refusal.Warning, error) {
	if err := p.tryOut(ctx, w.Reader, snapshot.Fresh); err != nil {
		return siblings.Replacement{Refused: err}.Judge()
	}
	refused := refusal.Map(errors.Join(p.refusals...), func(refused *refusal.Error) {
		own := func(spec edit.FrontendSpec) bool { return spec.Address.Identity() == refused.Obstacle.ID }
		if elsewhere, ok := errors.AsType[*edit.ElsewhereError](refused); ok && !slices.ContainsFunc(old, own) {
			refused.Obstacle.Ours = w.mayBeFreed(ctx, armid.Reference(&elsewhere.Holder))
		}
	})
	warnings, err := siblings.Replacement{Refused: refused, Shared: shared}.Judge()
	return append(p.risks(ctx, w.Reader), warnings...), err
}

// afterDestroy returns the load balancer as the destroy would leave it, or nil if that is gone.
func (w Writer) afterDestroy(ctx context.Context, destroy edit.Request) (*owners.View, error) {
	view, err := w.View(ctx, destroy.LoadBalancer, snapshot.Fresh)
	if err != nil {
		return nil, api.UnlessNotFound(err)
	}
	if view, err = w.Examine(ctx, view, snapshot.Shared, destroy.Known.Names()...); err != nil {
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
