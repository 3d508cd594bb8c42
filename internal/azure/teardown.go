package azure

import (
	"context"
	"slices"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
)

// Teardown follows a scope while its controller removes what it made.
type Teardown struct {
	client *Client
	scope  Scope
	terms  ownership.Sweep
	// watched are the public IPs that were seen on a blocking frontend. The controller deletes them last.
	watched map[string]bool
}

// Teardown starts to follow the scope. It sends no request.
func (c *Client) Teardown(scope Scope, ignore ownership.IgnoreRules) *Teardown {
	return &Teardown{client: c, scope: scope, terms: ownership.Sweep{Ignore: ignore}, watched: map[string]bool{}}
}

// Blockers reads what is still there. A resource group that is gone holds
// nothing. An error that may pass is wait.Again.
func (t *Teardown) Blockers(ctx context.Context) ([]ownership.Blocker, error) {
	lbs, ips, err := t.client.readGroup(ctx, t.scope.Group)
	if err != nil {
		return nil, retry(unlessNotFound(err))
	}
	h := newHoldings(t.scope, t.terms, lbs, ips, service.Census{})
	var blockers []ownership.Blocker
	tagged := ips.taggedServices()
	for _, view := range h.Views {
		blockers = append(blockers, t.parts(view, tagged)...)
	}
	if len(blockers) > 0 {
		return blockers, nil
	}
	return t.addresses(ctx, h), nil
}

// parts counts a Service's rules wherever they are, but no frontend that Terraform
// or the platform holds. A probe goes in the same write as its rule.
func (t *Teardown) parts(v *View, tagged map[string]service.Name) []ownership.Blocker {
	var blockers []ownership.Blocker
	for _, part := range v.LoadBalancer.Parts(ownership.Frontend, ownership.Rule) {
		held := slices.ContainsFunc(v.Users(part), func(user *Part) bool { return user.Token != "" || isAKSName(user.Key.Kind, user.Name) })
		if part.CloudName == "" || held {
			continue
		}
		made := v.madePart(part, tagged)
		if _, ignored := t.terms.Ignores(made, v.shields(part)...); !ignored {
			blockers = append(blockers, ownership.Blocker{Made: made, CloudName: part.CloudName})
			t.watched[part.Address.PublicIP.Key()] = true
		}
	}
	return blockers
}

// addresses returns the public IPs that the controller is about to delete. One
// that leaked long ago holds up nothing, and would never go.
func (t *Teardown) addresses(ctx context.Context, h *Holdings) []ownership.Blocker {
	census := sync.OnceValue(func() service.Census { return t.client.cluster.Census(ctx) })
	var blockers []ownership.Blocker
	for _, ip := range h.allocated() {
		_, cloudName, _ := ip.MadeByController()
		blocker := ownership.Blocker{Made: ip.made(), CloudName: cloudName}
		if _, ignored := t.terms.Ignores(blocker.Made, wholeEntry(blocker.Made)); ignored || ip.Holder != "" {
			continue
		}
		if !t.watched[ip.ID.Key()] {
			if _, presence := blocker.Lookup(census()); presence != service.Present {
				continue
			}
		}
		blockers = append(blockers, blocker)
	}
	return blockers
}
