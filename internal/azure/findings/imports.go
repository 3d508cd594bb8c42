package findings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	frontendType        = "lbfrontend_azure_frontend"
	serviceFrontendType = "lbfrontend_azure_service_frontend"
	loadBalancerType    = "lbfrontend_azure_load_balancer"
)

// importOf follows the Service where the controller chose the address, and otherwise declares the address.
func (p indexed) importOf(found owners.Found, marked bool) inventory.Import {
	view, group := found.View, p.picture.Scope.Group.Name
	if edit.HolderOf(view, found.Frontend).Inline() {
		return loadBalancerImport(view)
	}
	spec := unmarkedSpec(found)
	if marked {
		spec = find.Takeover(found)
	}
	svc, presence := view.Census.LookupCloudName(found.Frontend.CloudName)
	chosen := presence == workload.Present && len(model.RequestedAddresses(svc))+len(model.RequestedPublicIPNames(svc)) == 0
	if family, sole := p.familyOf(svc, found); chosen && sole && len(spec.Rules) == 0 {
		id := strings.TrimSuffix(group+"/"+svc.Name.String()+"/"+string(family), "/")
		followed := inventory.Import{ResourceType: serviceFrontendType, ID: id}.
			With("resource_group_name", group).With("service", svc.Name.String()).With("ip_family", string(family))
		return withRetention(followed, view, spec)
	}
	declared := inventory.Import{ResourceType: frontendType, ID: found.ID().String()}.
		With("load_balancer_id", view.LoadBalancer.ID.String()).With("name", found.Frontend.Name)
	return withFrontend(declared, view, spec)
}

// unmarkedSpec is what an import finds on a frontend that has no pin and no rule. A prefix has nothing to retain.
func unmarkedSpec(found owners.Found) edit.FrontendSpec {
	spec := edit.FrontendSpec{Address: found.Frontend.Address}
	switch ip := found.View.PublicIPs.Get(spec.Address.PublicIP); {
	case ip != nil && !ip.Bound():
		spec.Retain = model.RetainAddress
	case !spec.Address.IsPrefix():
		spec.Retain = model.RetainNone
	}
	return spec
}

// loadBalancerImport is for the frontends that a load balancer resource declared.
func loadBalancerImport(view *owners.View) inventory.Import {
	lb := view.LoadBalancer
	whole := inventory.Import{ResourceType: loadBalancerType, ID: lb.ID.String(), Name: lb.ID.Name}
	whole.Complete = func(providers ownership.IgnoreRules) inventory.Import {
		return withLoadBalancer(inventory.Import{ResourceType: loadBalancerType, ID: lb.ID.String()}, view, find.TakeoverOf(view, providers))
	}
	return whole
}

func withLoadBalancer(block inventory.Import, view *owners.View, declared edit.Request) inventory.Import {
	id, own := declared.LoadBalancer, declared.Own
	block = block.With("name", id.Name).With("resource_group_name", id.Group.Name).With("location", own.Location).With("sku", own.SKU)
	if len(own.Tags) > 0 {
		block = block.WithValue("tags", inventory.StringMap(own.Tags))
	}
	if len(own.Pools) > 0 {
		block = block.WithValue("backend_pools", inventory.StringList(slices.Sorted(slices.Values(own.Pools))))
	}
	frontends := map[string]cty.Value{}
	for _, spec := range declared.Frontends {
		frontends[spec.Key] = withFrontend(inventory.Import{}, view, spec).Object()
	}
	if len(frontends) > 0 {
		block = block.WithValue("frontends", cty.ObjectVal(frontends))
	}
	block.Advice = loadBalancerAdvice(view, frontends)
	return block
}

// loadBalancerAdvice names the frontends that an import of the load balancer misses, and those that it takes without a mark.
// A pin has only a hash of its key, so an import finds a frontend only if the key is the frontend's name.
func loadBalancerAdvice(view *owners.View, imported map[string]cty.Value) []string {
	var advice []string
	for _, frontend := range view.LoadBalancer.Parts(ownership.Frontend) {
		_, declared := imported[frontend.Name]
		switch inline := edit.HolderOf(view, frontend).Inline(); {
		case inline && !declared:
			advice = append(advice, fmt.Sprintf("The import cannot find the key of frontend %q. After the import, add %s to frontends, under its old key.",
				frontend.Name, frontend.Address))
		case declared && !inline:
			advice = append(advice, fmt.Sprintf("This resource includes frontend %q. Do not import that from import_blocks too.", frontend.Name))
		}
	}
	slices.Sort(advice)
	return advice
}

func withFrontend(block inventory.Import, view *owners.View, spec edit.FrontendSpec) inventory.Import {
	at := spec.Address
	block = block.With("public_ip_address_id", at.PublicIP.String()).With("public_ip_prefix_id", at.Prefix.String()).With("subnet_id", at.Subnet.String())
	if at.Private.IsValid() {
		block = block.With("private_ip_address", at.Private.String())
	}
	if at.IsPrivate() && len(at.Zones) > 0 {
		block = block.WithValue("zones", inventory.StringList(slices.Sorted(slices.Values(at.Zones))))
	}
	block = withRetention(block, view, spec)
	if len(spec.Rules) == 0 {
		return block
	}
	rules := map[string]cty.Value{}
	for key, rule := range spec.Rules {
		rules[key] = ruleValue(rule, spec.Key != "")
	}
	return block.WithValue("rules", cty.ObjectVal(rules))
}

// withRetention never declares less than a pin or a rule needs. If the controller's tags are back on the
// public IP, the first plan then takes them off again, and does not drop the pin.
func withRetention(block inventory.Import, view *owners.View, spec edit.FrontendSpec) inventory.Import {
	pin := view.LoadBalancer.Part(spec.Token.PinKey())
	switch {
	case pin != nil:
		return withNumber(block.With("retain", string(model.RetainFrontend)), "pin_port", pin.Ports.From, edit.DefaultPinPort)
	case len(spec.Rules) > 0:
		return block.With("retain", string(model.RetainAddress))
	default:
		return block.With("retain", string(spec.Retain))
	}
}

// ruleValue leaves out the defaults. An import gives the pool by name in a load balancer resource, and otherwise by ID.
func ruleValue(rule model.Rule, poolByName bool) cty.Value {
	block := inventory.Import{}.With("protocol", string(rule.Protocol)).
		WithValue("frontend_port", number(rule.FrontendPort)).WithValue("backend_port", number(rule.BackendPort))
	if poolByName {
		block = block.With("backend_pool", rule.Pool.ChildName)
	} else {
		block = block.With("backend_address_pool_id", rule.Pool.String())
	}
	for name, set := range map[string]bool{
		"floating_ip_enabled": rule.FloatingIP, "tcp_reset_enabled": rule.TCPReset, "disable_outbound_snat": rule.DisableOutboundSNAT,
	} {
		if set {
			block = block.WithValue(name, cty.True)
		}
	}
	block = withNumber(block, "idle_timeout_in_minutes", rule.IdleTimeout, model.DefaultIdleTimeout)
	if rule.Distribution != model.DefaultDistribution {
		block = block.With("load_distribution", string(rule.Distribution))
	}
	if rule.Probe != (model.Probe{}) {
		block = block.WithValue("probe", probeValue(rule.Probe))
	}
	return block.Object()
}

func probeValue(probe model.Probe) cty.Value {
	block := inventory.Import{}.With("protocol", string(probe.Protocol)).WithValue("port", number(probe.Port)).With("request_path", probe.RequestPath)
	block = withNumber(block, "interval_in_seconds", probe.Interval, model.DefaultProbeInterval)
	block = withNumber(block, "number_of_probes", probe.Count, model.DefaultProbeCount)
	return withNumber(block, "probe_threshold", probe.Threshold, model.DefaultProbeThreshold).Object()
}

func withNumber(block inventory.Import, name string, value, byDefault int32) inventory.Import {
	if value == byDefault {
		return block
	}
	return block.WithValue(name, number(value))
}

func number(value int32) cty.Value { return cty.NumberIntVal(int64(value)) }
