package frontend

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// CheckReplacement tries out the destroy of one frontend and then the creation of another, and writes nothing.
func (w Writer) CheckReplacement(ctx context.Context, destroy, create edit.Request) ([]refusal.Warning, error) {
	old, next := destroy.Prior[0], create.Frontends[0]
	p := &preparation{Request: create}
	after, err := w.View(ctx, destroy.LoadBalancer, snapshot.Fresh)
	if err == nil {
		after, err = w.afterDestroy(ctx, after, destroy)
	}
	if api.UnlessNotFound(err) != nil {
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
	p := &preparation{Request: create}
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

// CheckCreation is Check for a new frontend. If one of this provider's has its address or its name, the new
// one may be its successor, after a rename or a taint. What would then fail after the destroy fails the plan.
// Predecessor is the token of the resource that -replace names, if it is that.
func (w Writer) CheckCreation(ctx context.Context, create edit.Request, predecessor model.Token) ([]refusal.Warning, error) {
	warnings, refused := w.Check(ctx, create)
	view, err := w.View(ctx, create.LoadBalancer, snapshot.Shared)
	if err != nil {
		return warnings, refused
	}
	spec, held := create.Frontends[0], func(frontend *model.Part) bool { return frontend != nil && view.HeldByAResource(frontend) }
	named, placed := view.LoadBalancer.Part(spec.NameKey()), view.LoadBalancer.FrontendAt(spec.Address)
	if !held(named) && !held(placed) {
		return warnings, refused
	}
	p := &preparation{Request: create, view: view}
	_, certain := w.tryAfterSiblings(ctx, p, nil)
	// With both the name and the address of one frontend, it is that one's successor or its twin, and loses nothing as a twin.
	if named != placed && held(named) {
		things := edit.ClaimsOf(create.LoadBalancer, spec.Address, spec.FrontendName())
		certain = errors.Join(certain, w.Siblings.Claims.Declare(string(cmp.Or(predecessor, spec.Token)), siblings.Replaces, things...))
	}
	if err := w.Siblings.BeforeDestroy(certain); err != nil {
		return warnings, err
	}
	return warnings, refused
}

// judge tries the creation out.
func (w Writer) judge(ctx context.Context, p *preparation, old []edit.FrontendSpec, shared []siblings.Need) ([]refusal.Warning, error) {
	assumed, certain := w.tryAfterSiblings(ctx, p, old)
	warnings, err := siblings.Replacement{Refused: cmp.Or(certain, assumed), Shared: shared}.Judge()
	if certain == nil {
		warnings = append(p.risks(ctx, w.Reader), warnings...)
	}
	return warnings, err
}
