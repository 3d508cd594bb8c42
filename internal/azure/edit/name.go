package edit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// newName is the name of the frontend to create. An inline spec takes its spare name if the frontend with its own is
// that of another key, as after a shift of addresses, or has other zones. Azure can change neither a name nor zones.
func (h holding) newName(lb *model.LoadBalancer) string {
	holder := lb.Part(h.spec.NameKey())
	if holder == nil || h.spec.Key == "" {
		return h.spec.FrontendName()
	}
	if h.Declares(holder.Address) || h.mayReuse(lb, holder.Address) && !h.spec.acceptsZonesOf(holder) {
		return h.spec.spareName()
	}
	return h.spec.FrontendName()
}

// checkNewName refuses a change of name to one that another frontend has. Azure renames nothing, so the update
// would pass. The clash would show at the next replacement, when the old frontend is gone already.
func (h holding) checkNewName(lb *model.LoadBalancer, frontend *model.Part) error {
	renamed := func(prior FrontendSpec) bool {
		_, imported := model.Reserved(ownership.Frontend, prior.Name)
		return prior.Token == h.spec.Token && !imported && prior.NameKey() != h.spec.NameKey()
	}
	holder := lb.Part(h.spec.NameKey())
	if h.spec.Name == "" || holder == nil || holder == frontend || !slices.ContainsFunc(h.Prior, renamed) {
		return nil
	}
	return h.spec.nameTaken(holder)
}

// acceptsZonesOf reports whether the spec's frontend can have the zones of one that is there.
func (s FrontendSpec) acceptsZonesOf(frontend *model.Part) bool {
	leftOut := s.Address.Zones == nil && s.Address.IsPrivate()
	return leftOut || SameZones(s.Address.Zones, frontend.Address.Zones)
}

// vacateName removes a frontend that has the spec's name and another address,
// if this resource has given it up. That is so of an inline frontend whose
// address changed, of a replaced last frontend, which the destroy had to leave,
// and of a frontend that somebody gave another address. One that others' rules keep, or that has zones, gets the new address in place.
func (h holding) vacateName(view *owners.View) (*model.LoadBalancer, ownership.Intent, error) {
	lb := view.LoadBalancer
	holder := lb.Part(ownership.FoldedKey(ownership.Frontend, h.newName(lb)))
	if holder == nil || !h.spec.creates(lb) {
		return lb, ownership.Intent{}, nil
	}
	if !h.mayReuse(lb, holder.Address) || h.Declares(holder.Address) {
		refused := h.spec.nameTaken(holder)
		refused.Obstacle = view.Obstacle(holder)
		if token := soleHolder(view, holder); token != "" && !h.Owns(token) {
			refused.Cause = &PinnedError{Token: token}
		}
		return nil, ownership.Intent{}, refused
	}
	intent := ownership.Intent{Prior: ownership.SetOf(holder.Key), Remembered: view.Remembered(h.Known), Ignore: h.Ignore}
	decision := ownership.Decide(view.Entries(), intent)
	if len(decision.Kept) == 0 && SameZones(holder.Address.Zones, h.spec.Address.Zones) {
		return lb.Without(decision.Remove), intent, nil
	}
	intent.Readdressed = ownership.SetOf(holder.Key)
	if intent.MayReaddress(view.Entry(holder)) && h.rulesCanFollow(view, holder) {
		return lb.With(model.BuildFrontend(holder.Name, holder, h.spec.Address)), intent, nil
	}
	return nil, intent, h.spec.nameKept(holder, decision.Kept)
}

// rulesCanFollow reports whether the rules on a frontend would work as well on the spec's address. They name the
// frontend and not its address, as an azurerm_lb_rule does. Those of Services and of other resources are for the address.
func (h holding) rulesCanFollow(view *owners.View, frontend *model.Part) bool {
	from, to := frontend.Address, h.spec.Address
	sameKind := from.IsPrivate() == to.IsPrivate() && from.IsPrefix() == to.IsPrefix() && h.spec.acceptsZonesOf(frontend)
	forTheAddress := func(user *model.Part) bool { return user.CloudName != "" || user.Token != "" && !h.Owns(user.Token) }
	return sameKind && !slices.ContainsFunc(view.Users(frontend), forTheAddress)
}

// soleHolder returns the token of the resource that holds the frontend, if nothing else needs it.
func soleHolder(view *owners.View, frontend *model.Part) model.Token {
	token := HolderOf(view, frontend)
	if len(view.Services(frontend)) > 0 || slices.ContainsFunc(view.Users(frontend), func(p *model.Part) bool { return p.Token != token }) {
		return ""
	}
	return token
}

// ClaimsOf lists what no two frontends can have, as far as it is known.
func ClaimsOf(lb armid.ID, at model.Address, name string) []string {
	var things []string
	if at.Identity() != "" {
		things = append(things, "the address "+at.Identity())
	}
	if name != "" && !lb.IsZero() {
		things = append(things, fmt.Sprintf("the name %q on %s", strings.ToLower(name), lb.Key()))
	}
	return things
}
