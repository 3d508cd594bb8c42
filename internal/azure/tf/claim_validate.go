package tf

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// validate refuses a configuration that is wrong in itself. What is unknown passes,
// since Terraform validates again once it is known.
func (m claimModel) validate(at path.Path) diag.Diagnostics {
	return slices.Concat(m.validateAddress(at), m.validateRules(at))
}

func (m claimModel) validateAddress(at path.Path) (diags diag.Diagnostics) {
	var given []string
	for argument, value := range map[string]types.String{"public_ip_address_id": m.PublicIPID, "public_ip_prefix_id": m.PrefixID, "subnet_id": m.SubnetID} {
		if attrs.Text(value) != "" {
			given = append(given, argument)
		}
	}
	slices.Sort(given)
	switch {
	case len(given) > 1:
		diags.AddAttributeError(at.AtName(given[len(given)-1]), "More than one address",
			fmt.Sprintf("A frontend has one address, but this one sets %s. Keep one of them, or declare a frontend for each.", strings.Join(given, " and ")))
		return diags
	case attrs.IsUnset(m.PublicIPID) && attrs.IsUnset(m.PrefixID) && attrs.IsUnset(m.SubnetID):
		diags.AddAttributeError(at.AtName("public_ip_address_id"), "No address",
			"Set one of public_ip_address_id, public_ip_prefix_id and subnet_id. An empty string counts as not set, so check your variables.")
		return diags
	}

	for argument, set := range map[string]bool{
		"private_ip_address": attrs.Text(m.PrivateIP) != "", "private_ip_address_version": attrs.Text(m.PrivateVersion) != "", "zones": len(attrs.Texts(m.Zones)) > 0,
	} {
		if set && attrs.IsUnset(m.SubnetID) {
			diags.AddAttributeError(at.AtName(argument), "Only for a private frontend",
				argument+" needs subnet_id. A public frontend gets its address, IP version and zones from its public IP. Remove this argument.")
		}
	}
	ip, family := attrs.Address.Value(m.PrivateIP), attrs.Family.Value(m.PrivateVersion)
	if ip.IsValid() && family != "" && family != address.FamilyOf(ip) {
		diags.AddAttributeError(at.AtName("private_ip_address_version"), "The address has another version",
			fmt.Sprintf("%s is not an %s address. Leave private_ip_address_version out.", ip, family))
	}
	return diags
}

func (m claimModel) validateRules(at path.Path) (diags diag.Diagnostics) {
	keys := slices.Sorted(maps.Keys(m.Rules.Elements()))
	if len(keys) > 0 && retain.Value(m.Retain) == model.RetainNone {
		diags.AddAttributeError(at.AtName("retain"), "Rules need a retained address",
			`With retain = "none", the controller may delete the address that your rules use. Use "address" or "frontend".`)
	}
	if len(keys) > 0 && attrs.Text(m.PrefixID) != "" {
		diags.AddAttributeError(at.AtName("rules"), "A prefix takes no rules",
			"Azure uses a frontend on a public IP prefix only for outbound rules. To open ports, use public_ip_address_id.")
	}
	diags.Append(validateKeys(keys, at.AtName("rules").AtMapKey, model.CheckRuleKey)...)

	taken := map[string]model.Ports{}
	if kept := retain.Value(m.Retain); (kept == model.RetainFrontend || attrs.IsUnset(m.Retain)) && !m.PinPort.IsUnknown() {
		port := int32(edit.DefaultPinPort)
		if !m.PinPort.IsNull() {
			port = m.PinPort.ValueInt32()
		}
		taken[thePin] = model.Ports{Protocol: model.UDP, From: port, To: port}
	}
	rules := ruleObjects.decodeMap(m.Rules)
	for _, key := range slices.Sorted(maps.Keys(rules)) {
		rule, where := rules[key], at.AtName("rules").AtMapKey(key)
		problems := rule.validate(where)
		diags.Append(problems...)
		if problems.HasError() || rule.FrontendPort.IsUnknown() {
			continue
		}
		ports := rule.rule(armid.ID{}).Ports()
		if holder := portHolder(taken, ports); holder != "" {
			diags.AddAttributeError(where.AtName("frontend_port"), "The port is taken",
				fmt.Sprintf("On this frontend, %s is taken by %s. Choose another port.", ports, holder))
		}
		taken[fmt.Sprintf("rule %q", key)] = ports
	}
	return diags
}

const thePin = "the pin (see pin_port)"

// portHolder lets an HA ports rule stand beside the pin, which takes its one port out of the range.
func portHolder(taken map[string]model.Ports, ports model.Ports) string {
	var holders []string
	for holder, held := range taken {
		if held.Overlaps(ports) && (holder != thePin || ports.From != 0) {
			holders = append(holders, holder)
		}
	}
	slices.Sort(holders)
	return strings.Join(holders, " and ")
}

func (m ruleModel) validate(at path.Path) (diags diag.Diagnostics) {
	if attrs.Text(m.Pool) != "" && attrs.Text(m.PoolID) != "" {
		diags.AddAttributeError(at.AtName("backend_pool"), "More than one backend pool", "Set backend_pool or backend_address_pool_id, but not both.")
	}
	protocol := ruleProtocol.Value(m.Protocol)
	for argument, port := range map[string]types.Int32{"frontend_port": m.FrontendPort, "backend_port": m.BackendPort} {
		if protocol != "" && !port.IsNull() && !port.IsUnknown() && (protocol == model.All) != (port.ValueInt32() == 0) {
			diags.AddAttributeError(at.AtName(argument), "The port does not fit the protocol",
				`Port 0 means every port. Use port 0 with protocol = "All", and another port with "Tcp" or "Udp".`)
		}
	}

	probe, ok := probeObjects.decode(m.Probe)
	if !ok || probe.Protocol.IsUnknown() || probe.RequestPath.IsUnknown() {
		return diags
	}
	over := probeProtocol.Value(probe.Protocol)
	if overHTTP := over == model.ProbeHTTP || over == model.ProbeHTTPS; (over != "" || attrs.IsUnset(probe.Protocol)) && overHTTP == attrs.IsUnset(probe.RequestPath) {
		diags.AddAttributeError(at.AtName("probe").AtName("request_path"), "The request path does not fit the protocol",
			`A probe with protocol = "Http" or "Https" needs a request_path. A probe with "Tcp", the default, must not have one.`)
	}
	return diags
}

// validateKeys checks names, given in order, and refuses two that Azure would take for one.
func validateKeys(keys []string, at func(string) path.Path, check func(string) error) (diags diag.Diagnostics) {
	seen := map[string]string{}
	for _, key := range keys {
		folded := strings.ToLower(strings.TrimSpace(key))
		if err := check(key); err != nil {
			diags.AddAttributeError(at(key), "Invalid name", attrs.Sentence(err.Error()))
		} else if other, twice := seen[folded]; twice {
			diags.AddAttributeError(at(key), "Duplicate name", fmt.Sprintf("Azure ignores letter case, so %q and %q are the same name. Rename one of them.", other, key))
		}
		seen[folded] = key
	}
	return diags
}
