package address_test

import (
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
)

func subnet(cidr string) address.Subnet { return address.NewSubnet(netip.MustParsePrefix(cidr)) }

func TestPlaceInASubnet(t *testing.T) {
	type place struct{ contained, reserved, low bool }
	for _, test := range []struct {
		cidr, addr string
		want       place
	}{
		{"10.50.1.0/27", "10.50.1.0", place{true, true, true}},
		{"10.50.1.0/27", "10.50.1.3", place{true, true, true}},
		{"10.50.1.0/27", "10.50.1.4", place{true, false, true}},
		{"10.50.1.0/27", "10.50.1.15", place{true, false, true}},
		{"10.50.1.0/27", "10.50.1.16", place{true, false, false}},
		{"10.50.1.0/27", "10.50.1.30", place{true, false, false}},
		{"10.50.1.0/27", "10.50.1.31", place{true, true, false}},
		{"10.50.1.0/27", "10.50.1.32", place{}},
		{"10.50.1.0/27", "fd00::1", place{}},
		{"10.50.1.9/27", "10.50.1.2", place{true, true, true}},
		{"10.0.0.0/8", "10.0.15.255", place{true, false, true}},
		{"10.0.0.0/8", "10.0.16.0", place{true, false, false}},
		{"fd00::/64", "fd00::4", place{true, false, true}},
		{"fd00::/64", "fd00::1:0", place{true, false, false}},
		{"fd00::/64", "fd00::ffff:ffff:ffff:ffff", place{true, true, false}},
	} {
		s, addr := subnet(test.cidr), netip.MustParseAddr(test.addr)
		if got := (place{s.Contains(addr), s.Reserved(addr), s.Low(addr)}); got != test.want {
			t.Errorf("%s in %s is %+v, want %+v", addr, s, got, test.want)
		}
	}
}

func TestDescending(t *testing.T) {
	for cidr, want := range map[string]string{
		"10.0.0.8/29": "10.0.0.14 10.0.0.13 10.0.0.12",
		"fd00::/125":  "fd00::6 fd00::5 fd00::4",
		"10.0.0.8/30": "",
		"0.0.0.0/32":  "",
	} {
		if got := strings.Join(address.Strings(slices.Collect(subnet(cidr).Descending())), " "); got != want {
			t.Errorf("%s yields %q, want %q", cidr, got, want)
		}
	}
}

func TestStatic(t *testing.T) {
	for _, test := range []struct {
		cidr           string
		count, dynamic uint32
		want, wantErr  string
	}{
		{cidr: "10.50.1.0/27", count: 3, dynamic: 15, want: "10.50.1.28 10.50.1.29 10.50.1.30"},
		{cidr: "10.50.1.0/27", count: 3, dynamic: 24, want: "10.50.1.28 10.50.1.29 10.50.1.30"},
		{cidr: "10.50.1.0/27", count: 0, dynamic: 27, want: ""},
		{cidr: "fd00::/64", count: 2, dynamic: math.MaxUint32, want: "fd00::ffff:ffff:ffff:fffd fd00::ffff:ffff:ffff:fffe"},
		{cidr: "10.50.1.0/27", count: 3, dynamic: 25, wantErr: "A /26 would fit"},
		{cidr: "10.50.1.0/27", count: 3, dynamic: 90, wantErr: "27 usable addresses, too few for 3 static and 90 dynamic ones. A /25 would fit"},
		{cidr: "10.50.1.0/31", count: 1, wantErr: "0 usable addresses"},
		{cidr: "10.0.0.0/8", count: 1, dynamic: math.MaxUint32, wantErr: "No subnet is that large"},
		{cidr: "fd00::/64", count: address.MaxStatic + 1, wantErr: "limit of 1024"},
	} {
		addrs, err := subnet(test.cidr).Static(test.count, test.dynamic)
		wantOutcome(t, test.cidr, strings.Join(address.Strings(addrs), " "), err, test.want, test.wantErr)
	}
}

func FuzzStatic(f *testing.F) {
	f.Add("10.50.1.0/27", uint32(3), uint32(15))
	f.Add("0.0.0.0/0", uint32(address.MaxStatic), uint32(0))
	f.Add("ffff:ffff::/32", uint32(1), uint32(math.MaxUint32))
	f.Add("255.255.255.255", uint32(0), uint32(0))
	f.Fuzz(func(t *testing.T, cidr string, count, dynamic uint32) {
		prefix, err := address.ParseRange(cidr)
		if err != nil {
			return
		}
		s := address.NewSubnet(prefix)
		addrs, err := s.Static(count, dynamic)
		if err == nil && len(addrs) != int(count) {
			t.Fatalf("%s gives %d addresses, want %d", s, len(addrs), count)
		}
		for i, addr := range addrs {
			if !s.Contains(addr) || s.Reserved(addr) || i > 0 && addrs[i-1].Next() != addr {
				t.Fatalf("%s gives %s, which are not usable and consecutive", s, addrs)
			}
		}
	})
}
