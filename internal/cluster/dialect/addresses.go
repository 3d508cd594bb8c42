package dialect

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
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

// Leased reports whether the Service leaves an address to DHCP or DNS, and has got one. Its status
// then differs from its request by design.
func (t Traits) Leased(svc *cluster.Live) bool {
	if !t.Leases || len(svc.Addresses) == 0 {
		return false
	}
	request := cmp.Or(svc.Annotations[keyInUse(svc, t.RequestKeys...)], svc.LoadBalancerIP)
	listed := Listed(request)
	isHostName := request != "" && len(listed) == 0
	return isHostName || slices.ContainsFunc(listed, netip.Addr.IsUnspecified)
}

// CheckFamilies refuses a request that leaves out a family which the controller needs.
func (t Traits) CheckFamilies(svc *cluster.Live, addresses []netip.Addr) error {
	if !t.EveryFamily || len(addresses) >= len(svc.Families) {
		return nil
	}
	return &refusal.Error{
		Summary:  "A dual-stack Service needs two addresses",
		Detail:   fmt.Sprintf("Service %s is dual-stack. If it asks for only one address, %s gives it no address at all.", svc.Name, t.Name),
		Unless:   "Unless this run makes the Service single-stack first, the apply fails.",
		Cure:     "Give one IPv4 and one IPv6 address from the same pool. Or set the Service's spec.ipFamilyPolicy to SingleStack.",
		Argument: refusal.At("addresses"), Live: true,
	}
}
