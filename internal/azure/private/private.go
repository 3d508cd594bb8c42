package private

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/netip"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

const (
	// maxAvailabilityChecks bounds the requests of one search for free addresses.
	maxAvailabilityChecks = 256
	alternativesOffered   = 3
)

// Placement settles the private address of one spec.
type Placement struct {
	Client *api.Client
	View   *owners.View
	Spec   edit.FrontendSpec
	Subnet *model.Subnet
	// Reversible lets a complete list of the subnet's holders decide. Otherwise Azure is asked about the address too.
	Reversible bool
}

// Placer settles the private addresses of one request.
type Placer struct {
	Client    *api.Client
	Reserved  *Reservations
	View      *owners.View
	Request   edit.Request
	Freshness snapshot.Freshness
	// Reversible says that nothing is lost if Azure refuses the write. See Placement.
	Reversible bool

	subnets map[string]*model.Subnet
}

// subnet reads each subnet once.
func (pl *Placer) subnet(ctx context.Context, id armid.ID) (*model.Subnet, error) {
	if known := pl.subnets[id.Key()]; known != nil {
		return known, nil
	}
	subnet, err := pl.Client.Subnet(ctx, id, pl.Freshness)
	if pl.subnets == nil {
		pl.subnets = map[string]*model.Subnet{}
	}
	pl.subnets[id.Key()] = subnet
	return subnet, err
}

// Place checks the spec's private address, or chooses the highest free one.
func (pl *Placer) Place(ctx context.Context, spec edit.FrontendSpec) (model.Address, []refusal.Warning, error) {
	lb, at := pl.View.LoadBalancer, spec.Address
	at.Family = cmp.Or(at.Family, address.FamilyOf(at.Private))
	named := lb.Part(ownership.FoldedKey(ownership.Frontend, spec.Name))
	namedFits := named != nil && !pl.Request.Declares(named.Address) && named.Address.Subnet.Equal(at.Subnet) && named.Address.Family == at.Family
	if namedFits && !at.Private.IsValid() {
		at.Private = named.Address.Private
	}
	if lb.FrontendAt(at) != nil || spec.AdoptOnly {
		return at, nil, nil
	}

	subnet, err := pl.subnet(ctx, at.Subnet)
	if err != nil {
		return at, nil, api.ExplainRead(err, spec.Argument("subnet_id"), armid.SubnetType, at.Subnet)
	}
	if subnet.DelegatedTo != "" {
		return at, nil, &refusal.Error{
			Summary:  "The subnet is delegated",
			Detail:   fmt.Sprintf("The %s is delegated to %s. Azure does not allow a frontend there.", subnet, subnet.DelegatedTo),
			Unless:   "Unless this run removes the delegation first, the apply fails.",
			Cure:     "Choose a subnet with no delegation.",
			Argument: spec.Argument("subnet_id"), Live: true,
		}
	}
	spec.Address = at
	p := Placement{Client: pl.Client, View: pl.View, Spec: spec, Subnet: subnet, Reversible: pl.Reversible}
	if at.Private.IsValid() {
		warnings, err := p.Check(ctx)
		return at, warnings, err
	}
	at.Private, err = p.choose(ctx, pl.Reserved)
	return at, nil, err
}

// Claimant names the frontend that an address is reserved for. It goes by the name, which a replacement keeps.
func Claimant(lb armid.ID, spec edit.FrontendSpec) string { return lb.Key() + " " + spec.NameKey().ID }

func (p Placement) choose(ctx context.Context, reserved *Reservations) (netip.Addr, error) {
	claimant := Claimant(p.View.LoadBalancer.ID, p.Spec)
	reserve := func(ip netip.Addr) bool { return reserved.Reserve(p.Subnet.ID, ip, claimant) }
	for _, ip := range reserved.Of(p.Subnet.ID, claimant) {
		if p.unused(ip) {
			return ip, nil // If something has taken it unseen, the write fails and another is chosen.
		}
	}
	for ip, err := range p.free(ctx, reserve) {
		return ip, err
	}
	return netip.Addr{}, &refusal.Error{
		Summary:  "No free address in the subnet",
		Detail:   fmt.Sprintf("The provider found no free %s address in %s.", p.Spec.Address.Family, p.Subnet),
		Unless:   "Unless this run first frees an address or adds a range, the apply fails.",
		Cure:     "Free an address, add a range to the subnet, or set private_ip_address.",
		Argument: p.Spec.Argument("subnet_id"), Live: true,
	}
}

func (p Placement) unused(ip netip.Addr) bool {
	return address.FamilyOf(ip) == p.Spec.Address.Family && p.Subnet.Holders[ip] == "" && !p.View.Asked(ip)
}

// free yields addresses from the top of the subnet that nothing holds, that no
// Service asks for, and that admit lets through.
func (p Placement) free(ctx context.Context, admit func(netip.Addr) bool) iter.Seq2[netip.Addr, error] {
	return func(yield func(netip.Addr, error) bool) {
		checks := 0
		for i := len(p.Subnet.Ranges) - 1; i >= 0; i-- {
			if p.Subnet.Ranges[i].Family() != p.Spec.Address.Family {
				continue
			}
			for ip := range p.Subnet.Ranges[i].Descending() {
				if !p.unused(ip) || !admit(ip) {
					continue
				}
				taken, err := p.Client.Taken(ctx, p.Subnet.ID, ip)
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

// Check refuses a private address that the frontend cannot have.
func (p Placement) Check(ctx context.Context) ([]refusal.Warning, error) {
	ip := p.Spec.Address.Private
	refuse := func(summary, detail string) *refusal.Error {
		return &refusal.Error{Summary: summary, Detail: detail, Cure: p.alternatives(ctx), Argument: p.Spec.AtAddress()}
	}
	within, found := p.Subnet.RangeOf(ip)
	switch {
	case !found:
		return nil, refuse("The address is outside the subnet", fmt.Sprintf("%s is not in %s.", ip, p.Subnet))
	case within.Reserved(ip):
		return nil, refuse("The address is reserved", fmt.Sprintf("%s is reserved. Azure keeps the first four addresses and the last address of %s.", ip, p.Subnet))
	}

	taken, err := p.Subnet.Holders[ip] != "", error(nil)
	if listDecides := p.Reversible && p.Subnet.Complete; !taken && !listDecides {
		taken, err = p.Client.Taken(ctx, p.Subnet.ID, ip)
	}
	if taken {
		user := p.Client.NameHolder(ctx, p.Subnet.Holders[ip])
		return nil, &refusal.Error{
			Summary: "The address is taken", Detail: fmt.Sprintf("%s is in use by %s.", ip, user),
			Unless: "Unless this run frees the address first, the apply fails. That is normal when the same run moves it.",
			Cure:   p.alternatives(ctx), Argument: p.Spec.AtAddress(), Live: true,
			Obstacle: refusal.Obstacle{ID: p.Spec.Address.Identity()}, Cause: &edit.ElsewhereError{Holder: p.Subnet.Holders[ip]},
		}
	}
	if err != nil || !within.Low(ip) {
		return nil, err
	}
	return []refusal.Warning{{
		Summary: "Dynamic allocation may reach this address first",
		Detail: fmt.Sprintf("%s is near the start of %s. Azure gives out dynamic addresses from the start. "+
			"So a new machine can take this address at any time when the frontend does not exist.", ip, p.Subnet),
		Cure:     "Leave private_ip_address out to get the highest free address. Or use provider::lbfrontend::static_address.",
		Argument: p.Spec.AtAddress(),
	}}, nil
}

func (p Placement) alternatives(ctx context.Context) string {
	var offers []string
	for ip, err := range p.free(ctx, func(ip netip.Addr) bool { return ip != p.Spec.Address.Private }) {
		if err != nil {
			break
		}
		offers = append(offers, ip.String())
		if len(offers) == alternativesOffered {
			break
		}
	}
	if len(offers) == 0 {
		return fmt.Sprintf("The provider found no free %s address in the subnet. Free an address, or add a range to the subnet.", p.Spec.Address.Family)
	}
	return fmt.Sprintf("Choose a free address, such as %s. Or leave private_ip_address out to get the highest free one.", strings.Join(offers, ", "))
}
