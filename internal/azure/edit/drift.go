package edit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Stored is what the state showed of a frontend before a refresh, besides its spec.
type Stored struct {
	// Frontend is the frontend's name, or empty if there was none.
	Frontend string
	Pinned   bool
}

// Drift says what changed outside Terraform. The spec is the one in the state. A refresh cannot
// see the configuration, so each warning says what an apply does if that is still the same.
func (s FrontendSpec) Drift(lb *model.LoadBalancer, stored Stored, now Status) []refusal.Warning {
	if now.Frontend == nil || now.Vanished {
		if stored.Frontend == "" || s.awaitsController(lb) && !now.Vanished {
			return s.tagDrift(lb, now)
		}
		return []refusal.Warning{{
			Summary: "The frontend was removed outside Terraform",
			Detail: fmt.Sprintf("Load balancer %q no longer has frontend %q with %s. Somebody removed it or gave it another address. "+
				"The controller removes a frontend that has no pin and no other rule when its last Service is deleted.", lb.ID.Name, stored.Frontend, s.Address),
			Cure: "If your configuration still has the frontend, the next apply creates it again.",
		}}
	}
	return slices.Concat(s.pinDrift(lb, stored, now), s.tagDrift(lb, now), s.ruleDrift(now))
}

func (s FrontendSpec) pinDrift(lb *model.LoadBalancer, stored Stored, now Status) []refusal.Warning {
	switch {
	case !stored.Pinned || !s.pinned(lb) && lb.Part(s.Token.PinKey()) != nil:
		return nil
	case now.Pin == nil:
		return []refusal.Warning{{
			Summary: "The pin was removed outside Terraform",
			Detail: fmt.Sprintf("Somebody removed the pin (NAT rule %q) from %s of load balancer %q. "+
				"Without a pin, the controller can delete the frontend with its last Service. This is why retain changed in the state, although you did not edit it.", s.Token.PinName(), now.Frontend, lb.ID.Name),
			Cure:     `If your configuration still asks for retain = "frontend", the next apply adds the pin again.`,
			Argument: s.Argument("retain"),
		}}
	case now.Pin.Ports.From != s.PinPort || now.Pin.Used(ownership.Frontend) != now.Frontend.Key:
		return []refusal.Warning{{
			Summary:  "The pin was changed outside Terraform",
			Detail:   fmt.Sprintf("The pin (NAT rule %q) is no longer on port %d of %s.", now.Pin.Name, s.PinPort, now.Frontend),
			Cure:     `If your configuration still asks for retain = "frontend", the next apply puts the pin back.`,
			Argument: s.Argument("retain"),
		}}
	default:
		return nil
	}
}

func (s FrontendSpec) tagDrift(lb *model.LoadBalancer, now Status) []refusal.Warning {
	if !now.PublicIP.Bound() || s.RetainOrDefault(lb) == model.RetainNone {
		return nil
	}
	return []refusal.Warning{{
		Summary: "The address is no longer retained",
		Detail: fmt.Sprintf("The controller's ownership tags are on %s again. So the controller can delete it with its Service. "+
			`This is why the state now has retain = "none".`, now.PublicIP),
		Cure: "If your configuration still retains the address, the next apply removes the tags. " +
			"If they come back, find what sets them, such as an azurerm_public_ip or an Azure Policy.",
		Argument: s.Argument("retain"),
	}}
}

func (s FrontendSpec) ruleDrift(now Status) (warnings []refusal.Warning) {
	for _, key := range slices.Sorted(maps.Keys(s.Rules)) {
		switch found, exists := now.Rules[key]; {
		case !exists:
			warnings = append(warnings, refusal.Warning{
				Summary:  "A rule was removed outside Terraform",
				Detail:   fmt.Sprintf("Somebody removed rule %q (%s) from %s.", key, s.Rules[key].Ports(), now.Frontend),
				Cure:     "If your configuration still has the rule, the next apply adds it again.",
				Argument: s.Argument("rules").Key(key),
			})
		case !found.Same(s.Rules[key]):
			warnings = append(warnings, refusal.Warning{
				Summary:  "A rule was changed outside Terraform",
				Detail:   fmt.Sprintf("Somebody changed rule %q on %s, or its probe.", key, now.Frontend),
				Cure:     "The next apply sets the rule to what your configuration says. To keep the change, copy it into your configuration.",
				Argument: s.Argument("rules").Key(key),
			})
		}
	}
	return warnings
}

// LoadBalancerGone warns that a refresh no longer finds a resource's load balancer.
func LoadBalancerGone(id armid.ID) refusal.Warning {
	return refusal.Warning{
		Summary: "The load balancer was deleted outside Terraform",
		Detail: fmt.Sprintf("Load balancer %q in resource group %q is gone, with all its frontends. "+
			"The controller deletes a load balancer that has no pin when its last Service is deleted.", id.Name, id.Group.Name),
		Cure: "If your configuration still has this resource, the plan shows it as new. A frontend needs its load balancer to exist first.",
	}
}

// RetainedAddressGone warns that the public IP which a resource retained for a Service no longer exists.
func RetainedAddressGone(publicIP armid.ID) refusal.Warning {
	return refusal.Warning{
		Summary:  "The retained address was deleted outside Terraform",
		Detail:   fmt.Sprintf("Public IP %q in resource group %q is gone. The provider cannot get its address back.", publicIP.Name, publicIP.Group.Name),
		Cure:     "The next apply retains the address that the Service has then. Update the DNS records and allow lists that have the old address.",
		Argument: refusal.At("retain"),
	}
}
