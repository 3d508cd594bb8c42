package tf

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var healthCheckTypes = map[string]attr.Type{
	"protocol": types.StringType, "port": types.StringType, "path": types.StringType, "matcher": types.StringType,
	"interval": types.Int32Type, "timeout": types.Int32Type, "healthy_threshold": types.Int32Type, "unhealthy_threshold": types.Int32Type,
}

func numberField(object types.Object, name string) types.Int32 {
	value, _ := object.Attributes()[name].(types.Int32)
	return value
}

// decodeHealthCheck leaves zero whatever is null, blank or unknown.
func decodeHealthCheck(object types.Object) model.HealthCheck {
	return model.HealthCheck{
		Protocol:           probeProtocolFormat.Value(attrs.Field(object, "protocol")),
		Port:               probePortFormat.Value(attrs.Field(object, "port")),
		Path:               attrs.Text(attrs.Field(object, "path")),
		Matcher:            matcherFormat.Value(attrs.Field(object, "matcher")),
		IntervalSeconds:    numberField(object, "interval").ValueInt32(),
		TimeoutSeconds:     numberField(object, "timeout").ValueInt32(),
		HealthyThreshold:   numberField(object, "healthy_threshold").ValueInt32(),
		UnhealthyThreshold: numberField(object, "unhealthy_threshold").ValueInt32(),
	}
}

// refreshHealthCheck changes only the fields in which the live check differs from
// what prior stands for, so a default that still holds stays unwritten.
func refreshHealthCheck(prior types.Object, live model.HealthCheck) types.Object {
	declared := decodeHealthCheck(prior)
	if declared.WithDefaults() == live {
		return prior
	}
	// The protocol and the interval decide the other fields' defaults, so they come first.
	was := declared.WithDefaults()
	declared.Protocol, declared.IntervalSeconds = live.Protocol, live.IntervalSeconds
	meant := declared.WithDefaults()

	text := func(name, meant, live string) types.String {
		if meant == live {
			return attrs.Field(prior, name)
		}
		return attrs.StringOrNull(live)
	}
	number := func(name string, meant, live int32) types.Int32 {
		if meant == live {
			return numberField(prior, name)
		}
		return types.Int32Value(live)
	}
	return types.ObjectValueMust(healthCheckTypes, map[string]attr.Value{
		"protocol":            text("protocol", string(was.Protocol), string(live.Protocol)),
		"port":                text("port", meant.Port, live.Port),
		"path":                text("path", meant.Path, live.Path),
		"matcher":             text("matcher", meant.Matcher, live.Matcher),
		"interval":            number("interval", was.IntervalSeconds, live.IntervalSeconds),
		"timeout":             number("timeout", meant.TimeoutSeconds, live.TimeoutSeconds),
		"healthy_threshold":   number("healthy_threshold", meant.HealthyThreshold, live.HealthyThreshold),
		"unhealthy_threshold": number("unhealthy_threshold", meant.UnhealthyThreshold, live.UnhealthyThreshold),
	})
}
