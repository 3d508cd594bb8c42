package owners

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// OutsideClaims are the claims on frontends that their load balancer's document does not show: private
// link services and cross-region pools. The zero value has not been read, and claims every frontend.
type OutsideClaims struct {
	byFrontend map[string][]ownership.Claim
	// unlisted stands against every frontend.
	unlisted []ownership.Claim
	// Presumed says that a preview takes there to be none.
	Presumed bool
}

// NewOutsideClaims takes the private link services, or the reason why they could not be listed, and the load balancers around.
func NewOutsideClaims(links []model.PrivateLink, unlisted error, lbs []*model.LoadBalancer) OutsideClaims {
	claims := OutsideClaims{byFrontend: map[string][]ownership.Claim{}}
	add := func(frontend armid.ID, holder string) {
		claims.byFrontend[frontend.Key()] = append(claims.byFrontend[frontend.Key()], ownership.Claim{Holder: holder})
	}
	for _, link := range links {
		for _, frontend := range link.Frontends {
			add(frontend, fmt.Sprintf("private link service %q", link.Name))
		}
	}
	if unlisted != nil {
		claims.unlisted = []ownership.Claim{{Holder: "a possible private link service (to check, the provider needs Microsoft.Network/privateLinkServices/read)"}}
	}
	for _, lb := range lbs {
		for _, pool := range lb.Parts(ownership.Pool) {
			for _, member := range pool.Members {
				if !member.Frontend.IsZero() {
					add(member.Frontend, fmt.Sprintf("pool %q of cross-region load balancer %q", pool.Name, lb.ID.Name))
				}
			}
		}
	}
	return claims
}

// On returns the claims on one frontend.
func (o OutsideClaims) On(frontend armid.ID) []ownership.Claim {
	if o.byFrontend == nil && !o.Presumed {
		return []ownership.Claim{{Holder: "a possible private link service (the provider did not check)"}}
	}
	return slices.Concat(o.byFrontend[frontend.Key()], o.unlisted)
}

// claimsOn returns all that needs a frontend from outside the load balancer, given its live Services. What could not be read is a claim too.
func (v *View) claimsOn(frontend *model.Part, services []workload.Service) []ownership.Claim {
	claims := v.Outside.On(v.LoadBalancer.FrontendID(frontend))
	for _, svc := range services {
		claims = append(claims, ownership.ClaimOf(workload.ServiceRef(svc.Name)))
	}
	// A Service that waits for the address, or that has no rule, shows nowhere in Azure.
	if v.Proof.MayHide(v.Census) {
		claims = append(claims, ownership.Claim{Holder: fmt.Sprintf("a possible Service that asks for its address (the provider could not list the Services: %v)", v.Census.Gap())})
	}
	// Without the address, neither a Service's request nor an ignore rule can be matched with it.
	if v.addressUnread(frontend) {
		claims = append(claims, ownership.Claim{
			Holder: fmt.Sprintf("a possible Service that asks for public IP %q (it could not be read)", frontend.Address.PublicIP.Name),
		})
	}
	return claims
}

// Known are the Services that a resource's state last showed on each frontend.
type Known map[ownership.Key][]workload.Name

// Add records Services of the frontend with that name.
func (k Known) Add(frontend string, names ...workload.Name) {
	key := ownership.FoldedKey(ownership.Frontend, frontend)
	k[key] = workload.Distinct(append(k[key], names...))
}

// Names returns every known Service.
func (k Known) Names() []workload.Name { return slices.Concat(slices.Collect(maps.Values(k))...) }

// Remembered returns the claims of the known Services that the cluster does not show, and that are not proved gone.
func (v *View) Remembered(known Known) map[ownership.Key][]ownership.Claim {
	remembered := map[ownership.Key][]ownership.Claim{}
	for key, names := range known {
		for _, name := range names {
			if ref := workload.ServiceRef(name); !v.Census.Has(ref) && !v.Proof.Gone(ref) {
				holder := ref.String() + " (it used the frontend before, and the provider could not confirm that it is gone)"
				remembered[key] = append(remembered[key], ownership.Claim{Holder: holder, Workload: ref})
			}
		}
	}
	return remembered
}
