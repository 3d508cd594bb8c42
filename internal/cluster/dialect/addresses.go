package dialect

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
)

// commaList has no spaces: one in any Service's list stops all of kube-vip's allocations.
func commaList(addresses []netip.Addr) string {
	return strings.Join(address.Strings(address.Sorted(addresses)), ",")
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
	return address.Sorted(addresses)
}

// Concerning keeps the addresses that a request for the wanted ones has a say in.
func (t Traits) Concerning(wanted, addresses []netip.Addr) []netip.Addr {
	return slices.DeleteFunc(address.Sorted(addresses), func(addr netip.Addr) bool {
		return t.PerFamily && len(wanted) > 0 && !address.HasFamilyOf(wanted, addr)
	})
}
