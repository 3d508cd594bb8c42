package gcpapi

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

const (
	external = "EXTERNAL"
	internal = "INTERNAL"
	// SharedPurpose lets several rules have one internal Address.
	SharedPurpose = "SHARED_LOADBALANCER_VIP"
	// ipv6Length is that of the range which an IPv6 Address or rule has.
	ipv6Length = 96
)

// IPOf returns the IP of an Address or a rule.
func IPOf(o Object) netip.Addr {
	text, _, _ := strings.Cut(cmp.Or(o.Address, o.IP), "/")
	ip, _ := netip.ParseAddr(text)
	return ip
}

func isInternal(o Object) bool { return o.AddressType == internal || o.Scheme == internal }

// holdersOf returns the objects of a collection that have the IP of o. An internal IP is unique only in its subnetwork.
func (p *project) holdersOf(o Object, collection string) []Object {
	var holders []Object
	for id, other := range p.objects {
		samePlace := other.Region == o.Region && isInternal(other) == isInternal(o) && (!isInternal(o) || other.Subnetwork == o.Subnetwork)
		if samePlace && id.Collection() == collection && IPOf(other) == IPOf(o) {
			holders = append(holders, other)
		}
	}
	slices.SortFunc(holders, func(a, b Object) int { return cmp.Compare(a.SelfLink, b.SelfLink) })
	return holders
}

// reserve takes an external IP only from a rule that has it. One that was released is gone for good.
func (p *project) reserve(o *Object) *Error {
	o.AddressType = cmp.Or(o.AddressType, external)
	if o.Address == "" {
		ip, err := p.allocate(*o)
		if err != nil {
			return err
		}
		o.Address = ip.String()
	} else if err := p.checkPromotion(o); err != nil {
		return err
	}
	o.Tier = cmp.Or(o.Tier, "PREMIUM")
	if isInternal(*o) {
		o.Purpose = cmp.Or(o.Purpose, "GCE_ENDPOINT")
	}
	if IPOf(*o).Is6() {
		o.Address, o.IPVersion, o.PrefixLength = IPOf(*o).String(), "IPV6", ipv6Length
	}
	return nil
}

func (p *project) checkPromotion(o *Object) *Error {
	const field = "Invalid value for field 'resource.address': '%s'. "
	reserved, rules := len(p.holdersOf(*o, Addresses)) > 0, p.holdersOf(*o, Rules)
	switch {
	case !IPOf(*o).IsValid() || strings.Contains(o.Address, "/"):
		return invalid(field+"Must be a valid IP address.", o.Address)
	case IPOf(*o).Is6() && o.PrefixLength != ipv6Length:
		return invalid(field+"An IPv6 address needs the prefix length 96.", o.Address)
	case reserved && isInternal(*o):
		return ipInUse(o.Address)
	case reserved && IPOf(*o).Is6():
		return &Error{Status: http.StatusPreconditionFailed, Reason: "conditionNotMet", Message: "The IPv6 range is already reserved."}
	case reserved:
		return invalid(field+"Specified IP address is already reserved.", o.Address)
	case isInternal(*o):
		return p.checkInternal(*o)
	case len(rules) == 0:
		return invalid(field+"Specified IP address is not allocated to the project or does not belong to the specified scope.", o.Address)
	case cmp.Or(o.Tier, "PREMIUM") != rules[0].Tier:
		return invalid(field+"The network tier of external IP is %s, that of Address must be the same.", o.Address, rules[0].Tier)
	}
	o.Subnetwork = rules[0].Subnetwork
	return nil
}

// checkInternal refuses an IP that its subnetwork cannot give.
func (p *project) checkInternal(o Object) *Error {
	subnet, exists := p.objects[IDOf(o.Subnetwork)]
	if !exists || subnet.Region != o.Region {
		return invalid("Invalid value for field 'resource.subnetwork': '%s'.", o.Subnetwork)
	}
	ip := IPOf(o)
	if ip.Is6() {
		return nil
	}
	// Google keeps the first two addresses of a range, and the last two.
	prefix := netip.MustParsePrefix(subnet.Range)
	if !prefix.Contains(ip.Prev().Prev()) || !prefix.Contains(ip.Next().Next()) {
		return invalid("Requested internal IP %s is outside the subnetwork's usable range %s.", ip, prefix)
	}
	for _, other := range p.objects {
		if slices.Contains(other.Interfaces, Interface{Network: subnet.Network, Subnetwork: subnet.SelfLink, IP: ip.String()}) {
			return ipInUse(ip.String())
		}
	}
	return nil
}

// allocate never gives an external IP out twice. An internal one is the lowest that is free.
func (p *project) allocate(o Object) (netip.Addr, *Error) {
	p.serial++
	n := p.serial
	switch {
	case o.IPVersion == "IPV6" && o.Subnetwork == "":
		return netip.Addr{}, invalid("An IPv6 address needs a subnetwork.")
	case o.IPVersion == "IPV6" && isInternal(o):
		return netip.MustParseAddr(fmt.Sprintf("fd20:0:0:1:%x:%x::", n>>16, n&0xffff)), nil
	case o.IPVersion == "IPV6":
		return netip.MustParseAddr(fmt.Sprintf("2001:db8:0:1:%x:%x::", n>>16, n&0xffff)), nil
	case !isInternal(o):
		return netip.AddrFrom4([4]byte{198, 18 + byte(n/250/256), byte(n / 250), byte(n%250) + 1}), nil
	}
	prefix, err := netip.ParsePrefix(p.objects[IDOf(o.Subnetwork)].Range)
	if err != nil {
		return netip.Addr{}, invalid("An internal address needs a subnetwork.")
	}
	for ip := prefix.Addr(); prefix.Contains(ip); ip = ip.Next() {
		o.Address = ip.String()
		if len(p.holdersOf(o, Addresses))+len(p.holdersOf(o, Rules)) == 0 && p.checkInternal(o) == nil {
			return ip, nil
		}
	}
	return netip.Addr{}, &Error{Status: http.StatusBadRequest, Code: "IP_SPACE_EXHAUSTED", Message: "The subnetwork has no free address."}
}

// forward gives a new rule its IP.
func (p *project) forward(o *Object) *Error {
	o.Scheme, o.Tier, o.Protocol = cmp.Or(o.Scheme, external), cmp.Or(o.Tier, "PREMIUM"), cmp.Or(o.Protocol, "TCP")
	if o.IP == "" {
		ip, err := p.allocate(*o)
		if err != nil {
			return err
		}
		o.IP = ip.String()
	} else if err := p.checkSharing(*o); err != nil {
		return err
	}
	if ip := IPOf(*o); ip.Is6() {
		// The API does not shorten the zeros.
		o.IP, o.IPVersion = strings.TrimSuffix(ip.String(), "::")+strings.Repeat(":0", 8-strings.Count(ip.String(), ":")+1)+"/96", "IPV6"
	}
	return nil
}

func (p *project) checkSharing(o Object) *Error {
	const field = "Invalid value for field 'resource.IPAddress': '%s'. "
	reserved, others := p.holdersOf(o, Addresses), p.holdersOf(o, Rules)
	clash := slices.ContainsFunc(others, func(other Object) bool { return overlap(o, other) })
	shared := len(reserved) > 0 && reserved[0].Purpose == SharedPurpose
	switch {
	case isInternal(o) && (clash || len(others) > 0 && !shared):
		return ipInUse(o.IP)
	case isInternal(o):
		return p.checkInternal(o)
	case len(reserved) == 0:
		return invalid(field+"The specified external IP address was not found in this region.", o.IP)
	case reserved[0].Tier != o.Tier:
		return invalid(field+"The network tier of specified IP address is %s, that of Forwarding Rule must be the same.", o.IP, reserved[0].Tier)
	case clash:
		return invalid(field+"Specified IP address is in-use and would result in a conflict.", o.IP)
	}
	return nil
}

// spans returns the first and the last port of each range that a rule takes.
func spans(rule Object) [][2]int {
	if rule.AllPorts || rule.PortRange == "" && len(rule.Ports) == 0 {
		return [][2]int{{1, 65535}}
	}
	var all [][2]int
	for _, text := range append(slices.Clone(rule.Ports), rule.PortRange) {
		first, last, _ := strings.Cut(text, "-")
		from, _ := strconv.Atoi(first)
		to, _ := strconv.Atoi(cmp.Or(last, first))
		if from > 0 {
			all = append(all, [2]int{from, to})
		}
	}
	return all
}

// Forwards reports whether a rule takes TCP traffic to the target.
func Forwards(rule Object, target netip.AddrPort) bool {
	return IPOf(rule) == target.Addr() && overlap(rule, Object{Protocol: "TCP", PortRange: strconv.Itoa(int(target.Port()))})
}

func overlap(a, b Object) bool {
	return a.Protocol == b.Protocol && slices.ContainsFunc(spans(a), func(x [2]int) bool {
		return slices.ContainsFunc(spans(b), func(y [2]int) bool { return x[0] <= y[1] && y[0] <= x[1] })
	})
}
