package dialect

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func (c custodian) CheckPassage(ctx context.Context, passage dialect.Passage) error {
	to, err := c.live.siteOf(ctx, passage.To)
	if err != nil {
		return err
	}
	if err := errors.Join(checkNoChoice(to.svc), c.checkOtherFamily(ctx, passage.To.Sources, passage.To.Service, passage.Addresses)); err != nil {
		return err
	}
	var from site
	if passage.From.Service != nil {
		if from, err = c.live.siteOf(ctx, passage.From); err != nil {
			return err
		}
	}
	for _, addr := range passage.Addresses {
		if err := checkWay(ctx, passage, from, to, addr); err != nil {
			return refusal.Map(err, func(refused *refusal.Error) { refused.Argument, refused.Live = refusal.At("addresses"), true })
		}
	}
	return nil
}

// checkWay checks one address of a passage. From is zero if nobody holds it.
func checkWay(ctx context.Context, passage dialect.Passage, from, to site, addr netip.Addr) error {
	var held owners.Found
	var isHeld bool
	if from.reader != nil {
		held, isHeld = from.frontendAt(addr)
	}
	if isHeld {
		if err := from.checkDeparture(ctx, passage, held); err != nil {
			return err
		}
	}
	switch {
	case passage.Returns:
		return nil // A pin that went with the Service comes back with it.
	case !isHeld || !passage.Crosses:
		return checkMoveTo(ctx, to.reader, to.serviceMove, addr, passage.To.Freshness)
	}
	warnOfOldGroup(passage.To.Notes, held)
	return errors.Join(to.checkReach(held), to.checkOwnFrontend(addr, nil))
}

// checkDeparture refuses to take the Service off a frontend if something else would be lost or moved with it.
func (s site) checkDeparture(ctx context.Context, passage dialect.Passage, held owners.Found) error {
	users, lb := s.otherUsers(held), held.View.LoadBalancer
	// The controller gives a private frontend that is named after the Service the Service's next address. A pin can be put back after that.
	changesAddress := s.isOwn(held.Frontend) && held.Frontend.Address.IsPrivate()
	if !passage.Crosses && !changesAddress && (len(users) > 0 || !s.isOwn(held.Frontend)) {
		return nil // The frontend stays as it is.
	}
	var needs []string
	for _, user := range users {
		if passage.Crosses || !user.IsPin() {
			needs = append(needs, s.nameOf(user))
		}
	}
	links, err := s.reader.OutsideClaims(ctx, lb.ID.Group, passage.From.Freshness)
	if err != nil {
		return err
	}
	for _, claim := range links.On(held.ID()) {
		needs = append(needs, claim.Holder)
	}
	if passage.Crosses {
		return s.checkCanRemove(held, needs)
	}
	if len(needs) == 0 {
		return nil
	}
	return &refusal.Error{
		Summary: "The holder's frontend is shared",
		Detail: fmt.Sprintf("Frontend %q has %s, and is named after Service %s. The controller removes or changes it when that Service moves. "+
			"That would break these:\n\n%s", held.Frontend.Name, held.IP(), s.svc.Name, refusal.List(needs)),
		Unless: "Unless this run removes these first, the apply fails.",
		Cure: "Pin the frontend with lbfrontend_azure_frontend. Then re-create the Service with the annotations of that resource. " +
			"The frontend is then no longer named after the Service, and a handover leaves it in place.",
	}
}

// checkCanRemove is for an address that goes to another cluster. It can be on only one load balancer.
func (s site) checkCanRemove(held owners.Found, needs []string) error {
	lb := held.View.LoadBalancer
	if lb.Notes(model.Held, held.Frontend.Address) {
		needs = append(needs, "an lbfrontend resource that declares the frontend")
	}
	if svc, presence := s.census.LookupCloudName(held.Frontend.CloudName); presence == workload.Present && !s.isOwn(held.Frontend) {
		needs = append(needs, fmt.Sprintf("Service %s, after which it is named", svc.Name))
	}
	if len(needs) == 0 {
		return nil
	}
	return &refusal.Error{
		Summary: "The address cannot leave its load balancer",
		Detail: fmt.Sprintf("%s can be on only one load balancer. So frontend %q of load balancer %q must go before the other cluster can have it. "+
			"These still use that frontend:\n\n%s", held.IP(), held.Frontend.Name, lb.ID.Name, refusal.List(needs)),
		Unless: "Unless this run removes these first, the apply fails.",
		Cure: `For a pin on a public IP, first apply retain = "address" to the resource that has the pin. For a private address, destroy that resource. ` +
			"If the frontend is named after a Service that has left, delete that Service, or hand the address over from it. Move or remove anything else.",
	}
}

// checkReach refuses an address that this side's load balancer can never have.
func (s site) checkReach(held owners.Found) error {
	present, isServed := s.present()
	if !isServed {
		return nil // Nothing shows where the cluster is. If the controller fails, the holder gets the address back.
	}
	lb, other := present.View.LoadBalancer, held.View.LoadBalancer
	from, to := held.Frontend.Address, present.Frontend.Address
	refused := &refusal.Error{Summary: "The other cluster cannot use the address", Cure: "Give that cluster another address, and move the clients with DNS."}
	switch {
	case !strings.EqualFold(lb.ID.Group.Subscription, other.ID.Group.Subscription):
		refused.Detail = fmt.Sprintf("%s is in subscription %s, and Service %s is in subscription %s.", held.IP(), other.ID.Group.Subscription, s.svc.Name, lb.ID.Group.Subscription)
	case edit.NormalizeLocation(lb.Location) != edit.NormalizeLocation(other.Location):
		refused.Detail = fmt.Sprintf("%s is in region %s, and Service %s is in region %s.", held.IP(), other.Location, s.svc.Name, lb.Location)
	case !strings.EqualFold(lb.SKU, other.SKU):
		refused.Detail = fmt.Sprintf("%s has the SKU %s, and the load balancer of Service %s has the SKU %s.", held.IP(), other.SKU, s.svc.Name, lb.SKU)
	case from.IsPrivate() && to.IsPrivate() && !from.Subnet.Parent().Equal(to.Subnet.Parent()):
		refused.Detail = fmt.Sprintf("%s is in virtual network %s, and Service %s is in virtual network %s.", held.IP(), from.Subnet.Parent(), s.svc.Name, to.Subnet.Parent())
	default:
		return nil
	}
	return refused
}

func warnOfOldGroup(notes *dialect.Notes, held owners.Found) {
	id := held.Frontend.Address.PublicIP
	if id.IsZero() || !id.Group.Equal(held.View.LoadBalancer.ID.Group) {
		return
	}
	notes.Warn(refusal.Warning{
		Summary: "The public IP is in the holder's resource group",
		Detail: fmt.Sprintf("Public IP %q (%s) stays in resource group %q. It is deleted with that group, and AKS deletes a node resource group with its cluster. "+
			"The other cluster's identity needs a role on the public IP.", id.Name, held.IP(), id.Group.Name),
		Cure: "Before you delete the cluster of that group, move the public IP to a resource group of your own.", Argument: refusal.At("addresses"),
	})
}

// wouldBeLast reports whether the frontend must be removed by the provider, and is the only one of its load balancer. Azure refuses that.
func (s site) wouldBeLast(passage dialect.Passage, held owners.Found) bool {
	last := held.View.LoadBalancer.LastFrontend(ownership.SetOf(held.Frontend.Key), s.PublicIPs)
	return passage.Crosses && !s.isOwn(held.Frontend) && last != nil
}

// pinsOnOwnFrontends returns the pins that went with this side's Service when it left a private address.
func (s site) pinsOnOwnFrontends(addr netip.Addr) []ownership.Key {
	var pins []ownership.Key
	for lb, own := range s.ownFrontends(addr) {
		for _, part := range lb.Parts(ownership.NATRule) {
			if part.IsPin() && own.Address.IsPrivate() && slices.Contains(part.Uses, own.Key) {
				pins = append(pins, part.Key)
			}
		}
	}
	return pins
}
