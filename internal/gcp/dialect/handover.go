package dialect

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// sitesOf returns the successor's site, and the holder's rules.
func (c controller) sitesOf(ctx context.Context, passage dialect.Passage) (to site, leaving []model.Object, err error) {
	to, err = c.siteOf(ctx, passage.To.Sources, passage.To.Service)
	if err != nil || passage.From.Service == nil {
		return to, nil, err
	}
	from, err := c.siteOf(ctx, passage.From.Sources, passage.From.Service)
	if err == nil && from.Region != to.Region {
		err = &refusal.Error{
			Summary: "The candidates are in different regions",
			Detail:  fmt.Sprintf("Service %s is in %s, and Service %s is in %s. An address cannot leave its region.", from.svc.Name, from.Region, to.svc.Name, to.Region),
			Cure:    "Move the traffic with DNS, or with a global load balancer.",
		}
	}
	return to, from.rules, err
}

func (c controller) CheckPassage(ctx context.Context, passage dialect.Passage) error {
	to, leaving, err := c.sitesOf(ctx, passage)
	if err != nil {
		return err
	}
	return to.checkMove(ctx, passage.Addresses, leaving)
}

// Marks are none: a Service must have the scheme, the tier and the subnetwork of an address already.
func (controller) Marks(context.Context, dialect.Side, []netip.Addr) (cluster.Fields, error) {
	return nil, nil
}

// MayRest leaves the scheme and the subnetwork to Check.
func (controller) MayRest(_, _ []netip.Addr) bool { return true }

// Aside needs no spare address. To ask for nothing would not do, since the Service would stay where it is. So the holder asks for
// the successor's present address. Its controller deletes its rule first, and can make the next one once the successor has left.
func (c controller) Aside(ctx context.Context, passage dialect.Passage) (cluster.Fields, error) {
	holder, successor := passage.From, passage.To
	served, err := c.Served(ctx, successor.Sources, successor.Service)
	if err != nil {
		return nil, err
	}
	for _, choice := range [][]netip.Addr{c.Asked(holder.Service), served, c.Asked(successor.Service)} {
		rest := c.Traits().Concerning(passage.Addresses, address.Without(choice, passage.Addresses))
		if len(rest) == len(passage.Addresses) {
			return c.Translate(ctx, holder.Sources, holder.Service, dialect.Request{Addresses: rest})
		}
	}
	free, err := c.freeInternal(ctx, passage)
	if err != nil {
		return nil, err
	}
	return c.Translate(ctx, holder.Sources, holder.Service, dialect.Request{Addresses: []netip.Addr{free}})
}

// freeInternal returns the highest address of the holder's subnetwork that no rule and no Address has.
func (c controller) freeInternal(ctx context.Context, passage dialect.Passage) (netip.Addr, error) {
	here, err := c.siteOf(ctx, passage.From.Sources, passage.From.Service)
	if err != nil {
		return netip.Addr{}, err
	}
	spot, err := here.spotOf(ctx, passage.Addresses[0])
	if err == nil && spot.IsInternal() && len(passage.Addresses) == 1 {
		var subnet model.Subnet
		subnet, err = here.reserver.Client.Subnet(ctx, spot.Subnetwork, snapshot.Shared)
		for spot.IP = range address.NewSubnet(subnet.Range).Descending() {
			isFree := here.AddressAt(spot) == nil && len(here.RulesAt(spot)) == 0 && spot.IP != passage.Addresses[0]
			if isFree && subnet.CanGive(spot.IP) && here.nameFor(spot) == "" {
				return spot.IP, nil
			}
		}
	}
	if err != nil {
		return netip.Addr{}, err
	}
	return netip.Addr{}, &refusal.Error{
		Summary: "The holder has no address to go to",
		Detail: fmt.Sprintf("Service %s needs another address when it leaves %s. It would take that of Service %s, which has none.",
			here.svc.Name, address.Phrase(passage.Addresses), passage.To.Service.Name),
		Unless: "Unless this run gives that Service an address first, the apply fails.",
		Cure:   "Wait until the active candidate has an address of its own. Or reserve one, and give it to the holder as standby_addresses.", Live: true,
	}
}

// Secure reserves the addresses, and the others that a rule has. It goes by a fresh read, and so needs nothing of an earlier call.
func (c controller) Secure(ctx context.Context, passage dialect.Passage, others, _ []netip.Addr) error {
	to, leaving, err := c.sitesOf(ctx, passage)
	if err != nil {
		return err
	}
	ignore, err := c.cloud.Ignore(ctx)
	if err != nil {
		return err
	}
	for _, ip := range address.Sorted(slices.Concat(passage.Addresses, others)) {
		spot, err := to.spotOf(ctx, ip)
		if err != nil {
			return err
		}
		rule := model.First(slices.Concat(to.rules, leaving), func(rule *model.Object) bool { return rule.IP == ip })
		if rule != nil {
			spot = rule.Spot()
		} else if !slices.Contains(passage.Addresses, ip) {
			continue
		}
		if _, _, err := to.reserve(ctx, spot, false, ignore); err != nil {
			return err
		}
	}
	return nil
}

// Clear has nothing to do: an address is free as soon as the holder's rule is gone.
func (controller) Clear(context.Context, dialect.Passage) error { return nil }

// Finish has nothing to do.
func (controller) Finish(context.Context, dialect.Passage) error { return nil }
