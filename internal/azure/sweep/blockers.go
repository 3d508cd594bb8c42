package sweep

import (
	"context"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Blockers reads what is still there. A resource group that is gone holds nothing.
func (s *Scope) Blockers(ctx context.Context, witness workload.Witness, ignore ownership.IgnoreRules) ([]scope.Made, error) {
	picture, err := s.readGroup(ctx)
	if err != nil {
		return nil, api.Retry(api.UnlessNotFound(err))
	}
	picture.terms, picture.Views = scope.Terms{Ignore: ignore}, owners.NewViews(s.among(picture.around.Group), picture.PublicIPs, workload.Census{})
	if blockers := s.blockingParts(picture); len(blockers) > 0 {
		return blockers, nil
	}
	return s.blockingAddresses(ctx, witness, picture), nil
}

// blockingParts counts a Service's rules wherever they are, but no frontend that Terraform
// or the platform holds. A probe goes in the same write as its rule.
func (s *Scope) blockingParts(picture *Picture) []scope.Made {
	var blockers []scope.Made
	tagged := taggedServices(picture.PublicIPs)
	holds := func(user *model.Part) bool { return user.Token != "" || model.IsAKSName(user.Key.Kind, user.Name) }
	for _, view := range picture.Views {
		for _, part := range view.LoadBalancer.Parts(ownership.Frontend, ownership.Rule) {
			if part.CloudName == "" || slices.ContainsFunc(view.Users(part), holds) {
				continue
			}
			thing := partThing(view, part, tagged)
			if _, ignored := picture.terms.Ignores(thing.Made, thing.Entries()...); !ignored {
				blockers = append(blockers, thing.Made)
				s.watched[part.Address.PublicIP.Key()] = true
			}
		}
	}
	return blockers
}

// blockingAddresses returns the public IPs that the controller is about to delete. One
// that leaked long ago holds up nothing, and would never go.
func (s *Scope) blockingAddresses(ctx context.Context, witness workload.Witness, picture *Picture) []scope.Made {
	var blockers []scope.Made
	for _, ip := range picture.allocated() {
		made := madeAddress(ip)
		if _, ignored := picture.terms.Ignores(made, made.Entry()); ignored || ip.Holder != "" {
			continue
		}
		if s.watched[ip.ID.Key()] || witness.Census(ctx, snapshot.Shared).Has(made.Workload) {
			blockers = append(blockers, made)
		}
	}
	return blockers
}
