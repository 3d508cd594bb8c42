package tf

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

const maxPort = 65535

func rulesAttribute() schema.MapNestedAttribute {
	return schema.MapNestedAttribute{
		MarkdownDescription: "Your own ports on this frontend, next to the ports of Services. " +
			"Each key becomes part of the rule's name in Azure, and can have up to 56 characters. Rules need `retain` to be `address` or `frontend`.",
		Optional:     true,
		Validators:   []validator.Map{mapvalidator.SizeAtMost(model.MaxRules), mapvalidator.NoNullValues()},
		NestedObject: attrs.NestedObject(ruleAttributes()),
	}
}

func ruleAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"protocol": schema.StringAttribute{
			MarkdownDescription: "`Tcp`, `Udp` or `All`. `All` makes an HA ports rule, and both ports must then be 0.",
			Required:            true, Validators: ruleProtocol.Required(), PlanModifiers: ruleProtocol.Updates(),
		},
		"frontend_port": attrs.RequiredNumber("The port on the frontend's address. You cannot use a port that a Service uses.", 0, maxPort-1),
		"backend_port":  attrs.RequiredNumber("The port on the backends.", 0, maxPort),
		"backend_pool": attrs.OptionalString(azureName,
			"The name of a backend pool of the frontend's load balancer. Conflicts with `backend_address_pool_id`."),
		"backend_address_pool_id": attrs.OptionalString(poolID,
			"The ID of a backend pool of the frontend's load balancer. Conflicts with `backend_pool`."),
		"floating_ip_enabled":     attrs.Flag("Whether backends see the frontend's address as the destination."),
		"tcp_reset_enabled":       attrs.Flag("Whether both ends get a TCP reset when an idle flow times out."),
		"disable_outbound_snat":   attrs.Flag("Whether to stop the backends from using this address for outbound traffic."),
		"idle_timeout_in_minutes": attrs.DefaultedNumber("How long an idle flow is kept.", model.DefaultIdleTimeout, 4, 100),
		"load_distribution": attrs.DefaultedString(distribution, model.DefaultDistribution,
			"How Azure chooses the backend for a flow: `Default` (by addresses, ports and protocol), `SourceIP` or `SourceIPProtocol`."),
		"probe": schema.SingleNestedAttribute{
			MarkdownDescription: "The rule's health probe. Without a probe, every backend counts as healthy.",
			Optional:            true, Attributes: probeAttributes(),
		},
	}
}

func probeAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"protocol":            attrs.DefaultedString(probeProtocol, model.ProbeTCP, "`Tcp`, `Http` or `Https`."),
		"port":                attrs.RequiredNumber("The port to probe on the backends.", 1, maxPort),
		"request_path":        attrs.OptionalString(probePath, "The path to request. It is required for `Http` and `Https`, and not allowed for `Tcp`."),
		"interval_in_seconds": attrs.DefaultedNumber("The time between probes.", model.DefaultProbeInterval, 5, 3600),
		"number_of_probes":    attrs.DefaultedNumber("The old form of `probe_threshold`. Azure stores it, but it has no effect.", model.DefaultProbeCount, 1, 100),
		"probe_threshold":     attrs.DefaultedNumber("How many results in a row change a backend's health.", model.DefaultProbeThreshold, 1, 100),
	}
}
