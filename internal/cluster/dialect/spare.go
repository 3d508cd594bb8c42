package dialect

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
)

// A Pooler is a Dialect whose controller picks addresses from pools.
type Pooler interface {
	// Pools returns those from which it would pick for the Service. There are none if they cannot be read.
	Pools(ctx context.Context, from Sources, svc *cluster.Live) (Pools, error)
}

// Pools are ranges from which a controller picks addresses by itself.
type Pools struct{ open []pool }

// automatic keeps the pools that are open to the Service, and are not only for addresses that are asked for.
func automatic(pools []pool) Pools {
	return Pools{open: slices.DeleteFunc(pools, func(p pool) bool { return p.closed != "" || p.onRequestOnly })}
}

// Cover reports whether the controller could pick one of the addresses.
func (p Pools) Cover(addresses []netip.Addr) bool {
	return slices.ContainsFunc(p.open, func(one pool) bool { return slices.ContainsFunc(addresses, one.covers) })
}

// Spares returns, for each pool that has them, the lowest unused addresses: one in each family of like.
func (p Pools) Spares(like []netip.Addr, used map[netip.Addr]bool) [][]netip.Addr {
	var choices [][]netip.Addr
	for _, one := range p.open {
		var spares []netip.Addr
		for _, addr := range like {
			if !address.HasFamilyOf(spares, addr) {
				spares = append(spares, one.lowestUnused(address.FamilyOf(addr), used))
			}
		}
		if !slices.Contains(spares, netip.Addr{}) {
			choices = append(choices, spares)
		}
	}
	return choices
}

// lowestUnused returns the zero Addr if there is none.
func (p pool) lowestUnused(family address.Family, used map[netip.Addr]bool) netip.Addr {
	for _, text := range p.ranges {
		for addr := firstOf(text); inRange(text, addr) && address.FamilyOf(addr) == family; addr = addr.Next() {
			if p.covers(addr) && !used[addr] && !looksSpecial(addr) {
				return addr
			}
		}
	}
	return netip.Addr{}
}

// firstOf returns the zero Addr for a range that does not parse.
func firstOf(text string) netip.Addr {
	first, _, _ := strings.Cut(text, "-")
	prefix, _ := address.ParseRange(first)
	return prefix.Masked().Addr()
}

// looksSpecial reports whether some networks take the address for that of the network, or for its broadcast.
func looksSpecial(addr netip.Addr) bool {
	bytes := addr.AsSlice()
	last := bytes[len(bytes)-1]
	return last == 0 || last == 255
}
