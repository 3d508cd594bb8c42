package attrs_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var (
	text    = types.StringValue
	null    = types.StringNull()
	unknown = types.StringUnknown()
)

func TestSameGoesByMeaning(t *testing.T) {
	for _, test := range []struct {
		a, b types.String
		want bool
	}{
		{text("2001:DB8:0::1"), text(" 2001:db8::1 "), true},
		{text("10.0.0.1/32"), text("10.0.0.1"), true},
		{text(" "), null, true},
		{text("10.0.0.1"), text("10.0.0.2"), false},
		{text("10.0.0.1"), null, false},
		{text("nonsense"), text("nonsense"), false},
		{unknown, null, false},
		{unknown, unknown, false},
	} {
		if got := attrs.Address.Same(test.a, test.b); got != test.want {
			t.Errorf("Same(%s, %s) = %t", test.a, test.b, got)
		}
	}
}

func TestRefreshKeepsASpellingAndShowsDrift(t *testing.T) {
	for _, test := range []struct {
		prior types.String
		live  string
		want  types.String
	}{
		{text("ipv6"), "IPv6", text("ipv6")},
		{text("ipv6"), "IPv4", text("IPv4")},
		{text("ipv6"), "", null},
		{text(""), "", text("")},
		{unknown, "IPv4", text("IPv4")},
	} {
		if got := attrs.Family.Refresh(test.prior, test.live); !got.Equal(test.want) {
			t.Errorf("Refresh(%s, %q) = %s, want %s", test.prior, test.live, got, test.want)
		}
	}
}

func TestValidatorsNameTheCause(t *testing.T) {
	for _, test := range []struct {
		validators []validator.String
		value      types.String
		want       string
	}{
		{attrs.Family.Required(), text("ipv4"), ""},
		{attrs.Family.Required(), unknown, ""},
		{attrs.Family.Optional(), text(""), ""},
		{attrs.Family.Required(), text(" "), "Is a variable unset?"},
		{attrs.Family.Optional(), text("v4"), `"v4" is not one of "IPv4", "IPv6".`},
	} {
		var resp validator.StringResponse
		test.validators[0].ValidateString(t.Context(), validator.StringRequest{Path: path.Root("family"), ConfigValue: test.value}, &resp)
		var got string
		for _, d := range resp.Diagnostics {
			got += d.Detail()
		}
		if (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.value, got, test.want)
		}
	}
}

func TestAChangeOfSpellingPlansThePriorValue(t *testing.T) {
	for _, test := range []struct{ config, state, want types.String }{
		{text("IPV4"), text("IPv4"), text("IPv4")},
		{text("IPv6"), text("IPv4"), text("IPv6")},
		{text(""), null, text("")},
		{null, text(""), null},
	} {
		resp := planmodifier.StringResponse{PlanValue: test.config}
		attrs.Family.Updates()[0].PlanModifyString(t.Context(), planmodifier.StringRequest{ConfigValue: test.config, StateValue: test.state}, &resp)
		if !resp.PlanValue.Equal(test.want) {
			t.Errorf("from %s to %s: planned %s, want %s", test.state, test.config, resp.PlanValue, test.want)
		}
	}
}
