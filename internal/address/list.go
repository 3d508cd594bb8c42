package address

import (
	"net/netip"
	"slices"
	"strings"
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
	return strings.Join(Strings(addresses), " and ")
}

// Without returns the addresses that are not among the others.
func Without(addresses, others []netip.Addr) []netip.Addr {
	return slices.DeleteFunc(slices.Clone(addresses), func(addr netip.Addr) bool { return slices.Contains(others, addr) })
}

// HasFamilyOf reports whether one of the addresses is of the same IP version as addr.
func HasFamilyOf(addresses []netip.Addr, addr netip.Addr) bool {
	return slices.ContainsFunc(addresses, func(other netip.Addr) bool { return other.Is4() == addr.Is4() })
}

// Common returns those of the addresses that are also among the others.
func Common(addresses, others []netip.Addr) []netip.Addr {
	return Without(addresses, Without(addresses, others))
}

// Overlap reports whether the lists have an address in common.
func Overlap(a, b []netip.Addr) bool { return len(Common(a, b)) > 0 }
