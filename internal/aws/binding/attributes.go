package binding

import (
	"context"
	"fmt"
	"strconv"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// defaultSSLPolicy is the one that the API gives a TLS listener.
const defaultSSLPolicy = "ELBSecurityPolicy-2016-08"

// defaultAttributes are those of a new target group, as the API reference gives them. AWS has no call that resets one.
func (s Spec) defaultAttributes() model.Attributes {
	const health = "target_group_health."
	udp := s.Protocol.CarriesUDP()
	return model.Attributes{
		"deregistration_delay.timeout_seconds":                                "300",
		"deregistration_delay.connection_termination.enabled":                 strconv.FormatBool(udp),
		"load_balancing.cross_zone.enabled":                                   "use_load_balancer_configuration",
		"preserve_client_ip.enabled":                                          strconv.FormatBool(udp || s.TargetType != model.TargetPods),
		"proxy_protocol_v2.enabled":                                           "false",
		"stickiness.enabled":                                                  "false",
		"stickiness.type":                                                     "source_ip",
		"target_health_state.unhealthy.connection_termination.enabled":        strconv.FormatBool(!udp),
		"target_health_state.unhealthy.draining_interval_seconds":             "0",
		health + "dns_failover.minimum_healthy_targets.count":                 "1",
		health + "dns_failover.minimum_healthy_targets.percentage":            "off",
		health + "unhealthy_state_routing.minimum_healthy_targets.count":      "1",
		health + "unhealthy_state_routing.minimum_healthy_targets.percentage": "off",
	}
}

// after returns the spec with AWS's default for each setting that prior declared and it does not.
// It warns of those whose default is not known.
func (s Spec) after(prior Spec) (Spec, []refusal.Warning) {
	if s.SSLPolicy == "" && prior.SSLPolicy != "" {
		s.SSLPolicy = defaultSSLPolicy
	}
	if s.ALPNPolicy == "" && prior.ALPNPolicy != "" {
		s.ALPNPolicy = model.NoALPN
	}
	var warnings []refusal.Warning
	defaults, attributes := s.defaultAttributes(), model.Attributes{}
	for _, key := range prior.Attributes.Keys() {
		_, declared := s.Attributes[key]
		if fallback, known := defaults[key]; known {
			attributes[key] = fallback
		} else if !declared {
			warnings = append(warnings, edit.AttributeStays(key, prior.Attributes[key], refusal.At("target_group_attributes")))
		}
	}
	s.Attributes = attributes.With(s.Attributes)
	return s, warnings
}

// CheckAttributes refuses a key that the API reference does not have, and that an existing target group lacks too.
// It passes if it cannot read: AWS then decides.
func CheckAttributes(ctx context.Context, client *api.Client, spec Spec, existing model.ARN) error {
	defaults := spec.defaultAttributes()
	for _, key := range spec.Attributes.Keys() {
		if defaults[key] != "" {
			continue
		}
		live, err := client.GroupAttributes(ctx, existing)
		if _, known := live[key]; err == nil && !known {
			return &refusal.Error{
				Summary: "No such attribute", Detail: fmt.Sprintf("A target group has no attribute %q.", key),
				Unless: "Unless this run first replaces the target group with one that has this attribute, the apply fails.",
				Cure:   "Check the spelling.", Argument: refusal.At("target_group_attributes").Key(key), Live: true,
			}
		}
	}
	return nil
}
