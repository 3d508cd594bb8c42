// Package owners says who needs a Compute object, and which cluster it belongs to. It is pure.
package owners

import (
	"fmt"
	"slices"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Unproved is the claim of whatever a cluster may have that the provider could not see.
func Unproved(proof scope.Proof) []ownership.Claim {
	if proof.Holds() {
		return nil
	}
	return []ownership.Claim{{Holder: fmt.Sprintf("a Service that may exist (%v)", proof.Doubt())}}
}

// AddressClaims returns all that has the IP of an Address, or asks for it. Google itself would delete an Address that is in use.
func AddressClaims(reserved model.Object, rules []model.Object, services []workload.Service) []ownership.Claim {
	var claims []ownership.Claim
	users := slices.Clone(reserved.Users)
	for _, rule := range rules {
		if rule.ID.Region == reserved.ID.Region && rule.Spot() == reserved.Spot() && !slices.Contains(users, rule.ID) {
			users = append(users, rule.ID)
		}
	}
	for _, user := range users {
		claims = append(claims, ownership.Claim{Holder: user.String()})
	}
	return append(claims, WantedBy(reserved, services)...)
}

// WantedBy returns the claims of the Services that have the IP of a rule or an Address, or ask for it.
func WantedBy(held model.Object, services []workload.Service) []ownership.Claim {
	var claims []ownership.Claim
	for _, svc := range services {
		if svc.Type == workload.LoadBalancer && model.Wants(svc, held) {
			claims = append(claims, ownership.ClaimOf(workload.ServiceRef(svc.Name)))
		}
	}
	return claims
}

// Holders returns the backend services that have one of the groups.
func Holders(backendServices []model.Object, groups ...model.Object) []model.Object {
	return model.Where(backendServices, func(backend *model.Object) bool {
		return slices.ContainsFunc(groups, func(group model.Object) bool { return slices.Contains(backend.Uses, group.ID) })
	})
}

// NamedBy returns the claims of the Services for which the controller fills an endpoint group.
func NamedBy(group model.Object, services []workload.Service) []ownership.Claim {
	var claims []ownership.Claim
	for _, svc := range services {
		if model.NamesGroup(svc, group) {
			claims = append(claims, ownership.ClaimOf(workload.ServiceRef(svc.Name)))
		}
	}
	return claims
}

// LeavingPatience is how long a removal waits for a Service that is being deleted.
const LeavingPatience = 3 * time.Minute
