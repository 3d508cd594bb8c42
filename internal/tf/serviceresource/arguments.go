package serviceresource

import (
	"context"
	"net/netip"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

type mode string

const (
	modeApply  mode = "apply"
	modeVerify mode = "verify"
)

var (
	modeFormat = attrs.OneOf("mode", modeApply, modeVerify)

	sharingKeyFormat = attrs.NewFormat("sharing key", func(text string) (string, error) { return text, nil })
)

func controllerFormat(dialects dialect.Set) attrs.Format[dialect.Dialect] {
	sameName := func(a, b dialect.Dialect) bool { return a.Traits().Name == b.Traits().Name }
	return attrs.Format[dialect.Dialect]{Noun: "controller", Parse: dialects.Parse, Equal: sameName}
}

func describeController(dialects dialect.Set) string {
	return "The load balancer controller: `" + strings.Join(dialects.Names(), "`, `") + "`. By default the provider detects it from the Service's class, annotations, labels and field managers. " +
		"You cannot ask k3s's ServiceLB or Cilium's Node IPAM for an address, so their Services are refused."
}

func gatewayAttribute() schema.StringAttribute {
	return attrs.OptionalString(attrs.NameOf(workload.KindGateway), "The Gateway, as `namespace/name`, in place of `service`. "+
		"The request goes into its `spec.infrastructure.annotations`. The provider finds the Service that was generated for it, and judges by that Service's status.")
}

func allowOutsidePoolAttribute() schema.BoolAttribute {
	return attrs.Flag("Whether to skip the check that a pool covers the addresses. kube-vip announces addresses outside its pools. MetalLB and Cilium do not.")
}

const allowNodeAddressDescription = "Whether the Service may be given a Node's own address on MetalLB or Cilium, as on a cluster of one machine. " +
	"On kube-vip such an address is always refused, because the Node would lose it."

// itemsOf reads a list whose elements may themselves be comma-separated lists, as copied from an annotation.
func itemsOf(list types.List) []string {
	var items []string
	for item := range strings.SplitSeq(strings.Join(attrs.Texts(list), ","), ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// addressesOf reads a validated list in its order.
func addressesOf(list types.List) []netip.Addr {
	addresses, _ := address.ParseList(strings.Join(itemsOf(list), ","))
	return addresses
}

// validateAddresses checks as much of the list as is known.
func validateAddresses(ctx context.Context, at path.Path, list types.List, controller dialect.Dialect) diag.Diagnostics {
	var diags diag.Diagnostics
	for i, element := range list.Elements() {
		text, _ := element.(types.String)
		if _, err := address.ParseList(attrs.Text(text)); err != nil {
			diags.AddAttributeError(at.AtListIndex(i), "Invalid IP address", err.Error()+".")
		}
	}
	if diags.HasError() || list.IsNull() || !attrs.FullyKnown(ctx, list) {
		return diags
	}
	for _, invalid := range attrs.Errors("Invalid addresses", assignment.CheckAddresses(controller, addressesOf(list))) {
		diags.AddAttributeError(at, invalid.Summary(), invalid.Detail())
	}
	return diags
}

func addressList(addresses []netip.Addr) types.List {
	return attrs.StringList(address.Strings(address.Sorted(addresses)))
}
