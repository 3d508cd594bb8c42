package azureresource

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-validators/int32validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int32default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/attrs"
)

const maxPort = 65535

func rulesAttribute() schema.MapNestedAttribute {
	return schema.MapNestedAttribute{
		MarkdownDescription: "Terraform's own ports, beside a Service's on the same address. A key becomes part of the rule's name in Azure, " +
			"and may have 56 characters. Rules need a `retain` of `address` or `frontend`.",
		Optional:     true,
		Validators:   []validator.Map{mapvalidator.SizeAtMost(azure.MaxRules), mapvalidator.NoNullValues()},
		NestedObject: attrs.NestedObject(ruleAttributes()),
	}
}

func ruleAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"protocol": schema.StringAttribute{
			MarkdownDescription: "`Tcp`, `Udp`, or `All` for an HA ports rule, whose ports are both 0.",
			Required:            true, Validators: ruleProtocol.Required(), PlanModifiers: ruleProtocol.Updates(),
		},
		"frontend_port": requiredNumber("The port on the frontend's address. One that a Service has is refused.", 0, maxPort-1),
		"backend_port":  requiredNumber("The port on the backends.", 0, maxPort),
		"backend_pool": optionalString(azureName,
			"The name of a backend pool of the frontend's load balancer. Conflicts with `backend_address_pool_id`."),
		"backend_address_pool_id": optionalString(poolID,
			"The ID of a backend pool of the frontend's load balancer. Conflicts with `backend_pool`."),
		"floating_ip_enabled":     defaultedFlag("Whether backends see the frontend's address as the destination."),
		"tcp_reset_enabled":       defaultedFlag("Whether both ends get a TCP reset when an idle flow times out."),
		"disable_outbound_snat":   defaultedFlag("Whether backends are kept from using this address for outbound traffic."),
		"idle_timeout_in_minutes": defaultedNumber("How long an idle flow is kept.", azure.DefaultIdleTimeout, 4, 100),
		"load_distribution": defaultedString(distribution, azure.DefaultDistribution,
			"What picks a flow's backend: `Default` (addresses, ports and protocol), `SourceIP` or `SourceIPProtocol`."),
		"probe": schema.SingleNestedAttribute{
			MarkdownDescription: "The rule's health probe. With none, every backend counts as healthy.",
			Optional:            true, Attributes: probeAttributes(),
		},
	}
}

func probeAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"protocol":            defaultedString(probeProtocol, azure.ProbeTCP, "`Tcp`, `Http` or `Https`."),
		"port":                requiredNumber("The port to probe on the backends.", 1, maxPort),
		"request_path":        optionalString(probePath, "The path to request. `Http` and `Https` need one, and `Tcp` takes none."),
		"interval_in_seconds": defaultedNumber("The time between probes.", azure.DefaultProbeInterval, 5, 3600),
		"number_of_probes":    defaultedNumber("The older form of `probe_threshold`, which Azure stores and does not act on.", azure.DefaultProbeCount, 1, 100),
		"probe_threshold":     defaultedNumber("How many results in a row change a backend's health.", azure.DefaultProbeThreshold, 1, 100),
	}
}

func optionalString[T any](format attrs.Format[T], description string) schema.StringAttribute {
	return schema.StringAttribute{MarkdownDescription: description, Optional: true, Validators: format.Optional(), PlanModifiers: format.Updates()}
}

func requiredString[T any](format attrs.Format[T], description string) schema.StringAttribute {
	return schema.StringAttribute{MarkdownDescription: description, Required: true, Validators: format.Required(), PlanModifiers: format.Updates()}
}

// settledString is an optional argument whose absence leaves the value to the provider.
func settledString[T any](format attrs.Format[T], description string) schema.StringAttribute {
	attribute := optionalString(format, description)
	attribute.Computed = true
	return attribute
}

func defaultedString[T ~string](format attrs.Format[T], fallback T, description string) schema.StringAttribute {
	attribute := settledString(format, fmt.Sprintf("%s Defaults to `%s`.", description, fallback))
	attribute.Default = stringdefault.StaticString(string(fallback))
	return attribute
}

func requiredNumber(description string, least, most int32) schema.Int32Attribute {
	return schema.Int32Attribute{MarkdownDescription: description, Required: true, Validators: []validator.Int32{int32validator.Between(least, most)}}
}

func defaultedNumber(description string, fallback, least, most int32) schema.Int32Attribute {
	return schema.Int32Attribute{
		MarkdownDescription: fmt.Sprintf("%s From %d to %d; defaults to `%d`.", description, least, most, fallback),
		Optional:            true, Computed: true, Default: int32default.StaticInt32(fallback),
		Validators: []validator.Int32{int32validator.Between(least, most)},
	}
}

func defaultedFlag(description string) schema.BoolAttribute {
	return schema.BoolAttribute{
		MarkdownDescription: description + " Defaults to `false`.",
		Optional:            true, Computed: true, Default: booldefault.StaticBool(false),
	}
}
