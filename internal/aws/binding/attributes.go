package binding

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// defaultSSLPolicy is the one that the API gives a TLS listener.
const defaultSSLPolicy = "ELBSecurityPolicy-2016-08"

// defaultAttributes are those of a new target group, as the API reference gives them. AWS has no call that resets one.
func (s Spec) defaultAttributes() map[string]string {
	const health = "target_group_health."
	udp := s.Protocol == model.UDP || s.Protocol == model.TCPAndUDP
	return map[string]string{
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
	var warnings []refusal.Warning
	defaults, attributes := s.defaultAttributes(), map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(prior.Attributes)) {
		_, declared := s.Attributes[key]
		if fallback, known := defaults[key]; known {
			attributes[key] = fallback
		} else if !declared {
			warnings = append(warnings, refusal.Warning{
				Summary:  "The attribute keeps its value",
				Detail:   fmt.Sprintf("Terraform no longer declares %s, and does not know its default. It stays %q.", key, prior.Attributes[key]),
				Cure:     "To change it, declare it with the value that you want.",
				Argument: refusal.At("target_group_attributes"),
			})
		}
	}
	maps.Copy(attributes, s.Attributes)
	s.Attributes = attributes
	return s, warnings
}

// CheckAttributes refuses a key that the API reference does not have, and that an existing target group lacks too.
// It passes if it cannot read: AWS then has the last word.
func CheckAttributes(ctx context.Context, client *api.Client, spec Spec, existing model.ARN) error {
	defaults := spec.defaultAttributes()
	for _, key := range slices.Sorted(maps.Keys(spec.Attributes)) {
		if defaults[key] != "" {
			continue
		}
		live, err := client.GroupAttributes(ctx, existing)
		if _, known := live[key]; err == nil && !known {
			return &refusal.Error{
				Summary: "No such attribute", Detail: fmt.Sprintf("A target group has no attribute %q.", key),
				Cure: "Check the spelling.", Argument: refusal.At("target_group_attributes").Key(key), Live: true,
			}
		}
	}
	return nil
}
