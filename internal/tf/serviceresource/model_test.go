package serviceresource

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const one, two, six = "192.0.2.1", "192.0.2.2", "2001:db8::1"

func listOf(texts ...string) types.List { return attrs.StringList(texts) }

func parsed(text string) []netip.Addr { return addressesOf(listOf(text)) }

func onMetalLB(asked, served, sharingKey string) assignment.Result {
	d, _ := dialect.BareMetal().Parse("metallb")
	return assignment.Result{Dialect: d, Asked: parsed(asked), Served: parsed(served), SharingKey: sharingKey}
}

func TestARefreshChangesWhatIsDeclaredOnlyForDrift(t *testing.T) {
	const both = one + "," + six
	spelled := listOf("2001:DB8:0::1", one+"/32")
	for name, test := range map[string]struct {
		mode      mode
		live      assignment.Result
		addresses types.List
		key       string
	}{
		"as declared":              {modeApply, onMetalLB(both, both, "dns"), spelled, "dns"},
		"asked and served apart":   {modeApply, onMetalLB(both, two, "dns"), listOf(), "dns"},
		"served by chance":         {modeApply, onMetalLB("", both, "dns"), listOf(), "dns"},
		"moved by somebody":        {modeApply, onMetalLB(two, two, "dns"), listOf(two), "dns"},
		"another sharing key":      {modeApply, onMetalLB(both, both, "web"), spelled, "web"},
		"verified, with no asking": {modeVerify, onMetalLB("", both, ""), spelled, "dns"},
		"verified, and half gone":  {modeVerify, onMetalLB(both, one, ""), listOf(one), "dns"},
	} {
		state := addressModel{Addresses: spelled, Mode: types.StringValue(string(test.mode)), SharingKey: types.StringValue("dns")}
		if got := state.refreshed(test.live); !got.Addresses.Equal(test.addresses) || got.SharingKey.ValueString() != test.key {
			t.Errorf("%s: got %v with the key %v", name, got.Addresses, got.SharingKey)
		}
	}
}

func TestThePlanKeepsResultsKnownUnlessTheyMayChange(t *testing.T) {
	prior := imported(t.Context(), workload.Location{Ref: workload.ServiceRef(workload.Name{Namespace: "dns", Name: "coredns"})}, onMetalLB(one, one, ""))
	for name, test := range map[string]struct {
		edit             func(*addressModel)
		served           types.List
		knowsAnnotations bool
	}{
		"force":           {func(m *addressModel) { m.Force = types.BoolValue(true) }, listOf(one), true},
		"a spelling":      {func(m *addressModel) { m.Addresses = listOf(" " + one + "/32") }, listOf(one), true},
		"a sharing key":   {func(m *addressModel) { m.SharingKey = types.StringValue("dns") }, listOf(one), false},
		"another address": {func(m *addressModel) { m.Addresses = listOf(six, two) }, types.ListUnknown(types.StringType), false},
		"another Service": {func(m *addressModel) { m.Service = types.StringValue("dns/other") }, types.ListUnknown(types.StringType), false},
		"not known yet":   {func(m *addressModel) { m.Addresses = types.ListUnknown(types.StringType) }, types.ListUnknown(types.StringType), false},
	} {
		plan := prior
		plan.ServedAddresses, plan.Annotations = types.ListUnknown(types.StringType), types.MapUnknown(types.StringType)
		test.edit(&plan)
		if got := plan.planned(t.Context(), prior); !got.ServedAddresses.Equal(test.served) || got.Annotations.IsUnknown() == test.knowsAnnotations {
			t.Errorf("%s: plans %v and %v", name, got.ServedAddresses, got.Annotations)
		}
	}
}

// A list that passes validation loses no item, and is written to the state in a form that means the same.
func FuzzAddresses(f *testing.F) {
	for _, seed := range []string{"", " ", one + "/32", "[2001:DB8:0::1]", six + ", " + one + ",", "::ffff:" + one, "192.0.2.0/24", "fe80::1%eth0", "192.0.2.01"} {
		f.Add(seed, "")
		f.Add(two, seed)
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		list := listOf(first, second)
		if validateAddresses(t.Context(), path.Root("addresses"), list, nil).HasError() {
			return
		}
		addresses := addressesOf(list)
		if len(addresses) == 0 || len(addresses) != len(itemsOf(list)) || !slices.Equal(addressesOf(addressList(addresses)), address.Sorted(addresses)) {
			t.Errorf("%v reads as %v", list, address.Strings(addresses))
		}
	})
}

// An import ID that is accepted gives the identity that a configuration with the same text does.
func FuzzImportID(f *testing.F) {
	for _, seed := range []string{"dns/coredns", " dns / coredns\n", "coredns", "/", "a/b/c", "DNS/coredns"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, id string) {
		name, err := workload.ParseName(id)
		if err != nil {
			return
		}
		got, want := imported(t.Context(), workload.Location{Ref: workload.ServiceRef(name)}, onMetalLB(one, one, "")).identity(), addressModel{Service: types.StringValue(id)}.identity()
		if got != want {
			t.Errorf("%q is imported as %v, and declared as %v", id, got, want)
		}
	})
}
