package azure

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/netip"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

const (
	// maxAvailabilityChecks bounds the requests of one search for free addresses.
	maxAvailabilityChecks = 256
	alternativesOffered   = 3
)

// placement settles the private address of one claim.
type placement struct {
	client *Client
	view   *View
	claim  Claim
	subnet *subnet
}

// place checks the claim's private address, or chooses the highest free one.
func place(
	ctx context.Context, client *Client, reserved *reservations, view *View, in Update, claim Claim, freshness snapshot.Freshness,
) (Address, []refusal.Warning, error) {
	lb, at := view.LoadBalancer, claim.Address
	at.Family = cmp.Or(at.Family, address.FamilyOf(at.Private))
	named := lb.Part(ownership.FoldedKey(ownership.Frontend, claim.Name))
	namedFits := named != nil && !in.declares(named.Address) && named.Address.Subnet.Equal(at.Subnet) && named.Address.Family == at.Family
	if namedFits && !at.Private.IsValid() {
		at.Private = named.Address.Private
	}
	if lb.FrontendAt(at) != nil || claim.AdoptOnly {
		return at, nil, nil
	}

	found, err := client.Subnet(ctx, at.Subnet, freshness)
	if err != nil {
		return at, nil, explainRead(err, claim.at("subnet_id"), SubnetType, at.Subnet)
	}
	claim.Address = at
	p := placement{client: client, view: view, claim: claim, subnet: found}
	if at.Private.IsValid() {
		warnings, err := p.check(ctx)
		return at, warnings, err
	}
	at.Private, err = p.choose(ctx, reserved)
	return at, nil, err
}

func claimant(lb ID, claim Claim) string { return lb.Key() + " " + string(claim.Token) }

func (p placement) choose(ctx context.Context, reserved *reservations) (netip.Addr, error) {
	reserve := func(ip netip.Addr) bool {
		return reserved.reserve(p.subnet.id, ip, claimant(p.view.LoadBalancer.ID, p.claim))
	}
	for ip, err := range p.free(ctx, reserve) {
		return ip, err
	}
	return netip.Addr{}, &refusal.Error{
		Summary:  "No free address in the subnet",
		Detail:   fmt.Sprintf("No free %s address was found in %s.", p.claim.Address.Family, p.subnet),
		Cure:     "Free an address, add a range to the subnet, or give private_ip_address.",
		Argument: p.claim.at("subnet_id"), Live: true,
	}
}

// free yields addresses from the top of the subnet that nothing holds, that no
// Service asks for, and that admit lets through.
func (p placement) free(ctx context.Context, admit func(netip.Addr) bool) iter.Seq2[netip.Addr, error] {
	return func(yield func(netip.Addr, error) bool) {
		checks := 0
		for i := len(p.subnet.ranges) - 1; i >= 0; i-- {
			if p.subnet.ranges[i].Family() != p.claim.Address.Family {
				continue
			}
			for ip := range p.subnet.ranges[i].Descending() {
				if p.subnet.holders[ip] != "" || p.view.Asked(ip) || !admit(ip) {
					continue
				}
				taken, err := p.client.taken(ctx, p.subnet.id, ip)
				if !taken && !yield(ip, err) {
					return
				}
				checks++
				if checks == maxAvailabilityChecks {
					return
				}
			}
		}
	}
}

func (p placement) check(ctx context.Context) ([]refusal.Warning, error) {
	ip := p.claim.Address.Private
	refuse := func(summary, detail string, live bool) error {
		return &refusal.Error{Summary: summary, Detail: detail, Cure: p.alternatives(ctx), Argument: p.claim.atAddress(), Live: live}
	}
	within, found := p.subnet.rangeOf(ip)
	switch {
	case !found:
		return nil, refuse("The address is outside the subnet", fmt.Sprintf("%s is not in %s.", ip, p.subnet), false)
	case within.Reserved(ip):
		return nil, refuse("The address is reserved", fmt.Sprintf("%s is reserved: Azure keeps the first four addresses of %s, and the last.", ip, p.subnet), false)
	}

	taken, err := p.subnet.holders[ip] != "", error(nil)
	if !taken {
		taken, err = p.client.taken(ctx, p.subnet.id, ip)
	}
	if taken {
		return nil, refuse("The address is taken", fmt.Sprintf("%s is in use by %s.", ip, p.client.nameHolder(ctx, p.subnet.holders[ip])), true)
	}
	if err != nil || !within.Low(ip) {
		return nil, err
	}
	return []refusal.Warning{{
		Summary: "Dynamic allocation may reach this address first",
		Detail: fmt.Sprintf("%s is low in %s. Azure hands out dynamic addresses from the bottom, so a machine that is created "+
			"before this frontend, or while it is gone, can take it.", ip, p.subnet),
		Cure:     "Leave private_ip_address out to get the highest free one, or use provider::lbfrontend::static_addresses.",
		Argument: p.claim.atAddress(),
	}}, nil
}

func (p placement) alternatives(ctx context.Context) string {
	var offers []string
	for ip, err := range p.free(ctx, func(ip netip.Addr) bool { return ip != p.claim.Address.Private }) {
		if err != nil {
			break
		}
		if offers = append(offers, ip.String()); len(offers) == alternativesOffered {
			break
		}
	}
	if len(offers) == 0 {
		return fmt.Sprintf("No free %s address was found in the subnet.", p.claim.Address.Family)
	}
	return "These are free: " + strings.Join(offers, ", ") + ". Or leave private_ip_address out to get the highest free one."
}
