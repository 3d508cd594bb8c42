package address_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
)

// wantOutcome wants the value, or else an error that has the words.
func wantOutcome(t *testing.T, input, got string, err error, want, wantErr string) {
	t.Helper()
	switch {
	case wantErr == "" && (err != nil || got != want):
		t.Errorf("%q gives %q, %v; want %q", input, got, err, want)
	case wantErr != "" && (err == nil || !strings.Contains(err.Error(), wantErr)):
		t.Errorf("%q gives %q, %v; want an error with %q", input, got, err, wantErr)
	}
}

var typedAddresses = []struct{ text, want, wantErr string }{
	{text: "192.0.2.10", want: "192.0.2.10"},
	{text: " 192.0.2.10\r\n", want: "192.0.2.10"},
	{text: "\u00a0192.0.2.10", want: "192.0.2.10"},
	{text: "192.0.2.10/32", want: "192.0.2.10"},
	{text: "::ffff:192.0.2.10", want: "192.0.2.10"},
	{text: "2001:DB8:0:0:0:0:0:10", want: "2001:db8::10"},
	{text: "2001:0db8::0010/128", want: "2001:db8::10"},
	{text: "[2001:db8::10]", want: "2001:db8::10"},
	{text: "192.0.2.10/24", wantErr: "without the /24"},
	{text: "2001:db8::/64", wantErr: "is a range"},
	{text: "", wantErr: "not an IP address"},
	{text: "[", wantErr: "not an IP address"},
	{text: "192.0.2", wantErr: "not an IP address"},
	{text: "192.0.2.010", wantErr: "not an IP address"},
	{text: "192.0.2.10:443", wantErr: "not an IP address"},
	{text: "fe80::1%eth0", wantErr: "not an IP address"},
	{text: "example.com", wantErr: "not an IP address"},
}

func TestParse(t *testing.T) {
	for _, test := range typedAddresses {
		addr, err := address.Parse(test.text)
		wantOutcome(t, test.text, addr.String(), err, test.want, test.wantErr)
	}
}

func TestParseRange(t *testing.T) {
	for _, test := range []struct{ text, want, wantErr string }{
		{text: " 10.0.8.0/24 ", want: "10.0.8.0/24"},
		{text: "10.0.8.77/24", want: "10.0.8.0/24"},
		{text: "10.0.8.77", want: "10.0.8.77/32"},
		{text: "::ffff:10.0.8.0/120", want: "10.0.8.0/24"},
		{text: "FD00:1:0::/64", want: "fd00:1::/64"},
		{text: "10.0.8.0/33", wantErr: "CIDR"},
		{text: "10.0.8.*", wantErr: "CIDR"},
		{text: "", wantErr: "CIDR"},
	} {
		prefix, err := address.ParseRange(test.text)
		wantOutcome(t, test.text, prefix.String(), err, test.want, test.wantErr)
	}
}

func TestParseList(t *testing.T) {
	for _, test := range []struct{ text, want, wantErr string }{
		{text: "", want: ""},
		{text: "192.0.2.1, 2001:DB8::1 ,", want: "192.0.2.1 2001:db8::1"},
		{text: "192.0.2.1,nonsense", wantErr: `"nonsense"`},
	} {
		addrs, err := address.ParseList(test.text)
		wantOutcome(t, test.text, strings.Join(address.Strings(addrs), " "), err, test.want, test.wantErr)
	}
}

func TestFamilyOf(t *testing.T) {
	for text, want := range map[string]address.Family{"192.0.2.1": address.IPv4, "2001:db8::1": address.IPv6} {
		if got := address.FamilyOf(netip.MustParseAddr(text)); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

// Every parser reads an address alike, and reads back what it prints.
func FuzzParse(f *testing.F) {
	for _, test := range typedAddresses {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		prefix, rangeErr := address.ParseRange(text)
		if again, err := address.ParseRange(prefix.String()); rangeErr == nil && again != prefix {
			t.Fatalf("the range %s reads back as %s, %v", prefix, again, err)
		}
		addr, err := address.Parse(text)
		if err != nil {
			return
		}
		if addr.Is4In6() || addr.Zone() != "" || !prefix.IsSingleIP() || prefix.Addr() != addr {
			t.Fatalf("%q is the address %s and the range %s", text, addr, prefix)
		}
		if list, err := address.ParseList(text + ", " + addr.String()); !slices.Equal(list, []netip.Addr{addr, addr}) {
			t.Fatalf("%q and its own spelling read as %s, %v", text, list, err)
		}
	})
}
