package tf

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// cautions warn of what the plan m leaves out and is easily forgotten, only in the plan that brings it about.
// They read nothing, so they show while other values are unknown.
func (m loadBalancerModel) cautions(config, state loadBalancerModel) []refusal.Warning {
	var warnings []refusal.Warning
	had := map[string]bool{}
	for _, mapping := range state.written().Mappings {
		had[mapping.SubnetID] = true
	}
	mappings := decodeMappings(config.SubnetMappings)
	for _, subnet := range slices.Sorted(maps.Keys(mappings)) {
		if schemeFormat.Value(m.Scheme) == model.InternetFacing && !had[subnetOf(subnet)] && !mappings[subnet].mayHaveElasticIP() {
			warnings = append(warnings, refusal.Warning{
				Summary:  "A zone names no address",
				Detail:   fmt.Sprintf("The mapping of subnet %s has no Elastic IP, so AWS chooses its public address. That address is lost with the load balancer.", subnet),
				Cure:     "To choose it, set public_ip or allocation_id. Check their spelling, because Terraform ignores a key that it does not know.",
				Argument: refusal.At("subnet_mappings").Key(subnet),
			})
		}
	}

	mayHaveGroups := config.SecurityGroups.IsUnknown() || slices.ContainsFunc(config.SecurityGroups.Elements(), attr.Value.IsUnknown) ||
		len(config.written().SecurityGroups) > 0 || state.hasSecurityGroups()
	if !config.LendTo.IsNull() && state.LendTo.IsNull() && !mayHaveGroups {
		warnings = append(warnings, refusal.Warning{
			Summary: "The nodes will be open to all clients",
			Detail: "This load balancer has no security group, and AWS does not allow adding one later. So the controller opens the nodes' " +
				"security group to the clients. By default, that is the whole internet. If a node has a public address, clients can reach it without the load balancer.",
			Cure:     "Set security_groups to a group that admits your clients. The controller then opens the nodes only to the load balancer.",
			Argument: refusal.At("lend_to"),
		})
	}
	return warnings
}
