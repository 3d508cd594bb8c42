package dialect

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
)

// Sorted returns each address once, IPv4 first.
func Sorted(addresses []netip.Addr) []netip.Addr {
	return slices.Compact(slices.SortedFunc(slices.Values(addresses), netip.Addr.Compare))
}

// Same reports whether two lists hold the same addresses.
func Same(a, b []netip.Addr) bool { return slices.Equal(Sorted(a), Sorted(b)) }

// Phrase lists addresses for a message.
func Phrase(addresses []netip.Addr) string {
	if len(addresses) == 0 {
		return "no address"
	}
	return strings.Join(address.Strings(addresses), " and ")
}

// commaList has no spaces: one in any Service's list stops all of kube-vip's allocations.
func commaList(addresses []netip.Addr) string {
	return strings.Join(address.Strings(Sorted(addresses)), ",")
}

// Listed reads a list as a controller would. A malformed one asks for nothing.
func Listed(text string) []netip.Addr {
	var addresses []netip.Addr
	for item := range strings.SplitSeq(text, ",") {
		addr, err := netip.ParseAddr(strings.TrimSpace(item))
		if err != nil || addr.Zone() != "" {
			return nil
		}
		addresses = append(addresses, addr.Unmap())
	}
	return Sorted(addresses)
}

// Concerning keeps the addresses that a request for the wanted ones has a say in.
func (t Traits) Concerning(wanted, addresses []netip.Addr) []netip.Addr {
	return slices.DeleteFunc(Sorted(addresses), func(addr netip.Addr) bool {
		return t.PerFamily && len(wanted) > 0 && !hasFamilyOf(wanted, addr)
	})
}

func hasFamilyOf(addresses []netip.Addr, addr netip.Addr) bool {
	return slices.ContainsFunc(addresses, func(other netip.Addr) bool { return other.Is4() == addr.Is4() })
}
