// Package address parses and compares IP addresses and does subnet arithmetic.
// It is pure: it imports nothing of Terraform, a cloud or Kubernetes.
package address

import (
	"fmt"
	"net/netip"
	"strings"
)

// Family is an IP version, spelled as Azure and Kubernetes spell it.
type Family string

// The IP versions.
const (
	IPv4 Family = "IPv4"
	IPv6 Family = "IPv6"
)

// FamilyOf returns the IP version of addr.
func FamilyOf(addr netip.Addr) Family {
	if addr.Is6() {
		return IPv6
	}
	return IPv4
}

// Parse reads one address as people type it: with spaces around, in any IPv6
// spelling, in brackets, or as a /32 or /128.
func Parse(text string) (netip.Addr, error) {
	prefix, err := parsePrefix(text)
	if err != nil {
		return netip.Addr{}, fmt.Errorf("%q is not an IP address such as 192.0.2.10 or 2001:db8::10", text)
	}
	if !prefix.IsSingleIP() {
		return netip.Addr{}, fmt.Errorf("%q is a range. Give one address, without the /%d", text, prefix.Bits())
	}
	return prefix.Addr(), nil
}

// ParseRange reads a CIDR range, or an address as the range that holds only it.
// Host bits are dropped.
func ParseRange(text string) (netip.Prefix, error) {
	prefix, err := parsePrefix(text)
	if err != nil {
		return netip.Prefix{}, fmt.Errorf("%q is neither an IP address nor a CIDR range such as 10.0.8.0/24", text)
	}
	return prefix.Masked(), nil
}

// ParseList reads a comma-separated list, as annotations hold them. It skips
// empty items.
func ParseList(text string) ([]netip.Addr, error) {
	var addrs []netip.Addr
	for item := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(item) == "" {
			continue
		}
		addr, err := Parse(item)
		if err != nil {
			return nil, err
		}
		addrs = append(addrs, addr)
	}
	return addrs, nil
}

// Strings returns the canonical spelling of each address.
func Strings(addrs []netip.Addr) []string {
	texts := make([]string, len(addrs))
	for i, addr := range addrs {
		texts[i] = addr.String()
	}
	return texts
}

func parsePrefix(text string) (netip.Prefix, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	if !strings.Contains(text, "/") {
		length := "/32"
		if strings.Contains(text, ":") {
			length = "/128"
		}
		text += length
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return netip.Prefix{}, err
	}
	const mappedPrefixBits = 96
	if prefix.Addr().Is4In6() && prefix.Bits() >= mappedPrefixBits {
		return netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-mappedPrefixBits), nil
	}
	return prefix, nil
}
