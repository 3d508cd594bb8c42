package serviceresource

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/handover"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

const handoverTimeout = 20 * time.Minute

var (
	candidateKeyFormat = attrs.NewFormat("candidate", func(text string) (string, error) { return text, nil })

	addressListType = types.ListType{ElemType: types.StringType}
)

func (r *handoverResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Moves an address between Services or Gateways, in one cluster or in several. Change `active` to move it, and change it back to return. " +
			"The provider checks the new holder before anything moves. If the new holder is then not served, the old one gets the address back. " +
			"The address does not answer for a moment during a move. A destroy moves nothing. On AWS, change the `service` or `cluster` of a binding instead.",
		Attributes: map[string]schema.Attribute{
			"addresses": schema.ListAttribute{
				Required: true, ElementType: types.StringType,
				MarkdownDescription: "The addresses that move together. kube-vip and Cilium take any number. MetalLB, Azure and Google Cloud take at most one IPv4 and one IPv6 address. " +
					"If you change the list, the active candidate leaves the old addresses, and the plan warns. " +
					"On Azure, the provider removes the tags by which the controller would delete a public IP. A destroy does not put them back.",
			},
			"active": attrs.RequiredString(candidateKeyFormat, "The key of the candidate that must have the addresses."),
			"candidates": schema.MapNestedAttribute{
				Required: true,
				MarkdownDescription: "The Services and Gateways that may have the addresses, by a name of your choice. Only the active one must exist. " +
					"The cluster of each must answer. If you remove the one that has the addresses, the same apply still moves it off them.",
				NestedObject: attrs.NestedObject(r.candidateAttributes()),
			},
			"probe": probeAttribute("If it fails after a move, the old holder gets the addresses back."),
			"force": attrs.Flag("Whether to overwrite an address that Helm, Argo CD, kubectl or another tool has set on a candidate. " +
				"The next run of that tool may undo the move, so remove the setting there afterwards. It skips no other check."),
			"allow_outside_pool": allowOutsidePoolAttribute(),
			"allow_node_address": attrs.Flag(allowNodeAddressDescription),
			"controller_timeout": attrs.OptionalString(attrs.Duration, fmt.Sprintf("How long a controller may take for one step of a move. "+
				"After that, the old holder gets the addresses back. Defaults to `%.0fs` on bare metal, and to `%.0fm` in a cloud.", handover.QuickStep.Seconds(), handover.SlowStep.Minutes())),
			"id":        attrs.ComputedString("The addresses, separated by commas."),
			"served_by": attrs.ComputedString("The key of the candidate that is served at the addresses. It is null if none is."),
			"standby": schema.MapAttribute{
				Computed: true, ElementType: addressListType,
				MarkdownDescription: "The addresses at which each idle candidate is served, by its key.",
			},
		},
		Blocks: map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, handoverTimeout)},
	}
}

func (r *handoverResource) candidateAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"service":    attrs.OptionalString(attrs.ServiceName, "The Service, as `namespace/name`. Set this or `gateway`."),
		"gateway":    gatewayAttribute(),
		"cluster":    attrs.ClusterAttribute("The cluster of the Service or the Gateway"),
		"controller": attrs.OptionalString(controllerFormat(r.dialects), describeController(r.dialects)),
		"standby_addresses": schema.ListAttribute{
			Optional: true, ElementType: types.StringType,
			MarkdownDescription: "Where this candidate goes when it gives the addresses up. By default [the provider chooses](../guides/handover.md#where-the-old-holder-goes), and needs no spare address.",
		},
	}
}
