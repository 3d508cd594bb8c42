package address

import (
	"fmt"
	"iter"
	"math"
	"math/bits"
	"net/netip"
	"slices"
)

// Azure and AWS both keep the first four addresses of a subnet, and the last.
const (
	reservedAtBottom = 4
	reservedInTotal  = reservedAtBottom + 1
)

// MaxStatic bounds the count that Subnet.Static accepts.
const MaxStatic = 1024

// dynamicReach is how far up a large subnet dynamic allocation is assumed to get.
const dynamicReach = 4096

// Subnet is a cloud subnet's address range.
type Subnet struct {
	prefix netip.Prefix
}

// NewSubnet returns the subnet that spans prefix.
func NewSubnet(prefix netip.Prefix) Subnet {
	return Subnet{prefix: prefix.Masked()}
}

func (s Subnet) String() string { return s.prefix.String() }

// Family returns the subnet's IP version.
func (s Subnet) Family() Family { return FamilyOf(s.prefix.Addr()) }

// Contains reports whether addr lies in the subnet, reserved or not.
func (s Subnet) Contains(addr netip.Addr) bool { return s.prefix.Contains(addr) }

// Reserved reports whether the cloud keeps addr for itself.
func (s Subnet) Reserved(addr netip.Addr) bool {
	return s.Contains(addr) && (addr == s.last() || s.isAmongFirst(addr, reservedAtBottom))
}

// Low reports whether dynamic allocation, which starts at the bottom, is likely
// to reach addr: it lies in the lower half, and among the first 4,096.
func (s Subnet) Low(addr netip.Addr) bool {
	return s.Contains(addr) && s.isAmongFirst(addr, min(s.size()/2, dynamicReach))
}

// Descending yields the usable addresses from the highest down.
func (s Subnet) Descending() iter.Seq[netip.Addr] {
	return func(yield func(netip.Addr) bool) {
		for addr := s.last().Prev(); s.Contains(addr) && !s.Reserved(addr); addr = addr.Prev() {
			if !yield(addr) {
				return
			}
		}
	}
}

// Static returns count consecutive addresses, ascending, from the top of the
// subnet, clear of the reserved ones and of dynamic allocated from the bottom.
// Count must be at most MaxStatic.
func (s Subnet) Static(count, dynamic uint32) ([]netip.Addr, error) {
	if count > MaxStatic {
		return nil, fmt.Errorf("%d static addresses are more than the limit of %d", count, MaxStatic)
	}
	needed := uint64(count) + uint64(dynamic) + reservedInTotal
	if needed > s.size() {
		return nil, s.tooSmall(count, dynamic, needed)
	}
	addrs := make([]netip.Addr, 0, count)
	for addr := range s.Descending() {
		if len(addrs) == int(count) {
			break
		}
		addrs = append(addrs, addr)
	}
	slices.Reverse(addrs)
	return addrs, nil
}

// FromTop returns the usable address with that index, counted down from the highest, which is 0.
// Index must be less than MaxStatic.
func (s Subnet) FromTop(index uint32) (netip.Addr, error) {
	addrs, err := s.Static(index+1, 0)
	if err != nil {
		return netip.Addr{}, err
	}
	return addrs[0], nil
}

func (s Subnet) tooSmall(count, dynamic uint32, needed uint64) error {
	usable := max(s.size(), reservedInTotal) - reservedInTotal
	advice := "No subnet is that large. Ask for fewer addresses"
	if length := s.prefix.Addr().BitLen() - bits.Len64(needed-1); length >= 0 {
		advice = fmt.Sprintf("A /%d would fit", length)
	}
	return fmt.Errorf("%s has %d usable addresses, too few for %d static and %d dynamic ones. %s",
		s, usable, count, dynamic, advice)
}

// size saturates, which no comparison here can tell from the true size.
func (s Subnet) size() uint64 {
	hostBits := s.prefix.Addr().BitLen() - s.prefix.Bits()
	if hostBits >= 64 {
		return math.MaxUint64
	}
	return 1 << hostBits
}

// isAmongFirst needs count to be a power of two, or zero.
func (s Subnet) isAmongFirst(addr netip.Addr, count uint64) bool {
	first := s.prefix.Addr()
	return netip.PrefixFrom(first, first.BitLen()-bits.Len64(count)+1).Contains(addr)
}

func (s Subnet) last() netip.Addr {
	octets := s.prefix.Addr().AsSlice()
	for bit := s.prefix.Bits(); bit < len(octets)*8; bit++ {
		octets[bit/8] |= 0x80 >> (bit % 8)
	}
	addr, _ := netip.AddrFromSlice(octets)
	return addr
}
