package edit

import (
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Vacate returns the change that removes the frontend if nothing uses it. Unlike Change, it leaves no note.
func (r Releasing) Vacate() Change { return Change{Steps: []Step{r.removeFrontend}, Removes: true} }

// MovePins returns the change that puts pins on the frontend at an address. It adds no pin and removes none.
func MovePins(pins []ownership.Key, to model.Address) Change {
	return Change{Steps: []Step{func(view *owners.View) (*model.LoadBalancer, ownership.Intent, error) {
		lb := view.LoadBalancer
		frontend := lb.FrontendAt(to)
		for _, key := range pins {
			if pin := lb.Part(key); pin != nil && frontend != nil && pin.Used(ownership.Frontend) != frontend.Key {
				lb = lb.With(model.BuildPin(pin.Token, pin, lb.FrontendID(frontend), pin.Ports.From))
			}
		}
		return lb, ownership.Intent{Declared: ownership.SetOf(pins...)}, nil
	}}}
}

// PassLink returns the write that makes a Service the owner of the controller's private link service on a frontend, or nil if none is needed.
func PassLink(links []model.PrivateLink, frontend armid.ID, to workload.Name) (*model.Write, error) {
	for _, link := range links {
		owner, _ := link.Tag(model.LinkOwnerTag)
		if owner == "" || strings.EqualFold(owner, to.String()) || !slices.ContainsFunc(link.Frontends, frontend.Equal) {
			continue
		}
		body, after, err := link.Retagged(map[string]string{model.LinkOwnerTag: to.String()}, nil)
		intent := ownership.Intent{Declared: ownership.SetOf(model.TagKey(model.LinkOwnerTag))}
		return &model.Write{ID: link.ID, ETag: link.ETag, Body: body, Before: link.Entries(), After: after, Intents: []ownership.Intent{intent}}, err
	}
	return nil, nil
}
