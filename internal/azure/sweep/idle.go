package sweep

import (
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// IdleAddress is a public IP that the controller made, that has lost its tags, and that nothing is seen to use.
// It is no leftover, so no sweep deletes it: somebody took the tags off in order to keep it.
type IdleAddress struct {
	IP *model.PublicIP
	// Proof holds if the Services that were checked are those of the address's cluster.
	Proof scope.Proof
}

// IdleAddresses leaves out what a Service asks for, an ignore rule matches, or a resource has left a note for.
func (p *Picture) IdleAddresses() []IdleAddress {
	var idle []IdleAddress
	proofOf, claimsOn := p.addressProofs(), owners.AddressClaims(p.Census)
	for _, ip := range p.madeByController() {
		if ip.Managed() || ip.Holder != "" {
			continue
		}
		thing := addressThing(ip, claimsOn(ip), false)
		_, ignored := p.terms.Ignores(thing.Made, thing.Entries()...)
		if len(thing.Entry.Claims) == 0 && !ignored && !p.declared(ip) && !p.awaited(thing.Workload) {
			idle = append(idle, IdleAddress{IP: ip, Proof: proofOf(ip)})
		}
	}
	return idle
}

// declared reports whether a note shows that a resource declares a frontend on the address.
func (p *Picture) declared(ip *model.PublicIP) bool {
	return slices.ContainsFunc(p.Views, func(view *owners.View) bool {
		return view.LoadBalancer.Notes(model.Held, model.Address{PublicIP: ip.ID})
	})
}

// awaited reports whether the Service that an address was made for is waiting for one. The controller finds the address by its name.
func (p *Picture) awaited(madeFor workload.Ref) bool {
	svc, presence := p.Census.LookupCloudName(madeFor.CloudName)
	return presence == workload.Present && model.Handles(svc) && len(svc.Addresses) == 0
}
